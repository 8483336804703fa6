"""Write results as a table with a document a row: CSV, TSV, XLSX or Parquet."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any, BinaryIO

from .extras import library
from .tables import FORMULA, column_key, continuation

LIBRARIES = {"xlsx": "openpyxl", "parquet": "pyarrow.parquet"}
SUMMARY = "entity_summary"
# Excel counts UTF-16 units, and cuts a longer cell without a word.
_CELL_UNITS, _SHEET_ROWS, _EXACT_DIGITS = 32_767, 1_048_576, 15
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ROWS_AT_ONCE = 1024
_SPAN = {"start": 0, "end": 0, "score": 0.0}
# These fix the types of Parquet's columns even where nothing was found.
_EXAMPLES = {
    "clusters": [{"name": "", "mentions": [{"text": "", **_SPAN}]}],
    "dropped": [{**_SPAN, "role": "", "cluster": 0}],
    "quotations": [{**_SPAN, "cluster": 0}],
    "edits": [{"start": 0, "end": 0}],
}


@dataclass(frozen=True)
class Results:
    """A file of JSON lines. A table's columns are known only once all of them are."""

    path: Path
    keys: tuple[str, ...]
    text_field: str

    def __iter__(self) -> Iterator[dict[str, Any]]:
        with self.path.open("rb") as file:
            for line in file:
                row = json.loads(line)
                # No table can hold a lone surrogate.
                yield json.loads(_SURROGATE.sub("\ufffd", _as_text(row))) if b"\\ud" in line else row

    def with_summaries(self) -> Iterator[dict[str, Any]]:
        """For people, who read `세종: 세종, 그` more easily than JSON."""
        for row in self:
            forms = ((c["name"], dict.fromkeys(m["text"] for m in c["mentions"])) for c in row["clusters"])
            yield row | {SUMMARY: " | ".join(f"{name}: {', '.join(texts)}" for name, texts in forms)}

    def columns(self, summary: bool) -> list[str]:
        """The input's own come first."""
        ours = [*[SUMMARY] * summary, *self.keys, "format_version"]
        return [*{"id": None} | {name: None for row in self for name in row if name not in ours}, *ours]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def guarded(value: Any) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    text = "" if value is None else _as_text(value)
    return f"'{text}" if FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _write_delimited(results: Results, file: BinaryIO, delimiter: str) -> None:
    # Without the byte order mark, Excel garbles Korean.
    text, columns = io.TextIOWrapper(file, "utf-8-sig", newline=""), results.columns(summary=True)
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(map(guarded, columns))
    writer.writerows([guarded(row.get(name)) for name in columns] for row in results.with_summaries())
    text.detach()


def _cell_parts(value: Any) -> list[Any]:
    """A value as one cell, or as several where it is too long."""
    if value is None or (isinstance(value, int | float) and abs(value) < 10**_EXACT_DIGITS):
        return [value]
    text, parts = _as_text(value), []
    while True:
        length = _CELL_UNITS
        while len((part := _NOT_IN_XML.sub(lambda m: f"_x{ord(m[0]):04X}_", text[:length])).encode("utf-16-le")) > (
            2 * _CELL_UNITS
        ):
            length //= 2
        parts.append(part)
        if not (text := text[length:]):
            return parts


def _mention_rows(results: Results) -> Iterator[list[Any]]:
    for row in results:
        named = (value for name, value in row.items() if column_key(name) == column_key(results.text_field))
        text, clusters = next(named, row.get("text", "")), row["clusters"]
        items = [{**m, "role": "mention", "cluster": at} for at, c in enumerate(clusters) for m in c["mentions"]]
        items += [item for key in ("dropped", "quotations") if key in results.keys for item in row[key]]
        for item in sorted(items, key=lambda item: item["start"]):
            start, end, cluster = (
                item["start"],
                item["end"],
                {} if item["cluster"] is None else clusters[item["cluster"]],
            )
            entity = [item["cluster"], cluster.get("name"), cluster.get("type")]
            yield [row["id"], item.get("role", "quotation"), text[start:end], start, end, *entity, item["score"]]


