"""`headcoref resolve`."""

import sys
from dataclasses import replace
from enum import StrEnum
from itertools import tee
from typing import Annotated

import typer

from . import options
from .streams import Inputs, writing


class Target(StrEnum):
    jsonl = "jsonl"
    conllu = "conllu"
    conll = "conll"


def resolve(
    files: options.Files = None,
    output: options.Output = None,
    to: Annotated[Target | None, typer.Option(help="Default: colours on a terminal, else jsonl.")] = None,
    format: options.Format = None,
    models: options.Models = None,
    combine: options.Combine = options.Combination.average,
    scheme: options.Scheme = None,
    threshold: options.Threshold = None,
    singletons: options.Singletons = False,
    backend: options.BackendChoice = options.Backend.auto,
    device: options.Device = None,
    threads: options.Threads = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Documents to work on at once.")] = None,
) -> None:
    """Find the coreference clusters of Korean texts."""
    inputs = Inputs(files, output)
    from rich.console import Console

    import headcoref
    from headcoref.corpora import jsonl
    from headcoref.corpora.formats import writer_for
    from headcoref.scoring.lists import as_spans
    from headcoref.views import terminal

    coref = headcoref.load(models, combine=combine.value, backend=backend.value, device=device, threads=threads)
    documents, passages = tee(inputs.documents(format, plain_text=True))
    results = coref(passages, scheme=scheme, threshold=threshold, singletons=singletons, batch_size=batch_size)
    console = Console(soft_wrap=True) if to is None and output is None and sys.stdout.isatty() else None
    corpus_writer = writer_for(to.value) if to in (Target.conllu, Target.conll) else None
    with writing(output) as write:
        for document, result in zip(documents, results, strict=True):
            if console is not None:
                console.print(terminal.render(str(document.id), document.text, result))
            elif corpus_writer is not None:
                write(corpus_writer(replace(document, clusters=as_spans(result), heads={}), inputs.skipped))
            else:
                write(jsonl.write_result(document, result))
        inputs.keep_old_output_if_nothing_was_read()
    inputs.finish()
