"""`headcoref convert`."""

from enum import StrEnum
from typing import Annotated

import typer

from . import options
from .streams import Inputs, writing
from .suffixes import output_format


class Target(StrEnum):
    jsonl = "jsonl"
    conllu = "conllu"
    conll = "conll"
    etri = "etri"


def convert(
    files: options.Files = None,
    output: options.Output = None,
    to: Annotated[
        Target | None, typer.Option(help="Default: the output's suffix, or else jsonl.", show_default=False)
    ] = None,
    format: options.Format = None,
    text_field: options.TextField = "text",
    id_field: options.IdField = "id",
    max_characters: options.MaxCharacters = None,
) -> None:
    """Convert corpora from one format to another."""
    target = output_format(to, output, list(Target)) or Target.jsonl
    inputs = Inputs(files, output)
    from headcoref_core.corpora import jsonl
    from headcoref_core.corpora.formats import writer_for
    from headcoref_core.corpora.streaming import MAX_CHARACTERS, StreamReader

    limit = max_characters or MAX_CHARACTERS
    reader = StreamReader(inputs.skipped, format, text_field, id_field, limit, needs_labels=True, plain_text=False)
    writer = writer_for(target)
    with writing(output) as write:
        for item in inputs.sound(reader.read(inputs.paths)):
            if target == Target.jsonl:
                write(jsonl.write(item.document, item.other_columns))
            else:
                write(writer(item.document, inputs.skipped))
        inputs.keep_old_output_if_nothing_was_read()
    inputs.finish()
