import json
import re
import warnings
from dataclasses import replace

import pytest
import udapi
from etri_fixture import etri_document
from helpers import STORIES, labelled, mention_texts, write_jsonl
from hypothesis import given
from hypothesis import strategies as st

from headcoref_core.corpora import Document, read_documents
from headcoref_core.corpora.document import find_words
from headcoref_core.corpora.formats import writer_for
from headcoref_core.corpora.skipped import Skipped

WORDS = ["민준은", "그의", "왔다.", "#", "_", "(1)", "a|b", "𠀋齋", "-", "\\s", '"그는"']


@st.composite
def documents(draw):
    """Nested and neighbouring mentions that may end inside a word, with any spacing."""
    spaces = st.sampled_from([" ", " ", "\n", "  ", "\t", "\r\n\r\n", "\u3000"])
    pieces = draw(st.lists(st.tuples(st.sampled_from(WORDS), spaces), min_size=1, max_size=12))
    text = draw(st.sampled_from(["", " "])) + "".join(word + space for word, space in pieces)
    words, clusters, used = find_words(text), {}, []
    for first, length, cluster, trim in draw(st.lists(st.tuples(*(st.integers(0, top) for top in (11, 3, 2, 1))))):
        last = first + length
        crosses = any(a < first <= b < last or first < a <= last < b or (a, b) == (first, last) for a, b in used)
        if last < len(words) and not crosses:
            used.append((first, last))
            end = max(words[last][1] - trim, words[last][0] + 1)
            clusters.setdefault(cluster, []).append((words[first][0], end))
    identifier = draw(st.sampled_from(["a", "문서 (1)", "#x;y"]))
    return Document(id=identifier, text=text, clusters=sorted(map(sorted, clusters.values())))


def round_trip(originals, format, folder):
    writer, skipped = writer_for(format), Skipped()
    (folder / "file").write_bytes("".join(writer(document, skipped) for document in originals).encode())
    with warnings.catch_warnings(action="error"):
        skipped.report()
        return list(read_documents(folder / "file"))


def in_words(document):
    words = find_words(document.text)
    return sorted(
        sorted([n for n, (a, b) in enumerate(words) if a < end and start < b] for start, end in c)
        for c in document.clusters
    )


@pytest.mark.parametrize("format", ["jsonl", "conllu"])
@given(originals=st.lists(documents(), min_size=1, max_size=3))
def test_text_and_spans_survive_exactly(tmp_path_factory, format, originals):
    found = round_trip(originals, format, tmp_path_factory.getbasetemp())
    assert [(d.id, d.text, d.clusters) for d in found] == [(d.id, d.text, d.clusters) for d in originals]
    assert round_trip(found, format, tmp_path_factory.getbasetemp()) == found


@pytest.mark.parametrize("format", ["conll", "etri"])
@given(original=documents())
def test_words_and_mentions_survive_where_spacing_cannot(tmp_path_factory, format, original):
    (found,) = round_trip([original], format, tmp_path_factory.getbasetemp())
    assert (found.id, found.text.split(), in_words(found)) == (original.id, original.text.split(), in_words(original))
    if format == "etri":
        assert sorted(sorted(m.split() for m in c) for c in mention_texts(found)) == sorted(
            sorted(m.split() for m in c) for c in mention_texts(original)
        )


def test_etris_analysis_survives_jsonl_and_etri(tmp_path):
    record = etri_document()
    record["sentence"][1]["text"] = record["sentence"][1]["text"].strip()
    original = list(read_documents(write_jsonl(tmp_path / "etri.json", [record])))
    assert round_trip(original, "jsonl", tmp_path) == round_trip(original, "etri", tmp_path) == original


@pytest.mark.parametrize("format", ["conll", "conllu"])
def test_two_mentions_on_one_token_write_no_span_twice(cli, tmp_path, format):
    source = write_jsonl(tmp_path / "in.jsonl", [labelled("a", "[[그녀]1의동생]2은 [그녀]1를 닮았다.")])
    with warnings.catch_warnings(action="always"):
        code, _, errors = cli("convert", source, "--to", format, "-o", tmp_path / "out")
    assert (code, errors.count("\n")) == (0, 1)
    assert "1 on the same tokens as a longer one" in errors
    assert in_words(next(read_documents(tmp_path / "out"))) == [[[0]], [[1]]]


