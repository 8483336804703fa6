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
# Titles of two letters, which can pass for a given name after a surname.
SHORT_TITLES = frozenset(
    "선생 선배 교수 교사 교장 교감 학감 장로 목사 집사 신부 박사 사장 회장 대표 부장 과장 팀장 대리 실장 원장 "
    "기자 형사 검사 판사 순사 의사 의원 주사 참봉 참판 판서 진사 생원 첨지 초시 서방 도령 영감 대감 "
    "노인 부인 여사 소저 장군 남작 참사 경부 탐정 감사 승지 학사".split()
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


# A later list overrules an earlier one.
_LISTED = {
    **dict.fromkeys(PARTIES, Form.PARTY),
    **dict.fromkeys(PAIRS, Form.PAIR),
    **dict.fromkeys(STAND_INS, Form.STAND_IN),
    **dict.fromkeys([*REPLACEABLE, *CONTRACTED], Form.PRONOUN),
    **dict.fromkeys([*PRONOUNS[HeadKind.FIRST], *(own for own in CONTRACTED if own[0] in "내제")], Form.FIRST_PERSON),
}
_OPENINGS = ("두", "양", *FORMAL_POINTERS, *POINTERS)


def has_given_name(name: str) -> bool:
    """True of 이형식, and not of 김장로."""
    return bool(re.fullmatch("[가-힣]{3}", name)) and name[1:] not in SHORT_TITLES


def has_surname(name: str, surname: str) -> bool:
    return any(word[0] == surname and 2 <= len(word) <= 4 and not TITLE.fullmatch(word) for word in name.split())


def form_of(analysis: Analysis, start: int, end: int) -> Form | None:
    """None for a name or a plain noun phrase."""
    words = analysis.clean.text[start:end]
    if words in analysis.names:
        return None
    if words in _LISTED:
        return _LISTED[words]
    if words[:1] in SURNAMES and (words[1:] == "씨" or (words[1:2] == " " and TITLE.fullmatch(words, 2))):
        return Form.SURNAME
    if not words.lstrip().startswith(_OPENINGS):
        return None
    morphemes, (first, *others) = morphemes_in(analysis, start, end), words.split()
    if len(morphemes) < 2 or morphemes[-1].form in ("자신", "자체", "스스로"):
        return None
    if any(morpheme.tag[0] == "J" for morpheme in morphemes[:-1]) or morphemes[0].tag == "NNP":
        return None
    if others and first in ("두", "양", *FORMAL_POINTERS):
        return Form.STAND_IN if first in FORMAL_POINTERS else Form.PAIR
    is_joined = morphemes[0].tag == "MM" and morphemes[0].form in ("이", "그") and not is_full_name(first)
    return Form.POINTING if is_joined or (others and first in POINTERS) else None
