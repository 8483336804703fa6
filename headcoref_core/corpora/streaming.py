"""Read any file a document at a time. A bad record is an error in the stream, and the rest go on."""

import importlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..text.messages import checked_messages
from . import conversations, delimited, jsonl, kinds, parquet
from .document import Document
from .files import Source, open_source, suffix_of
from .records import Record, identifier, json_values, with_tidy_keys
from .skipped import Skipped
from .tables import NoTextColumn, TableRecord, table_records

MAX_CHARACTERS = 5_000_000
MAX_BAD_IN_A_ROW = 1000
_OTHER_FIELDS = 1 << 22
_LABEL_NAME = re.compile("(?!input_).*(cluster|coref|mention|chain)", re.IGNORECASE)
Values = Iterable[tuple[Any, str] | TableRecord | InputError]


@dataclass(frozen=True)
class Item:
    """A document, and the fields of its record, which its result keeps."""

    document: Document
    place: str
    fields: dict[str, Any] = field(default_factory=dict)
    # A table's columns that were not read as the text, the id or labels. Converting keeps them.
    other_columns: dict[str, Any] = field(default_factory=dict)


def _module(format: str) -> Any:
    """Some formats need pydantic or SciPy, which are slow to import."""
    return importlib.import_module(f".{format}", __package__)


