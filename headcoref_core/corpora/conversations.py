"""Conversations in files: KakaoTalk's CSV from a Mac, SRT and WebVTT. A file is one document."""

import csv
import html
import io
import re
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from ..text import kakao
from ..text.messages import Message, transcribe
from ..text.turns import find_turns
from .document import Document, composed
from .files import Source, suffix_of

FORMATS = ("kakao", "srt", "vtt")
_MAC_HEADER = re.compile(r'^"? ?date ?"?([,;\t]) ?"?user ?"?\1 ?"?message ?"?(?:\1[^\n]*)?\s*?$', re.I | re.M)
_SRT_START = re.compile(r"\s*(?:\d+\s*\n)?\d+:\d+:\d+[,.]\d+ *-->")
_EVENT, _PLACEHOLDER = re.compile(kakao.EVENT), re.compile(kakao.PLACEHOLDER)
_VOICE = re.compile(r"<v(?:\.[^\s.>]+)*\s+([^<>]*)>|</v>")
_SRT_STYLE = re.compile(r"</?(?:[biu]|font)\b[^<>]*>|\{\\[^{}]*\}", re.I)
_VTT_TAG = re.compile(r"<rt>[^<]*|</?(?:[biucv]|ruby|rt|lang|font)\b[^<>]*>|<[\d:.]+>")
_LIKE_TIMES = re.compile(r"\s*\d+:\S+ *-+ *> *\S|\s*\S+ --> \d+:")
_DASH = re.compile(r"^[-–] ?(?!\d)")
_BRACKETED_NAME = re.compile(r"^\[([^\[\]]{1,40})\]:")
_START = 2000


def conversation_kind(source: Source, text_field: str) -> str | None:
    """Naming a column makes the Mac's file a table like any other. A text export needs no reader of its own."""
    start, suffix = _with_line_feeds(source.sample[:_START]).lstrip(), suffix_of(source.path)
    if start.startswith("WEBVTT"):
        return "vtt"
    if _SRT_START.match(start):
        return "srt"
    if kakao.is_export(start):
        return "text"
    if text_field == "text" and (_MAC_HEADER.search if suffix == "csv" else _MAC_HEADER.match)(start):
        return "kakao"
    return suffix if suffix in ("srt", "vtt") else None


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_notice(user: str, text: str) -> bool:
    """The Mac files a notice under nobody, or under the user whom it is about."""
    text = composed(text).strip()
    return bool(not user or _PLACEHOLDER.fullmatch(text) or (composed(user) in text and _EVENT.fullmatch(text)))


def _mac_messages(content: str, name: str) -> Iterator[Message]:
    if not (header := _MAC_HEADER.search(content)):
        raise InputError(f"{name}: no Date,User,Message header; KakaoTalk's text exports need no --format")
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    rows = csv.reader(io.StringIO(content[header.start() :]), delimiter=header[1], skipinitialspace=True, strict=True)
    columns, first_line = next(rows), content.count("\n", 0, header.start()) + 1
    line = first_line + 1
    try:
        for row in rows:
            if any(map(str.strip, row)) and row != columns:
                if len(row) < 3 or any(row[len(columns) :]):
                    raise csv.Error(f"the header has {len(columns)} cells, and this row {len(row)}")
                if not _is_notice(user := row[1].strip(), row[2]):
                    yield Message(user, row[2], row[0].strip())
            line = first_line + rows.line_num
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: not a row of KakaoTalk's CSV: {error}") from None


def _by_labels(cues: list[Message]) -> list[Message]:
    """A name holds to the end of its cue, or to a dash: subtitles do not name each change of speaker."""
    lines = [
        (cue, at == 0 or bool(_DASH.match(line)), _BRACKETED_NAME.sub(r"\1:", _DASH.sub("", line)))
        for cue in cues
        for at, line in enumerate(filter(None, map(str.strip, composed(cue.text).split("\n"))))
    ]
    # Where the file marks voices, a colon is only a colon.
    text = "" if any(cue.speaker for cue in cues) else "\n".join(line for *_, line in lines)
    labels, messages, start = {turn.start: turn for turn in find_turns(text)}, list[Message](), 0
    for cue, is_new, line in lines:
        if turn := labels.get(start):
            messages.append(Message(text[turn.name_start : turn.name_end], line[turn.body - start :], cue.time))
        elif is_new:
            messages.append(cue._replace(text=line))
        else:
            messages[-1] = messages[-1]._replace(text=f"{messages[-1].text} {line}".lstrip())
        start += len(line) + 1
    return messages


def _check_all_read(content: str, name: str, count: int, marks: str) -> None:
    """The libraries pass over a cue with damaged times, or take it for more of the cue before."""
    times = r"\s*{0} *--> *{0}".format(rf"(?:\d+:)?\d+:\d+[{marks}]\d+")
    lines = list(enumerate(content.split("\n"), 1))
    if sum(bool(_LIKE_TIMES.match(line)) for _, line in lines) > count:
        bad = [number for number, line in lines if _LIKE_TIMES.match(line) and not re.match(times, line)]
        raise InputError(f"{name}{f', line {bad[0]}' if bad else ''}: a cue's times cannot be read")


def _srt_cues(content: str, name: str) -> list[Message]:
    import srt

    try:
        cues = list(srt.parse(content))
    except srt.SRTParseError as error:
        line = content.count("\n", 0, error.expected_start) + 1
        raise InputError(f"{name}, line {line}: not an SRT cue; to read it as it is, use --format text") from None
    except (srt.TimestampParseError, OverflowError):
        raise InputError(f"{name}: a cue's times cannot be read") from None
    _check_all_read(content, name, len(cues), ",.")
    times = (srt.timedelta_to_srt_timestamp(cue.start).replace(",", ".") for cue in cues)
    return [Message(None, _SRT_STYLE.sub("", cue.content), time) for cue, time in zip(cues, times, strict=True)]


def _vtt_cues(content: str, name: str) -> list[Message]:
    import webvtt

    try:
        cues = webvtt.from_string(content.lstrip()).captions
    except (webvtt.errors.MalformedFileError, webvtt.errors.MalformedCaptionError) as error:
        raise InputError(f"{name}: not WebVTT ({error}); to read it as it is, use --format text") from None
    _check_all_read(content, name, len(cues), ".")
    messages = []
    for cue in cues:
        # One cue may hold several voices, of which the library gives only the first.
        parts = ["", *_VOICE.split(cue.raw_text)]
        for voice, text in zip(parts[::2], parts[1::2], strict=True):
            speaker = html.unescape(voice or "").strip() or None
            messages.append(Message(speaker, html.unescape(_VTT_TAG.sub("", text)), cue.start))
    return messages


def read_messages(kind: str, content: str, name: str) -> list[Message]:
    content = _with_line_feeds(content)
    if kind == "kakao":
        return list(_mac_messages(content, name))
    return _by_labels((_srt_cues if kind == "srt" else _vtt_cues)(content, name))


def as_document(messages: list[Message], id: str | int) -> tuple[Document, dict[str, Any]]:
    """The document, and the fields by which its result leads back to the messages."""
    transcript = transcribe(messages)
    turns = [
        {"speaker": speaker, **({"time": time} if time else {}), "start": start, "end": end}
        for (speaker, _, time), (start, end) in zip(messages, transcript.spans, strict=True)
    ]
    text = transcript.passage.text
    return Document(id=id, text=text, turns=transcript.passage.turns), {"text": text, "turns": turns}
