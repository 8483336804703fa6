"""One offline page that shows documents with their clusters and, where they have labels, the errors."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from ..clusters.results import Result
from ..corpora.document import Document
from ..scoring.breakdown import find_faults
from ..scoring.lists import as_spans
from ..scoring.matching import match_response
from .terminal import one_line, printable

_FOLDER = Path(__file__).with_name("viewer")
# The browser lays out only the parts on screen, so a novel must come in parts even if it has no line breaks.
_PART = re.compile(r"(?s).{1,600}\Z|.{600,3000}?(?:\n+|\Z)|.{1,3000}[.!?]\s|.{1,3000}\s|.{1,3000}")
_LONGEST_ALIAS_LIST = 12


@dataclass(frozen=True)
class Mark:
    """A mention, or a labelled one that was missed and so has no cluster."""

    start: int
    end: int
    cluster: int | None
    note: str
    error: str | None = None


def _marks(document: Document, result: Result) -> list[Mark]:
    marks = {
        (m["start"], m["end"]): Mark(m["start"], m["end"], number, f"{cluster['name']} ({m['score']:.2f})")
        for number, cluster in enumerate(result["clusters"], 1)
        for m in cluster["mentions"]
    }
    if document.clusters is not None:
        key, response = match_response(document, as_spans(result))
        for error, span, _, expected in find_faults(key, response):
            mark = marks.get(span, Mark(*span, None, "Not found"))
            belongs = f"; labelled with {document.text[slice(*expected)]}" if expected else ""
            marks[span] = replace(mark, error=error, note=f"{mark.note}: {error}{belongs}")
    return sorted(marks.values(), key=lambda mark: (mark.start, -mark.end))


def _parts(text: str, marks: list[Mark]) -> Iterator[list[tuple[str, Any]]]:
    """Each part as a list of ("text", words), ("open", (mark, is its start)) and ("close", (mark, is its end))."""
    breaks = {part.end() for part in _PART.finditer(text)}
    cuts = sorted({0, *breaks, *(edge for mark in marks for edge in (mark.start, mark.end))})
    waiting = marks[::-1]
    events: list[tuple[str, Any]] = []
    inside: list[Mark] = []
    must_break = False
    for start, end in pairwise(cuts):
        while waiting and waiting[-1].start == start:
            inside.append(waiting.pop())
            events.append(("open", (inside[-1], True)))
        events.append(("text", printable(text[start:end])))
        # Elements cannot cross, so a mention that outlasts the one around it is closed and opened again.
        depth = next((at for at, mark in enumerate(inside) if mark.end == end), len(inside))
        events += [("close", (mark, mark.end == end)) for mark in reversed(inside[depth:])]
        inside[depth:] = [mark for mark in inside[depth:] if mark.end > end]
        events += [("open", (mark, False)) for mark in inside[depth:]]
        must_break |= end in breaks
        if must_break and not inside:
            yield events
            events, must_break = [], False


def _entities(result: Result) -> list[dict[str, Any]]:
    entities = []
    for number, cluster in enumerate(result["clusters"], 1):
        forms = Counter(one_line(mention["text"]) for mention in cluster["mentions"]).most_common()
        aliases = {"aliases": forms[:_LONGEST_ALIAS_LIST], "rare": forms[_LONGEST_ALIAS_LIST:]}
        entities.append({"number": number, "name": cluster["name"], "count": len(cluster["mentions"]), **aliases})
    return sorted(entities, key=lambda entity: -entity["count"])


@cache
def _templates() -> Environment:
    templates = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True)
    templates.filters["one_line"] = one_line
    return templates


def page_start(title: str) -> str:
    """All that comes before the sections. Nothing need come after them, so they can be written as they are made."""
    script, style = (Markup((_FOLDER / name).read_text("utf-8")) for name in ("viewer.js", "viewer.css"))
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return _templates().get_template("start.html").render(title=title, script=script, style=style, hash=script_hash)


def section(document: Document, result: Result) -> str:
    marks = _marks(document, result)
    errors = None if document.clusters is None else Counter(mark.error for mark in marks if mark.error)
    return (
        _templates()
        .get_template("section.html")
        .render(title=str(document.id), parts=_parts(document.text, marks), entities=_entities(result), errors=errors)
    )


@dataclass(frozen=True, repr=False)
class View:
    """Shows itself in a notebook. `html` is the whole page."""

    html: str

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.html, "utf-8", newline="")

    def _repr_html_(self) -> str:
        # A frame keeps the page's keys and styles apart from the notebook's.
        frame = '<iframe sandbox="allow-scripts" style="width:100%;height:32em;border:0" srcdoc="{}"></iframe>'
        return str(Markup(frame).format(self.html))
