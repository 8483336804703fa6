"""Where a text's chunks are: as the caller's splitter cut it, or by its sentences and headings."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from ..text.analysis import Analysis, Span
from ..text.edits import checked_span
from ..text.outline import Heading, sentence_starts, span_at

DEFAULT_SIZE = 500


class _Finder:
    """Finds a splitter's strings in order, however it changed the white space."""

    def __init__(self, text: str) -> None:
        self.places = [at for at, letter in enumerate(text) if not letter.isspace()]
        self.letters = "".join(text.split())
        self.start, self.end = -1, 0

    def span_of(self, chunk: str, place: str) -> Span:
        wanted = "".join(chunk.split())
        if not wanted:
            return (at := self.places[self.end - 1] + 1 if self.end else 0), at
        # It follows the last one, or else overlaps it or leaves a gap, or else is out of order.
        follows = self.letters.startswith(wanted, self.end)
        for earliest in (self.end if follows else max(self.start + 1, self.end - len(wanted) + 1), 0):
            if (start := self.letters.find(wanted, earliest)) >= 0:
                self.start, self.end = start, start + len(wanted)
                return self.places[start], self.places[self.end - 1] + 1
        raise ValueError(
            f"{place}, {chunk!r:.60}, is not in the text. Pass (start, end) if the splitter changes words."
        )


def checked_spans(text: str, parts: Any, of_text: str = "") -> list[Span]:
    """From (start, end) pairs, or from the chunks' own strings."""
    if isinstance(parts, str | bytes | Mapping) or not isinstance(parts, Iterable):
        raise TypeError(f"The chunks{of_text} must be a list of strings or of (start, end), not {parts!r:.60}.")
    spans, finder = [], None
    for number, part in enumerate(parts):
        place = f"Chunk {number}{of_text}"
        if isinstance(part, str):
            finder = finder or _Finder(text)
            spans.append(finder.span_of(part, place))
        else:
            spans.append(checked_span(part, len(text), place))
    return spans


def _clean_cuts(analysis: Analysis, headings: list[Heading], size: int) -> Iterator[int]:
    assert analysis.page is not None
    text, quotations = (
        analysis.clean.text,
        [own for own in analysis.page.quotations if own[1] - own[0] <= max(size, DEFAULT_SIZE)],
    )
    opens = {heading.start for heading in headings}
    # A heading stays with the sentence after it, and a quotation stays whole.
    titles = [
        (own.start + 1, own.end + 1 + text.startswith("\n", own.end) + text.startswith("\n\n", own.end))
        for own in headings
    ]
    quoted = [(start + 1, end) for start, end in quotations]
    starts = sorted({*sentence_starts(analysis), *opens})
    starts = [at for at in starts if at < len(text) and not span_at(titles, at) and not span_at(quoted, at)]
    first = 0
    for start, end in pairwise([*starts, len(text)]):
        if start and (start in opens or end - first > size):
            yield (first := start)


def cut_by_sentences(analysis: Analysis, headings: list[Heading], size: int) -> list[Span]:
    """Whole sentences up to `size` characters, or one that is longer. A heading starts a chunk."""
    clean, source = analysis.clean, analysis.clean.source
    cuts = [0]
    for at in _clean_cuts(analysis, headings, size):
        # Markup goes with the words that it touches, and with the line that it starts.
        after, before = int(clean.starts[at]), int(clean.starts[at - 1])
        line = source.rfind("\n\n", before, after) + 1 or source.rfind("\n", before, after) + 1
        cuts.append(line or int(clean.ends[at - 1]))
    spans = []
    for start, end in pairwise([*cuts, len(source)]):
        if words := source[start:end].strip():
            spans.append((at := source.index(words, start), at + len(words)))
    return spans
