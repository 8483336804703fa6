"""Where the commands read and write."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from headcoref.corpora import Document


def complain(message: str) -> None:
    """One line on standard error, with nothing in it that a terminal would obey."""
    line = "".join(letter if letter.isprintable() else " " for letter in message)
    print(f"headcoref: {line}", file=sys.stderr)


class Inputs:
    """The documents of many files. A bad file is reported, the rest go on, and `finish` sets the exit code."""

    def __init__(self, names: list[str] | None, output: Path | None) -> None:
        if not names and sys.stdin.isatty():
            raise typer.TyperException("give a file to read, or pipe text in")
        from headcoref.corpora.formats import list_files
        from headcoref.corpora.skipped import Skipped

        self.paths = [path for name in names or ["-"] for path in list_files(name)]
        self.skipped = Skipped()
        self.failed = self.read_any = False
        if output is not None and output.is_file():
            for path in self.paths:
                if os.path.samestat(os.fstat(0) if path == "-" else os.stat(path), output.stat()):
                    raise typer.TyperException(f"{output}: this is also an input. Write to another file.")

    def documents(self, format: str | None, plain_text: bool = False) -> Iterator["Document"]:
        from headcoref.corpora.formats import read_file
        from headcoref.errors import InputError

        for path in self.paths:
            try:
                for document in read_file(path, self.skipped, format, plain_text):
                    self.read_any = True
                    yield document
            except InputError as error:
                complain(str(error))
                self.failed = True

    def keep_old_output_if_nothing_was_read(self) -> None:
        if not self.read_any:
            self.finish()

    def finish(self) -> None:
        self.skipped.report()
        if self.failed:
            raise typer.Exit(1)


@contextmanager
def writing(output: Path | None) -> Iterator[Callable[[str], object]]:
    """Yields a function that writes UTF-8 under any locale. A file is replaced only once all is written."""
    from headcoref.model.atomic import replacing

    if output is None:
        yield lambda text: sys.stdout.buffer.write(text.encode("utf-8", "replace"))
        sys.stdout.flush()
    elif not output.parent.is_dir():
        raise typer.TyperException(f"{output}: the folder {output.parent} does not exist")
    elif output.exists() and not output.is_file():
        with output.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            yield stream.write
    else:
        with (
            replacing(output.resolve()) as temporary,
            temporary.open("w", encoding="utf-8", errors="replace", newline="") as file,
        ):
            yield file.write
