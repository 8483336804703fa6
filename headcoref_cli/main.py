"""The `headcoref` command."""

import gc
import io
import os
import sys
import warnings

import typer

from .cast import cast
from .chunk import chunk
from .convert import convert
from .evaluate import compare, evaluate, score
from .export import export
from .gap import gap, gap_score, gap_study, gap_table, gap_train
from .resolve import resolve
from .streams import complain
from .train import ablate, push, train
from .unpack import unpack

app = typer.Typer(help="Coreference resolution for Korean.", add_completion=False, pretty_exceptions_enable=False)
for command in (resolve, cast, chunk, convert, score, evaluate, compare, train, ablate, push, export, unpack):
    app.command()(command)
for gap_command in (gap, gap_score, gap_train, gap_table, gap_study):
    app.command(rich_help_panel="English pronouns")(gap_command)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A fault in the input is one line on standard error; HEADCOREF_DEBUG=1 shows the traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: complain(f"warning: {message}")  # type: ignore[assignment,misc]
            code = app(
                (sys.argv[1:] if arguments is None else arguments) or ["--help"], "headcoref", standalone_mode=False
            )
    except typer.TyperException as error:
        complain(error.format_message())
        code = error.exit_code
    except Exception as error:
        # The Hub's client lets its HTTP library's errors through.
        from_network = type(error).__module__.startswith("httpx")
        if os.environ.get("HEADCOREF_DEBUG") or not (
            from_network or isinstance(error, ValueError | OSError | ImportError)
        ):
            raise
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        complain(f"cannot reach the Hub: {cause}" if from_network else cause)
        code = 1
    finally:
        gc.unfreeze()
    sys.exit(code)
