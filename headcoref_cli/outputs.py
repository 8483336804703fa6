"""How `headcoref resolve` writes its results."""

import io
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

import typer

from .streams import Inputs, writing, writing_bytes
from .suffixes import output_format

if TYPE_CHECKING:
    from headcoref_core.clusters.results import Result
    from headcoref_core.corpora.streaming import Item


class Target(StrEnum):
    jsonl = "jsonl"
    text = "text"
    html = "html"
    conllu = "conllu"
    conll = "conll"
    csv = "csv"
    tsv = "tsv"
    xlsx = "xlsx"
    parquet = "parquet"


_TABLES = (Target.csv, Target.tsv, Target.xlsx, Target.parquet)
# What each setting adds to a result.
_KEYS = {"dropped": ("dropped",), "speakers": ("quotations",), "rewrite": ("rewritten", "edits")}


@dataclass(frozen=True)
class Writer:
    write: Callable[["Item", "Result"], object]
    # JSONL and tables can be taken up again. The other formats start afresh.
    skip_finished: Callable[[Iterator["Item"]], None] = lambda items: None


def choose_target(to: Target | None, output: Path | None, rewrite: bool, resume: bool) -> Target | None:
    """None stands for colours on a terminal."""
    if resume and output is None:
        raise typer.TyperException("--resume needs the file to go on with. Name it with -o.")
    if (name := output_format(to, output, list(Target))) is None:
        return None if output is None and sys.stdout.isatty() and not rewrite else Target.jsonl
    if name in _TABLES:
        from headcoref_core.corpora.extras import library
        from headcoref_core.corpora.table_file import LIBRARIES

        if name in LIBRARIES:
            library(LIBRARIES[name], output)  # Fails before the work is done.
    return Target(name)


def _renderer(target: Target, inputs: Inputs) -> Callable[["Item", "Result"], str]:
    from headcoref_core.corpora import jsonl
    from headcoref_core.corpora.document import with_result
    from headcoref_core.corpora.formats import writer_for

    numbers = count()
    corpus_writer = writer_for(target.value) if target in (Target.conllu, Target.conll) else None

    def render(item: "Item", result: "Result") -> str:
        document, is_first = item.document, next(numbers) == 0
        if corpus_writer is not None:
            return corpus_writer(with_result(document, result), inputs.skipped)
        if target is Target.html:
            from headcoref_core.views import html

            return (html.page_start(str(document.id)) if is_first else "") + html.section(document, result)
        if target is Target.text:
            text = result["rewritten"]
            return ("" if is_first else "\n") + text + ("" if text.endswith("\n") else "\n")
        return jsonl.write_result(document, result, item.fields)

    return render


def _terminal_writer() -> Writer:
    from rich.console import Console

    from headcoref_core.views import terminal

    console = Console(soft_wrap=True)
    return Writer(lambda item, found: console.print(terminal.render(str(item.document.id), item.document.text, found)))


def _is_file(output: Path | None) -> TypeGuard[Path]:
    return output is not None and (output.is_file() or not output.exists())


@contextmanager
def _rows_of_table(target: Target, output: Path | None, keys: tuple[str, ...], text_field: str) -> Iterator[Path]:
    """Yields the JSONL file that the table is then made from. It outlives an interrupted run, for resuming."""
    from headcoref_core.corpora.table_file import Results, write_table

    with nullcontext("") if _is_file(output) else tempfile.TemporaryDirectory() as folder:
        path = output.with_name(f".{output.name}.rows") if _is_file(output) else Path(folder, "rows")
        yield path
        results = Results(path, keys, text_field)
        if output is None and sys.stdout.isatty():
            with writing(None) as write:
                write_table(results, target.value, table := io.BytesIO())
                write(table.getvalue().decode("utf-8-sig"))
        else:
            with writing_bytes(output) as file:
                write_table(results, target.value, file)
        path.unlink()


@contextmanager
def results_writer(
    target: Target | None, output: Path | None, inputs: Inputs, coref: Any, settings: dict[str, Any]
) -> Iterator[Writer]:
    from headcoref_core.corpora.result_file import ResultFile

    if target is None:
        yield _terminal_writer()
        return
    render = _renderer(target, inputs)
    if target in _TABLES or (target is Target.jsonl and _is_file(output)):
        keys = ("clusters", *(key for name, added in _KEYS.items() if settings[name] for key in added))
        lines: Any = nullcontext(output)
        with _rows_of_table(target, output, keys, settings["text_field"]) if target in _TABLES else lines as path:
            file = ResultFile(path, {**settings, "model": coref.resolver.scorer.fingerprint()}, keys, output)
            yield Writer(lambda item, result: file.write(render(item, result)), file.skip_finished)
            file.finish()
    else:
        with writing(output) as write:
            yield Writer(lambda item, result: write(render(item, result)))
