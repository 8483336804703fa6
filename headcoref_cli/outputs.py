"""How `headcoref resolve` writes its results."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from .streams import Inputs, writing

if TYPE_CHECKING:
    from headcoref_core.clusters.results import Result
    from headcoref_core.corpora.streaming import Item


class Target(StrEnum):
    jsonl = "jsonl"
    text = "text"
    html = "html"
    conllu = "conllu"
    conll = "conll"


@dataclass(frozen=True)
class Writer:
    write: Callable[["Item", "Result"], object]
    # Only JSONL can be taken up again. The other formats appear whole or not at all, and so start afresh.
    skip_finished: Callable[[Iterator["Item"]], None] = lambda items: None


def choose_target(to: Target | None, output: Path | None, rewrite: bool, resume: bool) -> Target | None:
    """None stands for colours on a terminal."""
    suffix = output.suffix.lower()[1:] if output else ""
    if suffix == "parquet":
        raise typer.TyperException(f"{output}: results cannot be written as Parquet. Name a .jsonl or .jsonl.gz file.")
    if resume and output is None:
        raise typer.TyperException("--resume needs the file to go on with. Name it with -o.")
    if to is None and suffix in ("html", "conllu", "conll"):
        return Target(suffix)
    return to or (None if output is None and sys.stdout.isatty() and not rewrite else Target.jsonl)


def _renderer(target: Target, inputs: Inputs) -> Callable[["Item", "Result"], str]:
    from headcoref_core.corpora import jsonl
    from headcoref_core.corpora.formats import writer_for
    from headcoref_core.scoring.lists import as_spans
    from headcoref_core.views import html, terminal

    numbers = count()
    corpus_writer = writer_for(target.value) if target in (Target.conllu, Target.conll) else None

    def render(item: "Item", result: "Result") -> str:
        document, is_first = item.document, next(numbers) == 0
        if corpus_writer is not None:
            return corpus_writer(replace(document, clusters=as_spans(result), heads={}), inputs.skipped)
        if target is Target.html:
            return (html.page_start(str(document.id)) if is_first else "") + html.section(document, result)
        if target is Target.text:
            text = result["rewritten"]
            text = terminal.printable(text) if inputs.output is None and sys.stdout.isatty() else text
            return ("" if is_first else "\n") + text + ("" if text.endswith("\n") else "\n")
        return jsonl.write_result(document, result, item.fields)

    return render


@contextmanager
def results_writer(
    target: Target | None, output: Path | None, inputs: Inputs, coref: Any, settings: dict[str, Any]
) -> Iterator[Writer]:
    from rich.console import Console

    from headcoref_core.corpora.result_file import ResultFile
    from headcoref_core.views import terminal

    if target is None:
        console = Console(soft_wrap=True)
        yield Writer(
            lambda item, found: console.print(terminal.render(str(item.document.id), item.document.text, found))
        )
        return
    render = _renderer(target, inputs)
    if target is Target.jsonl and output is not None and (output.is_file() or not output.exists()):
        keys = ("clusters", "rewritten", "edits") if settings["rewrite"] else ("clusters",)
        file = ResultFile(output, {**settings, "model": coref.resolver.scorer.fingerprint()}, keys)
        yield Writer(lambda item, result: file.write(render(item, result)), file.skip_finished)
        file.finish()
    else:
        with writing(output) as write:
            yield Writer(lambda item, result: write(render(item, result)))
