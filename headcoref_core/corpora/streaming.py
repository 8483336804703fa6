"""Read texts to resolve, a record at a time. A bad record is an error in the stream, and the rest go on."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from . import jsonl, koconovel, parquet
from .byte_stream import ByteStream, open_stream
from .document import Document
from .files import STANDARD_INPUT, decode, display_name
from .formats import JSON_FORMATS, check_format, file_kind, parse_record, parse_text, record_format
from .records import Record, json_values, with_tidy_keys
from .skipped import Skipped

MAX_CHARACTERS = 5_000_000
# Files that are not one record a line are read whole, and a small archive can hold any amount.
_MAX_WHOLE_FILE = 1 << 30
_OTHER_FIELDS_BYTES = 1 << 22
_OBJECT_LINE = re.compile(r'^\{\s*".*(\}\s*$|\Z)', re.MULTILINE)
Values = Iterable[tuple[Any, str] | InputError]


@dataclass(frozen=True)
class Item:
    """A document, and the fields of its record, which its result keeps."""

    document: Document
    place: str
    fields: dict[str, Any] = field(default_factory=dict)


def _is_one_record_a_line(sample: str, path: str) -> bool:
    first, more, _ = sample.lstrip().partition("\n")
    likely = re.match(r'\{\s*"', first) or re.search(r"\.(jsonl|ndjson)(\.gz)?$", path, re.IGNORECASE)
    return bool(likely and first.strip() not in ("[", "{") and (not more or _OBJECT_LINE.search(sample.lstrip())))


def _decode_line(line: bytes, votes: Counter[str]) -> str | None:
    """Damaged UTF-8 often passes for CP949, so that is tried only while the file has shown no more of UTF-8."""
    for encoding in ("utf-8", "cp949") if votes["utf-8"] <= votes["cp949"] else ("utf-8",):
        try:
            text = line.decode(encoding)
        except UnicodeDecodeError:
            continue
        votes[encoding] += not line.isascii()
        return text
    return None


@dataclass
class StreamReader:
    skipped: Skipped
    format: str | None = None
    text_field: str = "text"
    id_field: str = "id"
    max_characters: int = MAX_CHARACTERS
    on_read: Callable[[int], object] = lambda count: None

    def __post_init__(self) -> None:
        check_format(self.format)

    def _too_long(self, place: str) -> InputError:
        return InputError(f"{place}: past the limit of {self.max_characters:,} characters; see --max-characters")

    def _line_values(self, stream: ByteStream, name: str) -> Values:
        votes: Counter[str] = Counter()
        # An escaped character takes six bytes.
        for number, line in enumerate(stream.lines(6 * self.max_characters + _OTHER_FIELDS_BYTES), 1):
            if line is None:
                yield self._too_long(f"{name}, line {number}")
            elif (text := _decode_line(line, votes)) is None:
                yield InputError(f"{name}, line {number}: not text in UTF-8, UTF-16 or CP949")
            else:
                try:
                    yield from json_values(text, name, line=number, tidy_keys=False)
                except InputError as error:
                    yield error

    def _own_record(self, record: Record, default_id: str) -> Item:
        text, identifier = record.get(self.text_field, str), record.identifier(self.id_field, default_id)
        document = Document(id=identifier, text=text)
        if self.text_field == "text":
            try:
                document = jsonl.parse(Record({**record.fields, "id": identifier}, record.place), default_id)
            except InputError:
                # Someone else's "clusters" or "heads" is just another field, but a record of ours must be sound.
                if type(record.fields.get("format_version")) is int:
                    raise
        return Item(document, record.place, record.fields)

    def _items_of(self, values: Values, path: str) -> Iterator[Item | InputError]:
        for number, entry in enumerate(values, 1):
            default_id = f"{Path(path).name}:{number}"
            try:
                if isinstance(entry, InputError):
                    raise entry
                record = Record(*entry)
                kind = self.format or ("jsonl" if self.text_field != "text" else record_format(record, Path(path)))
                if kind == "jsonl":
                    yield self._own_record(record, default_id)
                else:
                    tidy = Record(with_tidy_keys(json.dumps(record.fields)), record.place)
                    yield from (Item(d, record.place) for d in parse_record(tidy, kind, default_id, self.skipped))
            except InputError as error:
                yield error

    def _whole_file(self, stream: ByteStream, path: str) -> Iterator[Item | InputError]:
        name = display_name(path)
        is_text = self.format == "text" or (self.format is None and file_kind(stream.sample(), Path(path)) is None)
        data = stream.whole(4 * self.max_characters + 4 if is_text else _MAX_WHOLE_FILE)
        if data is None:
            raise self._too_long(name) if is_text else InputError(f"{name}: over 1 GB; split it, or use JSON lines")
        if stream.damage:
            return
        text = decode(data, name)
        if self._takes_records(path) and file_kind(text, Path(path)) == "JSON":
            yield from self._items_of(json_values(text, name, tidy_keys=False), path)
        else:
            yield from (Item(d, name) for d in parse_text(text, path, self.skipped, self.format, plain_text=True))

    def _takes_records(self, path: str) -> bool:
        novel = Path(path).name in (koconovel.TEXT_FILE, koconovel.LABEL_FILE)
        novel = novel and Path(path).with_name(koconovel.LABEL_FILE).exists()
        return self.format in (None, *JSON_FORMATS) and self.format != "koconovel" and not novel

    def _file(self, path: str) -> Iterator[Item | InputError]:
        name = display_name(path)
        with open_stream(path, self.on_read) as stream:
            if stream.head.startswith(parquet.MARK) and b"\0" in stream.head:
                if path == STANDARD_INPUT or not os.path.isfile(path):
                    raise InputError(f"{name}: Parquet cannot be read from a pipe; give the file's name")
                self.on_read(-len(stream.head))
                yield from self._items_of(parquet.rows(path, self.on_read), path)
            elif self._takes_records(path) and _is_one_record_a_line(stream.sample(), path):
                yield from self._items_of(self._line_values(stream, name), path)
            else:
                yield from self._whole_file(stream, path)
            if stream.damage:
                raise InputError(f"{name}: {stream.damage}")

    def read(self, paths: Iterable[str]) -> Iterator[Item | InputError]:
        for path in paths:
            try:
                for item in self._file(path):
                    fits = isinstance(item, InputError) or len(item.document.text) <= self.max_characters
                    yield item if fits else self._too_long(item.place)  # type: ignore[union-attr]
            except InputError as error:
                yield error
            except OSError as error:
                yield InputError(f"{display_name(path)}: {error.strerror}")
