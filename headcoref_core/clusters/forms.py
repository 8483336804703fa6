"""The ways in which a mention can lean on a name that stands elsewhere."""

import re
from enum import Enum, auto

from ..text.analysis import Analysis, morphemes_in
from ..text.people import SURNAMES, is_full_name
from ..text.pronouns import (
    CONTRACTED,
    FORMAL_POINTERS,
    PAIRS,
    PARTIES,
    POINTERS,
    PRONOUNS,
    REPLACEABLE,
    STAND_INS,
    HeadKind,
)

TITLE = re.compile(
    "(?:전 )?(?:씨|군|양|[가-힣]{0,3}(?:대표|후보|의원|위원|장관|차관|총리|"
    "대통령|교수|박사|선생|교사|감독|코치|기자|작가|"
    "변호사|판사|검사|목사|"
    "[회사부과차팀실국원총청처소시단서관반]장|이사|전무|상무|대리|주임|지사|군수|여사|공작|후작|백작|남작|공녀|"
    "부인|도령|대변인|수석|"
    "총재|교육감|연구원|장군|선수|주사|영감|첨지|참봉|서방|생원))님?"
)


class Form(Enum):
    PRONOUN = auto()  # 그, 그곳, 그게
    POINTING = auto()  # 이 회사
    STAND_IN = auto()  # 동사, 전자, 위 계약
    FIRST_PERSON = auto()
    PAIR = auto()  # 양사, 두 사람
    PARTY = auto()  # 원고, 당사
    SURNAME = auto()  # 정 대표
    TERM = auto()  # whatever the document defines


def has_surname(name: str, surname: str) -> bool:
    return any(word[0] == surname and 2 <= len(word) <= 4 and not TITLE.fullmatch(word) for word in name.split())


def form_of(analysis: Analysis, start: int, end: int) -> Form | None:
    """None for a name or a plain noun phrase."""
    words, morphemes = analysis.clean.text[start:end], morphemes_in(analysis, start, end)
    first, *others = words.split() or [""]
    if words in analysis.names:
        return None
    if words in PRONOUNS[HeadKind.FIRST] or (words in CONTRACTED and words[0] in "내제"):
        return Form.FIRST_PERSON
    if words in REPLACEABLE or words in CONTRACTED:
        return Form.PRONOUN
    for listed, form in ((STAND_INS, Form.STAND_IN), (PAIRS, Form.PAIR), (PARTIES, Form.PARTY)):
        if words in listed:
            return form
    if words[:1] in SURNAMES and (words[1:] == "씨" or (words[1:2] == " " and TITLE.fullmatch(words, 2))):
        return Form.SURNAME
    if len(morphemes) < 2 or morphemes[-1].form in ("자신", "자체", "스스로"):
        return None
    if any(morpheme.tag[0] == "J" for morpheme in morphemes[:-1]) or morphemes[0].tag == "NNP":
        return None
    if others and first in ("두", "양", *FORMAL_POINTERS):
        return Form.STAND_IN if first in FORMAL_POINTERS else Form.PAIR
    is_joined = morphemes[0].tag == "MM" and morphemes[0].form in ("이", "그") and not is_full_name(first)
    return Form.POINTING if is_joined or (others and first in POINTERS) else None
