"""Tell a file's format from its content, and hand it to that format's reader or writer."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from ..errors import InputError
from . import conll, conllu, etri, jsonl, jsonlines, klue, knp, koconovel, nikl
from .document import Document
from .files import display_name, read_text
from .records import Record, json_values
from .skipped import Skipped

JSON_FORMATS = ("jsonl", "etri", "nikl", "jsonlines", "koconovel")
FORMATS = (*JSON_FORMATS, "conllu", "conll", "klue", "knp", "text")
_SAMPLE = 20_000
_JSON_START = re.compile(r'[\s\ufeff]*(\{\s*"|\[\s*\{\s*"|\[\s*\]\s*$)')
_CONLLU_LINE = re.compile(r"^[ \t\ufeff]*(#\s*(newdoc|sent_id|global\.Entity)\b|1(-\d+)?(\t[^\t\n]+){9}\s*$)", re.M)
_TABLE_LINES = {
    "conll": re.compile(r"^[ \t\ufeff]*" + conll.BEGIN.pattern, re.M),
    "conllu": _CONLLU_LINE,
    "klue": re.compile(r"^(## klue-|.\t[BI]-[A-Z]{2}\s*$)", re.M),
    "knp": re.compile(r"^[ \t\ufeff]*(# S-ID:|\* (\d+ )?-?\d+[DPAI]\b.*\n+\+ )", re.M),
}


def check_format(format: str | None) -> None:
    if format not in (None, *FORMATS):
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")


def file_kind(text: str, path: Path) -> str | None:
    """A table format, or "JSON", whose records tell their own format. Content counts before the suffix."""
    if _JSON_START.match(text):
        return "JSON"
    sample = text[:_SAMPLE].replace("\r", "\n")
    by_suffix = "JSON" if path.suffix.lower() in (".json", ".jsonl", ".jsonlines") else None
    return next((name for name, line in _TABLE_LINES.items() if line.search(sample)), by_suffix)


def record_format(record: Record, path: Path) -> str:
    fields = record.fields
    if koconovel.LABELS in fields or (
        path.name == koconovel.TEXT_FILE and path.with_name(koconovel.LABEL_FILE).exists()
    ):
        return "koconovel"
    if "text" in fields:
        return "jsonl"
    first = fields["sentence"][0] if isinstance(fields.get("sentence"), list) and fields["sentence"] else None
    if "document" in fields or "CR" in fields or (isinstance(first, dict) and "form" in first):
        return "nikl"
    if fields.keys() & {"sentence", "return_object", "result"}:
        return "etri"
    return "jsonlines" if "sentences" in fields else "jsonl"


def parse_record(
    record: Record, format: str, default_id: str, skipped: Skipped, needs_text: bool = True
) -> Iterator[Document]:
    match format:
        case "etri":
            yield etri.parse(record, default_id, skipped)
        case "nikl":
            yield from nikl.parse(record, default_id, skipped)
        case "jsonlines":
            yield jsonlines.parse(record, default_id, skipped)
        case _:
            yield jsonl.parse(record, default_id, needs_text)


def _read_json(
    text: str, path: str | Path, chosen: str | None, skipped: Skipped, needs_text: bool
) -> Iterator[Document]:
    for number, (value, place) in enumerate(json_values(text, display_name(path)), 1):
        record = Record(value, place)
        if (format := chosen or record_format(record, Path(path))) == "koconovel":
            yield from koconovel.read(Path(path), skipped)
            return
        yield from parse_record(record, format, f"{Path(path).name}:{number}", skipped, needs_text)


def read_file(
    path: str | Path, skipped: Skipped, format: str | None = None, plain_text: bool = False, needs_text: bool = True
) -> Iterator[Document]:
    """With `plain_text`, a file in no corpus format is one document."""
    check_format(format)
    yield from parse_text(read_text(path), path, skipped, format, plain_text, needs_text)


def parse_text(
    text: str, path: str | Path, skipped: Skipped, format: str | None, plain_text: bool = False, needs_text: bool = True
) -> Iterator[Document]:
    name = display_name(path)
    found = file_kind(text, Path(path))
    kind = found if format is None else format if format in _TABLE_LINES else "JSON"
    if format == "text" or (plain_text and kind is None):
        yield Document(id=str(path), text=text)
    elif found not in (None, kind):
        raise InputError(f"{name}: this is a {found} file, not {format}")
    elif not plain_text and not text.strip():
        raise InputError(f"{name}: the file is empty")
    elif kind == "klue":
        yield from klue.read(text, name)
    elif kind == "knp":
        yield from knp.read(text, name, skipped)
    elif kind == "conllu":
        yield from conllu.read(text, name, skipped)
    elif kind == "conll":
        yield from conll.read(text, name, skipped)
    elif kind == "JSON":
        yield from _read_json(text, path, format, skipped, needs_text)
    else:
        raise InputError(
            f"{name}: not in a known corpus format ({', '.join(FORMATS[:-1])}); for raw text, use format text"
        )


def writer_for(format: str) -> Callable[[Document, Skipped], str]:
    """A function that gives each document's text, for one output file."""
    if format == "jsonl":
        return lambda document, _: jsonl.write(document)
    return conllu.Writer() if format == "conllu" else {"conll": conll.write, "etri": etri.write}[format]


def list_files(path: str | Path) -> list[str]:
    """A file itself, or a folder's files in order, without hidden ones, licences and read-me files."""
    if not Path(path).is_dir():
        return [str(path)]
    files = [
        file
        for file in sorted(Path(path).rglob("*"))
        if file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.stem.upper() not in ("LICENSE", "README", "_SUCCESS")
    ]
    # A KoCoNovel folder holds the same passages three times over.
    novels = {
        file.parent
        for file in files
        if file.name == koconovel.LABEL_FILE and file.with_name(koconovel.TEXT_FILE).exists()
    }
    files = [file for file in files if file.parent not in novels or file.name == koconovel.LABEL_FILE]
    if not files:
        raise InputError(f"{path}: this folder holds no files")
    return list(map(str, files))
