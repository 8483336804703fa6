"""Where a text's sentences start, and which headings stand above each place."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from .analysis import Analysis, Span, morphemes_in
from .questions import SENTENCE_END

_LETTERS = "가나다라마바사아자차카타파하"
_NUMBER = r"제 ?\d+ ?[편장절관조](?:의 ?\d+)?(?![가-힣])"
_NUMBER += rf"|(?:\d\d?(?:\.\d\d?)+\.?|(?:\d\d?|[{_LETTERS}]|[IVXⅠ-Ⅻ]+)[.)])(?= )"
_BULLET = r"\(\w\w?\)(?= )|[①-⑳□■●◦◇◆▲▶▷※•∙☞]|[○△ㅇ·ㆍ–-](?= )"
# What may open a line without being part of its words.
LINE_MARKER = re.compile(rf"(?:(?:{_NUMBER})(?: ?\([^()\n]{{2,30}}\))?|{_BULLET})\s*")
_ARTICLE = re.compile(r"제 ?\d+ ?조(?:의 ?\d+)? ?[(\[【][^()\n]{1,30}[)\]】]")
_NO_HEADING = re.compile(r"(?:기자|특파원|드림|올림|[,:;.…])$|@|: |\||^[○●◦ㅇ※•·∙ㆍ–-]|^[\d\W]+$")
_WORDS = re.compile(r"[^\W\d]{2}")
_FENCED = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.MULTILINE | re.DOTALL)
_AFTER_A_QUOTATION = re.compile(r"(?:이?라[고며는]|하[고며는]|하면서|[고며])\s")
_LONGEST_HEADING, _LONGEST_TITLE = 40, 80
_TITLE = "title"


class Heading(NamedTuple):
    """`path` has its own words last, after those of the headings above it."""

    start: int
    end: int
    path: tuple[str, ...]


def span_at(spans: list[Span], at: int) -> Span | None:
    """Of spans that are in order and apart, the one that holds a place."""
    number = bisect_right(spans, at, key=lambda span: span[0]) - 1
    return spans[number] if number >= 0 and at < spans[number][1] else None


def sentence_starts(analysis: Analysis) -> list[int]:
    """Those inside quotations too. The words that tie a quotation to its verb start none."""
    text, page = analysis.clean.text, analysis.page
    assert page is not None
    starts = {*page.lines, *(end.end() + text.startswith("\n", end.end()) for end in SENTENCE_END.finditer(text))}
    tied = {at for at in starts if text[at - 2 : at - 1] in tuple("\"”'’」』") and _AFTER_A_QUOTATION.match(text, at)}
    return sorted(starts - tied)


def _numbering(marker: str) -> str:
    """Alike for 1. and 2., and for 가. and 나."""
    for numerals, first in ((r"\d+", "1"), ("[①-⑳]", "①"), (f"[{_LETTERS}](?=[.)])", "가"), ("[Ⅰ-ⅫIVX]+", "I")):
        marker = re.sub(numerals, first, marker)
    return marker.strip()


def _lines(analysis: Analysis) -> Iterator[tuple[int, int, str | None]]:
    """Each line, with its style if it may be a heading. Headings of one style are of one rank."""
    clean, page = analysis.clean, analysis.page
    assert page is not None
    fenced, unwrapped = [code.span() for code in _FENCED.finditer(clean.source)], {*page.lines, len(clean.text)}
    speech = [(turn.start, turn.end) for turn in page.turns]
    for line in re.finditer(r"([^\n]+)\n*", clean.text):
        (start, end), words = line.span(1), line[1]
        at = int(clean.starts[start])
        markup = clean.source[int(clean.ends[start - 1]) if start else 0 : at].strip()
        last = [m.tag for m in morphemes_in(analysis, max(start, end - 8), end) if m.tag[0] != "S"][-1:]
        is_short = len(words) <= (_LONGEST_HEADING if start else _LONGEST_TITLE) and {start, line.end()} <= unwrapped
        is_sentence = start > 0 and last in (["EF"], ["EC"])
        is_speech = span_at(speech, start) or span_at(page.quotations, start)
        if span_at(fenced, at):
            yield start, end, None
        elif hashes := re.match("#+", markup):
            yield start, end, hashes[0]
        elif article := _ARTICLE.match(words):
            yield start, start + article.end(), "제1조"
            yield start + article.end(), end, None
        elif not is_short or is_sentence or is_speech or markup in ("-", "*", "+", ">") or _NO_HEADING.search(words):
            yield start, end, None
        elif marker := LINE_MARKER.match(words):
            yield start, end, _numbering(marker[0])
        else:
            yield start, end, "plain" if start else _TITLE


def find_headings(analysis: Analysis) -> list[Heading]:
    """Markdown's, numbered lines, and short lines that are no sentence. Several alike in a row are a list."""
    lines = list(_lines(analysis))
    styles = [None, *(style for *_, style in lines), None]
    headings: list[Heading] = []
    above: list[tuple[str, str]] = []
    for number, (start, end, style) in enumerate(lines):
        next_line = analysis.clean.text[end : end + 200].lstrip().split("\n")[0]
        is_in_a_list = style in (styles[number], styles[number + 2]) or not _WORDS.search(next_line)
        if style is None or (style[0] != "#" and is_in_a_list):
            continue
        if style[0] == "#":
            above = [own for own in above if own[0] == _TITLE or (own[0][0] == "#" and len(own[0]) < len(style))]
        else:
            above = above[: next((at for at, own in enumerate(above) if own[0] == style), None)]
        above.append((style, analysis.clean.text[start:end].strip()))
        headings.append(Heading(start, end, tuple(words for _, words in above)))
    return headings
