"""CSV, TSV, XLSX and Parquet, read and written."""

import csv
import datetime
import gzip
import io
import json

import openpyxl
import pyarrow.parquet
import pytest
from helpers import SEJONG, write_jsonl
from hypothesis import given
from hypothesis import strategies as st
from test_corpus_runs import loaded_once  # noqa: F401
from test_labels import RESULT, TEXT

from headcoref_core.corpora import read_documents
from headcoref_core.corpora.skipped import Skipped
from headcoref_core.corpora.streaming import StreamReader
from headcoref_core.corpora.table_file import Results, write_table
from headcoref_core.errors import InputError

HEADER = ["id", "text", "분류"]
ROWS = [["007", '"똠방각하, 왔다;" 그가\r\n말했다.', "소설"], ["8", SEJONG, ""], ["9", "", "빈 글"]]
EXPECTED = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def saved(rows, delimiter=",", **options):
    csv.writer(text := io.StringIO(), delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def read(tmp_path, content, name="a.csv", **options):
    """Each row's fields, or its error."""
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    items = StreamReader(Skipped(), **options).read([str(tmp_path / name)])
    return [str(item) if isinstance(item, InputError) else item.fields for item in items]


SAVED = {
    "plain": saved([HEADER, *ROWS]),
    "cp949": saved([HEADER, *ROWS], ";").encode("cp949"),
    "unicode-text": saved([HEADER, *ROWS], "\t").encode("utf-16"),
    "gzip": gzip.compress(saved([HEADER, *ROWS], quoting=csv.QUOTE_ALL).encode("utf-8-sig")),
    "hint": "sep=;\r\n" + saved([HEADER, *ROWS], ";"),
    "title": saved([["2031년 자료, 정리", "", ""], [], HEADER, ["", "", ""], *ROWS, [], ["", "", ""]]),
    "margin": saved([["", *row, ""] for row in [HEADER, *ROWS]]),
    "joined": saved([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
}


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("form", SAVED)
def test_a_table_is_a_document_a_row_however_it_was_saved(tmp_path, form, name):
    assert read(tmp_path, SAVED[form], name) == EXPECTED


@given(
    rows=st.lists(st.lists(st.text('가 a,;\t"\n|', min_size=1).filter(str.strip), min_size=2, max_size=2), max_size=5),
    delimiter=st.sampled_from(",;"),
)
def test_any_quoted_cell_is_read_exactly(tmp_path_factory, rows, delimiter):
    found = read(tmp_path_factory.getbasetemp(), saved([["note", "text"], *rows], delimiter))
    assert [list(fields.values()) for fields in found] == rows


def test_quotation_marks_in_an_unquoted_tsv_are_text(tmp_path):
    texts = ['"가자." 그가 말했다.', '"닫지 않은 말', '끝나는 말"', "보통, 글"]
    found = read(tmp_path, "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)), "a.tsv")
    assert [fields["text"] for fields in found] == texts


def test_one_column_keeps_its_commas(tmp_path):
    assert read(tmp_path, 'Text\n가, 나\n"다\n라"\n') == [{"Text": "가, 나"}, {"Text": "다\n라"}]


@pytest.mark.parametrize(
    "text",
    [
        "아침에, 그는 왔다.\n저녁에, 그는 갔다.\n밤에, 잤다.\n",
        "민준\t안녕\n서윤\t응\n민준\t가자\n",
        "내용\n그는 왔다.\n",
    ],
)
def test_prose_is_not_taken_for_a_table(tmp_path, text):
    assert read(tmp_path, text, "a.txt") == [{}]


def test_a_bad_row_is_named_and_the_rest_go_on(tmp_path):
    found = read(tmp_path, 'id,text\n1,가, 나\n2,좋다\n3\n4,"열린 말\n5,좋다\n'.encode() + b"6,\xff\xff\n")
    assert [row["id"] for row in found if isinstance(row, dict)] == ["2", "5"]
    causes = [
        "line 2: the header has 2 cells, and this row 3",
        "line 4: the header",
        "line 5: a quotation mark",
        "line 7: not text",
    ]
    assert all(cause in error for cause, error in zip(causes, (e for e in found if isinstance(e, str)), strict=True))


@pytest.mark.parametrize(
    ("content", "name", "options", "message"),
    [
        (
            "제목\n번호;본문\n1;가\n2;나\n",
            "a.csv",
            {},
            'no "text" column. Choose among "번호", "본문" with --text-field',
        ),
        ("번호,리뷰\n1,가\n2,나\n", "a", {}, '"번호", "리뷰" with --text-field; or, if this is no table'),
        ("kind,글\nimage,가\ntext,나\n", "a.csv", {}, 'Choose among "kind", "글"'),
        ("id,text\n1,가\n", "a.csv", {"text_field": "body"}, 'no "body" column'),
        ("id,text\n1,가\n", "a.csv", {"id_field": "key"}, 'no "key" column'),
        ("text,text\n가,나\n", "a.csv", {}, '2 columns are named "text"'),
        (workbook(표=[["번호", "본문"], [1, "가"]]), "a.xlsx", {}, 'sheet "표": no "text" column'),
        ('{"document": "가"}', "a.jsonl", {}, 'Choose among "document" with --text-field'),
        ('{"sentence": "가"}', "a.jsonl", {}, 'Choose among "sentence" with --text-field'),
    ],
    ids=range(9),
)
def test_a_text_column_in_doubt_lists_the_columns(tmp_path, content, name, options, message):
    [error] = read(tmp_path, content, name, **options)
    assert message in error


def test_a_workbook_gives_the_rows_of_each_sheet_with_the_column(cli, tmp_path):
    first = [["자료"], [], [None, "번호", "본문", "날짜"], [None, 1, "가_x000D_\n나", datetime.date(2031, 4, 2)], []]
    (tmp_path / "a.xlsx").write_bytes(workbook(앞=first, 설명=[["읽지 않음"]], 뒤=[["본문", "번호"], [2031, 2]]))
    with pytest.warns(UserWarning, match='sheet "설명": this sheet has no "본문" column'):
        reader = StreamReader(Skipped(), text_field="본문", id_field="번호")
        items = list(reader.read([str(tmp_path / "a.xlsx")]))
        reader.skipped.report()
    assert [(item.document.id, item.document.text) for item in items] == [(1, "가\r\n나"), (2, "2031")]
    assert items[0].fields["날짜"] == "2031-04-02"


def test_convert_keeps_the_other_columns_and_reads_labels(cli, tmp_path):
    (tmp_path / "a.csv").write_text(saved([["본문", "분류", "clusters"], [SEJONG, "역사", "[[[0, 2]]]"]]), "cp949")
    line = json.loads(cli("convert", tmp_path / "a.csv", "--text-field", "본문")[1])
    assert line == {"id": "a.csv:1", "text": SEJONG, "clusters": [[[0, 2]]], "format_version": 1, "분류": "역사"}


def written(tmp_path, format, rows):
    results = Results(write_jsonl(tmp_path / "rows", rows), tuple(RESULT), "text")
    with (tmp_path / f"out.{format}").open("wb") as file:
        write_table(results, format, file)
    return tmp_path / f"out.{format}"


HOSTILE = ["=1+1", "+가", "-가", "@가", "\t=1", "'=1", " =1", "가\x1b\r\n_x0041_", "𠀋" * 20_000 + "끝"]


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx", "parquet"])
def test_results_read_back_from_each_table_and_are_never_formulas(tmp_path, format):
    empty = {"clusters": [], "dropped": [], "quotations": [], "format_version": 1}
    rows = [{"id": "a", "text": TEXT, **RESULT, "format_version": 1, "=x": 1}]
    rows += [{"id": number, "text": text, **empty, "=x": {"a": text}} for number, text in enumerate(HOSTILE)]
    path = written(tmp_path, format, rows)
    first, *others = read_documents(path)
    assert first == next(read_documents(tmp_path / "rows"))
    assert [document.text for document in others] == HOSTILE
    if format == "xlsx":
        book = openpyxl.load_workbook(path)
        assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
        assert list(book["mentions"].values)[3:5] == [
            ("a", "quotation", '"어디 가?"', 13, 20, 0, "민준", "man", 0.7),
            ("a", "subject", "가", 17, 18, 1, "서윤", "woman", 0.8),
        ]
    elif format == "parquet":
        assert pyarrow.parquet.read_table(path)["quotations"].to_pylist()[0] == RESULT["quotations"]
    else:
        cells = csv.reader(path.open(encoding="utf-8-sig", newline=""), delimiter="," if format == "csv" else "\t")
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in cells for cell in row)


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet"])
def test_a_table_resolves_row_by_row_and_resumes(cli, coref, tmp_path, monkeypatch, name):
    (tmp_path / "a.csv").write_bytes(SAVED["cp949"])
    arguments = ("resolve", tmp_path / "a.csv", "-o", tmp_path / name, "--resume")
    code, _, errors = cli(*arguments)
    assert (code, errors.count("\n")) == (0, 1) and "a.csv, line 5: this row has no text" in errors
    whole = (tmp_path / name).read_bytes()
    spans = [[[(m["start"], m["end"]) for m in c["mentions"]] for c in coref(row[1])["clusters"]] for row in ROWS]
    assert [(d.id, d.clusters) for d in read_documents(tmp_path / name)] == list(
        zip(["007", "8", "9"], spans, strict=True)
    )
    (tmp_path / name).unlink()
    with monkeypatch.context() as interrupted:
        interrupted.setattr("headcoref_cli.progress.ReadingBar.note_written", lambda _: open(tmp_path / "gone"))  # noqa: SIM115
        assert cli(*arguments)[0] == 1
    assert "other settings" in cli(*arguments, "--singletons")[2]
    assert (cli(*arguments)[0], (tmp_path / name).read_bytes()) == (0, whole)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", name]


@pytest.mark.parametrize(
    ("command", "name", "start"),
    [
        ("resolve", "o.txt", "세종은"),
        ("resolve", "o.HTM", "<!"),
        ("resolve", "o.tsv", "\ufeffid\ttext\t"),
        ("convert", "o.conllu", "# newdoc"),
        ("convert", "o.conll.gz", "#begin"),
        ("convert", "o.response", '{"id"'),
        ("convert", "o.csv", None),
        ("convert", "o.txt", None),
        ("resolve", "o.docx", None),
        ("resolve", "o.xlsx.gz", None),
    ],
)
def test_an_output_has_its_suffixs_format_or_is_refused(cli, tmp_path, command, name, start):
    code, _, errors = cli(command, write_jsonl(tmp_path / "a.jsonl", [{"text": SEJONG}]), "-o", tmp_path / name)
    if start is None:
        assert (code, name in errors, (tmp_path / name).exists()) == (1, True, False)
    else:
        content = (tmp_path / name).read_bytes()
        assert (gzip.decompress(content) if name.endswith("gz") else content).decode().startswith(start)
