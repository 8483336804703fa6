"""A JSONL file of results that grows a line at a time, and can be taken up again after any interruption."""

import gzip
import json
import os
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from ..atomic import lock, replacing
from ..errors import InputError
from .jsonl import write_result
from .streaming import Item

MARKER_FORMAT = 1


def marker_of(path: Path) -> Path:
    """The file that stands beside an output until it is whole, and holds the settings of its run."""
    path = path.resolve()
    return path.with_name(f".{path.name}.unfinished")


def _plain_lines(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each whole line, and where it ends."""
    while line := file.readline():
        # An unended line that is not the start of one of ours counts too, so that it is refused and not cut off.
        if line.endswith(b"\n") or not b'{"id": '.startswith(line.rstrip(b"\0")[:7]):
            yield line, file.tell()


def _gzip_lines(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each line is an archive member of its own, so a torn one spoils no other."""
    member, line = zlib.decompressobj(wbits=31), b""
    while data := file.read(1 << 12):
        line += member.decompress(data)
        if member.eof:
            yield line, file.seek(-len(member.unused_data), os.SEEK_CUR)
            member, line = zlib.decompressobj(wbits=31), b""


class ResultFile:
    """Leaves an older file alone until there is a first line to write."""

    def __init__(
        self, path: Path, settings: dict[str, Any], result_keys: tuple[str, ...], name: Path | None = None
    ) -> None:
        """`name` is the output that messages speak of, where this file is only a step towards it."""
        self.name = name or path
        self.path, self.settings, self.result_keys = path, settings, result_keys
        self.compressed = path.suffix.lower() == ".gz"
        self._kept_bytes = 0
        self._file: BinaryIO | None = None

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.name}: cannot resume: {cause}. Nothing was changed.")

    def _check_settings(self) -> None:
        if not marker_of(self.path).exists():
            return
        try:
            stored = json.loads(marker_of(self.path).read_bytes())
            version, settings = int(stored["format_version"]), dict(stored["settings"])
        except (ValueError, KeyError, TypeError):
            raise self._refusal(f"{marker_of(self.path).name} is damaged") from None
        if version > MARKER_FORMAT:
            raise self._refusal(f"format version {version} needs a newer headcoref")
        changed = [name for name, value in self.settings.items() if settings.get(name, value) != value]
        # The first release, which had no "dropped", took the same model's fingerprint from other graphs.
        if changed == ["model"] and "dropped" not in settings:
            warnings.warn(f"{self.name}: an earlier release began this file, perhaps with another model", stacklevel=2)
        elif changed:
            raise self._refusal(f"it was started with other settings ({', '.join(changed)})")

    def _is_result_of(self, item: Item, line: bytes) -> bool:
        try:
            stored = json.loads(line)
            result: Any = {key: stored[key] for key in self.result_keys}
        except (ValueError, KeyError, TypeError, RecursionError):
            return False
        return write_result(item.document, result, item.fields).encode() == line

    def skip_finished(self, items: Iterator[Item]) -> None:
        """Take from `items` those whose results the file holds, checking each against its line."""
        if not self.path.exists():
            return
        self._check_settings()
        with self.path.open("rb") as file:
            try:
                for number, (line, end) in enumerate((_gzip_lines if self.compressed else _plain_lines)(file), 1):
                    if (item := next(items, None)) is None:
                        raise self._refusal("it has more lines than the input has documents")
                    if not self._is_result_of(item, line):
                        raise self._refusal(f"line {number} is not this command's result for {item.place}")
                    self._kept_bytes = end
            except zlib.error as error:
                raise self._refusal(f"damaged gzip data ({error})") from None

    def _opened(self) -> BinaryIO:
        if self._file is None:
            file = self.path.open("ab", buffering=0)
            if not lock(file):
                file.close()
                raise InputError(f"{self.name}: another run is writing this file")
            # In this order, a kill never leaves old lines under new settings.
            file.truncate(self._kept_bytes)
            with replacing(marker_of(self.path)) as temporary:
                temporary.write_text(json.dumps({"format_version": MARKER_FORMAT, "settings": self.settings}))
            self._file = file
        return self._file

    def write(self, line: str) -> None:
        data = gzip.compress(line.encode(), mtime=0) if self.compressed else line.encode()
        try:
            file = self._opened()
            while data:
                data = data[file.write(data) :]
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror}. Mend that, and run again with --resume.") from None

    def finish(self) -> None:
        with self._opened() as file:
            os.fsync(file.fileno())
            marker_of(self.path).unlink()