def _add_sheets(workbook: Any, title: str, header: list[str], rows: Iterator[list[Any]]) -> None:
    from openpyxl.cell import WriteOnlyCell

    def cell(value: Any) -> Any:
        made = WriteOnlyCell(sheet, value)
        if isinstance(value, str):
            made.data_type = "s"  # Or a text that starts with = would be a formula.
        return made

    first: list[list[Any]] = []
    for number in count(1):
        sheet = workbook.create_sheet(title if number == 1 else f"{title} {number}")
        sheet.freeze_panes = "A2"
        sheet.append([cell(_cell_parts(name)[0]) for name in header])
        for part in (first, islice(rows, _SHEET_ROWS - 1 - len(first))):
            for row in part:
                sheet.append(list(map(cell, row)))
        if not (first := list(islice(rows, 1))):
            return


def _write_workbook(results: Results, file: BinaryIO) -> None:
    widths = dict.fromkeys(results.columns(summary=True), 1)
    for row in results.with_summaries():
        widths |= {name: max(widths[name], len(_cell_parts(value))) for name, value in row.items()}
    header = [continuation(name, number) for name, width in widths.items() for number in range(width)]
    rows = (
        [part for name, width in widths.items() for part in [*_cell_parts(row.get(name)), *[None] * width][:width]]
        for row in results.with_summaries()
    )
    workbook = library("openpyxl", "XLSX").Workbook(write_only=True)
    _add_sheets(workbook, "documents", header, rows)
    mentions = ([_cell_parts(value)[0] for value in row] for row in _mention_rows(results))
    _add_sheets(workbook, "mentions", "document kind words start end cluster name type score".split(), mentions)
    workbook.save(file)


def _batches(results: Results) -> Iterator[list[dict[str, Any]]]:
    rows = iter(results)
    return iter(lambda: list(islice(rows, _ROWS_AT_ONCE)), [])


def _column_types(results: Results, pyarrow: Any) -> dict[str, Any]:
    """None for a column that has no one type."""
    types = dict.fromkeys(results.columns(summary=False), pyarrow.null())
    types |= {name: pyarrow.array([_EXAMPLES[name]]).type for name in results.keys if name in _EXAMPLES}
    for batch in _batches(results):
        for name in [name for name, kind in types.items() if kind is not None]:
            try:
                both = types[name], pyarrow.array([row.get(name) for row in batch]).type
                schemas = [pyarrow.schema([(name, kind)]) for kind in both]
                types[name] = pyarrow.unify_schemas(schemas, promote_options="permissive").types[0]
            except (pyarrow.ArrowException, OverflowError):
                types[name] = None
    # Parquet cannot store an object with no fields.
    return {name: None if "struct<>" in str(kind) else kind for name, kind in types.items()}


def _write_parquet(results: Results, file: BinaryIO) -> None:
    pyarrow, parquet = library("pyarrow", "Parquet"), library("pyarrow.parquet", "Parquet")
    types = _column_types(results, pyarrow)
    schema = pyarrow.schema([(name, pyarrow.string() if kind is None else kind) for name, kind in types.items()])
    mixed = [name for name, kind in types.items() if kind is None]
    with parquet.ParquetWriter(file, schema) as writer:
        for batch in _batches(results):
            rows = [row | {name: _as_text(row[name]) for name in mixed if row.get(name) is not None} for row in batch]
            writer.write_table(pyarrow.Table.from_pylist(rows, schema))


def write_table(results: Results, format: str, file: BinaryIO) -> None:
    if format in ("csv", "tsv"):
        _write_delimited(results, file, "," if format == "csv" else "\t")
    else:
        (_write_workbook if format == "xlsx" else _write_parquet)(results, file)
