"""Decide by entity: cluster the nouns, then give each pronoun, dropped subject and quotation to one of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..blocks.layout import Layout
from ..settings import Settings
from ..text.labels import ROLES, TYPES
from ..text.pronouns import HeadKind
from .anchors import find_anchors
from .chooser import Choose, stored_chooser
from .decoding import Mention, Pointers, without_repeats
from .nouns import NOUN_FEATURES, PEOPLE, Entity, NounClusters
from .options import Options
from .referents import QUESTION_FEATURES, Referent, Referents

STAGES = {"noun": NOUN_FEATURES, "question": QUESTION_FEATURES}
# The default threshold is for nouns. Chosen on dev: a wrong dropped subject costs more than a wrong pronoun.
_LEAST_DROPPED, _LEAST_WRITTEN = 0.25, 0.4
_SURE_TYPE = 0.9
_PREDICATE, _QUOTATION = HeadKind.PREDICATE, HeadKind.QUOTATION


@dataclass(slots=True)
class Found:
    """One entity, and all that stands for it."""

    mentions: list[Mention]
    type: str | None
    # The name that a turn or the caller gave it.
    name: str | None
    dropped: list[tuple[Referent, str]]
    quotations: list[Referent]


def _type_of(chances: Sequence[float]) -> str:
    """A man, a woman and a person count together against each other type."""
    people, others = chances[PEOPLE], chances[PEOPLE.stop :]
    if sum(people) >= max(others):
        return TYPES[people.index(max(people))]
    return TYPES[PEOPLE.stop + others.index(max(others))]


def proper_noun_types(layout: Layout, pointers: Pointers) -> dict[int, str]:
    """The type of each head that is or ends a proper noun, by where it ends in the caller's text."""
    analysis, chances = layout.analysis, pointers.types()
    # Types are learned on mentions, and these may be none.
    types, is_sure = {}, np.maximum(chances[:, PEOPLE].sum(1), chances[:, PEOPLE.stop :].max(1)) >= _SURE_TYPE
    for number in np.flatnonzero(is_sure).tolist():
        head = analysis.heads[number]
        if head.string and "NNP" in analysis.morphemes.tags[max(head.morpheme - 2, 0) : head.morpheme + 1]:
            last = analysis.morphemes[head.morpheme]
            types[analysis.clean.source_span(last.start, last.end)[1]] = _type_of(chances[number].tolist())
    return types


@lru_cache(maxsize=8)
def _parsed_choosers(members: tuple[tuple[tuple[str, ...], tuple[str, ...]], ...]) -> Mapping[str, Choose]:
    stored = [dict(zip(names, rows, strict=True)) for names, rows in members]
    return {stage: stored_chooser(stored, stage, features) for stage, features in STAGES.items()}


def stored_choosers(config: Settings) -> Mapping[str, Choose]:
    # By value, since training changes a config's choosers in place.
    return _parsed_choosers(tuple([(tuple(member), tuple(member.values())) for member in config.choosers]))


def cluster_nouns(
    layout: Layout, pointers: Pointers, config: Settings, options: Options, choose: Choose
) -> NounClusters:
    nouns = NounClusters(layout, pointers, find_anchors(layout, options.known), config.scheme_index(options.scheme))
    nouns.cluster(choose, config.default_threshold(options.scheme) if options.threshold is None else options.threshold)
    return nouns


def _likely_referents(nouns: NounClusters, choose: Choose, lowest: float) -> dict[int, list[Referent]]:
    """By their entity."""
    heads, answers, referents = nouns.layout.analysis.heads, nouns.pointers.answers, dict[int, list[Referent]]()
    for referent in Referents(nouns).resolve(choose) if answers is not None and len(answers.heads) else ():
        head, founder, score, is_mention = referent
        is_likely = score >= _LEAST_DROPPED if heads[head].kind == _PREDICATE else is_mention >= _LEAST_WRITTEN
        if is_likely and score >= lowest:
            referents.setdefault(founder, []).append(referent)
    return referents


def _found(nouns: NounClusters, founder: int, entity: Entity | None, own: list[Referent], options: Options) -> Found:
    heads, traits, lowest = nouns.layout.analysis.heads, nouns.pointers.traits, options.threshold or 0
    scores = entity.scores if entity else {founder: own[0].score}
    scores = {head: score for head, score in scores.items() if score >= lowest or head == founder}
    dropped, quotations = [], []
    for referent in own:
        if (kind := heads[referent.head].kind) == _QUOTATION:
            quotations.append(referent)
        elif kind != _PREDICATE:
            scores[referent.head] = referent.score
        elif options.dropped and traits is not None:
            dropped.append((referent, ROLES[traits[referent.head, len(TYPES) :].argmax()]))
    mentions = [Mention(nouns.first_morpheme(h), heads[h].morpheme, min(score, 1.0)) for h, score in scores.items()]
    types = entity.types if entity and scores == entity.scores else nouns.types.take(list(scores), 0).sum(0).tolist()
    name = entity.anchor.entity if entity and entity.anchor else None
    return Found(without_repeats(mentions, nouns.layout), _type_of(types), name, dropped, quotations)


def find_entities(layout: Layout, pointers: Pointers, config: Settings, options: Options) -> Iterator[Found]:
    """Those that the options ask for.

    Dropped subjects and speakers are always worked out, so asking for them changes no cluster.
    """
    choosers = stored_choosers(config)
    nouns = cluster_nouns(layout, pointers, config, options, choosers["noun"])
    referents = _likely_referents(nouns, choosers["question"], options.threshold or 0)
    for founder in dict.fromkeys([*nouns.entities, *referents]):
        # Each is let go here, so that a long book's result takes their place in memory.
        entity, own = nouns.entities.pop(founder, None), referents.pop(founder, [])
        if entity and len(entity.scores) == 1 and not (own or entity.anchor or options.singletons):
            continue
        found = _found(nouns, founder, entity, own, options)
        is_pointed_to = found.dropped or (options.speakers and found.quotations)
        is_wanted = len(found.mentions) > 1 or is_pointed_to or found.name in options.known
        if is_wanted or (options.singletons and found.mentions[0].score >= 0.5):
            found.type = found.type if config.use_types else None
            yield found
