"""The subject of a verb of saying beside each quotation, as in “...” 보람이 대답했다."""

import numpy as np

from ..blocks.discourse import CUES, NONE
from ..blocks.layout import Layout
from ..text.morphemes import Morphemes
from ..text.pronouns import HeadKind

SPEECH_TAGS = ("said after", "said in the next line", "said before")
_SAYING = frozenset(
    "말 말하 말씀 묻 물어보 되묻 답 답하 대답 대꾸 외치 소리 소리치 고함 속삭이 중얼거리 투덜거리 덧붙이 부르 부르짖 "
    "밝히 전하 설명 강조 주장 받 잇 꾸짖 재촉 인사 내뱉 쏘아붙이 끼어들 거들".split()
)
_REACH = 14
_BEFORE, _AFTER = CUES.index("narrated subject"), CUES.index("narrated subject after")


def _says(morphemes: Morphemes, subject: int) -> tuple[bool, int]:
    """Whether its clause has a verb of saying, and the morpheme at which that clause ends."""
    says = False
    for at in range(subject + 1, min(subject + _REACH, len(morphemes))):
        if morphemes.tags[at] == "SF" or morphemes.forms[at] in '“"「『':
            return says, at
        says |= morphemes.forms[at] in _SAYING
    return says, subject + _REACH


def find_speech_tags(layout: Layout, heads: np.ndarray) -> np.ndarray:
    """[heads, tags]: for a quotation, or a head in one, the subject of each tag or NONE."""
    talk, page, morphemes = layout.discourse, layout.analysis.page, layout.analysis.morphemes
    assert talk is not None and page is not None
    quotations = len(page.quotations)
    if not quotations:
        return np.full((len(heads), len(SPEECH_TAGS)), NONE, np.int32)
    by_quotation = np.full((quotations + 1, len(SPEECH_TAGS)), NONE, np.int32)
    for mark in np.flatnonzero(talk.kinds == HeadKind.QUOTATION.value).tolist():
        opening, closing = layout.analysis.heads[mark].morpheme, layout.analysis.heads[mark].partner or 0
        before, after = map(talk.cues(mark).item, (_BEFORE, _AFTER))
        tags, subject = by_quotation[talk.quotations[mark]], layout.heads.item(after)
        is_near = (
            after != NONE
            and subject - closing < _REACH
            and {"SF", "SS"}.isdisjoint(morphemes.tags[closing + 1 : subject])
        )
        if is_near and _says(morphemes, subject)[0]:
            tags[int(talk.lines[after] != talk.lines[mark])] = after
        if before != NONE:
            says, end = _says(morphemes, layout.heads.item(before))
            tags[2] = before if says and opening - end <= 1 else NONE
    return by_quotation[talk.quotations[heads]]
