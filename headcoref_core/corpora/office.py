"""XLSX, DOCX and HWPX, which are all ZIP archives of XML."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from ..errors import InputError
from .extras import library
from .files import MAX_WHOLE_FILE, Source
from .kinds import refusal
from .records import as_json
from .skipped import Skipped
from .tables import NoTextColumn, Row, TableRecord, table_records

# A document is parsed into one tree, which takes many times the size of its XML.
MAX_DOCUMENT_XML = 1 << 27
_FOLDERS = {"xl/workbook.xml": "XLSX", "word/document": "DOCX", "Contents/section": "HWPX"}
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# The second copy of a text box, and the old place of text that was moved.
_NOT_SHOWN = ("{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", f"{_WORD}moveFrom")
Archive = str | io.BytesIO


@contextmanager
def _reading(kind: str, source: Source) -> Iterator[None]:
    """The libraries raise all manner of errors on a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:120] or type(error).__name__
        raise InputError(f"{source.name}: a damaged {kind} file ({cause})") from None


def archive_kind(archive: Archive, source: Source) -> str:
    with _reading("ZIP or office", source), zipfile.ZipFile(archive) as opened:
        members = opened.infolist()
    kind = next((kind for start, kind in _FOLDERS.items() if any(m.filename.startswith(start) for m in members)), None)
    if kind is None:
        raise refusal(source, "zip")
    limit = MAX_WHOLE_FILE if kind == "XLSX" else MAX_DOCUMENT_XML
    # zipfile never unpacks more than a member declares.
    xml = sum(member.file_size for member in members if member.filename.endswith((".xml", ".rels")))
    if xml > limit or sum(member.file_size for member in members) > MAX_WHOLE_FILE:
        raise InputError(f"{source.name}: unpacked, it is past the limit of {limit >> 20:,} MB of XML or 1 GB in all")
    return kind


def _word_paragraphs(archive: Archive, source: Source) -> Iterator[str]:
    """python-docx's own paragraphs leave out tables, text boxes, content controls and tracked insertions."""
    paragraphs: dict[Any, list[str]] = {}
    for run in library("docx", source.name).Document(archive).element.body.iter(f"{_WORD}r"):
        if next(run.iterancestors(*_NOT_SHOWN), None) is None:
            paragraphs.setdefault(next(run.iterancestors(f"{_WORD}p"), None), []).append(run.text)
    return ("".join(runs) for runs in paragraphs.values())


def document_text(kind: str, archive: Archive, source: Source) -> str:
    """An empty line parts the headings, paragraphs and table cells."""
    with _reading(kind, source):
        if kind == "DOCX":
            return "\n\n".join(filter(str.strip, _word_paragraphs(archive, source)))
        extractor = library("hwpx.tools.text_extractor", source.name).TextExtractor
        with zipfile.ZipFile(archive) as opened:
            return extractor(opened).extract_text(paragraph_separator="\n\n")


def _cell_value(value: Any) -> Any:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, str) and "_x" in value:
        from openpyxl.utils.escape import unescape

        return unescape(value)
    return as_json(value)


def _sheet_rows(sheet: Any, name: str, source: Source) -> Iterator[Row]:
    declared = sheet.max_row
    sheet.reset_dimensions()  # Many programs declare a wrong size.
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if declared and number % 64 == 1:
            source.report_share(number / declared)
        yield Row(list(map(_cell_value, cells)), f"{name}, row {number}")


def workbook_records(
    archive: Archive, source: Source, text_field: str, id_field: str, skipped: Skipped
) -> Iterator[TableRecord | InputError]:
    """The rows of each visible sheet that has the text column."""
    openpyxl = library("openpyxl", source.name)
    # It warns of styles and extensions that it would lose on saving.
    warnings.filterwarnings("ignore", module="openpyxl")
    lacking, found_any = [], False
    # Given a name, openpyxl would judge by its suffix.
    with (
        _reading("XLSX", source),
        open(archive, "rb") if isinstance(archive, str) else archive as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as workbook,
    ):
        for sheet in (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"):
            name = f'{source.name}, sheet "{sheet.title}"'
            try:
                for record in table_records(_sheet_rows(sheet, name, source), name, text_field, id_field):
                    found_any = True
                    yield record
            except NoTextColumn as error:
                lacking.append((error, name))
    source.report_share(1)
    if lacking and not found_any:
        raise lacking[0][0]
    for _, name in lacking:
        skipped.note(f'this sheet has no "{text_field}" column, and is not read', name)
