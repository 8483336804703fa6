"""`headcoref chunk`."""

from contextlib import closing
from itertools import tee
from pathlib import Path
from typing import Annotated, Any

import typer

from . import options
from .progress import ReadingBar
from .streams import Inputs, writing
from .suffixes import output_format


def chunk(
    files: options.Files = None,
    output: options.Output = None,
    size: Annotated[
        int | None, typer.Option(min=1, help="Join whole sentences up to this many characters. Default: 500.")
    ] = None,
    dropped: Annotated[
        bool | None, typer.Option(help="Write in the subjects that are left out. Default: if the model finds them.")
    ] = None,
    expand: Annotated[bool, typer.Option("--expand", help="Expand short forms in text too, as in indexed.")] = False,
    confidence: options.Confidence = None,
    names: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A file of names to keep whole, one a line.")
    ] = None,
    known: options.Known = None,
    format: options.Format = None,
    text_field: options.TextField = "text",
    id_field: options.IdField = "id",
    max_characters: options.MaxCharacters = None,
    models: options.Models = None,
    combine: options.Combine = options.Combination.average,
    scheme: options.Scheme = None,
    progress: Annotated[
        bool | None, typer.Option(help="Default: on a terminal, unless the results go there.", show_default=False)
    ] = None,
    backend: options.BackendChoice = options.BackendName.auto,
    device: options.Device = None,
    threads: options.Threads = None,
) -> None:
    """Cut Korean texts into chunks that stand alone, one JSON line each, for search."""
    output_format(None, output, ["jsonl"])
    inputs = Inputs(files, output, also_read=[names, known])
    import headcoref_core
    from headcoref_core.corpora.files import read_text
    from headcoref_core.corpora.jsonl import write_chunk
    from headcoref_core.corpora.known_file import read_known
    from headcoref_core.corpora.streaming import MAX_CHARACTERS, StreamReader

    reader = StreamReader(inputs.skipped, format, text_field, id_field, max_characters or MAX_CHARACTERS)
    coref = headcoref_core.load(models, combine=combine.value, backend=backend.value, device=device, threads=threads)
    given = {"size": size, "confidence": confidence, "scheme": scheme, "names": names and read_text(names).splitlines()}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    settings |= {"known": known and read_known(known), "expand": expand}
    settings |= {"dropped": coref.resolver.config.use_dropped if dropped is None else dropped}
    with closing(ReadingBar(inputs.size(), progress, output)) as bar, writing(output) as write:
        reader.on_read = bar.note_read
        items, to_cut = tee(inputs.sound(reader.read(inputs.paths)))
        for item, chunks in zip(items, coref.chunks((item.document for item in to_cut), **settings), strict=True):
            others = {name: value for name, value in item.fields.items() if name not in (text_field, id_field)}
            for number, own in enumerate(chunks):
                write(write_chunk(item.document, number, own, others))
            bar.note_written()
        inputs.keep_old_output_if_nothing_was_read()
    inputs.finish()
