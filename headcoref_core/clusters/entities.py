"""Decide by entity: cluster the nouns, then give each pronoun, dropped subject and quotation to one of them."""

from dataclasses import dataclass, field

import numpy as np

from ..blocks.layout import Layout
from ..settings import Settings
from ..text.labels import ROLES, TYPES
from ..text.pronouns import HeadKind
from .anchors import find_anchors
from .chooser import Choose, stored_chooser
from .decoding import Mention, Pointers, without_repeats
from .nouns import NOUN_FEATURES, PEOPLE, NounClusters, pooled
from .options import Options
from .referents import QUESTION_FEATURES, Referent, Referents

STAGES = {"noun": NOUN_FEATURES, "question": QUESTION_FEATURES}
# The default threshold is for nouns. Chosen on dev: a wrong dropped subject costs more than a wrong pronoun.
_LEAST_DROPPED, _LEAST_WRITTEN = 0.25, 0.4
_SURE_TYPE = 0.9


@dataclass
class Found:
    """One entity, and all that stands for it."""

    mentions: list[Mention]
    type: str | None = None
    # The name that a turn or the caller gave it.
    name: str | None = None
    dropped: list[tuple[Referent, str]] = field(default_factory=list)
    quotations: list[Referent] = field(default_factory=list)


def _type_of(chances: np.ndarray) -> str:
    best = int(pooled(chances).argmax())
    return TYPES[best + PEOPLE.stop - 1 if best else int(chances[PEOPLE].argmax())]


def proper_noun_types(layout: Layout, pointers: Pointers) -> dict[int, str]:
    """The type of each head that is or ends a proper noun, by where it ends in the caller's text."""
    analysis, chances = layout.analysis, pointers.types()
    # Types are learned on mentions, and these may be none.
    types, is_sure = {}, pooled(chances).max(1) >= _SURE_TYPE
    for number, head in enumerate(analysis.heads):
        words = analysis.morphemes[max(head.morpheme - 2, 0) : head.morpheme + 1]
        if is_sure[number] and head.string and any(morpheme.tag == "NNP" for morpheme in words):
            types[analysis.clean.source_span(words[-1].start, words[-1].end)[1]] = _type_of(chances[number])
    return types


def stored_choosers(config: Settings) -> dict[str, Choose]:
    return {stage: stored_chooser(config.choosers, stage, features) for stage, features in STAGES.items()}


def cluster_nouns(
    layout: Layout, pointers: Pointers, config: Settings, options: Options, choose: Choose
) -> NounClusters:
    nouns = NounClusters(layout, pointers, find_anchors(layout, options.known), config.scheme_index(options.scheme))
    nouns.cluster(choose, config.default_threshold(options.scheme) if options.threshold is None else options.threshold)
    return nouns


def find_entities(layout: Layout, pointers: Pointers, config: Settings, options: Options) -> list[Found]:
    """Singletons too. Dropped subjects and speakers are always worked out, so asking for them changes no cluster."""
    choosers, lowest = stored_choosers(config), options.threshold or 0
    nouns = cluster_nouns(layout, pointers, config, options, choosers["noun"])
    members = {
        founder: {head: score for head, score in entity.scores.items() if head == founder or score >= lowest}
        for founder, entity in nouns.entities.items()
    }
    found = {founder: Found([], name=e.anchor.entity if e.anchor else None) for founder, e in nouns.entities.items()}
    for referent in Referents(nouns).resolve(choosers["question"]):
        head, founder, score, is_mention = referent
        kind = nouns.talk.kinds[head]
        is_likely = score >= _LEAST_DROPPED if kind == HeadKind.PREDICATE else is_mention >= _LEAST_WRITTEN
        if not is_likely or score < lowest:
            continue
        entity, own = found.setdefault(founder, Found([])), members.setdefault(founder, {founder: score})
        if kind == HeadKind.PREDICATE:
            assert pointers.traits is not None
            entity.dropped.append((referent, ROLES[pointers.traits[head, len(TYPES) :].argmax()]))
        elif kind == HeadKind.QUOTATION:
            entity.quotations.append(referent)
        else:
            own[head] = score
    heads = layout.heads.tolist()
    for founder, scores in members.items():
        mentions = [Mention(nouns.first_morpheme(head), heads[head], min(score, 1.0)) for head, score in scores.items()]
        found[founder].mentions = without_repeats(mentions, layout)
        found[founder].type = _type_of(nouns.types[list(scores)].sum(0)) if config.use_types else None
    return list(found.values())
