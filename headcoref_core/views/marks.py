"""What the viewer marks in a text, and the order in which its elements open and close."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from ..clusters.results import Result
from ..corpora.document import Document
from ..scoring.breakdown import find_faults
from ..scoring.lists import as_spans
from ..scoring.matching import match_response
from ..text.pronouns import KIND_OF_PRONOUN
from .terminal import printable

# The browser lays out only the parts on screen, so a novel must come in parts even if it has no line breaks.
_PART = re.compile(r"(?s).{1,600}\Z|.{600,3000}?(?:\n+|\Z)|.{1,3000}[.!?]\s|.{1,3000}\s|.{1,3000}")
_AUXILIARY = re.compile("않|아니|못|있|싶|말[았아고]|버[렸린리]")
_MAIN_VERB = re.compile(r"\b[가-힣]+(?:지[는도]?|[고어아여해]) $")
ERRORS = {
    "missed": "labelled, but not found",
    "spurious": "found, but linked to nothing in the labels",
    "wrong link": "put with another entity's mentions",
    "split": "starts a second cluster for one entity",
}


@dataclass(frozen=True)
class Mark:
    """A "mention", a "quotation", or the predicate of a "dropped" subject."""

    start: int
    end: int
    cluster: int | None
    note: str
    kind: str = "mention"
    # Shown before it.
    label: str = ""
    error: str | None = None
    # The labelled entity, and whether it is not the one that its cluster began with.
    gold: int | None = None
    is_stray: bool = False


def _labelled_name(text: str, spans: list[tuple[int, int]]) -> str:
    forms = Counter(text[start:end] for start, end in sorted(spans))
    return max(forms, key=lambda form: (form not in KIND_OF_PRONOUN, forms[form]))


def _with_errors(document: Document, result: Result, marks: dict[tuple[int, int], Mark]) -> None:
    key, response = match_response(document, as_spans(result))
    gold_of: dict[Hashable, int] = {mention: number for number, cluster in enumerate(key, 1) for mention in cluster}
    names = {number: _labelled_name(document.text, list(cluster.values())) for number, cluster in enumerate(key, 1)}
    found = {mention for cluster in response for mention in cluster}
    for cluster in key:
        for mention, span in cluster.items():
            if mention not in found:
                marks[span] = replace(marks.get(span, Mark(*span, None, "Not found")), gold=gold_of[mention])
    for cluster in response:
        labelled = sorted((span, gold_of[mention]) for mention, span in cluster.items() if mention in gold_of)
        for span, gold in labelled:
            marks[span] = replace(marks[span], gold=gold, is_stray=gold != labelled[0][1])
    for error, span, *_ in find_faults(key, response):
        marks[span] = replace(marks[span], error=error)
    for span, mark in marks.items():
        if error := mark.error or ("wrong link" if mark.is_stray else ""):
            belongs = f". The labels have it under {names[mark.gold]}" if mark.gold else ""
            marks[span] = replace(mark, note=f"{mark.note}: {error} ({ERRORS[error]}){belongs}")


def _with_main_verb(text: str, start: int) -> int:
    """Nothing may come between 일어나지 and 않았다."""
    verb = _AUXILIARY.match(text, start) and _MAIN_VERB.search(text, max(start - 12, 0), start)
    return verb.start() if verb else start


def _pointing(text: str, result: Result) -> Iterator[Mark]:
    for quotation in result.get("quotations", ()):
        span, number = (quotation["start"], quotation["end"]), quotation["cluster"]
        if number is None:
            yield Mark(*span, None, "The speaker is unknown", "quotation", "?")
        else:
            name = result["clusters"][number]["name"]
            yield Mark(*span, number + 1, f"Said by {name} ({quotation['score']:.2f})", "quotation", name)
    for dropped in result.get("dropped", ()):
        name = result["clusters"][dropped["cluster"]]["name"]
        note = f"{name}, as the dropped {dropped['role']} ({dropped['score']:.2f})"
        label = f"{name}의" if dropped["role"] == "owner" else name
        yield Mark(
            _with_main_verb(text, dropped["start"]), dropped["end"], dropped["cluster"] + 1, note, "dropped", label
        )


def find_marks(document: Document, result: Result) -> list[Mark]:
    mentions = {
        (m["start"], m["end"]): Mark(m["start"], m["end"], number, f"{cluster['name']} ({m['score']:.2f})")
        for number, cluster in enumerate(result["clusters"], 1)
        for m in cluster["mentions"]
    }
    if document.clusters is not None:
        _with_errors(document, result, mentions)
    return [*_pointing(document.text, result), *mentions.values()]


def in_parts(text: str, marks: list[Mark], chapters: dict[int, str]) -> Iterator[tuple[str | None, int, list[Any]]]:
    """Each part with the title of any chapter that it starts, its length in lines, and its events.

    An event is ("text", words), ("open", (mark, is its start)) or ("close", (mark, is its end)).
    """
    starts = sorted({0, *chapters, len(text)})
    breaks = {part.end() for start, end in pairwise(starts) for part in _PART.finditer(text, start, end)}
    cuts = sorted({0, *breaks, *(edge for mark in marks for edge in (mark.start, mark.end))})
    waiting = sorted(marks, key=lambda mark: (mark.start, -mark.end))[::-1]
    events: list[tuple[str, Any]] = []
    inside: list[Mark] = []
    must_break, part_start = False, 0
    for start, end in pairwise(cuts):
        while waiting and waiting[-1].start == start:
            inside.append(waiting.pop())
            events.append(("open", (inside[-1], True)))
        events.append(("text", printable(text[start:end])))
        # Elements cannot cross, so a mention that outlasts the one around it is closed and opened again.
        depth = 0 if end in chapters else next((at for at, mark in enumerate(inside) if mark.end == end), len(inside))
        events += [("close", (mark, mark.end == end)) for mark in reversed(inside[depth:])]
        inside[depth:] = [mark for mark in inside[depth:] if mark.end > end]
        must_break |= end in breaks
        if end in chapters or (must_break and not inside):
            yield chapters.get(part_start), (end - part_start) // 40 + text.count("\n", part_start, end) + 1, events
            events, must_break, part_start = [], False, end
        events += [("open", (mark, False)) for mark in inside[depth:]]
