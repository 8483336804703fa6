import csv
import gzip
import io
import json

import pytest
from gap_fixture import HEADER, cells_of, passage_of, write_tsv
from hypothesis import given
from hypothesis import strategies as st

from headcoref.gap.answers import by_name, given_name_of
from headcoref.gap.passages import Extent, Ranking
from headcoref.gap.reports import missed
from headcoref.gap.scoring import score_answers
from headcoref.gap.tsv import read_rows
from headcoref_core.errors import InputError

ROWS = [
    cells_of("r1", '"Stop," said [Zoë Hart] to [Ruth]; {she} was late.', "A"),
    cells_of("r2", '"[Mira] hired [Inge], who owed {her} a favour.', "A"),
    cells_of("r3", "[Otto] phoned [Paul Ek] after {his} fall.", "B"),
    cells_of("r4", "[Otto] and [Paul] liked {him}.", None),
]


def saved(rows, delimiter="\t", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([HEADER, *rows])
    return text.getvalue()


def changed(column, value, row=2):
    rows = [list(cells) for cells in ROWS]
    rows[row][HEADER.index(column)] = value
    return rows


@pytest.fixture
def key(tmp_path):
    return write_tsv(tmp_path / "key.tsv", ROWS)


def test_quotation_marks_are_plain_text(key):
    rows = read_rows(key, labelled=True)
    assert [row.passage.text for row in rows] == [cells[1] for cells in ROWS]
    assert [row.antecedent and row.passage[row.antecedent] for row in rows] == ["Zoë Hart", "Mira", "Paul Ek", None]


@pytest.mark.parametrize(
    "data",
    [
        saved(ROWS).encode("utf-8-sig"),
        saved(ROWS).encode("utf-16"),
        saved(ROWS).encode("cp1252"),
        saved(ROWS, quoting=csv.QUOTE_ALL).encode(),
        saved(ROWS, ",").encode(),
        saved(ROWS, ";").encode(),
        saved(ROWS).replace("\r\n", "\r").encode(),
        (saved(ROWS).replace("\r\n", "\t\t\r\n") + "\t" * 12 + "\r\n").encode(),
        saved(ROWS).replace("TRUE", "True").replace("FALSE", "0").encode(),
        saved(changed("A-offset", "0.0")).encode(),
        gzip.compress(saved(ROWS).encode()),
    ],
    ids="bom utf16 cp1252 all-quoted commas semicolons cr empty-cells truths decimals gzip".split(),
)
def test_a_spreadsheets_file_gives_the_same_rows(key, tmp_path, data):
    (tmp_path / "saved.tsv").write_bytes(data)
    assert read_rows(tmp_path / "saved.tsv", labelled=True) == read_rows(key, labelled=True)


@given(st.text('",;\t\n\u2028 a', max_size=8), st.sampled_from("\t,;"))
def test_any_text_survives_a_spreadsheet(tmp_path_factory, start, delimiter):
    cells, path = (
        cells_of("r", start + " [Otto] met [Paul], and {he} left.", "A"),
        tmp_path_factory.getbasetemp() / "any",
    )
    path.write_bytes(saved([cells], delimiter).encode())
    assert [row.passage.text for row in read_rows(path)] == [cells[1]]


def test_columns_may_be_in_any_order_and_gold_is_not_needed(key, tmp_path):
    kept = [index for index, title in enumerate(HEADER) if "coref" not in title and title != "URL"][::-1]
    header, *rows = ([cells[index] for index in kept] for cells in [HEADER, *ROWS])
    assert read_rows(write_tsv(tmp_path / "bare.tsv", rows, header)) == read_rows(key)
    with pytest.raises(InputError, match="bare.tsv, line 1: the header row has no column A-coref, B-coref"):
        read_rows(tmp_path / "bare.tsv", labelled=True)


@pytest.mark.parametrize("write", [write_tsv, lambda path, rows: path.write_bytes(saved(rows).encode())])
@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("Pronoun-offset", "25", "Pronoun-offset is 25, but 'his' is not there. The nearest is at 26."),
        ("B-offset", "9999", "B-offset is 9999, but 'Paul Ek' is not there. The nearest is at 12."),
        ("A-offset", "-1", "A-offset is '-1', and must be a whole number"),
        ("A-offset", "", "A-offset is '', and must be a whole number"),
        ("Text", "#NAME?", "It is nowhere in the text."),
        ("A", " ", "A is empty"),
        ("B-coref", "WAHR", "B-coref is 'WAHR', and must be TRUE or FALSE"),
    ],
)
def test_a_bad_cell_is_named_with_its_row(tmp_path, write, column, value, cause):
    write(tmp_path / "bad.tsv", changed(column, value))
    with pytest.raises(InputError, match=r"bad.tsv, line 4 \(row r3\): ") as error:
        read_rows(tmp_path / "bad.tsv", labelled=True)
    assert str(error.value).endswith(cause)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*ROWS, ROWS[3][:5]], r"line 6 \(row r4\): it has 5 cells, and the header has 11"),
        ([*ROWS, ROWS[2]], r"line 6 \(row r3\): line 4 has this ID too"),
        ([cells_of("r", "[Ann] and [Eve] saw t{he} sea.", "A")], r"line 2 \(row r\): Pronoun-offset is 17, but"),
        ([cells_of("r", "[Ann] and [Eve] saw the {sea}.", "A")], r"line 2 \(row r\): Pronoun is 'sea'"),
    ],
)
def test_a_bad_row_is_named(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_rows(write_tsv(tmp_path / "bad.tsv", rows))


def test_the_published_files_are_read_whole(data):
    rows = read_rows(data / "gap" / "gap-validation.tsv", labelled=True)
    assert (len(rows), sum(row.passage.gender == "feminine" for row in rows)) == (454, 227)


def test_scores_count_pairs_by_gender(key):
    # Feminine: 2 right and 1 spurious. Masculine: 1 right and 2 spurious.
    scores = score_answers(read_rows(key, True), [(True, False), (True, True), (False, True), (True, True)])
    expected = {"masculine": 50, "feminine": 80, "bias": 1.6, "overall": 200 / 3, "precision": 50, "recall": 100}
    assert scores == pytest.approx(expected)


def test_a_missing_answer_is_two_false_negatives(cli, key, tmp_path):
    (tmp_path / "answers.tsv").write_text("r3\tFALSE\tTRUE\nr1\tTRUE\tFALSE\nr2\ttrue\tfalse\n")
    code, output, errors = cli("gap-score", key, tmp_path / "answers.tsv", "--json")
    assert [json.loads(output)[name] for name in ("masculine", "feminine", "bias", "overall")] == [50, 100, 2, 75]
    assert code == 0 and "count as missed: 1, from r4" in errors


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("r9\tTRUE\tFALSE", "no such ID"),
        ("r1\tTRUE\tFALSE", "already"),
        ("r2\tTRUE", "three"),
        ("r2\tyes\tno", "'yes'"),
    ],
)
def test_a_bad_answer_is_named(cli, key, tmp_path, line, cause):
    (tmp_path / "answers.tsv").write_text(f"r1\tTRUE\tFALSE\n{line}\n")
    code, output, errors = cli("gap-score", key, tmp_path / "answers.tsv")
    assert (code, output) == (1, "") and f"answers.tsv, line 2 (row {line[:2]})" in errors and cause in errors


