"""CSV and TSV, as spreadsheets save them and as scripts print them."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ..errors import InputError
from .files import Source
from .tables import FORMULA, TOP_ROWS, Row, column_key, filled, find_header

MAX_ROW_LINES = 1_000_000
_DELIMITERS = ",\t;|"
# With one column nothing parts the cells, and a comma is part of the text.
_NO_DELIMITER = "\x1f"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\r?$', re.M)
# These only show that a file with no telling suffix is a table. The text column is never guessed.
_USUAL_COLUMNS = ("text", "body", "content", "document", "sentence", "본문", "내용", "텍스트", "원문", "문장")


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: list[str]
    rows_below: list[list[str]]
    has_text_column: bool


def _layouts(sample: str, text_field: str) -> list[_Layout]:
    """How each delimiter would cut the start of the file, the likeliest first."""
    layouts = []
    for delimiter in hint[1] if (hint := _EXCEL_HINT.match(sample)) else _DELIMITERS + _NO_DELIMITER:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows += islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter), TOP_ROWS)
        found = find_header(rows, text_field)
        widths = [filled(row) if len(row) > 1 else 0 for row in rows] or [0]
        # Without the column, the first row that is as wide as most.
        at = widths.index(max(widths, key=lambda w: (w > 0, widths.count(w)))) if found is None else found
        if rows and (len(rows[at]) > 1 or (found is not None and delimiter == _NO_DELIMITER) or hint):
            layouts.append(_Layout(delimiter, rows[at], list(filter(filled, rows[at + 1 :])), found is not None))
    return sorted(
        layouts, key=lambda cut: (not cut.has_text_column, -sum(len(row) == len(cut.header) for row in cut.rows_below))
    )


def looks_like_table(sample: str, text_field: str) -> bool:
    """Short names above even rows, where one is a usual name for a text or stands above numbers. Prose has neither."""
    for layout in _layouts(sample, text_field):
        header, below = layout.header, layout.rows_below
        even = [row for row in below if len(row) == len(header)]
        if len(header) == 1:
            is_table = layout.has_text_column and text_field != "text"
        elif any(len(name) > 40 or name.strip().isdecimal() or name.endswith((".", "?", "!")) for name in header):
            is_table = False
        else:
            counted = len(even) > 1 and any(all(map(str.isdecimal, column)) for column in zip(*even, strict=True))
            named = layout.has_text_column or set(map(column_key, header)) & set(_USUAL_COLUMNS)
            is_table = bool(counted or named) and len(even) >= max(1, len(below) * (0.5 if named else 0.9))
        if is_table:
            return True
    return False


class _Lines:
    """Feeds the csv module a record's lines, and can take back those that a stray quotation mark swallowed."""

    def __init__(self, source: Source, limit: int) -> None:
        self._source, self._limit, self._lines = source, limit, source.lines(limit)
        self._returned: deque[tuple[int, str | None]] = deque()
        self.taken: list[tuple[int, str]] = []

    def record(self) -> Iterator[str]:
        self.taken, length = [], 0
        while entry := (self._returned.popleft() if self._returned else next(self._lines, None)):
            number, line = entry
            if line is None or (length := length + len(line)) > self._limit or len(self.taken) == MAX_ROW_LINES:
                raise InputError(
                    f"{self._source.name}, line {self.taken[0][0] if self.taken else number}: a row past the limit of "
                    f"{self._limit:,} characters or {MAX_ROW_LINES:,} lines; the rest was not read"
                )
            self.taken.append((number, line))
            yield line

    def keep_first(self) -> None:
        self._returned.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]


def _next_cells(lines: _Lines, layout: _Layout) -> list[str] | None:
    spaced = any(name.startswith(" ") for name in layout.header)
    reader = csv.reader(lines.record(), delimiter=layout.delimiter, skipinitialspace=spaced, strict=True)

    def unquoted(line: str) -> list[str]:
        return line.rstrip("\r\n").split(layout.delimiter)

    # A TSV that a script printed has no quoting, so its quotation marks are text.
    may_be_unquoted = layout.delimiter in ("\t", _NO_DELIMITER)
    try:
        cells = next(reader, None)
    except csv.Error:
        lines.keep_first()
        if may_be_unquoted and len(cells := unquoted(lines.taken[0][1])) == len(layout.header):
            return cells
        raise
    widths = {len(unquoted(line)) for _, line in lines.taken}
    if may_be_unquoted and len(lines.taken) > 1 and widths == {len(layout.header)} != {1}:
        lines.keep_first()
        return unquoted(lines.taken[0][1])
    return cells


def _without_guard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def rows(source: Source, text_field: str, limit: int) -> Iterator[Row | InputError]:
    csv.field_size_limit(max(csv.field_size_limit(), min(limit, 2**31 - 1)))
    layout = next(iter(_layouts(source.sample, text_field)), _Layout(_NO_DELIMITER, [""], [], False))
    keys, lines, below_header = list(map(column_key, layout.header)), _Lines(source, limit), False
    least = keys.index(column_key(text_field)) + 1 if layout.has_text_column else 0
    while True:
        try:
            if (cells := _next_cells(lines, layout)) is None:
                return
            fault = ""
        except csv.Error:
            cells, fault = [], 'a quotation mark is not closed, or not doubled ("") inside a quoted cell'
        number = lines.taken[0][0]
        place = f"{source.name}, line {number}"
        if below_header and filled(cells) and (len(cells) < least or filled(cells[len(keys) :])):
            fault = f"the header has {len(keys)} cells, and this row {len(cells)}; "
            fault += f"a cell that holds {layout.delimiter!r} or a line break must be in quotation marks"
        below_header |= (
            layout.has_text_column
            and filled(cells) > 0
            and len(cells) == len(keys)
            and (column_key(cells[least - 1]) == keys[least - 1])
        )
        try:
            source.checked("".join(line for _, line in lines.taken), number)
        except InputError as error:
            yield error
            continue
        if fault:
            yield InputError(f"{place}: {fault}")
        elif not (number == 1 and _EXCEL_HINT.match(source.sample)):
            yield Row(list(map(_without_guard, cells)) if "format_version" in keys else cells, place)
