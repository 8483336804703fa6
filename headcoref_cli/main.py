"""The `headcoref` command."""

import io
import os
import sys

import typer

from .evaluate import evaluate
from .resolve import resolve
from .streams import complain
from .train import train

app = typer.Typer(help="Coreference resolution for Korean.", add_completion=False, pretty_exceptions_enable=False)
for command in (resolve, evaluate, train):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A fault in the input is one line on standard error; HEADCOREF_DEBUG=1 shows the traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        code = app((sys.argv[1:] if arguments is None else arguments) or ["--help"], "headcoref", standalone_mode=False)
    except typer.TyperException as error:
        complain(error.format_message())
        code = error.exit_code
    except (ValueError, OSError, ImportError) as error:
        if os.environ.get("HEADCOREF_DEBUG"):
            raise
        complain(f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error))
        code = 1
    sys.exit(code)
