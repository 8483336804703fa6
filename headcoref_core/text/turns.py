"""Find the turns of a conversation in plain text."""

import re
from typing import NamedTuple

from .kakao import STAMPED_LABEL, TIME

_LABEL = re.compile(
    rf"^(?:{STAMPED_LABEL}"
    rf"|(?:[\[(]?{TIME}[\])]? )?[◯○]? ?(?P<plain>[^\W\d][\w·&-]{{0,19}}(?: [\w·&-]{{1,15}}){{0,3}})"
    r"(?: ?\([^()\n]{1,20}\))? ?[:：](?![/\d]))\s?",
    re.MULTILINE,
)
# Lines of a form or of a meeting's heading, which look like turns.
_FIELDS = frozenset(
    "참석 참석자 불참 불참자 배석 일시 일자 날짜 시간 기간 장소 안건 제목 주제 내용 목적 대상 출처 "
    "참고 비고 주소 전화 연락처 문의 이름 성명 수신 발신 참조 첨부 주의 예 예시 결론 요약 작성자".split()
)


class Turn(NamedTuple):
    """`start` is that of its line. The speaker's name is from `name_start` to `name_end`, and speech from `body`."""

    start: int
    name_start: int
    name_end: int
    body: int
    end: int


def find_turns(text: str) -> list[Turn]:
    """A turn runs up to the next label. One plain label alone makes no conversation."""
    labels = [label for label in _LABEL.finditer(text) if label["plain"] not in _FIELDS]
    stamped = [label for label in labels if not label["plain"]]
    # In an export, `준비물: 우산` is a further line of a message.
    if stamped and (not labels[0]["plain"] or 2 * len(stamped) >= len(labels)):
        labels = stamped
    if len(labels) == 1 and labels[0]["plain"]:
        return []
    ends = [label.start() for label in labels[1:]] + [len(text)]
    return [
        Turn(label.start(), *label.span(label.lastgroup or 0), label.end(), end)
        for label, end in zip(labels, ends, strict=False)
    ]
