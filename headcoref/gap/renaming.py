"""Give the people of a training passage other names or the other gender, so that neither can be learnt."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from headcoref_core.text.edits import Edit, apply_edits

from .answers import WORD
from .passages import Excerpt, Extent, Row

_NAME_WORD = re.compile(r"\b[A-Z][a-z]+\b")
_PAIRS = [
    pair.split("/")
    for pair in """he/she him/her his/hers himself/herself father/mother son/daughter sons/daughters brother/sister
    brothers/sisters husband/wife man/woman boy/girl actor/actress mr/mrs king/queen prince/princess uncle/aunt
    boyfriend/girlfriend grandfather/grandmother grandson/granddaughter nephew/niece lord/lady duke/duchess""".split()
]
_OTHER_GENDER = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}
_OTHER_POSSESSIVE = {"his": "her", "her": "his"}
# "Her" and "his" are taken to own the next word, unless it is one that starts no noun phrase of theirs.
_OWNED = re.compile(
    r" (?!(?:a|an|the|and|or|but|to|in|on|at|as|by|for|from|of|with|into|about|that|if|when|up|out|off|his|her)\b)[\w`]"
)


def _rewritten(row: Row, changes: Sequence[tuple[re.Match[str], str]]) -> Row:
    """`changes` are in the order of the text."""
    passage = row.passage
    text = apply_edits(passage.text, [Edit(start=old.start(), end=old.end(), replacement=new) for old, new in changes])

    def moved(span: Extent) -> Extent:
        return Extent(*(at + sum(len(new) - len(old[0]) for old, new in changes if old.end() <= at) for at in span))

    return replace(row, passage=Excerpt(text, moved(passage.pronoun), tuple(map(moved, passage.names))))


def with_other_gender(row: Row) -> Row:
    """Pronouns and common nouns change. Names are left to `Renamer`."""
    changes = []
    for word in WORD.finditer(row.passage.text):
        owns = _OWNED.match(row.passage.text, word.end())
        if new := (owns and _OTHER_POSSESSIVE.get(word[0].lower())) or _OTHER_GENDER.get(word[0].lower()):
            changes.append((word, new.capitalize() if word[0][0].isupper() else new))
    return _rewritten(row, changes)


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
        words = _NAME_WORD.finditer(passage.text)
        return _rewritten(row, [(word, swaps[word[0]]) for word in words if word[0] in swaps])
