"""`headcoref resolve`."""

import gc
from contextlib import closing
from itertools import tee
from pathlib import Path
from typing import Annotated, Any

import typer

from . import options
from .outputs import Target, choose_target, results_writer
from .progress import ReadingBar
from .streams import Inputs


def resolve(
    files: options.Files = None,
    output: options.Output = None,
    to: Annotated[
        Target | None,
        typer.Option(
            help="text is the rewritten text. Default: the output's suffix, or colours on a terminal, or jsonl.",
            show_default=False,
        ),
    ] = None,
    format: options.Format = None,
    models: options.Models = None,
    combine: options.Combine = options.Combination.average,
    scheme: options.Scheme = None,
    threshold: options.Threshold = None,
    singletons: options.Singletons = False,
    names: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A file of names to keep whole, one a line.")
    ] = None,
    known: options.Known = None,
    rewrite: Annotated[bool, typer.Option("--rewrite", help="Add the rewritten text and its edits.")] = False,
    expand: Annotated[bool, typer.Option("--expand", help="In rewriting, also spell out defined terms.")] = False,
    confidence: options.Confidence = None,
    dropped: Annotated[bool, typer.Option("--dropped", help="Also find the subjects that are left out.")] = False,
    speakers: Annotated[bool, typer.Option("--speakers", help="Also find who speaks each quotation.")] = False,
    text_field: options.TextField = "text",
    id_field: options.IdField = "id",
    max_characters: options.MaxCharacters = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from where the output file stops.")] = False,
    progress: options.ShowProgress = None,
    backend: options.BackendChoice = options.BackendName.auto,
    device: options.Device = None,
    threads: options.Threads = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Documents to work on at once.")] = None,
) -> None:
    """Find the coreference clusters of Korean texts."""
    target = choose_target(to, output, rewrite, resume)
    inputs = Inputs(files, output, also_read=[names, known], resuming=resume)
    import headcoref_core
    from headcoref_core.corpora.files import read_text
    from headcoref_core.corpora.known_file import read_known
    from headcoref_core.corpora.streaming import MAX_CHARACTERS, StreamReader

    settings: dict[str, Any] = {"scheme": scheme, "threshold": threshold, "singletons": singletons}
    settings |= {"rewrite": rewrite or target is Target.text, "names": names and read_text(names).splitlines()}
    settings |= {} if confidence is None else {"confidence": confidence}
    settings["known"] = known and read_known(known)
    asked = {"dropped": dropped, "speakers": speakers, "expand": expand}
    reader = StreamReader(inputs.skipped, format, text_field, id_field, max_characters or MAX_CHARACTERS)
    settings |= {name: True for name in asked if asked[name]}
    coref = headcoref_core.load(
        models, combine=combine.value, backend=backend.value, device=device, threads=threads, **settings
    )
    gc.freeze()  # Or each full collection would walk all that the libraries hold.
    with (
        closing(ReadingBar(inputs.size(), progress, output)) as bar,
        results_writer(target, output, inputs, coref, settings | asked | {"text_field": text_field}) as writer,
    ):
        reader.on_read = bar.note_read
        pending = inputs.sound(reader.read(inputs.paths))
        if resume:
            writer.skip_finished(pending)
            bar.note_skipped()
        items, to_resolve = tee(pending)
        results = coref((item.document for item in to_resolve), batch_size=batch_size)
        for item, result in zip(items, results, strict=True):
            writer.write(item, result)
            bar.note_written()
        inputs.keep_old_output_if_nothing_was_read()
    inputs.finish()
