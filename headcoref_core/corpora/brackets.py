"""What the two CoNLL formats share: mentions as brackets on tokens."""

import re
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from ..errors import InputError
from ..text.analysis import Span
from .document import Document, find_words
from .skipped import Skipped

_SENTENCE_END = re.compile(r"[.!?][\"'”’)]*$")


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """Only line feeds and carriage returns end a line; `splitlines` would also cut at characters inside tokens."""
    return [(number, line.strip(" \t\ufeff\x1a")) for number, line in enumerate(re.split(r"\r*\n|\r", text), 1)]


class Bracketed(NamedTuple):
    entity: str
    first: int
    last: int
    opening: str


class BracketReader:
    """Pairs each closing bracket with its entity's latest opening one."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._open: dict[str, list[tuple[int, str, int, int]]] = defaultdict(list)
        self._mentions: dict[int, Bracketed] = {}
        self._opened = 0

    def open(self, entity: str, token: int, line: int, opening: str = "") -> None:
        self._open[entity].append((token, opening, line, self._opened))
        self._opened += 1

    def close(self, entity: str, token: int, line: int) -> None:
        if not self._open[entity]:
            raise InputError(f"{self.name}, line {line}: a mention of entity {entity} closes, but none is open")
        first, opening, _, order = self._open[entity].pop()
        self._mentions[order] = Bracketed(entity, first, token, opening)

    def mentions(self) -> list[Bracketed]:
        """In the order in which they open."""
        for entity, unclosed in self._open.items():
            if unclosed:
                raise InputError(f"{self.name}, line {unclosed[0][2]}: a mention of entity {entity} never closes")
        return [self._mentions[order] for order in sorted(self._mentions)]


class TokenMention(NamedTuple):
    cluster: int
    first: int
    last: int
    span: Span


@dataclass
class Tokenised:
    """A document as a writer needs it."""

    tokens: list[Span]
    sentences: list[range]
    mentions: list[TokenMention]

    def brackets(self) -> dict[int, list[tuple[TokenMention, bool, bool]]]:
        """For each token, its (mention, opens, closes), in an order that nests."""
        marks = defaultdict(list)
        longest_first = sorted(self.mentions, key=lambda mention: (mention.first, -mention.last))
        for mention in reversed(longest_first):
            if mention.first < mention.last:
                marks[mention.last].append((mention, False, True))
        for mention in longest_first:
            marks[mention.first].append((mention, True, mention.first == mention.last))
        return marks


def _has_between(places: list[int], low: int, high: int) -> bool:
    return bisect_left(places, low) < bisect_right(places, high)


def _place_mentions(document: Document, tokens: list[Span], cuts: list[int], skipped: Skipped) -> list[TokenMention]:
    """A mention that crosses one of the `cuts` keeps the part with its head."""
    starts, ends = [start for start, _ in tokens], [end for _, end in tokens]
    place, found = f"document {document.id}", []
    for number, cluster in enumerate(document.clusters or []):
        for span in cluster:
            first, last = bisect_right(ends, span[0]), bisect_left(starts, span[1]) - 1
            if first > last:
                skipped.add("on no token", place)
                continue
            if _has_between(cuts, first + 1, last):
                skipped.note("a mention that crosses the end of a sentence is cut to its head's sentence", place)
                head = min(max(bisect_left(starts, document.heads.get(span, span)[1]) - 1, first), last)
                after = bisect_right(cuts, head)
                first, last = max(first, cuts[after - 1]), min(last, cuts[after] - 1)
            found.append(TokenMention(number, first, last, span))
    placed: dict[tuple[int, int], TokenMention] = {}
    edges: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for mention in sorted(found, key=lambda m: (m.first - m.last, m.span[0] - m.span[1])):
        first, last, (firsts, lasts) = mention.first, mention.last, edges[mention.cluster]
        if (first, last) in placed:
            skipped.add("on the same tokens as a longer one", place)
        # Those already placed are no shorter, so one with an edge inside this mention crosses it.
        elif _has_between(firsts, first + 1, last) or _has_between(lasts, first, last - 1):
            skipped.add("crossing another of their cluster", place)
        else:
            placed[first, last] = mention
            insort(firsts, first)
            insort(lasts, last)
    return list(placed.values())


def tokenise(document: Document, skipped: Skipped, keep_sentences: bool = False) -> Tokenised:
    """The document's own tokens, or else its words, so that a key and a response are cut alike.

    Sentences that a mention crosses are joined, unless they are the document's own and `keep_sentences` is set.
    """
    text = document.text
    if document.tokens is not None:
        tokens = [token for sentence in document.tokens for token in sentence]
        openers = {sentence[0] for sentence in document.tokens}
        cuts = {at for at, token in enumerate(tokens) if token in openers}
    else:
        tokens = find_words(text)
        cuts = {
            at
            for at in range(len(tokens))
            if not at
            or "\n" in text[tokens[at - 1][1] : tokens[at][0]]
            or _SENTENCE_END.search(text[slice(*tokens[at - 1])][-8:])
        }
    fixed = [*sorted(cuts), len(tokens)] if keep_sentences and document.tokens is not None else []
    mentions = _place_mentions(document, tokens, fixed, skipped)
    steps = [0] * (len(tokens) + 1)
    for mention in mentions:
        steps[mention.first + 1] += 1
        steps[mention.last + 1] -= 1
    bounds = [at for at, depth in enumerate(accumulate(steps)) if (at in cuts and not depth) or at == len(tokens)]
    return Tokenised(tokens, list(map(range, bounds, bounds[1:])), mentions)
