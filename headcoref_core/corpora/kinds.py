"""Tell what a file or a record is. Content counts before the suffix."""

import json
import re
from pathlib import Path

from ..errors import InputError
from . import conll, conversations, delimited
from .files import Source, suffix_of
from .records import Record, excerpt

JSON_FORMATS = ("jsonl", "etri", "nikl", "jsonlines", "koconovel")
COLUMN_FORMATS = ("conllu", "conll", "klue", "knp")
FORMATS = (*JSON_FORMATS, *COLUMN_FORMATS, "csv", "tsv", *conversations.FORMATS, "html", "text")
NOVEL_TEXT_FILE, NOVEL_LABEL_FILE = "text.jsonl", "coref.jsonl"
_SAMPLE = 20_000
_JSON_START = re.compile(r'[\s\ufeff]*(\{\s*"|\[\s*\{\s*"|\[\s*\]\s*$)')
_OBJECT_LINE = re.compile(r'^\{\s*".*(\}\s*$|\Z)', re.M)
_CONLLU_LINE = re.compile(r"^[ \t\ufeff]*(#\s*(newdoc|sent_id|global\.Entity)\b|1(-\d+)?(\t[^\t\n]+){9}\s*$)", re.M)
_MARKED_LINES = {
    "conll": re.compile(r"^[ \t\ufeff]*" + conll.BEGIN.pattern, re.M),
    "klue": re.compile(r"^(## klue-|.\t[BI]-[A-Z]{2}\s*$)", re.M),
    "knp": re.compile(r"^[ \t\ufeff]*(# S-ID:|\* (\d+ )?-?\d+[DPAI]\b.*\n+\+ )", re.M),
}
_PAGE_START = re.compile(r"\s*(?:(?><\?xml.*?>|<!--.*?-->)\s*)*+<(!doctype html|html|head|body)[\s>]", re.I | re.S)
_FRAGMENT_START = re.compile(r"\s*<(p|div|h[1-6]|article|section|main|table|meta|title)[\s>]", re.I)
_BY_SUFFIX = {
    **dict.fromkeys(("json", "jsonl", "jsonlines", "ndjson"), "JSON"),
    **dict.fromkeys(("html", "htm", "xhtml"), "html"),
    **{"csv": "csv", "tsv": "tsv"},
}
_AS_DOCUMENT, _AS_SHEET = "save it as DOCX or plain text", "save it as XLSX or CSV"
# What is refused, by its suffix: its name, and what to do.
_REFUSED = {
    "pdf": ("a PDF file", "extract its text first, as with pdftotext"),
    "hwp": ("an HWP file", "save it as HWPX or plain text in Hangul"),
    "rtf": ("an RTF file", _AS_DOCUMENT),
    "doc": ("a Word 97 file (DOC)", _AS_DOCUMENT),
    "odt": ("an OpenDocument text (ODT)", _AS_DOCUMENT),
    "xls": ("an Excel 97 file (XLS)", _AS_SHEET),
    "xlsb": ("a binary workbook (XLSB)", _AS_SHEET),
    "ods": ("an OpenDocument sheet (ODS)", _AS_SHEET),
    "ppt": ("a PowerPoint file (PPT)", "save its text"),
    "pptx": ("a PowerPoint file (PPTX)", "save its text"),
    "epub": ("an EPUB book", "unpack it and give its HTML files"),
    "mht": ("a web archive or a mail (MIME)", "save it as HTML or plain text"),
    "xml": ("an XML file", "extract its text first, or read it as it is with --format text"),
    "ole": ("an HWP, DOC or XLS file, or one with a password", "save it as HWPX, DOCX or XLSX with no password"),
    "zip": ("a ZIP archive", "unpack it and give the folder"),
}
_SIGNATURES = {"%PDF-": "pdf", "{\\rtf": "rtf", "<?xml": "xml", "HWP Document File": "hwp", "MIME-Version:": "mht"}


def check_format(format: str | None) -> None:
    if format not in (None, *FORMATS):
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")


def refusal(source: Source, found: str) -> InputError:
    """`found` is the kind that the content shows. Containers hold several kinds, which the suffix tells apart."""
    suffix = suffix_of(source.path)
    name, advice = _REFUSED[suffix if found in ("ole", "zip", "xml") and suffix in _REFUSED else found]
    return InputError(f"{source.name}: {name}, which is not read; {advice}")


