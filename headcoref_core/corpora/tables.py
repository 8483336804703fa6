"""What CSV files and workbooks share: a header, perhaps under a title, and then a document a row."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from ..errors import InputError
from .records import Record, listed

# The header is looked for in so many rows.
TOP_ROWS = 50
# What a spreadsheet would take for a formula, or already stands behind the apostrophe that prevents that.
FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_CONTINUED = re.compile(r"(.*) \(continued \d+\)", re.S)


class Row(NamedTuple):
    cells: Sequence[Any]
    place: str


@dataclass(frozen=True)
class TableRecord(Record):
    """A row, with its table's own spelling of the two columns that we look for."""

    text_column: str
    id_column: str


class NoTextColumn(InputError):
    """A workbook may have other sheets that do have one."""


def is_filled(cell: Any) -> bool:
    return cell is not None and str(cell).strip() != ""


def filled(cells: Sequence[Any]) -> int:
    return sum(map(is_filled, cells))


def column_key(name: Any) -> str:
    """People vary the case of a column's name, and the spaces around it."""
    return str(name).strip(" \t\r\n\xa0\u200b\u3000\ufeff").casefold()


def find_header(rows: Sequence[Sequence[Any]], name: str) -> int | None:
    """The first row with a cell of this name. Rows above it must be narrower or stand apart, as a title does."""
    widest = 0
    for at, cells in enumerate(rows):
        width = filled(cells)
        if column_key(name) in map(column_key, cells) and (widest < width or widest <= 1):
            return at
        widest = max(widest, width) if width else 0
    return None


def continuation(name: str, number: int) -> str:
    """The column for a further part of a text that one cell of a workbook cannot hold."""
    return f"{name} (continued {number})" if number else name


def _column_names(cells: Sequence[Any]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = str(cell).strip(" \t\r\n\xa0\u200b\u3000\ufeff") if is_filled(cell) else f"column {number}"
        while name in names:
            name += f" (column {number})"
        names[name] = None
    return list(names)


def _column(header: Row, wanted: str, option: str) -> str | None:
    names = _column_names(header.cells)
    alike = [at for at, cell in enumerate(header.cells) if column_key(cell) == column_key(wanted)]
    exact = [at for at in alike if str(header.cells[at]).strip() == wanted]
    if len(found := exact or alike) > 1:
        raise InputError(f'{header.place}: {len(found)} columns are named "{wanted}". Rename one, or use {option}')
    return names[found[0]] if found else None


def _rejoined(fields: dict[str, Any]) -> dict[str, Any]:
    """Join the texts that a workbook of results has in several cells."""
    restored: dict[str, Any] = {}
    for name, value in fields.items():
        if (part := _CONTINUED.fullmatch(name)) and part[1] in restored:
            restored[part[1]] = restored[part[1]] + value if value else restored[part[1]]
        else:
            restored[name] = value
    return restored


def table_records(
    rows: Iterable[Row | InputError], name: str, text_field: str, id_field: str
) -> Iterator[TableRecord | InputError]:
    rows = iter(rows)
    top = list(islice(rows, TOP_ROWS))
    cells = [row.cells if isinstance(row, Row) else ["?"] for row in top]
    if not any(map(filled, cells)):
        return
    if (at := find_header(cells, text_field)) is None:
        if isinstance(top[0], InputError):
            raise top[0]
        columns = listed(cell for cell in max(cells, key=filled) if is_filled(cell))
        raise NoTextColumn(f'{name}: no "{text_field}" column. Choose among {columns} with --text-field')
    header = top[at]
    assert isinstance(header, Row)
    names = _column_names(header.cells)
    text_column, id_column = _column(header, text_field, "--text-field"), _column(header, id_field, "--id-field")
    if text_column is None or (id_column is None and id_field != "id"):
        raise InputError(f'{name}: no "{id_field}" column. Choose among {listed(names)} with --id-field')
    named = {column for column, cell in zip(names, header.cells, strict=True) if is_filled(cell)}
    for row in chain(top[at + 1 :], rows):
        if isinstance(row, InputError):
            yield row
        # Files that were joined repeat their header.
        elif filled(row.cells) and list(map(column_key, row.cells)) != list(map(column_key, header.cells)):
            columns_here = _column_names([*header.cells, *[None] * (len(row.cells) - len(names))])
            fields = {c: cell for c, cell in zip_longest(columns_here, row.cells) if c in named or is_filled(cell)}
            fields = _rejoined(fields) if "format_version" in named else fields
            fields[text_column] = "" if fields[text_column] is None else str(fields[text_column])
            yield TableRecord(fields, row.place, text_column, id_column or id_field)
