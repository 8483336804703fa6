"""Which words are people's names in this text, and which of them are one name: 이형식, 형식이 and 형식 씨."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np

from ..blocks.discourse import Role
from ..blocks.layout import Layout
from ..text.analysis import Analysis
from ..text.people import is_full_name
from ..text.pronouns import HeadKind
from .answers import NOUN
from .forms import TITLE, has_given_name

HONORIFICS = ("씨", "군", "양", "님")
_ENDINGS = (*HONORIFICS, "이")
_HANGUL = re.compile("[가-힣]+")
_SHORT_WORD = re.compile("(?<![가-힣])[가-힣]{2,3}$")
# The 이 that ends a name may have been taken for this kind of pronoun.
_THING = HeadKind.THING.value
_LEAST_MENTION = 0.01
# Someone who is named in full once, where the given name stands this often, is not who it means.
_PASSER_BY = 50


def _bare(word: str) -> str:
    return word[:-1] if word[1:] and word.endswith(_ENDINGS) else word


def _letters_before(analysis: Analysis, at: int) -> str:
    end = analysis.morphemes.starts[at]
    found = _SHORT_WORD.search(analysis.clean.text, max(end - 3, 0), end)
    return found[0] if found else ""


def _persons(layout: Layout, is_mention: np.ndarray, is_person: np.ndarray) -> tuple[set[str], set[str]]:
    """The words that mostly stand for a person, and those that are used as only a name is: 형식 씨, 형식이가."""
    assert layout.discourse is not None
    mentions, people, addressed = defaultdict[str, float](float), defaultdict[str, float](float), set()
    heads, kinds, roles = layout.analysis.heads, layout.discourse.kinds, layout.discourse.roles
    [nouns] = (((kinds == NOUN) | (kinds == _THING)) & (is_mention > _LEAST_MENTION)).nonzero()
    for number, weight, person in zip(*(a.tolist() for a in (nouns, is_mention[nouns], is_person[nouns])), strict=True):
        head = heads[number]
        # A name before its title is no mention by itself, so the title speaks for it.
        for own in (word := head.string, *head.modifiers[:1]):
            mentions[own] += weight
            people[own] += weight * person
        if not word.endswith(_ENDINGS):
            continue
        if head.form in HONORIFICS[:3]:
            addressed.add(head.modifiers[0] if head.modifiers and word == head.form else word[:-1])
        elif word.endswith("이") and (role := roles.item(number)) and (head.form == "이" or role != Role.CALLED):
            # A name that the analyser took for an adverb is not part of the head's string.
            addressed.add(word[:-1] or _letters_before(layout.analysis, head.morpheme))
    persons = {word for word, total in mentions.items() if people[word] > 0.5 * total > 0.1}
    return set(filter(_HANGUL.fullmatch, persons)), addressed


def _bearers(names: set[str], uses: Counter[str]) -> dict[str, list[str]]:
    """For each given name, the full names that it may stand for."""
    bearers: dict[str, list[str]] = {}
    for name in uses:
        is_full = name in names and is_full_name(name) and has_given_name(name)
        if is_full and (_bare(name) == name or _bare(name) not in names):
            bearers.setdefault(name[1:], []).append(name)
    for given, full in bearers.items():
        usual = max(full, key=uses.__getitem__)
        full[:] = [name for name in full if name == usual or uses[name] * _PASSER_BY > uses[given]]
    return bearers


def find_call_names(
    layout: Layout, is_mention: np.ndarray, is_person: np.ndarray, strings: Collection[str]
) -> dict[str, str]:
    """For each of the heads' `strings` that the text uses as a person's name, the shortest form of that name.

    The analyser's tags are not enough, since a name may be a common word. The whole text's usage counts too.
    """
    persons, addressed = _persons(layout, is_mention, is_person)
    if not persons:
        return {}
    heads = [head for head in layout.analysis.heads if head.string in persons and not head.kind]
    uses = Counter([head.string for head in heads])
    proper = Counter([head.string for head in heads if layout.analysis.morphemes.tags[head.morpheme] == "NNP"])
    names = {word for word in uses if len(word) > 1 and (4 * proper.get(word, 0) >= uses[word] or word in addressed)}
    names |= {_bare(word) for word in names if word.endswith("이") and _bare(word) in uses}
    # 김대표 and 소공작 only look like a surname with a given name.
    names = {name for name in names if not TITLE.fullmatch(name)}
    bearers = _bearers(names, uses)
    names |= bearers.keys()

    def shortest(word: str) -> str:
        word = _bare(word) if _bare(word) in names else word
        return word[1:] if bearers.get(word[1:]) == [word] else word

    words = [word for name in names for ending in ("", *_ENDINGS) if (word := name + ending) in strings]
    found = {word: shortest(word) for word in (*words, *(f"{name}이" for name in names & addressed))}
    # Where two people share a given name, it names neither.
    return {word: name for word, name in found.items() if len(bearers.get(name, ())) < 2}


def names_in_disguise(layout: Layout, call_names: Collection[str]) -> list[int]:
    """The heads that were taken for the pronoun 이, and only end a name: 병욱이, where 병욱 was taken for an adverb."""
    assert layout.discourse is not None
    heads = layout.analysis.heads
    return [
        number
        for number in (layout.discourse.kinds == _THING).nonzero()[0].tolist()
        if heads[number].string == "이"
        and f"{_letters_before(layout.analysis, heads[number].morpheme)}이" in call_names
    ]
