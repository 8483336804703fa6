"""Write a cast for spreadsheets, for network tools, for the browser, and to be corrected."""

import csv
import io
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import networkx

from ..atomic import open_replacing
from ..corpora.known_file import known_text
from ..corpora.table_file import guarded
from ..views.terminal import one_line
from .cast import Cast


def _in_xml(name: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", one_line(name))


def network_of(cast: Cast) -> networkx.Graph:
    graph = networkx.Graph()
    for character in cast.characters:
        graph.add_node(_in_xml(character.name), type=character.type, mentions=character.mentions, lines=character.lines)
    for first, second, together, exchanges in cast.ties:
        graph.add_edge(
            _in_xml(first), _in_xml(second), together=together, exchanges=exchanges, weight=together + exchanges
        )
    return graph


def _sheet(header: str, rows: Iterable[Iterable[Any]]) -> bytes:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(header.split())
    writer.writerows(map(guarded, row) for row in rows)
    # Without the byte order mark, Excel garbles Korean.
    return text.getvalue().encode("utf-8-sig", "replace")


def _characters(cast: Cast) -> bytes:
    rows = ([c.name, "; ".join(c.aliases), c.type, c.mentions, c.lines, *c.first] for c in cast.characters)
    return _sheet("name aliases type mentions lines first_chapter first_line first_start", rows)


def _quotations(cast: Cast) -> bytes:
    rows = ([q.speaker, q.text, *q.place, q.end, q.score] for q in cast.quotations)
    return _sheet("speaker text chapter line start end score", rows)


def _graph_file(write: Callable[..., None], cast: Cast) -> bytes:
    write(network_of(cast), file := io.BytesIO())
    return file.getvalue()


def _page(cast: Cast) -> bytes:
    from ..views.cast_page import book_page

    return book_page(cast).encode("utf-8", "replace")


_WRITERS: dict[str, dict[str, Callable[[Cast], bytes]]] = {
    "cast": {
        ".json": lambda cast: known_text(cast.known).encode(),
        ".csv": _characters,
        ".gexf": lambda cast: _graph_file(networkx.write_gexf, cast),
        ".graphml": lambda cast: _graph_file(networkx.write_graphml, cast),
        ".html": _page,
    },
    "quotations": {".csv": _quotations},
}


def writer_for(path: Path, part: str = "cast") -> Callable[[Cast], bytes]:
    if (writer := _WRITERS[part].get(path.suffix.lower())) is None:
        raise ValueError(f"{path}: the {part} can be written as {', '.join(_WRITERS[part])}. Name the file so.")
    return writer


def save(cast: Cast, path: str | os.PathLike[str], part: str = "cast") -> None:
    content = writer_for(Path(path), part)(cast)
    with open_replacing(Path(path).resolve()) as file:
        file.write(content)
