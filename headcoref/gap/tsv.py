"""GAP's files: its rows, and a system's answers. Either may have been through a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from headcoref_core.corpora.files import display_name, read_text
from headcoref_core.errors import InputError

from .passages import GENDERS, PRONOUNS, Answer, Excerpt, Extent, Row

_COLUMNS = ("ID", "Text", "Pronoun", "Pronoun-offset", "A", "A-offset", "B", "B-offset")
_GOLD_COLUMNS = ("A-coref", "B-coref")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_LINE_END = re.compile(r"\r\n?|\n")
# Spreadsheets may write 1,024 or 274.0.
_WHOLE_NUMBER = re.compile(r"([0-9]{1,9}|[0-9]{1,3}(?:,[0-9]{3}){1,2})(?:\.0{1,2})?")
Cells = dict[str, str]


class _LineError(InputError):
    def __init__(self, name: str, line: int, cause: object, identifier: str = "") -> None:
        super().__init__(f"{name}, line {line}{f' (row {identifier[:40]})' if identifier else ''}: {cause}")
        self.progress = (line, bool(identifier))


def _read(path: str | Path) -> tuple[str, str]:
    return read_text(path, legacy_encoding="cp1252"), display_name(path)


def _plain_records(text: str) -> Iterator[tuple[int, list[str]]]:
    return ((number, line.split("\t")) for number, line in enumerate(_LINE_END.split(text), 1))


def _quoted_records(text: str, delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    reader, line = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise _LineError(name, line, f"a quoted cell cannot be read ({error})") from None


def _filled(records: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    return ((line, cells) for line, cells in records if any(cell.strip() for cell in cells))


def _delimiter(text: str) -> str:
    first_line = _LINE_END.split(text.lstrip(), 1)[0]
    return next((mark for mark in "\t,;" if mark in first_line), "\t")


def _truth(cell: str, column: str) -> bool:
    if (truth := _TRUTHS.get(cell.strip().lower())) is None:
        raise InputError(f"{column} is {cell[:40]!r}, and must be TRUE or FALSE")
    return truth


def _stands_alone(text: str, span: Extent) -> bool:
    return not (text[span.start - 1 : span.start].isalpha() or text[span.end : span.end + 1].isalpha())


def _span(cells: Cells, column: str) -> Extent:
    text, word, offset = cells["Text"], cells[column].strip(), cells[f"{column}-offset"].strip()
    if not word:
        raise InputError(f"{column} is empty")
    if not (number := _WHOLE_NUMBER.fullmatch(offset)):
        raise InputError(f"{column}-offset is {offset[:40]!r}, and must be a whole number")
    start = int(number[1].replace(",", ""))
    span = Extent(start, start + len(word))
    # A name may run into a suffix, but the "he" of "she" is a wrong offset.
    must_stand_alone = column == "Pronoun"
    if text.startswith(word, start) and (not must_stand_alone or _stands_alone(text, span)):
        return span
    places = [found.start() for found in re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", text)]
    nearest = min(places, key=lambda place: abs(place - start), default=None)
    raise InputError(
        f"{column}-offset is {start}, but {word!r} is not there. "
        + ("It is nowhere in the text." if nearest is None else f"The nearest is at {nearest}.")
    )


def _row(cells: Cells, labelled: bool) -> Row:
    if not (identifier := cells["ID"].strip()).isprintable() or not identifier:
        raise InputError("ID is empty or holds a control character")
    pronoun, *names = (_span(cells, column) for column in ("Pronoun", "A", "B"))
    if names[0] == names[1]:
        raise InputError("A and B are the same words")
    passage = Excerpt(cells["Text"], pronoun, tuple(names))
    if passage[pronoun].lower() not in (allowed := GENDERS if labelled else PRONOUNS):
        raise InputError(f"Pronoun is {passage[pronoun][:40]!r}, and must be one of {', '.join(sorted(allowed))}")
    if not labelled:
        return Row(identifier, passage)
    first, second = (_truth(cells[column], column) for column in _GOLD_COLUMNS)
    return Row(identifier, passage, (first, second))


def _rows(records: Iterator[tuple[int, list[str]]], name: str, labelled: bool) -> Iterator[Row]:
    line, titles = next(records, (1, []))
    titles, wanted = [title.strip().lower() for title in titles], _COLUMNS + _GOLD_COLUMNS * labelled
    if missing := [column for column in wanted if column.lower() not in titles]:
        raise _LineError(name, line, f"the header row has no column {', '.join(missing)}")
    if doubled := [column for column in wanted if titles.count(column.lower()) > 1]:
        raise _LineError(name, line, f"the header row has the column {doubled[0]} twice")
    places, lines = {column: titles.index(column.lower()) for column in wanted}, dict[str, int]()
    for line, values in records:
        cells = {column: values[place] for column, place in places.items() if place < len(values)}
        try:
            if len(cells) < len(wanted) or any(value.strip() for value in values[len(titles) :]):
                raise InputError(f"it has {len(values)} cells, and the header has {len(titles)}")
            row = _row(cells, labelled)
            if lines.setdefault(row.id, line) != line:
                raise InputError(f"line {lines[row.id]} has this ID too")
        except InputError as error:
            raise _LineError(name, line, error, cells.get("ID", "").strip()) from None
        yield row


def read_rows(path: str | Path, labelled: bool = False) -> list[Row]:
    """The gold columns are read only if `labelled`."""
    text, name = _read(path)
    # GAP's quotation marks are plain text, and a spreadsheet's are not. The offsets fit only the right reading.
    readings = [_plain_records(text)] if (delimiter := _delimiter(text)) == "\t" else []
    failures = []
    for records in [*readings, _quoted_records(text, delimiter, name)]:
        try:
            return list(_rows(_filled(records), name, labelled))
        except _LineError as error:
            failures.append(error)
    raise max(reversed(failures), key=lambda error: error.progress)


def answer_line(identifier: str, answer: Answer) -> str:
    return "\t".join([identifier, *(str(truth).upper() for truth in answer)]) + "\n"


def read_answers(path: str | Path, rows: Sequence[Row]) -> list[Answer | None]:
    """An answer for each row, or None where the file has none."""
    text, name = _read(path)
    answers: dict[str, Answer | None] = dict.fromkeys(row.id for row in rows)
    for index, (line, cells) in enumerate(_filled(_quoted_records(text, _delimiter(text), name))):
        identifier, *truths = (cell.strip() for cell in cells)
        if index == 0 and identifier.lower() == "id" and identifier not in answers:
            continue
        try:
            if len(truths) < 2 or any(truths[2:]):
                raise InputError("an answer is three cells: an ID, then TRUE or FALSE for A and for B")
            if identifier not in answers:
                raise InputError("the key has no such ID")
            if answers[identifier] is not None:
                raise InputError("this ID has been answered already")
            answers[identifier] = (_truth(truths[0], "A"), _truth(truths[1], "B"))
        except InputError as error:
            raise _LineError(name, line, error, identifier) from None
    return list(answers.values())
