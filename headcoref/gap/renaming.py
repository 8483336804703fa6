"""Give the people of a training passage other names, so that the names themselves cannot be learnt."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from .passages import Passage, Row, Span

_NAME_WORD = re.compile(r"\b[A-Z][a-z]+\b")


def _place(name: str, word: re.Match[str]) -> str:
    return "alone" if word[0] == name else "last" if word.end() == len(name) else "first"


class Renamer:
    """A word is replaced by one that stood in the same place in an antecedent of the same gender."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.pools: dict[tuple[str | None, str], list[str]] = defaultdict(list)
        for row in rows:
            name = row.passage[row.antecedent] if row.antecedent else ""
            for word in _NAME_WORD.finditer(name):
                self.pools[row.passage.gender, _place(name, word)].append(word[0])

    def __call__(self, row: Row, random: Random) -> Row:
        passage, swaps = row.passage, dict[str, str]()
        for name in sorted((passage[span] for span in passage.names), key=len, reverse=True):
            for word in _NAME_WORD.finditer(name):
                new = random.choice(self.pools[passage.gender, _place(name, word)] or [word[0]])
                if word[0] != passage[passage.pronoun] and new not in passage.text and new not in swaps.values():
                    swaps.setdefault(word[0], new)
        found = [word for word in _NAME_WORD.finditer(passage.text) if word[0] in swaps]

        def moved(span: Span) -> Span:
            return Span(*(at + sum(len(swaps[w[0]]) - len(w[0]) for w in found if w.end() <= at) for at in span))

        text = _NAME_WORD.sub(lambda word: swaps.get(word[0], word[0]), passage.text)
        return replace(row, passage=Passage(text, moved(passage.pronoun), tuple(map(moved, passage.names))))
