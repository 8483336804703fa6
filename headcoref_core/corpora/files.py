"""Open a file or standard input, through gzip where it is compressed, and read it as text within the limits."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import chardet

from ..errors import InputError

STANDARD_INPUT = "-"
# Files that are not one record a line are read whole, and a small archive can hold any amount.
MAX_WHOLE_FILE = 1 << 30
MAX_EMPTY_LINES = 1 << 21
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_PIECE = 1 << 18
# Stands for bytes that are not text, so that they spoil only their own record. No decoder yields a lone surrogate.
_UNREADABLE = "\udcff"
codecs.register_error("headcoref-mark", lambda error: (_UNREADABLE, error.end))  # type: ignore[attr-defined]


def display_name(path: str | Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def suffix_of(path: str | Path) -> str:
    """In lower case, without the dot, and from before any `.gz`."""
    return Path(str(path).lower().removesuffix(".gz")).suffix[1:]


class _Pieces(io.RawIOBase):
    """A file made of the pieces that an iterator gives."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = pieces, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._pieces, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count


class Source:
    """An open file, to be read once. `head` is the start of its content, and `sample` the same as text."""

    def __init__(self, path: str | Path, file: Any, on_read: Callable[[int], object], legacy_encoding: str) -> None:
        self.path, self.name, self.on_read = path, display_name(path), on_read
        self._file, self._taken, self._unpacked, self._damage = file, 0, 0, ""
        self._encodings = f"UTF-8, UTF-16 or {legacy_encoding.upper()}"
        stored = io.BufferedReader(_Pieces(iter(self._take, b"")), _PIECE)
        self._is_compressed = stored.peek(2).startswith(b"\x1f\x8b")
        self._content: Any = gzip.GzipFile(fileobj=stored) if self._is_compressed else stored
        self.head = b""
        while len(self.head) < _PIECE and (piece := self._unpack()):
            self.head += piece
        found = chardet.detect(
            self.head, include_encodings=[*_UNICODE, legacy_encoding], no_match_encoding="utf-8", compat_names=False
        )
        self.encoding, self.media_type = found["encoding"], found["mime_type"]
        self.sample = self.head.decode(self.encoding, "replace") if self.encoding else ""

    def _take(self) -> bytes:
        piece = self._file.read1(1 << 16)
        self._taken += len(piece)
        self.on_read(len(piece))
        return piece

    def _unpack(self) -> bytes:
        """A damaged archive ends early, so that the records before the damage are still read."""
        try:
            piece = b"" if self._damage else self._content.read1(_PIECE)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            piece, self._damage = b"", f"damaged gzip data ({error})"
        self._unpacked += len(piece)
        return piece

    def _pieces(self, whole: bool) -> Iterator[bytes]:
        piece = self.head
        while piece:
            yield piece
            piece = self._unpack()
            if whole and self._unpacked > MAX_WHOLE_FILE:
                raise InputError(f"{self.name}: past the limit of 1 GB a file; split it, or use JSON lines")
        if self._damage:
            raise InputError(f"{self.name}: {self._damage}")

    def is_blank(self) -> bool:
        return len(self.head) < _PIECE and not self.sample.strip() and not self._damage

    def not_text(self) -> InputError:
        kind = "" if self.media_type in (None, "application/octet-stream", "text/plain") else f" ({self.media_type})"
        return InputError(f"{self.name}: {self._damage or f'a binary file{kind}, not text in {self._encodings}'}")

    def _decoded(self, whole: bool) -> io.TextIOWrapper:
        """Line ends are kept, so that offsets fit the file."""
        if self.encoding is None:
            raise self.not_text()
        content = io.BufferedReader(_Pieces(self._pieces(whole)), _PIECE)
        return io.TextIOWrapper(content, self.encoding, "headcoref-mark", newline="")

    def checked(self, text: str, line: int = 1) -> str:
        """The text, which starts at this line, unless some of its bytes could not be decoded."""
        if (at := text.find(_UNREADABLE)) >= 0:
            line += text.count("\n", 0, at)
            raise InputError(f"{self.name}, line {line}: not text in {self._encodings}")
        return text

    def text(self, limit: int = MAX_WHOLE_FILE) -> str:
        """All the text. Reading stops once it passes `limit` characters, for the caller to refuse."""
        decoded, parts, length = self._decoded(whole=True), [], 0
        while length <= limit and (part := decoded.read(_PIECE)):
            if "\0" in part:
                raise self.not_text()
            parts.append(part)
            length += len(part)
        return self.checked("".join(parts))

    def lines(self, limit: int) -> Iterator[tuple[int, str | None]]:
        """Each line's number and unchecked text, with None for one of `limit` characters or more."""
        decoded, number, empty = self._decoded(whole=False), 0, 0
        while line := decoded.readline(limit):
            number, empty = number + 1, empty + len(line) if line.isspace() else 0
            if empty > MAX_EMPTY_LINES:
                raise InputError(f"{self.name}, line {number}: past the limit of 2 million blank characters in a row")
            yield number, line if len(line) < limit else None
            if len(line) == limit:
                start = self._unpacked
                while line and line[-1] not in "\r\n":
                    line = decoded.readline(_PIECE)
                    if self._unpacked - start > MAX_WHOLE_FILE // 4:
                        raise InputError(f"{self.name}, line {number}: over 256 MB long, so the rest was not read")

    def seekable(self) -> str | io.BytesIO:
        """For the libraries that read out of order: the file's name, or else all the content."""
        if self.path != STANDARD_INPUT and os.path.isfile(self.path) and not self._is_compressed:
            return str(self.path)
        content = io.BytesIO()
        content.writelines(self._pieces(whole=True))
        content.seek(0)
        return content

    def report_share(self, share: float) -> None:
        """Tell `on_read` how far a library has come through the file that `seekable` named."""
        if self.path != STANDARD_INPUT and os.path.isfile(self.path):
            reached = int(min(share, 1) * os.path.getsize(self.path))
            self.on_read(reached - self._taken)
            self._taken = reached


@contextmanager
def open_source(
    path: str | Path, on_read: Callable[[int], object] = lambda count: None, legacy_encoding: str = "cp949"
) -> Iterator[Source]:
    """`on_read` is told of the bytes taken from the file, before any decompression."""
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else open(path, "rb") as file:
            yield Source(path, file, on_read, legacy_encoding)
    except OSError as error:
        raise InputError(f"{display_name(path)}: {error.strerror or error}") from None


def read_text(path: str | Path, legacy_encoding: str = "cp949") -> str:
    with open_source(path, legacy_encoding=legacy_encoding) as source:
        return source.text()
