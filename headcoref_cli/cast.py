"""`headcoref cast`."""

import gc
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from . import options
from .streams import Inputs, complain, writing, writing_bytes

_HEADER = ["Name", "Aliases", "Type", "Mentions", "Lines", "First appearance"]


def _by_number(path: str) -> list[str | int]:
    """Chapter 2 comes before chapter 10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", path))]


def _chapters(inputs: Inputs, **how: Any) -> dict[str, str]:
    from headcoref_core.corpora.streaming import StreamReader

    reader = StreamReader(inputs.skipped, **how)
    # A folder and a shell's * both give this order, which nobody means.
    paths = sorted(inputs.paths, key=_by_number) if inputs.paths == sorted(inputs.paths) else inputs.paths
    documents = [item.document for item in inputs.sound(reader.read(paths))]
    inputs.finish()  # A cast without one of its chapters would mislead.
    chapters, seen = {}, Counter[str]()
    for document in documents:
        seen[title := Path(str(document.id)).stem if document.id in paths else str(document.id)] += 1
        chapters[title if title not in chapters else f"{title} ({seen[title]})"] = document.text
    return chapters


def cast(
    books: Annotated[
        list[str] | None,
        typer.Argument(callback=options.existing, metavar="BOOK...", help="One file, or a book's chapters in order."),
    ] = None,
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            dir_okay=False,
            help="Also write .json (for --known), .csv, .gexf, .graphml or .html. Repeat it for several.",
        ),
    ] = None,
    quotations: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write each quotation and its speaker to this CSV file.")
    ] = None,
    known: options.Known = None,
    least_mentions: Annotated[int, typer.Option(min=1, help="Leave out characters with fewer mentions.")] = 3,
    format: options.Format = None,
    models: options.Models = None,
    scheme: options.Scheme = None,
    threshold: options.Threshold = None,
    text_field: options.TextField = "text",
    id_field: options.IdField = "id",
    max_characters: options.MaxCharacters = None,
    progress: Annotated[bool | None, typer.Option(help="Default: on a terminal.", show_default=False)] = None,
    backend: options.BackendChoice = options.BackendName.auto,
    device: options.Device = None,
    threads: options.Threads = None,
) -> None:
    """List a book's characters, with what they say and whom they meet."""
    wanted = [(path, "cast") for path in outputs or []] + ([(quotations, "quotations")] if quotations else [])
    if len({path.resolve() for path, _ in wanted}) < len(wanted):
        raise typer.TyperException("two outputs have the same name")
    for path, _ in wanted:
        Inputs(books, path, also_read=[known])
    inputs = Inputs(books, None, also_read=[known])
    import headcoref_core
    from headcoref_core.books.cast import find_cast
    from headcoref_core.books.cast_files import writer_for
    from headcoref_core.corpora.known_file import read_known
    from headcoref_core.corpora.streaming import MAX_CHARACTERS
    from headcoref_core.views.tables import table

    writers = {path: writer_for(path, part) for path, part in wanted}
    settings: dict[str, Any] = {"scheme": scheme, "threshold": threshold, "known": known and read_known(known)}
    limit = max_characters or MAX_CHARACTERS
    chapters = _chapters(inputs, format=format, text_field=text_field, id_field=id_field, max_characters=limit)
    if sum(map(len, chapters.values())) > limit:
        raise typer.TyperException(f"the book is past the limit of {limit:,} characters; --max-characters raises it")
    coref = headcoref_core.load(models, backend=backend.value, device=device, threads=threads, **settings)
    gc.freeze()
    shown = sys.stderr.isatty() if progress is None else progress
    found = find_cast(coref.resolver, chapters, coref.defaults, least_mentions, shown)
    for path, writer in writers.items():
        with writing_bytes(path) as file:
            file.write(writer(found))
    if unseen := [name for name in coref.defaults.known if name not in {c.name for c in found.characters}]:
        complain(f"warning: {known}: not found in the book: {', '.join(unseen)}")
    places = (f"{c.first.chapter}, " * (len(chapters) > 1) + f"line {c.first.line}" for c in found.characters)
    rows = (
        [c.name, ", ".join(c.aliases), c.type, c.mentions, c.lines, place]
        for c, place in zip(found.characters, places, strict=True)
    )
    with writing(None) as write:
        write(table(_HEADER, rows) + "\n" if found.characters else "No characters.\n")
