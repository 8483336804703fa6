"""Where in its sentence a dropped subject or owner goes."""

import re
from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

from ..text.analysis import morphemes_in
from ..text.morphemes import Morpheme
from ..text.outline import LINE_MARKER, span_at
from .reading import Reading

_OPENING = re.compile(
    r"(?:그(?:리고|러고는?|러나|런데|래서|러자|러므로|러면|러면서|러다가?|래도|러니까?|"
    r"렇지만|리하여|럼에도(?: 불구하고)?)|하지만|따라서|또한?|한편|"
    r"다만|아울러|게다가|반면에?|즉|결국|특히|근데|그럼|대신|"
    r"더구나|나아가|이어서?|이에(?: 따라)?|이로써|이와 함께|뿐만 아니라)[,\s]+"
    r"|(?:[네예응아어음오참자]|아니[요오]?|[가-힣]{1,5}(?:님|씨|[아야]))[,!] +|[ㄱ-ㅣ]+\s+|[\"“‘'(]?[.…]+\s*"
    r"|(?:[QA][.)]|[문답]\)|[가-힣A-Z]{1,5} ?:) +"
)
# A command, a proposal or a set greeting reads wrongly with a name for its subject.
_TAKES_NO_SUBJECT = re.compile(
    "(?:세요|시오|시죠|시다|[어아해거여]라|하자|가자|보자|[줘렴]|줘요|바랍니다|감사합니다|고맙습니다|죄송합니다)$"
)
_IN_A_NOUN_PHRASE = ("NN", "NR", "SL", "SH", "SN", "XPN", "XSN", "XR")
_ENDS_A_SUBJECT = frozenset({"씨", "놈", "분", "녀석", "측", *")’'》〉」』"})
_TAKES_TWO_SUBJECTS = frozenset({"있", "없", "되", "아니", "많", "적", "좋", "싫", "필요", "가능"})


class Clause(NamedTuple):
    """A sentence up to its last predicate, in the clean text, with the morphemes that it does not quote."""

    start: int
    end: int
    morphemes: list[Morpheme]


class Places:
    def __init__(self, reading: Reading) -> None:
        self.analysis, self.text, self.quotations = reading.analysis, reading.text, reading.quotations
        self.starts = reading.sentence_starts

    def clause_of(self, start: int, end: int) -> Clause:
        """From a predicate's span."""
        own, number = span_at(self.quotations, start), bisect_right(self.starts, start) - 1
        while (other := span_at(self.quotations, self.starts[number])) not in (None, own):
            if other is None or other[0] == self.starts[number]:
                break
            number -= 1
        first = max(self.starts[number], own[0] + 1 if own else 0)
        morphemes = [m for m in morphemes_in(self.analysis, first, end) if span_at(self.quotations, m.start) == own]
        return Clause(first, end, morphemes)

    def for_subject(self, clause: Clause, predicate: int) -> int | None:
        """After any number, call and connective that open the sentence. None if it has a subject after all."""
        if _TAKES_NO_SUBJECT.search(self.text, predicate, clause.end) or _marked(clause, "JX", "은는"):
            return None
        if _has_own_subject(clause, predicate):
            return None
        at = clause.start
        while (
            opening := LINE_MARKER.match(self.text, at) or _OPENING.match(self.text, at)
        ) and opening.end() <= predicate:
            at = opening.end()
        return at + (self.text[at] == " ")

    def for_owner(self, clause: Clause) -> int | None:
        """Before the nouns of the written subject. None if there is none, or if it has an owner or a determiner."""
        subjects = (
            _marked(clause, "JX", "은는")[:1] or _marked(clause, "JKS", "이가")[-1:] or _marked(clause, "JX", "도")
        )
        if not subjects or clause.morphemes[subjects[0]].form in _ENDS_A_SUBJECT:
            return None
        first, morphemes = subjects[0], clause.morphemes
        while first and morphemes[first - 1].tag.startswith(_IN_A_NOUN_PHRASE):
            first -= 1
        at = morphemes[first].start
        while (
            opening := LINE_MARKER.match(self.text, at) or _OPENING.match(self.text, at)
        ) and opening.end() <= morphemes[subjects[0]].start:
            at = opening.end()
        is_inside_a_word = at > clause.start and not self.text[at - 1].isspace()
        return None if is_inside_a_word or (first and morphemes[first - 1].tag in ("JKG", "MM", "JC")) else at


def _marked(clause: Clause, tag: str, particles: str) -> list[int]:
    """The place of each noun that has one of these particles."""
    return [
        at
        for at, (noun, particle) in enumerate(pairwise(clause.morphemes))
        if particle.tag == tag and particle.form in particles and _may_be_a_subject(noun)
    ]


def _may_be_a_subject(noun: Morpheme) -> bool:
    """Of the bound nouns, only those for people. A closing mark stands for the noun before it: 세종(世宗)은."""
    return noun.tag.startswith(("NNG", "NNP", "NP", "XSN", "SL")) or noun.form in _ENDS_A_SUBJECT


def _has_own_subject(clause: Clause, predicate: int) -> bool:
    """Whether a subject stands right before the last predicate: 공들인 신작이 부진했다."""
    before = [morpheme for morpheme in clause.morphemes if morpheme.start < predicate]
    if len(before) < 2 or before[-1].tag != "JKS" or not _may_be_a_subject(before[-2]):
        return False
    # 돈이 없다 and 교수가 되었다 still want their topic.
    return not any(m.form in _TAKES_TWO_SUBJECTS for m in clause.morphemes[len(before) : len(before) + 1])
