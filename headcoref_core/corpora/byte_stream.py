"""Read a file or standard input piece by piece, through gzip where it is compressed."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from typing import Any

from .files import GZIP_MARK, STANDARD_INPUT

_PIECE = 1 << 16
_WIDE_ENCODINGS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
    ((b"{\0",), "utf-16-le"),
    ((b"\0{",), "utf-16-be"),
)


class _Counting(io.RawIOBase):
    def __init__(self, file: Any, on_read: Callable[[int], object]) -> None:
        self.file, self.on_read = file, on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.file.readinto(buffer)
        self.on_read(count)
        return count


class ByteStream:
    """`head` is the start of the content. A damaged archive ends early, and `damage` then says why."""

    def __init__(self, file: Any, on_read: Callable[[int], object]) -> None:
        buffered = io.BufferedReader(_Counting(file, on_read))
        self._file: Any = gzip.GzipFile(fileobj=buffered) if buffered.peek(2).startswith(GZIP_MARK) else buffered
        self.damage: str | None = None
        self.head = b""
        while len(self.head) < _PIECE and (piece := self._read()):
            self.head += piece
        self._wide = next((name for marks, name in _WIDE_ENCODINGS if self.head.startswith(marks)), None)

    def _read(self) -> bytes:
        try:
            return b"" if self.damage else self._file.read1(_PIECE)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            self.damage = f"damaged gzip data ({error})"
            return b""

    def _pieces(self) -> Iterator[bytes]:
        return chain([self.head], iter(self._read, b""))

    def sample(self) -> str:
        """Enough of the text to tell its format."""
        return self.head.decode(self._wide or "utf-8-sig", "replace")

    def whole(self, limit: int) -> bytes | None:
        """All the content, or None as soon as it passes `limit` bytes."""
        content = bytearray()
        for piece in self._pieces():
            content += piece
            if len(content) > limit:
                return None
        return bytes(content)

    def lines(self, limit: int) -> Iterator[bytes | None]:
        """Each line, with None for one of over `limit` bytes. UTF-16 and UTF-32 come out as UTF-8."""
        pieces = self._pieces()
        if self._wide:
            pieces = (text.encode() for text in codecs.iterdecode(pieces, self._wide, "replace"))
        parts: list[bytes] = []
        length = 0
        for piece in chain(pieces, [b"\n"]):
            for number, part in enumerate(piece.split(b"\n")):
                if number:
                    yield b"".join(parts) if length <= limit else None
                    parts, length = [], 0
                length += len(part)
                if length <= limit:
                    parts.append(part)


@contextmanager
def open_stream(path: str, on_read: Callable[[int], object]) -> Iterator[ByteStream]:
    """`on_read` is told of the bytes taken from the file, before any decompression."""
    with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else open(path, "rb") as file:
        yield ByteStream(file, on_read)
