"""Which words are people's names in this text, and which of them are one name: 이형식, 형식이 and 형식 씨."""

import re
from collections import Counter, defaultdict

import numpy as np

from ..blocks.discourse import Role
from ..blocks.layout import Layout
from ..text.people import is_full_name
from .forms import TITLE

HONORIFICS = ("씨", "군", "양", "님")
_HANGUL = re.compile("[가-힣]+")


def _bare(word: str) -> str:
    return word[:-1] if word[1:] and word.endswith((*HONORIFICS, "이")) else word


def find_call_names(layout: Layout, is_mention: np.ndarray, is_person: np.ndarray) -> dict[str, str]:
    """For each word that the text uses as a person's name, the shortest form of that name.

    The analyser's tags are not enough, since a name may be a common word. The whole text's usage counts too.
    """
    analysis, talk = layout.analysis, layout.discourse
    assert talk is not None
    mentions: defaultdict[str, float] = defaultdict(float)
    people: defaultdict[str, float] = defaultdict(float)
    proper: Counter[str] = Counter()
    uses: Counter[str] = Counter()
    addressed = set()
    for head, weight, person, role in zip(
        analysis.heads, is_mention.tolist(), is_person.tolist(), talk.roles.tolist(), strict=True
    ):
        if head.kind or not _HANGUL.fullmatch(word := head.string):
            continue
        uses[word] += 1
        proper[word] += analysis.morphemes[head.morpheme].tag == "NNP"
        # A name before its title is no mention by itself, so the title speaks for it.
        for own in (word, *head.modifiers[:1]):
            mentions[own] += weight
            people[own] += weight * person
        if head.form in HONORIFICS[:3]:
            addressed.add(head.modifiers[0] if head.modifiers and word == head.form else word[:-1])
        elif word.endswith("이") and head.form == "이" and role != Role.OTHER:
            addressed.add(word[:-1])
    persons = {word for word in uses if people[word] > 0.5 * mentions[word] > 0.1}
    names = {word for word in persons if len(word) > 1 and (4 * proper[word] >= uses[word] or word in addressed)}
    names |= {_bare(word) for word in names if word.endswith("이") and _bare(word) in persons}
    # 김대표 and 소공작 only look like a surname with a given name.
    names = {name for name in names if not TITLE.fullmatch(name)}
    bearers = Counter(name[1:] for name in names if is_full_name(name) and _bare(name) not in names - {name})
    names |= bearers.keys()

    def shortest(word: str) -> str:
        word = _bare(word) if _bare(word) in names else word
        return word[1:] if is_full_name(word) and bearers[word[1:]] == 1 else word

    found = {word: shortest(word) for word in uses if word in names or _bare(word) in names}
    # Where two people share a given name, it names neither.
    return {word: name for word, name in found.items() if bearers[name] < 2}