def test_udapi_reads_our_conllu(cli, tmp_path):
    cli("convert", write_jsonl(tmp_path / "in.jsonl", STORIES), "--to", "conllu", "-o", tmp_path / "out.conllu")
    entities = udapi.Document(str(tmp_path / "out.conllu")).coref_entities
    assert len(entities) == sum(len(story["clusters"]) for story in STORIES)
    assert [(" ".join(w.form for w in m.words), m.head.form) for m in entities[3].mentions[1:]] == [
        ("이 회사의", "회사의")
    ]


@pytest.mark.parametrize("format", ["conllu", "conll", "etri"])
def test_resolve_and_evaluate_accept_each_format(cli, tmp_path, format):
    corpus = tmp_path / "corpus"
    cli("convert", write_jsonl(tmp_path / "in.jsonl", STORIES), "--to", format, "-o", corpus)
    expected = json.loads(cli("evaluate", corpus, "--json")[1])["conll_f1"]
    assert expected > 50
    assert cli("resolve", corpus, "--to", "jsonl" if format == "etri" else format, "-o", tmp_path / "answer")[0] == 0
    assert json.loads(cli("score", corpus, tmp_path / "answer", "--json")[1])["conll_f1"] == pytest.approx(expected)


SOURCE = """# newdoc id = d
# global.Entity = eid-etype-head-other
# newpar
# sent_id = d:1
# text = 그는 왔다
1-2 그는 _ _ _ _ _ _ _ _
1 그 그 PRON _ _ 3 nsubj _ Entity=(e7--1)|Gloss=he
2 는 는 ADP _ _ 1 case _ _
3 왔다 오다 VERB _ _ 0 root _ _

# sent_id = d:2
# text = 김 대표
0.1 _ _ _ _ _ _ _ 2:obj Entity=(e7--1)
1 김 김 PROPN _ _ 2 compound _ _
2 대표 대표 NOUN _ _ 0 root _ _

"""
SOURCE = re.sub(r"(?m)^\d.*", lambda row: row[0].replace(" ", "\t"), SOURCE)


def without_entities(text):
    return re.sub(r"(?m)Entity=[^|\n]*\|?|_$", "", text)


def test_conllu_keeps_its_sentences_ids_and_columns_even_where_a_mention_crosses(tmp_path):
    (tmp_path / "key").write_text(SOURCE, "utf-8")
    with pytest.warns(UserWarning, match="1 of dropped words"):
        (key,) = read_documents(tmp_path / "key")
    written = writer_for("conllu")(replace(key, clusters=[[(0, 1), (3, 10)]], heads={}), Skipped())
    assert without_entities(written) == without_entities(SOURCE)
    (tmp_path / "response.conllu").write_text(written, "utf-8")
    (entity,) = udapi.Document(str(tmp_path / "response.conllu")).coref_entities
    assert [([w.form for w in m.words], m.head.form) for m in entity.mentions] == [
        (["그", "는"], "그"),
        (["김", "대표"], "대표"),
    ]


def test_resolving_corefuds_own_file_changes_only_the_entities(cli, data):
    key = data / "scorer/corefud/ecmt.key"
    response = cli("resolve", key, "--to", "conllu")[1]
    assert response.count("Entity=(") > 50
    assert without_entities(response).strip() == without_entities(key.read_text("utf-8")).strip()


def test_a_cluster_of_thousands_of_phrases_with_one_that_crosses():
    text, spans = "가 나 " * 5000, [(at, at + 3) for at in range(0, 20_000, 4)]
    with pytest.warns(UserWarning, match="1 crossing"):
        written = writer_for("conllu")(Document(id=1, text=text, clusters=[[*spans, (2, 5)]]), skipped := Skipped())
        skipped.report()
    assert written.count("(e1") == 5000
