"""Let a model without discourse take part in an ensemble with some that have it. Their layouts differ."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..blocks.layout import Layout, lay_out
from ..clusters.decoding import Pointers
from ..text.analysis import Passage, analyse
from ..text.pronouns import HeadKind
from .scorer import Scorer


def _source_ends(layout: Layout) -> list[int]:
    return layout.analysis.clean.ends[layout.spans[layout.heads, 1] - 1].tolist()


def with_second_opinions(
    layout: Layout, pointers: Pointers, others: Sequence[Scorer], scheme: str, share: float
) -> Pointers:
    """The nouns' probabilities, averaged with those of `others`, each of which counts for `share`."""
    analysis = layout.analysis
    nouns = {end: at for at, end in enumerate(_source_ends(layout)) if analysis.heads[at].kind == HeadKind.NOUN}
    weights = np.full(len(layout.heads), 1 - share * len(others))
    is_mention = pointers.is_mention * weights
    links = {head: [(to, p * weights[head]) for to, p in own] for head, own in pointers.antecedents.items()}
    for other in others:
        own = lay_out(next(analyse([Passage(analysis.clean.source)], 1, analysis.names, other.config)), other.config)
        opinion, place = next(other.point([own], scheme)), [nouns.get(end) for end in _source_ends(own)]
        for theirs, head in enumerate(place):
            if head is not None:
                weights[head] += share
                is_mention[head] += share * opinion.is_mention[theirs]
                found = ((place[to], share * p) for to, p in opinion.antecedents.get(theirs, ()))
                links.setdefault(head, []).extend((to, p) for to, p in found if to is not None and to < head)
    antecedents = {head: [(to, p / weights[head]) for to, p in own] for head, own in links.items()}
    return replace(pointers, is_mention=is_mention / weights, antecedents=antecedents)
