"""`headcoref convert`."""

from enum import StrEnum
from typing import Annotated

import typer

from . import options
from .streams import Inputs, writing


class Target(StrEnum):
    jsonl = "jsonl"
    conllu = "conllu"
    conll = "conll"
    etri = "etri"


def convert(
    files: options.Files = None,
    output: options.Output = None,
    to: Annotated[Target, typer.Option(help="The format to write.")] = Target.jsonl,
    format: options.Format = None,
) -> None:
    """Convert corpora from one format to another."""
    inputs = Inputs(files, output)
    from headcoref_core.corpora.formats import writer_for

    writer = writer_for(to.value)
    with writing(output) as write:
        for document in inputs.documents(format):
            write(writer(document, inputs.skipped))
        inputs.keep_old_output_if_nothing_was_read()
    inputs.finish()
