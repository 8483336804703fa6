"""The mentions that are certain: the name before each turn, and the names that the caller knows."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ..blocks.layout import Layout
from ..text.candidates import PARTICLE
from ..text.names import Names
from ..text.page import Page

_ENDS_A_NAME = rf"(?=이?(?:{PARTICLE.pattern}|씨|님|군|양|더러|하고|랑|께|[라란였었다며나든인]|\W|$))"
_CUSTOMER = re.compile(rf"(?<!\w)(?<!다른 )고객님{_ENDS_A_NAME}")
# A span of the clean text, and the name of who is meant.
Named = tuple[int, int, str]


class Anchor(NamedTuple):
    """Heads with the same `entity` are one, and are never one with another anchor's."""

    entity: str
    first: int  # the mention's first morpheme


def _occurrences(text: str, names: Mapping[str, str]) -> Iterator[Named]:
    if names:
        listed = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        for found in re.finditer(rf"(?<!\w)(?:{listed}){_ENDS_A_NAME}", text):
            yield *found.span(), names[found[0]]


def _is_quoted(page: Page, at: int) -> bool:
    latest = bisect_right(page.quotations, at, key=lambda span: span[0]) - 1
    return latest >= 0 and at < page.quotations[latest][1]


def _customers(text: str, page: Page, labels: list[Named]) -> Iterator[Named]:
    """Where only two speak, 고객님 is the other one."""
    if len(speakers := {name for *_, name in labels}) == 2 and "고객님" in text:
        for turn, (*_, speaker) in zip(page.turns, labels, strict=True):
            for found in _CUSTOMER.finditer(text, turn.body, turn.end):
                if not _is_quoted(page, found.start()):
                    yield *found.span(), min(speakers - {speaker})


def find_anchors(layout: Layout, known: Mapping[str, Names]) -> dict[int, Anchor]:
    """For each head that ends a certain mention."""
    page, text = layout.analysis.page, layout.analysis.clean.text
    if page is None or not (page.turns or known):
        return {}
    entity_of = {alias: name for name, aliases in known.items() for alias in aliases}
    labels = [(t.name_start, t.name_end, text[t.name_start : t.name_end]) for t in page.turns]
    addressed = {f"{name}님": name for *_, name in labels}
    spans = [*_customers(text, page, labels), *_occurrences(text, addressed), *labels, *_occurrences(text, entity_of)]
    firsts = layout.spans[:, 0].searchsorted([start for start, _, _ in spans]).tolist()
    nouns = np.flatnonzero([head.string != "" for head in layout.analysis.heads])
    ends = layout.spans[layout.heads[nouns], 1]
    nearest = (ends.searchsorted([end for _, end, _ in spans], "right") - 1).tolist()
    return {
        int(nouns[at]): Anchor(entity_of.get(name, name), first)
        for (_, end, name), first, at in zip(spans, firsts, nearest, strict=True)
        if at >= 0 and ends[at] == end
    }
