"""Edits to a text, and the way back from the edited text to its source."""

from bisect import bisect_left
from collections.abc import Sequence
from numbers import Integral
from typing import Any, TypedDict


class Edit(TypedDict):
    """`replacement` takes the place of `source[start:end]`, which is empty for an insertion."""

    start: int
    end: int
    replacement: str


def checked_span(span: Any, length: int, place: str, shortest: int = 0) -> tuple[int, int]:
    pair = list(span) if hasattr(span, "__iter__") else []
    if len(pair) != 2 or not all(isinstance(at, Integral) and not isinstance(at, bool) for at in pair):
        raise TypeError(f"{place} must be a (start, end) pair of whole numbers, not {span!r:.60}.")
    start, end = map(int, pair)
    if not 0 <= start <= end - shortest or end > length:
        raise ValueError(f"{place}, ({start}, {end}), is not a span of the text of {length} characters.")
    return start, end


def edits_inside(edits: Sequence[Edit], start: int, end: int) -> list[Edit]:
    first, last = (bisect_left(edits, at, key=lambda edit: edit["start"]) for at in (start, end))
    return [edit for edit in edits[first:last] if edit["end"] <= end]


def apply_edits(source: str, edits: Sequence[Edit], start: int = 0, end: int | None = None) -> str:
    """`source[start:end]` with the edits, which lie inside it, in order."""
    pieces = []
    for edit in edits:
        pieces += [source[start : edit["start"]], edit["replacement"]]
        start = edit["end"]
    return "".join(pieces) + source[start:end]


def source_span(edits: Sequence[Edit], start: int, end: int) -> tuple[int, int]:
    """Where a span of the rewritten text came from. A span that touches a replacement takes in all that it replaced.

    Inserted words come from the empty span at their place.
    """
    source_start, source_end, growth = start, end, 0
    for edit in edits:
        new_start = edit["start"] + growth
        new_end = new_start + len(edit["replacement"])
        growth = new_end - edit["end"]
        if start >= new_start:
            source_start = edit["start"] if start < new_end else start - growth
        if end > new_start:
            source_end = edit["end"] if end <= new_end else end - growth
    return source_start, source_end
