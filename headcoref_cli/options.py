"""Options that several commands share."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class BackendName(StrEnum):
    auto = "auto"
    torch = "torch"
    onnx = "onnx"


class Combination(StrEnum):
    average = "average"
    maximum = "maximum"


def existing(paths: list[str] | str | None) -> list[str] | str | None:
    """Fails before the slow imports."""
    for path in [paths] if isinstance(paths, str) else paths or []:
        if path != "-" and not os.path.exists(path):
            raise typer.TyperException(f"{path}: no such file or folder")
    return paths


File = Annotated[str, typer.Argument(callback=existing, show_default=False)]
Files = Annotated[
    list[str] | None,
    typer.Argument(callback=existing, metavar="FILE...", help="Files or folders; - or nothing reads standard input."),
]
Output = Annotated[Path | None, typer.Option("--output", "-o", dir_okay=False, help="Write here, not to the screen.")]
Models = Annotated[
    list[str] | None,
    typer.Option(
        "--model", help="A checkpoint folder or Hub id; repeat it for an ensemble. Default: the bundled model."
    ),
]
Combine = Annotated[Combination, typer.Option(help="How an ensemble joins its members' probabilities.")]
Format = Annotated[
    str | None,
    typer.Option(
        help="jsonl, csv, tsv, html, text, kakao, srt, vtt, etri, nikl, conllu, conll, jsonlines, koconovel, klue or "
        "knp. Default: from the content."
    ),
]
TextField = Annotated[str, typer.Option(help="The field or column that holds the text.")]
IdField = Annotated[str, typer.Option(help="The field or column that names a document.")]
MaxCharacters = Annotated[int | None, typer.Option(min=1, help="Refuse longer documents. Default: 5,000,000.")]
Scheme = Annotated[str | None, typer.Option(help="What to link: entities (the default), characters or ecmt.")]
Threshold = Annotated[float | None, typer.Option(min=0, max=1, help="Keep only links at least this probable.")]
Confidence = Annotated[float | None, typer.Option(min=0, max=1, help="Rewrite only mentions with at least this score.")]
Singletons = Annotated[bool, typer.Option("--singletons", help="Keep clusters of one mention.")]
Known = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help='A JSON file of entities and their names: {"이형식": ["형식"]}.'),
]
ShowProgress = Annotated[
    bool | None, typer.Option(help="Default: on a terminal, unless the results go there.", show_default=False)
]
BackendChoice = Annotated[BackendName, typer.Option(help="auto takes the fastest.")]
Device = Annotated[str | None, typer.Option(help="cpu, cuda or cuda:N. Default: a GPU if there is one.")]
Threads = Annotated[int | None, typer.Option(min=1, help="Use at most this many cores.")]
Seeds = Annotated[list[int] | None, typer.Option("--seed", min=0, help="Repeat it to train one model for each.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a key, as in training.epochs=3.")
]
