"""`headcoref gap` and its companions, for English pronouns."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from . import options
from .streams import Inputs, complain, writing

if TYPE_CHECKING:
    from headcoref.gap.passages import Row
    from headcoref.gap.toolkit import Toolkit


class Candidates(StrEnum):
    given = "given"
    found = "found"


_TRAINED = "ranker-static, ranker-bert, end-to-end or fine-tuned"
_WEIGHTS = Path("runs/gap")
Weights = Annotated[Path, typer.Option(file_okay=False, help="The folder of trained systems, one folder for each.")]
Encoder = Annotated[str | None, typer.Option(help="A BERT's folder or Hub id. Default: bert-base-uncased.")]
SpacyModel = Annotated[str | None, typer.Option(help="A spaCy package or folder. Default: en_core_web_md.")]
Head = Annotated[
    str | None, typer.Option(metavar="LAYER.HEAD", help="The head that `attention` reads, from 1. Default: 10.2.")
]


def _toolkit(encoder: str | None, spacy_model: str | None, device: str | None) -> "Toolkit":
    from headcoref.gap.toolkit import ENCODER, SPACY_MODEL, Toolkit

    return Toolkit(encoder or ENCODER, spacy_model or SPACY_MODEL, device)


def _head(text: str | None) -> tuple[int, int]:
    from headcoref.gap.attention import BEST_HEAD

    if text is None:
        return BEST_HEAD
    layer, _, head = text.partition(".")
    if not (layer.isdecimal() and head.isdecimal()):
        raise typer.TyperException(f"--head is {text!r}, and must be a layer and a head, such as 9.11")
    return int(layer), int(head)


def _labelled(file: str) -> list["Row"]:
    from headcoref.gap.tsv import read_rows

    if not (rows := read_rows(file, labelled=True)):
        raise typer.TyperException(f"{file}: there are no rows under the header")
    return rows


def _show(report: dict[str, Any], text: str, as_json: bool) -> None:
    from headcoref_core.corpora.jsonl import json_line

    with writing(None) as write:
        write(json_line(report) if as_json else text + "\n")


def gap(
    file: options.File,
    system: Annotated[
        str, typer.Option(help=f"attention, attention-mode, attention-last-four, attention-last-layer, {_TRAINED}.")
    ] = "attention",
    candidates: Annotated[
        Candidates, typer.Option(help="Choose between A and B, or among names found in the text.")
    ] = Candidates.given,
    output: options.Output = None,
    head: Head = None,
    weights: Weights = _WEIGHTS,
    encoder: Encoder = None,
    spacy_model: SpacyModel = None,
    device: options.Device = None,
) -> None:
    """Answer each row of a GAP file: its ID, then TRUE or FALSE for A and for B."""
    from headcoref.gap.systems import answers_of, open_system
    from headcoref.gap.tsv import answer_line, read_rows

    if head and system != "attention":
        raise typer.TyperException("--head is only for --system attention")
    Inputs([file], output)  # Refuses to write over the input.
    rows = read_rows(file)
    opened = open_system(system, weights, _toolkit(encoder, spacy_model, device), _head(head))
    answers = answers_of(opened, rows, candidates.value)
    with writing(output) as write:
        write("".join(answer_line(row.id, answer) for row, answer in zip(rows, answers, strict=True)))


def gap_score(key: options.File, answers: options.File, as_json: options.Json = False) -> None:
    """Score answers against a GAP file: masculine, feminine and overall F1, and the bias."""
    from headcoref.gap.reports import REPORT_FORMAT, render_scores, score_report
    from headcoref.gap.tsv import read_answers
    from headcoref_core.corpora.files import display_name

    rows = _labelled(key)
    given = read_answers(answers, rows)
    if absent := [row.id for row, answer in zip(rows, given, strict=True) if answer is None]:
        complain(f"warning: rows without an answer count as missed: {len(absent)}, from {absent[0]}")
    report = {**score_report(rows, given), "format_version": REPORT_FORMAT}
    _show(report, render_scores({display_name(answers): report}, "Answers"), as_json)


def gap_train(
    system: Annotated[str, typer.Argument(help=f"{_TRAINED}.")],
    train: options.File,
    validation: options.File,
    weights: Weights = _WEIGHTS,
    epochs: Annotated[int | None, typer.Option(min=1, help="Default: the system's own number.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Seeds the weights and the order of the rows.")] = 0,
    encoder: Encoder = None,
    spacy_model: SpacyModel = None,
    device: options.Device = None,
) -> None:
    """Train a system, and keep its best epoch on the validation file. Run it again to resume."""
    from headcoref.gap.training import train_system
    from headcoref.gap.weights import weights_file

    def show(epoch: dict[str, Any]) -> None:
        line = "Epoch {epoch}: loss {loss:.3f}, validation F1 {given[overall]:.1f} given, {found[overall]:.1f} found"
        print(line.format(**epoch), flush=True)

    toolkit = _toolkit(encoder, spacy_model, device)
    best = train_system(system, _labelled(train), _labelled(validation), weights, toolkit, epochs, seed, show)
    print(f"The best epoch, {best['epoch']}, is in {weights_file(weights, system)}")


def gap_table(
    file: options.File,
    head: Head = None,
    weights: Weights = _WEIGHTS,
    encoder: Encoder = None,
    spacy_model: SpacyModel = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Score the attention rules and every trained system on a GAP file, in both settings."""
    from headcoref.gap.reports import render_table, table_report

    report = table_report(_labelled(file), weights, _toolkit(encoder, spacy_model, device), _head(head))
    _show(report, render_table(report), as_json)


def gap_study(
    file: options.File,
    output: Annotated[Path, typer.Option("--output", "-o", file_okay=False, help="The pictures' folder.")] = Path("."),
    weights: Weights = _WEIGHTS,
    encoder: Encoder = None,
    spacy_model: SpacyModel = None,
    device: options.Device = None,
) -> None:
    """Draw each head's F1, the heads' agreement, and accuracy against distance. Print the best heads."""
    from headcoref.gap.passages import SETTINGS
    from headcoref.gap.pictures import draw_study
    from headcoref.gap.reports import trained_systems
    from headcoref.gap.study import HeadStudy
    from headcoref.gap.systems import open_system
    from headcoref_core.views.tables import table

    rows, toolkit = _labelled(file), _toolkit(encoder, spacy_model, device)
    output.mkdir(parents=True, exist_ok=True)
    systems = {name: open_system(name, weights, toolkit) for name in trained_systems(weights)}
    studies = {setting: HeadStudy.of(rows, setting, toolkit) for setting in SETTINGS}
    draw_study(output, studies, rows, systems)
    best = ([setting, *head, study.f1[head]] for setting, study in studies.items() for head in study.best(3))
    print(table(["Candidates", "Layer", "Head", "Overall F1"], best))
