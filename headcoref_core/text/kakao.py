"""The lines of KakaoTalk's text exports: the labels of messages, and all that nobody said."""

import re

from .cleaning import clean

TIME = r"(?:오[전후] ?|[AP]M )?\d{1,2}:\d\d(?::\d\d)?(?: ?[AP]M)?"
_DATE = (
    r"(?:\d{4}(?:년 \d\d?월 \d\d?일|[./-] ?\d\d?[./-] ?\d\d?\.?)"
    r"|(?:[A-Z][a-z]{2,8} \d\d?,|\d\d? [A-Z][a-z]{2,8}) \d{4}(?:,| at)?)"
)
# As Windows writes it, and as phones do.
STAMPED_LABEL = rf"\[(?P<bracketed>[^\n]{{1,60}}?)\] \[{TIME}\]|{_DATE} {TIME}, (?P<dated>[^\n]{{1,60}}?) :(?!\S)"
_STAMPED_LINE = re.compile(rf"^(?:{STAMPED_LABEL})", re.MULTILINE)
# Loose, since it is for a text that is not yet cleaned.
_LIKELY_NAME = re.compile(
    r"(?<![^\r\n\ufeff])(?:\[([^\r\n]{1,60}?)\] \[[^\]\n]{0,8}\d:\d\d"
    r"|[^\r\n]{8,32}?\d:\d\d[^,\n]{0,6}, ([^\r\n]{1,60}?) :(?!\S))"
)

# What the app says of the room.
EVENT = (
    r"[^\n]{1,400}(?<!손)님"
    r"(?:이 (?:들어왔|나갔|부?방장이 되었|부방장에서 해제되었)|을 (?:초대했|초대하였|내보냈))습니다\.?"
    r"(?: ?(?:채팅방으로 초대하기|운영정책을|타인, 기관)[^\n]*)?"
    r"|방장이 [^\n]{1,100}님으로 변경되었습니다\.?|채팅방 관리자가 메시지를 가렸습니다\.?|메시지가 삭제되었습니다\.?"
    r"|[^\n]{1,400} (?:joined|left) this chatroom\.?"
)
# What it writes in place of a message that is not text.
PLACEHOLDER = (
    r"사진(?: \d+장)?|동영상|이모티콘|음성메시지|삭제된 메시지입니다\.?|<(?:사진|동영상) 읽지 않음>|파일: [^\n]+"
    r"|Photo|\d+ photos|Video|Emoticons?"
)
_HEADER = re.compile(r"\A(?:[^\n]*\n+)?(?:저장한 날짜|Date Saved) ?:[^\n]*")
_DAY = rf"-* ?(?:{_DATE} [월화수목금토일]요일|[A-Z][a-z]{{2,5}}day, {_DATE}) ?-*"
_NOTICE_LINE = re.compile(rf"\n+(?!{STAMPED_LABEL})(?:{_DAY}|{_DATE} {TIME}(?:[,:] [^\n]*)?|{EVENT}) ?(?=\n|\Z)")
_PLACEHOLDER_MESSAGE = re.compile(rf"^(?:{STAMPED_LABEL}) (?P<placeholder>{PLACEHOLDER}) ?$", re.MULTILINE)


def likely_names(source: str) -> list[tuple[int, int]]:
    return [label.span(label.lastindex or 0) for label in _LIKELY_NAME.finditer(source)]


def is_export(source: str) -> bool:
    """Whether it has the app's header, as an excerpt has not."""
    start = clean(source[:2000], keep_lines=True).text
    return bool(_HEADER.match(start) and _STAMPED_LINE.search(start))


def find_notices(text: str) -> list[tuple[int, int]]:
    """The header, the date lines, the app's notices and its placeholders, in a clean text that has stamped labels."""
    if not _STAMPED_LINE.search(text):
        return []
    # A line goes with the break before it, so that the lines around it become neighbours.
    lines = [(max(line.start() - 1, 0), line.end() - 1) for line in _NOTICE_LINE.finditer(f"\n{text}")]
    placeholders = [message.span("placeholder") for message in _PLACEHOLDER_MESSAGE.finditer(text)]
    return [*lines, *placeholders, *([header.span()] if (header := _HEADER.match(text)) else [])]
