"""Where the commands read and write."""

import gzip
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

import typer

Entry = TypeVar("Entry")


def complain(message: str) -> None:
    """One line on standard error, with nothing in it that a terminal would obey."""
    from tqdm import tqdm  # It steps around any progress bar.

    line = "".join(letter if letter.isprintable() else " " for letter in message)
    tqdm.write(f"headcoref: {line}", file=sys.stderr)


def _file_status(path: str | Path | int) -> os.stat_result | None:
    """None for all but a regular file."""
    with suppress(OSError):
        status = os.stat(path)
        return status if stat.S_ISREG(status.st_mode) else None
    return None


def _is_same_file(path: str | Path, other: os.stat_result | None) -> bool:
    own = _file_status(0 if path == "-" else path)
    return own is not None and other is not None and os.path.samestat(own, other)


class Inputs:
    """The documents of many files. A bad one is reported, the rest go on, and `finish` sets the exit code."""

    def __init__(
        self,
        names: list[str] | None,
        output: Path | None,
        also_read: Iterable[Path | None] = (),
        resuming: bool = False,
    ) -> None:
        if not names and sys.stdin.isatty():
            raise typer.TyperException("give a file to read, or pipe text in")
        if output is not None and not output.parent.is_dir():
            raise typer.TyperException(f"{output}: the folder {output.parent} does not exist")
        from headcoref_core.corpora.formats import list_files
        from headcoref_core.corpora.result_file import marker_of
        from headcoref_core.corpora.skipped import Skipped

        self.paths = [path for name in names or ["-"] for path in list_files(name)]
        self.output, self.skipped = output, Skipped()
        self.failed = self.read_any = False
        written = _file_status(1 if output is None else output)
        # An output that this very command made inside an input folder was no input when the run began.
        just_made = output is None and written is not None and written.st_size == 0
        if just_made or (resuming and output is not None and marker_of(output).exists()):
            self.paths = [path for path in self.paths if path in (names or "-") or not _is_same_file(path, written)]
        for path in [*self.paths, *map(str, filter(None, also_read))]:
            if _is_same_file(path, written):
                raise typer.TyperException(f"{output or path}: this is also an input. Write to another file.")

    def size(self) -> int | None:
        """The bytes to read, unless some come through a pipe."""
        found = [_file_status(0 if path == "-" else path) for path in self.paths]
        return sum(status.st_size for status in found if status) if all(found) else None

    def sound(self, entries: Iterable[Entry | Exception]) -> Iterator[Entry]:
        for entry in entries:
            if isinstance(entry, Exception):
                complain(str(entry))
                self.failed = True
            else:
                self.read_any = True
                yield entry

    def keep_old_output_if_nothing_was_read(self) -> None:
        if not self.read_any:
            self.finish()

    def finish(self) -> None:
        self.skipped.report()
        if self.failed:
            raise typer.Exit(1)


@contextmanager
def writing_bytes(output: Path | None) -> Iterator[Any]:
    """Yields a binary file. One on disk is replaced only once all is written."""
    from headcoref_core.atomic import open_replacing

    if output is None:
        yield sys.stdout.buffer
        sys.stdout.flush()
        return
    is_compressed = output.suffix.lower() == ".gz"
    try:
        with (
            output.open("wb") if output.exists() and not output.is_file() else open_replacing(output.resolve()) as file,
            gzip.GzipFile("", "wb", fileobj=file, mtime=0) if is_compressed else nullcontext(file) as sink,
        ):
            yield sink
    except OSError as error:
        # A full disk names no file, and the temporary one's name would mean nothing to the user.
        if error.errno and (error.filename is None or str(error.filename).endswith(".partial")):
            error.filename = str(output)
        raise


@contextmanager
def writing(output: Path | None) -> Iterator[Callable[[str], object]]:
    """Yields a function that writes UTF-8 under any locale, and to a terminal nothing that it would obey."""
    with writing_bytes(output) as file:
        if file.isatty():
            from headcoref_core.views.terminal import printable

            yield lambda text: file.write(printable(text).encode())
        else:
            yield lambda text: file.write(text.encode("utf-8", "replace"))
