"""Messages as data, and the text that stands for them."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .analysis import Passage, Span
from .turns import Turn

# Their messages are read as background. As speakers they would make three of a talk between two.
_SILENT_ROLES = ("system", "developer", "tool", "function")
_NAMELESS = "화자"


class Message(NamedTuple):
    speaker: str | None
    text: str
    time: str | None = None


@dataclass(frozen=True)
class Transcript:
    """`passage` has a `name: text` line for each message, and `spans` are where the messages' texts are in it."""

    passage: Passage
    spans: list[Span]
    # The speaker that each name in the passage stands for.
    speakers: dict[str, str]


def _content(value: Any, place: str) -> str:
    """Chat APIs also give no content, for a call to a tool, or a list of parts."""
    if isinstance(value, list) and all(isinstance(part, Mapping) for part in value):
        return "\n".join(_content(part["text"], place) for part in value if "text" in part)
    if not isinstance(value, str | None):
        raise TypeError(f"{place} has a text that is {type(value).__name__}, not str.")
    return value or ""


def _message(turn: Any, place: str) -> Message:
    if isinstance(turn, Mapping) and "role" in turn and ("content" in turn or "tool_calls" in turn):
        speaker = None if turn["role"] in _SILENT_ROLES else turn.get("name") or turn["role"]
        text = turn.get("content")
    elif isinstance(turn, Mapping) and {"speaker", "text"} <= turn.keys():
        speaker, text = turn["speaker"], turn["text"]
    elif isinstance(turn, list | tuple) and len(turn) == 2:
        speaker, text = turn
    else:
        raise TypeError(f"{place} must be (speaker, text), or have speaker and text, or role and content: {turn!r:.60}")
    # Diarisation numbers its speakers.
    if isinstance(speaker, bool) or not isinstance(speaker, str | int | None):
        raise TypeError(f"{place} has a speaker that is {type(speaker).__name__}, not str.")
    return Message(None if speaker is None else str(speaker), _content(text, place))


def checked_messages(turns: Any) -> list[Message]:
    if isinstance(turns, str | bytes | Mapping) or hasattr(turns, "columns") or not isinstance(turns, Iterable):
        raise TypeError(f"The turns must be a list, with a speaker and a text in each, not {type(turns).__name__}.")
    return [_message(turn, f"Turn {number}") for number, turn in enumerate(turns)]


def _names_for(speakers: Iterable[str | None]) -> dict[str, str]:
    """Each speaker's name on one line, and unlike any other's."""
    speaker_of: dict[str, str] = {}
    for speaker in (speaker for speaker in dict.fromkeys(speakers) if speaker is not None):
        letters = (letter if letter.isprintable() else " " for letter in unicodedata.normalize("NFC", speaker))
        name = stem = " ".join("".join(letters).split()) or _NAMELESS
        number = 1
        while name in speaker_of:
            name = f"{stem} {(number := number + 1)}"
        speaker_of[name] = speaker
    return speaker_of


def transcribe(messages: list[Message]) -> Transcript:
    speakers = _names_for(message.speaker for message in messages)
    name_of: dict[str | None, str] = {speaker: name for name, speaker in speakers.items()}
    lines, turns, spans, start = [], [], [], 0
    for speaker, text, _ in messages:
        name = name_of.get(speaker, "")
        lines.append(f"{name}: {text}\n" if name else f"{text}\n")
        end = start + len(lines[-1])
        spans.append((end - 1 - len(text), end - 1))
        if name:
            turns.append(Turn(start, start, start + len(name), spans[-1][0], end))
        start = end
    return Transcript(Passage("".join(lines), turns=turns), spans, speakers)