def binary_kind(source: Source) -> str | None:
    """The kind is "parquet", "zip", or None for text. Any other file is refused."""
    if source.head.startswith(b"PAR1") and b"\0" in source.head:
        return "parquet"
    if source.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "zip"
    if source.head.startswith(b"\xd0\xcf\x11\xe0"):
        raise refusal(source, "ole")
    if source.encoding is None:
        signed = _signed_kind(source.head[:100].decode("latin-1"))
        raise refusal(source, signed) if signed else source.not_text()
    return None


def _signed_kind(start: str) -> str | None:
    return next((kind for signature, kind in _SIGNATURES.items() if start.lstrip().startswith(signature)), None)


def corpus_kind(source: Source, text_field: str) -> str | None:
    """A format that the content shows, or "JSON", whose records tell their own."""
    if _JSON_START.match(source.sample):
        return "JSON"
    sample = source.sample[:_SAMPLE].replace("\r", "\n")
    if marked := next((name for name, line in _MARKED_LINES.items() if line.search(sample)), None):
        return marked
    # A table of ten columns has rows like CoNLL-U's, but a header before them.
    if sample.lstrip().startswith("#") or _CONLLU_LINE.match(sample.lstrip()):
        return "conllu" if _CONLLU_LINE.search(sample) else None
    is_table = suffix_of(source.path) == "tsv" or delimited.looks_like_table(source.sample, text_field)
    return "conllu" if not is_table and _CONLLU_LINE.search(sample) else None


def text_kind(source: Source, text_field: str) -> str | None:
    """As `corpus_kind`, with conversations, tables and web pages. None is plain text; other markup is refused."""
    suffix = suffix_of(source.path)
    if found := conversations.conversation_kind(source, text_field) or corpus_kind(source, text_field):
        return found
    is_page = _PAGE_START.match(source.sample) or (suffix not in ("txt", "md") and _FRAGMENT_START.match(source.sample))
    if (signed := _signed_kind(source.sample)) and not is_page:
        raise refusal(source, signed)
    if suffix in _REFUSED:
        raise refusal(source, suffix)
    if suffix in ("xlsx", "docx", "hwpx", "parquet"):
        raise InputError(f"{source.name}: not a real {suffix.upper()} file; if it is text, name its --format")
    if is_page:
        return "html"
    return _BY_SUFFIX.get(suffix) or ("csv" if delimited.looks_like_table(source.sample, text_field) else None)


def is_one_record_a_line(source: Source) -> bool:
    """Such JSON is streamed, and a bad line spoils no other."""
    sample, by_suffix = source.sample.lstrip(), suffix_of(source.path) in ("jsonl", "ndjson")
    first, more, _ = sample.replace("\r", "\n").partition("\n")
    if not (by_suffix or re.match(r'\{\s*"', first)) or first.strip() in ("[", "{"):
        return False
    if not more:  # One line of NIKL's may hold a whole corpus.
        return by_suffix or not re.search(r'"document"\s*:\s*\[', first)
    try:
        return json.JSONDecoder().raw_decode(sample)[1] <= len(first)
    except json.JSONDecodeError as error:
        runs_on = len(sample) > _SAMPLE and error.pos > len(first) + _SAMPLE // 2
        return not runs_on and bool(_OBJECT_LINE.search(sample))
    except (RecursionError, ValueError):
        return True


def is_novel(path: Path) -> bool:
    return path.name in (NOVEL_TEXT_FILE, NOVEL_LABEL_FILE) and all(
        path.with_name(name).exists() for name in (NOVEL_TEXT_FILE, NOVEL_LABEL_FILE)
    )


def record_format(record: Record) -> str:
    fields = record.fields
    if "omniscent_separate" in fields:
        return "koconovel"
    if "text" in fields:
        return "jsonl"
    sentences = fields["sentence"] if isinstance(fields.get("sentence"), list) else None
    has_forms = sentences and isinstance(sentences[0], dict) and "form" in sentences[0]
    if isinstance(fields.get("document"), list) or "CR" in fields or has_forms:
        return "nikl"
    if sentences is not None or "return_object" in fields or {"result", "reason"} <= fields.keys():
        return "etri"
    # Ours are spans, in a response that leaves out the text.
    rows = fields.get("sentences")
    return "jsonlines" if isinstance(rows, list) and not re.match(r"\[\[\d", excerpt(rows[:1])) else "jsonl"
