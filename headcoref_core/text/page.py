"""What a reader sees of a text before its words: lines, turns and quotations."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .labels import NOMINAL_TAGS
from .morphemes import Morpheme, Morphemes
from .turns import Turn, find_turns

_QUOTATION = re.compile(r'“[^“”]{1,2000}”|「[^「」]{1,2000}」|『[^『』]{1,2000}』|["“][^"“”\n]{1,2000}["”]')
_CLAUSE_GOES_ON = ("JK", "JX", "JC", "ETM", "MM")
_ENDS_A_SENTENCE = frozenset({"요", "야", "아"})
_NARROWEST_COLUMN, _WIDEST_COLUMN = 20, 100


@dataclass(frozen=True)
class Page:
    """Offsets are in the clean text."""

    # Where each line starts. A line that was only wrapped, as in a PDF, goes on.
    lines: list[int]
    turns: list[Turn]
    quotations: list[tuple[int, int]]


def _is_wrapped(before: Morpheme, after: Morpheme, width: int, neighbours: list[int]) -> bool:
    if after.tag[0] == "J" or (before.tag.startswith(_CLAUSE_GOES_ON) and before.form not in _ENDS_A_SENTENCE):
        return after.tag[0] != "S" or after.tag in NOMINAL_TAGS
    fills_a_column = _NARROWEST_COLUMN <= width <= _WIDEST_COLUMN and any(
        abs(width - w) * 8 < width for w in neighbours
    )
    return fills_a_column and before.tag not in ("EF", "SF", "SS", "SE") and after.tag[0] != "S"


def _line_starts(text: str, morphemes: Morphemes, turns: list[Turn]) -> list[int]:
    starts = [0, *(gap.end() for gap in re.finditer("\n+", text))]
    widths = [end - start for start, end in pairwise([*starts, len(text)])]
    labelled, lines = {at for turn in turns for at in (turn.start, turn.end)}, [0]
    for number, start in enumerate(starts[1:]):
        at = bisect_left(morphemes.starts, start)
        neighbours = [*widths[max(number - 1, 0) : number], widths[number + 1]]
        is_break = start in labelled or text[start - 2 : start] == "\n\n" or not 0 < at < len(morphemes)
        if is_break or not _is_wrapped(morphemes[at - 1], morphemes[at], widths[number], neighbours):
            lines.append(start)
    return lines


def read_page(text: str, morphemes: Morphemes, given_turns: list[Turn] | None = None) -> Page:
    turns = find_turns(text) if given_turns is None else given_turns
    # A mark that one speaker leaves open is not closed by the next.
    edges = [0, *(at for turn in turns for at in (turn.start, turn.body, turn.end, turn.end)), len(text)]
    stretches = zip(edges[::2], edges[1::2], strict=True)
    quotations = [found.span() for start, end in stretches for found in _QUOTATION.finditer(text, start, end)]
    return Page(_line_starts(text, morphemes, turns), turns, quotations)


def cut_sentences(morphemes: Morphemes, page: Page) -> None:
    """Renumber them, so that no sentence, and so no mention, goes on past the end of a line or of a speaker's name."""
    cuts = [*page.lines, *(at for turn in page.turns for at in (turn.name_start, turn.body))]
    numbers, firsts = morphemes.sentences, {bisect_left(morphemes.starts, cut) for cut in cuts}
    # A sentence's number rises by one at each cut where the analyser saw no end.
    if missed := [at for at in firsts if 0 < at < len(numbers) and numbers[at] == numbers[at - 1]]:
        np.asarray(numbers)[:] += np.bincount(missed, minlength=len(numbers)).cumsum()
