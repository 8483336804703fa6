"""Web pages and office documents, the files that are refused, and the limits on size."""

import gzip
import io
import os
import pty
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from helpers import STORIES, run_python, write_jsonl
from hwpx import HwpxDocument
from hypothesis import given
from hypothesis import strategies as st

from headcoref_core.atomic import open_replacing
from headcoref_core.corpora.formats import read_file
from headcoref_core.corpora.skipped import Skipped
from headcoref_core.corpora.streaming import StreamReader
from headcoref_core.errors import InputError

EXPECTED = "세종의 업적\n\n세종은 임금이다.\n\n칸 하나\n\n칸 둘\n\n그는 글을 만들었다."
PAGE = """<!DOCTYPE html><html><head><meta charset="euc-kr"><title>창 제목</title><style>p { color: red }</style>
<script>if (a < b) { x = "<p>글</p>" }</script></head><body><nav><a>메뉴</a></nav><h1>세종의
  업적</h1><p><a href="#"><b>세종</b></a>은 임금&#51060;다.<!-- 주석 --><div hidden><div>숨김</div>숨김</div>
<table><tr><td>칸 하나<td>칸 둘</table>그는 글을 만들었다.</body></html>"""


def text_of(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    [document] = read_file(tmp_path / name, Skipped(), plain_text=True)
    return document.text


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


@pytest.fixture(scope="module")
def word_file():
    document = docx.Document()
    document.add_heading("세종의 업적")
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    paragraph = document.add_paragraph("세종은 ")._p
    paragraph.append(parse_xml(f"<w:del {namespace}><w:r><w:delText>신하</w:delText></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {namespace}><w:r><w:t>임금이다.</w:t></w:r></w:ins>"))
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["칸 하나", "칸 둘"], strict=True):
        cell.text = text
    document.add_paragraph()
    document.add_paragraph("그는 글을 만들었다.")
    document.save(content := io.BytesIO())
    return content.getvalue()


@pytest.fixture(scope="module")
def hangul_file():
    document = HwpxDocument.new()
    document.add_paragraph("세종의 업적")
    document.add_paragraph("세종은 임금이다.")
    table = document.add_table(1, 2)
    table.set_cell_text(0, 0, "칸 하나")
    table.set_cell_text(0, 1, "칸 둘")
    document.add_paragraph("그는 글을 만들었다.")
    return document.to_bytes()


def test_pages_and_office_documents_give_their_text_in_paragraphs(tmp_path, word_file, hangul_file):
    files = {"a.html": PAGE.encode("cp949"), "a.docx": word_file, "a.hwpx": hangul_file}
    for name, content in files.items():
        assert text_of(tmp_path, name, content) == text_of(tmp_path, "plain", gzip.compress(content)) == EXPECTED


OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n", "a PDF file.*pdftotext"),
        ("a", b"{\\rtf1\\ansi text}", "an RTF file.*DOCX"),
        ("a.hwp", OLE, "an HWP file.*HWPX"),
        ("a.xls", OLE, "an Excel 97 file.*XLSX"),
        ("a.xls", b"<html><table><tr><td>1</table></html>", "an Excel 97 file"),
        ("a.xlsx", OLE, "password"),
        ("a.xml", b'<?xml version="1.0"?><a>b</a>', "an XML file"),
        ("a.pptx", zipped({"ppt/presentation.xml": ""}), "a PowerPoint file"),
        ("a.docx", zipped({"a.txt": "b"}), "a ZIP archive"),
        ("a.docx", zipped({"word/document.xml": "<a"}), "a damaged DOCX file"),
        ("a.xlsx", zipped({"xl/workbook.xml": "<a"})[:-9], "a damaged ZIP"),
        ("a.docx", b"words", "not a real DOCX file"),
    ],
    ids=range(12),
)
def test_other_files_are_refused_by_name(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        text_of(tmp_path, name, content)


@given(data=st.data())
def test_an_altered_file_gives_its_text_or_an_error_that_names_it(tmp_path_factory, hangul_file, data):
    content, path = bytearray(hangul_file), tmp_path_factory.getbasetemp() / "altered.hwpx"
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    [item] = StreamReader(Skipped()).read([str(path)])
    assert str(item).startswith(str(path)) if isinstance(item, InputError) else item.document.text == EXPECTED


@pytest.mark.parametrize("command", ["convert", "score"])
@pytest.mark.parametrize(
    ("start", "filler", "message"),
    [
        (b'[{"text": "', b"a", "past the limit of 1 GB"),
        (b"#begin document (a)\n", b" ", "past the limit of 1 GB"),
        (b'{"text": "a"}\n', b"\n", "blank characters in a row"),
        (b"", b"a", "not in a known corpus format"),
    ],
)
def test_an_archive_that_holds_too_much_is_refused(cli, tmp_path, monkeypatch, command, start, filler, message):
    monkeypatch.setattr("headcoref_core.corpora.files.MAX_WHOLE_FILE", 1 << 20)
    monkeypatch.setattr("headcoref_core.corpora.files.MAX_EMPTY_LINES", 1000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(start) + gzip.compress(filler * (1 << 20)) * 100)
    code, _, errors = cli(command, tmp_path / "a.gz", tmp_path / "a.gz")
    assert code == 1 and message in errors


@pytest.mark.parametrize(
    ("name", "start", "message"),
    [("a.csv", 'id,text\n1,"', "or 50 lines"), ("a.jsonl", '{"text": "a"}\n', "1,000 bad records in a row")],
)
def test_endless_lines_end_their_file(tmp_path, monkeypatch, name, start, message):
    monkeypatch.setattr("headcoref_core.corpora.delimited.MAX_ROW_LINES", 50)
    (tmp_path / name).write_text(start + "a\n" * 2000)
    assert message in str(list(StreamReader(Skipped()).read([str(tmp_path / name)]))[-1])


def test_every_command_has_the_same_limit_on_a_document(cli, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"text": "a" * 5_000_001, "clusters": [[[0, 1]]]}])
    for command in (["convert"], ["score", path], ["evaluate"]):
        assert "line 1: past the limit of 5,000,000 characters" in cli(*command, path)[2]
    assert cli("convert", path, "--max-characters", 6_000_000, "-o", tmp_path / "b.jsonl")[0] == 0


def test_an_office_file_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr("headcoref_core.corpora.office.MAX_DOCUMENT_XML", 1 << 20)
    with pytest.raises(InputError, match="past the limit of 1 MB of XML"):
        text_of(tmp_path, "a.docx", zipped({"word/document.xml": " " * (2 << 20)}))


def test_a_killed_runs_file_is_removed_and_a_running_ones_is_not(cli, tmp_path):
    source, output = write_jsonl(tmp_path / "a.jsonl", STORIES), tmp_path / "[1].conllu"
    with open_replacing(output) as running:
        (tmp_path / ".[1].conllu.0123abcd.partial").touch()
        assert cli("convert", source, "-o", output)[0] == 0
        assert [str(path) for path in tmp_path.glob(".*.partial")] == [running.name]


def test_a_full_disk_names_the_output(cli, tmp_path):
    if not os.path.exists("/dev/full"):
        pytest.skip("no device that is always full")
    errors = cli("convert", write_jsonl(tmp_path / "a.jsonl", STORIES), "-o", "/dev/full")[2]
    assert errors == "headcoref: /dev/full: No space left on device\n"


def test_a_terminal_gets_no_escape_sequence_from_the_text(cli, tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", [{"id": "\x1b[2J", "text": "가\x1b]0;나\x07 다"}])
    ours, theirs = pty.openpty()
    assert cli("convert", source, "--to", "conllu", "-o", os.ttyname(theirs))[0] == 0
    shown = os.read(ours, 65536).decode()
    assert "가\ufffd]0;나\ufffd" in shown and "\x1b" not in shown


@pytest.mark.slow
def test_convert_score_and_resolve_import_only_what_they_use(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", STORIES)
    for command in (["convert"], ["score", path]):
        imports = run_python("-X", "importtime", "-m", "headcoref_cli", *command, path).stderr.split()
        assert not {b"torch", b"transformers"} & set(imports)
    (tmp_path / "a.txt").write_text(STORIES[0]["text"], "utf-8")
    for _ in ("building the graphs", "with them"):
        command = ("-m", "headcoref_cli", "resolve", "--device", "cpu", tmp_path / "a.txt")
        imports = run_python("-X", "importtime", *command).stderr.split()
        assert not {b"torch", b"transformers"} & set(imports)
    assert not {b"scipy", b"jinja2", b"rich", b"openpyxl", b"pyarrow"} & set(imports)