@dataclass
class StreamReader:
    """With `needs_labels`, labels must be sound. Without, a field of one of our names may be anyone's."""

    skipped: Skipped
    format: str | None = None
    text_field: str = "text"
    id_field: str = "id"
    max_characters: int = MAX_CHARACTERS
    on_read: Callable[[int], object] = lambda count: None
    needs_labels: bool = False
    # A file in no known format is one document.
    plain_text: bool = True
    needs_text: bool = True

    def __post_init__(self) -> None:
        kinds.check_format(self.format)

    @property
    def _record_limit(self) -> int:
        """JSON may take six characters to write one."""
        return 6 * self.max_characters + _OTHER_FIELDS

    def _too_long(self, place: str) -> InputError:
        return InputError(
            f"{place}: past the limit of {self.max_characters:,} characters; resolve and convert take --max-characters"
        )

    def _line_values(self, source: Source) -> Values:
        for number, line in source.lines(self._record_limit):
            try:
                if line is None:
                    raise self._too_long(f"{source.name}, line {number}")
                if not line.isspace():
                    yield from json_values(source.checked(line, number), source.name, number)
            except InputError as error:
                yield error

    def _labelled(self, record: Record, text_field: str, id_field: str, default_id: str) -> Document:
        fields = {name.strip(): value for name, value in record.fields.items()}
        if text_field != "text":
            fields["text"] = jsonl.text_of(record, text_field)
        fields["id"] = fields.get(id_field)
        return jsonl.parse(Record(fields, record.place), default_id, self.skipped, self.needs_text)

    def _chat_record(self, record: Record, turns: list[Any], default_id: str) -> Item:
        try:
            messages = checked_messages(turns)
        except TypeError as error:
            raise record.error(str(error)) from None
        document, added = conversations.as_document(messages, identifier(record.fields.get(self.id_field), default_id))
        own = {f"input_{name}" if name in added else name: value for name, value in record.fields.items()}
        return Item(document, record.place, own | added, {"turns": added["turns"]})

    def _own_record(self, record: Record, default_id: str) -> Item:
        turns = record.fields.get(self.text_field, record.fields.get("messages") if self.text_field == "text" else None)
        if isinstance(turns, list) and turns and isinstance(turns[0], dict):
            return self._chat_record(record, turns, default_id)
        if self.needs_labels:
            return Item(self._labelled(record, self.text_field, self.id_field, default_id), record.place)
        name = identifier(record.fields.get(self.id_field), default_id)
        document = Document(id=name, text=jsonl.text_of(record, self.text_field))
        if self.text_field == "text":
            fields = {key: value for key, value in record.fields.items() if key not in jsonl.DETAILS}
            try:
                document = jsonl.parse(Record({**fields, "id": name}, record.place), default_id, Skipped())
            except InputError:
                # Someone else's "clusters" or "heads" is just another field, but a record of ours must be sound.
                if type(record.fields.get("format_version")) is int:
                    raise
        return Item(document, record.place, record.fields)

    def _row(self, row: TableRecord, default_id: str) -> Item:
        document = Document(id=identifier(row.fields.get(row.id_column), default_id), text=row.fields[row.text_column])
        if not document.text:
            self.skipped.note("this row has no text, and later ones may have none", row.place)
        labels = {}
        for name in set(jsonl.LABELS) - {row.text_column} if self.needs_labels else ():
            if isinstance(cell := row.fields.get(name), str) and cell.lstrip().startswith("["):
                labels[name] = [value for value, _ in json_values(cell, f'{row.place}, column "{name}"')]
        if labels:
            marks = {name: row.fields[name] for name in ("format_version", "input_clusters") if row.fields.get(name)}
            record = Record({**labels, **marks, "id": document.id, "text": document.text}, row.place)
            document = jsonl.parse(record, default_id, self.skipped)
        read = {row.text_column, row.id_column, "format_version", *labels}
        return Item(document, row.place, row.fields, {k: v for k, v in row.fields.items() if k not in read})

    def _note_unread_labels(self, record: Record) -> None:
        for name, value in record.fields.items():
            is_read = name.strip() in ("clusters", "predicted_clusters" * ("sentences" in record.fields))
            if not is_read and value and isinstance(value, list | dict) and _LABEL_NAME.match(name):
                self.skipped.note(f'"{name[:40]}" is not read; labels belong under "clusters"', record.place)

    def _record_items(self, record: Record, default_id: str) -> Iterator[Item]:
        kind = self.format or ("jsonl" if self.text_field != "text" else kinds.record_format(record))
        # The rows of `load_etri`, once saved, are in our own format.
        kind = "jsonl" if kind == "etri" and "morphemes" in record.fields else kind
        if self.needs_labels and kind in ("jsonl", "jsonlines"):
            self._note_unread_labels(record)
        if kind == "jsonl":
            yield self._own_record(record, default_id)
        elif kind == "koconovel":
            raise record.error(f"KoCoNovel needs {kinds.NOVEL_TEXT_FILE} and {kinds.NOVEL_LABEL_FILE} side by side")
        else:
            found = _module(kind).parse(Record(with_tidy_keys(record.fields), record.place), default_id, self.skipped)
            yield from (Item(document, record.place) for document in (found if kind == "nikl" else [found]))

    def _items_of(self, values: Values, source: Source) -> Iterator[Item | InputError]:
        last_sound = 0
        for number, entry in enumerate(values, 1):
            if number - last_sound > MAX_BAD_IN_A_ROW:
                raise InputError(f"{source.name}: {MAX_BAD_IN_A_ROW:,} bad records in a row, so the rest was not read")
            default_id = f"{Path(source.path).name}:{number}"
            try:
                if isinstance(entry, InputError):
                    raise entry
                if isinstance(entry, TableRecord):
                    yield self._row(entry, default_id)
                else:
                    yield from self._record_items(Record(*entry), default_id)
                last_sound = number
            except InputError as error:
                yield error

    def _text_kind(self, source: Source) -> str:
        if self.format in ("text", "html", "csv", "tsv", *conversations.FORMATS):
            return self.format
        if self.format is not None:
            kind = self.format if self.format in kinds.COLUMN_FORMATS else "JSON"
            if (found := kinds.corpus_kind(source, self.text_field)) not in (None, kind):
                raise InputError(f"{source.name}: this is a {found} file, not {self.format}")
            return kind
        if found := kinds.text_kind(source, self.text_field):
            return found
        if not self.plain_text:
            known = ", ".join(kinds.FORMATS[:-1])
            raise InputError(f"{source.name}: not in a known corpus format ({known}); for raw text, use format text")
        return "text"

    def _markup(self, source: Source) -> str:
        if len(markup := source.text(self._record_limit)) > self._record_limit:
            raise self._too_long(source.name)
        return markup

    def _documents(self, source: Source, kind: str) -> Iterable[Document]:
        """Of the formats that are read whole and have no records."""
        if kind == "text":
            return [Document(id=str(source.path), text=source.text(self.max_characters))]
        if kind == "html":
            return [Document(id=str(source.path), text=_module("web_page").page_text(self._markup(source)))]
        if kind == "klue":
            return _module(kind).read(source.text(), source.name)
        return _module(kind).read(source.text(), source.name, self.skipped)

    def _delimited(self, source: Source) -> Iterator[Item | InputError]:
        rows = delimited.rows(source, self.text_field, self._record_limit)
        try:
            yield from self._items_of(table_records(rows, source.name, self.text_field, self.id_field), source)
        except NoTextColumn as error:
            if self.format or suffix_of(source.path) in ("csv", "tsv"):
                raise
            raise InputError(f"{error}; or, if this is no table, use --format text") from None

    def _archive(self, source: Source) -> Iterator[Item | InputError]:
        from . import office

        kind = office.archive_kind(archive := source.seekable(), source)
        if kind == "XLSX":
            records = office.workbook_records(archive, source, self.text_field, self.id_field, self.skipped)
            yield from self._items_of(records, source)
        else:
            source.report_share(1)
            yield Item(Document(id=str(source.path), text=office.document_text(kind, archive, source)), source.name)

    def _file(self, source: Source) -> Iterator[Item | InputError]:
        if binary := kinds.binary_kind(source):
            yield from self._archive(source) if binary == "zip" else self._items_of(parquet.rows(source), source)
            return
        if not self.plain_text and self.format != "text" and source.is_blank():
            raise InputError(f"{source.name}: the file is empty")
        kind = self._text_kind(source)
        if self.format == "koconovel" or (self.format is None and kinds.is_novel(Path(source.path))):
            yield from (Item(d, source.name) for d in _module("koconovel").read(Path(source.path), self.skipped))
        elif kind == "JSON" and kinds.is_one_record_a_line(source):
            yield from self._items_of(self._line_values(source), source)
        elif kind == "JSON":
            yield from self._items_of(json_values(source.text(), source.name), source)
        elif kind in ("csv", "tsv"):
            yield from self._delimited(source)
        elif kind in conversations.FORMATS:
            messages = conversations.read_messages(kind, self._markup(source), source.name)
            document, fields = conversations.as_document(messages, str(source.path))
            yield Item(document, source.name, fields, {"turns": fields["turns"]})
        else:
            yield from (Item(document, source.name) for document in self._documents(source, kind))

    def read(self, paths: Iterable[str]) -> Iterator[Item | InputError]:
        for path in paths:
            try:
                with open_source(path, self.on_read) as source:
                    for item in self._file(source):
                        fits = isinstance(item, InputError) or len(item.document.text) <= self.max_characters
                        yield item if fits else self._too_long(item.place)  # type: ignore[union-attr]
            except InputError as error:
                yield error
