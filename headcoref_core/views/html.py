"""One offline page that shows documents with their clusters and, where they have labels, the errors."""

import base64
import hashlib
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from ..clusters.results import Result
from ..corpora.document import Document
from .marks import ERRORS, Mark, find_marks, in_parts
from .terminal import one_line

_FOLDER = Path(__file__).with_name("viewer")
_SCRIPTS = ("choosing.js", "finding.js", "controls.js")
_LONGEST_ALIAS_LIST = 8
_GROUPS = {
    **dict.fromkeys(("man", "woman", "person"), "People"),
    **{"group": "Groups", "organisation": "Organisations", "place": "Places", "date": "Dates"},
    **{"event": "Events", "work": "Works", "thing": "Things"},
}


def _entities(result: Result, marks: list[Mark]) -> dict[str, list[dict[str, Any]]]:
    """Under the heading of each type, the most mentioned first."""
    pointing = Counter((mark.cluster, mark.kind) for mark in marks)
    groups: dict[str, list[dict[str, Any]]] = {heading: [] for heading in (*_GROUPS.values(), "Other")}
    for number, cluster in sorted(enumerate(result["clusters"], 1), key=lambda entry: -len(entry[1]["mentions"])):
        forms = Counter(one_line(mention["text"]) for mention in cluster["mentions"]).most_common()
        groups[_GROUPS.get(cluster.get("type", ""), "Other")].append(
            {"number": number, "name": cluster["name"], "count": len(cluster["mentions"])}
            | {"aliases": forms[:_LONGEST_ALIAS_LIST], "rare": forms[_LONGEST_ALIAS_LIST:]}
            | {"quotations": pointing[number, "quotation"], "dropped": pointing[number, "dropped"]}
        )
    return {heading: entities for heading, entities in groups.items() if entities}


@cache
def _templates() -> Environment:
    templates = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True)
    templates.filters["one_line"] = one_line
    return templates


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def page_start(title: str) -> str:
    """All that comes before the sections. Nothing need come after them, so they can be written as they are made."""
    script = Markup("".join((_FOLDER / name).read_text("utf-8") for name in _SCRIPTS))
    style = Markup((_FOLDER / "viewer.css").read_text("utf-8"))
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return render("start.html", title=title, script=script, style=style, hash=script_hash, errors=ERRORS)


def section(document: Document, result: Result, chapters: dict[int, str] | None = None) -> str:
    """`chapters` has each one's start and title."""
    marks = find_marks(document, result)
    errors = None if document.clusters is None else Counter(mark.error for mark in marks if mark.error)
    return render(
        "section.html",
        title=str(document.id),
        parts=list(in_parts(document.text, marks, chapters or {})),
        groups=_entities(result, marks),
        count=len(result["clusters"]),
        errors=errors,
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