def span_of(passage, name):
    return Extent(start := passage.text.index(name), start + len(name))


@pytest.mark.parametrize(
    ("mention", "index"),
    [("Dr Vera Lind", 0), ("Vera", 0), ("Lind", 0), ("Lindgren", None), ("Nora Lind", 1), ("Oslo", None)],
)
def test_a_found_mention_stands_for_the_given_name_that_shares_its_words(mention, index):
    passage = passage_of("Vera Lind came. Lindgren left Oslo. Dr [Vera Lind] met [Nora] Lind, and {she} sang.")
    span = Extent(passage.names[0].end - 4, passage.names[0].end) if mention == "Lind" else span_of(passage, mention)
    assert given_name_of(passage, span) == index


def test_a_short_name_joins_the_only_full_name_that_holds_it():
    passage = passage_of("Lind came. Vera sat with Vera Lind and Nora Lind, and {she} sang.")
    spans = [span_of(passage, name) for name in ("Lind", "Vera", "Vera Lind", "Nora Lind")]
    ranking = by_name(passage, Ranking(spans, [0.125, 0.25, 0.125, 0.5], 0))
    assert (ranking.candidates, ranking.scores) == ([spans[0], spans[1], spans[3]], [0.125, 0.375, 0.5])


def test_the_finders_misses_are_counted_over_rows_with_an_antecedent(key):
    rows = read_rows(key, True)
    found = [[rows[0].antecedent], [span_of(rows[1].passage, "Inge")], [span_of(rows[2].passage, "Paul")], []]
    assert missed(rows, found) == pytest.approx({"name": 100 / 3, "bounds": 200 / 3})
