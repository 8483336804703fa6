"""A book in the viewer: its cast, where each character appears, the network, and then the text."""

from collections import Counter
from math import cos, pi, sin, sqrt
from typing import Any

from ..books.cast import Cast
from ..corpora.document import Document
from .html import page_start, render, section

STRETCHES = 60
_FIRST_ROWS, _MOST_NODES, _MOST_EDGES = 15, 14, 40
_RADIUS = 125


def _presence(cast: Cast, number: int) -> list[dict[str, Any]]:
    """A bar for each stretch of the book that mentions the character. `first` counts among its mentions."""
    mentions = cast.result["clusters"][number]["mentions"]
    counts = Counter(mention["start"] * STRETCHES // len(cast.text) for mention in mentions)
    bars, first, most = [], 0, max(counts.values())
    for stretch, count in sorted(counts.items()):
        bars.append({"x": stretch, "height": round(2 + 8 * count / most, 1), "count": count, "first": first})
        first += count
    return bars


def _network(cast: Cast) -> dict[str, Any]:
    """The leading characters on a ring, where no name can cover another. Each stands next to a close one."""
    leading = {character.name: character for character in cast.characters[:_MOST_NODES]}
    ties = [tie for tie in cast.ties if tie.first in leading and tie.second in leading][:_MOST_EDGES]
    weights = {frozenset(tie[:2]): tie.together + tie.exchanges for tie in ties}
    ring, rest = [*leading][:1], [*leading][1:]
    while rest:
        ring.append(max(rest, key=lambda name: weights.get(frozenset((name, ring[-1])), 0) / leading[name].mentions))
        rest.remove(ring[-1])
    nodes = {}
    for at, name in enumerate(ring):
        angle, size = 2 * pi * at / len(ring), 4 + 12 * sqrt(leading[name].mentions / cast.characters[0].mentions)
        x, y = sin(angle), -cos(angle)
        reach = _RADIUS + size + 5
        nodes[name] = {"name": name, "number": [*leading].index(name) + 1, "size": round(size)}
        nodes[name] |= {"x": round(_RADIUS * x), "y": round(_RADIUS * y)}
        nodes[name] |= {"label_x": round(reach * x), "label_y": round((reach + 5) * y + 5)}
        nodes[name]["anchor"] = "middle" if abs(x) < 0.1 else "start" if x > 0 else "end"
    most = max(weights.values(), default=1)
    edges = [
        {"tie": tie, "one": nodes[tie.first], "other": nodes[tie.second]}
        | {"width": round(0.5 + 7 * (weights[frozenset(tie[:2])] / most) ** 0.75, 1)}
        for tie in ties
    ]
    return {"nodes": list(nodes.values()), "edges": edges}


def book_page(cast: Cast) -> str:
    has_chapters = len(cast.chapters) > 1
    title = cast.chapters[0].title if len(cast.chapters) == 1 else "The book"
    people = render(
        "cast.html",
        rows=[(at + 1, character, _presence(cast, at)) for at, character in enumerate(cast.characters)],
        first_rows=_FIRST_ROWS,
        stretches=STRETCHES,
        has_chapters=has_chapters,
        **_network(cast),
    )
    chapters = {chapter.start: chapter.title for chapter in cast.chapters if has_chapters}
    return page_start(title) + people + section(Document(id=title, text=cast.text), cast.result, chapters)
