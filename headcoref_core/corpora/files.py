"""Read users' files as text, in any of the encodings that Korean files come in."""

import codecs
import gzip
import re
import sys
import zlib
from pathlib import Path

from ..errors import InputError

STANDARD_INPUT = "-"
GZIP_MARK = b"\x1f\x8b"
_MARKED = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_EVERYDAY = re.compile(r"[\s -~가-힣\u2010-\u2027]")
_SAMPLE = 4096


def display_name(path: str | Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def _decode_as(data: bytes, encoding: str) -> str | None:
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        return None
    sample = text[:_SAMPLE]
    return None if "\0" in text or len(_CONTROL.findall(sample)) > 1 + len(sample) // 50 else text


def _unmarked_utf16(data: bytes) -> str | None:
    for encoding in ("utf-16-le", "utf-16-be"):
        text = _decode_as(data, encoding)
        if text and len(_EVERYDAY.findall(text[:_SAMPLE])) >= 0.8 * len(text[:_SAMPLE]):
            return text
    return None


def decode(data: bytes, name: str, legacy_encoding: str = "cp949") -> str:
    """UTF-8, UTF-16 or the legacy encoding. Line ends are kept, so that offsets fit the file."""
    marked = next((encoding for mark, encoding in _MARKED if data.startswith(mark)), None)
    for encoding in [marked] if marked else ["utf-8", legacy_encoding]:
        if (text := _decode_as(data, encoding)) is not None:
            return text
    if not marked and (text := _unmarked_utf16(data)):
        return text
    known = f"UTF-8, UTF-16 or {legacy_encoding.upper()}"
    try:
        if b"\0" not in data:
            data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not text in {known} (byte {error.start})") from None
    raise InputError(f"{name}: a binary file, not text in {known}")


def read_text(path: str | Path, legacy_encoding: str = "cp949") -> str:
    try:
        data = sys.stdin.buffer.read() if path == STANDARD_INPUT else Path(path).read_bytes()
        data = gzip.decompress(data) if data.startswith(GZIP_MARK) else data
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{display_name(path)}: damaged gzip data ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return decode(data, display_name(path), legacy_encoding)
