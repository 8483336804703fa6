import json
import warnings

import pytest
from etri_fixture import etri_document, mention
from helpers import mention_texts, write_jsonl

from headcoref_core.corpora import read_documents
from headcoref_core.errors import InputError

ETRI_CHAINS = [["김민준 대표", "그"], ["A사를", "이 회사"]]
CONLL = "#begin document (a); part 002\na 0 0 그의 (0)|(1\na 0 1 동생 1)\n\na 0 0 그는 (0)\n#end document\n"


def row(number, form, misc="_"):
    return "\t".join([str(number), form, *"____0__", misc]) + "\n"


def read(tmp_path, content, name="[퀴즈] 문서 1", **options):
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return list(read_documents(tmp_path / name, **options))


def test_etri_keeps_its_own_analysis(tmp_path):
    with warnings.catch_warnings(action="error"):
        (document,) = read(tmp_path, etri_document())
    text = document.text
    assert (document.id, mention_texts(document)) == ("quiz-1", ETRI_CHAINS)
    surfaces = [f"{m.form}:{text[m.start : m.end]}" for m in document.morphemes]
    assert surfaces[3:8] == ["A:A", "사:사", "를:를", "세우:세웠", "었:웠"]
    assert surfaces[10:] == "그:그 는:는 이:이 회사:회사 를:를 사랑:사랑 하:했 었:했 다:다 .:.".split()
    assert [(text[a:b], kind) for a, b, kind in document.entities] == [("김민준", "PS_NAME"), ("A사", "OGG_ECONOMY")]
    assert [(text[a:b], label) for a, b, label in document.dependencies][3:] == [
        ("세웠다.", "VP"),
        ("그는", "NP_SBJ"),
        ("이", "DP"),
    ]
    assert document.governors == [1, 3, 3, -1, -1, -1]


def test_etri_files_hold_one_document_a_list_or_one_a_line_wrapped_or_not(tmp_path):
    plain, wrapped = etri_document(), {"result": 0, "return_object": etri_document()}
    expected = read(tmp_path, plain)
    assert read(tmp_path, json.dumps(wrapped, indent=2)) == expected
    assert (
        read(tmp_path, [plain, wrapped])
        == read(tmp_path, f"{json.dumps(wrapped)}\n{json.dumps(plain)}")
        == expected * 2
    )


def test_etri_without_chains(tmp_path):
    document = etri_document() | {"entity": []}
    assert read(tmp_path, document)[0].clusters == []
    del document["entity"]
    assert read(tmp_path, document)[0].clusters is None


def test_bad_etri_mentions_are_skipped_and_counted_once_for_a_whole_folder(tmp_path):
    document = etri_document()
    document["entity"][0]["mention"] += [mention(7, 3, 9, "x"), mention(0, 0, 0, "x"), mention(7, 1, 2, "이 회사")]
    for name in ("a.json", "b.json"):
        write_jsonl(tmp_path / name, [document])
    with pytest.warns(UserWarning, match=r"6 mentions \(4 out of range, 2 repeating a span\)") as caught:
        assert [mention_texts(found) for found in read_documents(tmp_path)] == [ETRI_CHAINS] * 2
    assert len(caught) == 1


def test_nikl(tmp_path):
    def place(sentence, form, begin, end):
        return {"sentence_id": sentence, "form": form, "begin": begin, "end": end}

    sentences = [{"id": "N.1.1", "form": "서윤은 서윤을 보았다."}, {"id": "N.1.2", "form": "곧 그녀는 웃었다."}]
    chain = [place("N.1.2", "그녀", -1, -1), place("N.1.1", "서윤", 4, 6), place("N.1.2", "ZA", -1, -1)]
    with pytest.warns(UserWarning, match="1 not found"):
        (document,) = read(
            tmp_path, {"id": "N", "document": [{"id": "N.1", "sentence": sentences, "CR": [{"mention": chain}]}]}
        )
    assert (document.id, document.clusters) == ("N.1", [[(4, 6), (15, 17)]])


def test_jsonlines_of_words_and_of_morphemes(tmp_path):
    words = {"doc_key": "k", "sentences": [["Ann", "Lee", "came"], [], ["She", "sat"]], "clusters": [[[3, 3], [0, 1]]]}
    tagged = {
        "sentences": [["민준/NNP", "이/JKS", "오/VV", "았/EP", "다/EF"], ["그/NP", "는/JX"]],
        "clusters": [[[0, 0], [5, 5]]],
    }
    first, second = read(tmp_path, [words, tagged])
    assert (first.id, mention_texts(first)) == ("k", [["Ann Lee", "She"]])
    assert (second.text, mention_texts(second), len(second.morphemes)) == ("민준이 왔다\n그는", [["민준", "그"]], 7)


def test_koconovel_is_paired_by_line(tmp_path):
    write_jsonl(
        tmp_path / "text.jsonl", [{"doc_id": "1_0", "text": text} for text in ("형이 왔다.", "곧 아우가 갔다.")]
    )
    labels = [{"doc_id": "1_0", "omniscent_separate": [[[a, b, "", "A"]]]} for a, b in (("0", "1"), ("2", "4"))]
    write_jsonl(tmp_path / "coref.jsonl", labels)
    (tmp_path / "0.conll").write_text(CONLL, "utf-8")
    for path in (tmp_path, tmp_path / "text.jsonl", tmp_path / "coref.jsonl"):
        assert [(d.id, mention_texts(d)) for d in read_documents(path)] == [("1_0", [["형"]]), ("1_0#2", [["아우"]])]
    write_jsonl(tmp_path / "coref.jsonl", labels[:1])
    with pytest.raises(InputError, match="2 passages"):
        list(read_documents(tmp_path))


def test_koconovel_offsets_are_checked_against_the_mentions_text(tmp_path):
    write_jsonl(tmp_path / "text.jsonl", [{"doc_id": "1_0", "text": " 형이 왔다. 그는 갔다."}])
    chain = [["0", "1", "형", "A"], ["7", "8", "그", "A"], ["3", "5", "아우", "A"]]
    write_jsonl(tmp_path / "coref.jsonl", [{"omniscent_separate": [chain]}])
    with pytest.warns(UserWarning, match="1 not at their offsets"):
        assert list(map(mention_texts, read_documents(tmp_path))) == [[["형", "그"]]]


@pytest.mark.parametrize(("gap", "line_end"), [(" ", "\n"), ("\t", "\r\n"), ("   ", "\r")])
def test_conll_2012(tmp_path, gap, line_end):
    rows = [line if line.startswith("#") else line.replace(" ", gap) for line in CONLL.split("\n")]
    (document,) = read(tmp_path, line_end.join(rows))
    assert (document.id, mention_texts(document)) == ("a_2", [["그의", "그는"], ["그의 동생"]])


def test_conllu_heads_spacing_multiword_tokens_empty_nodes_and_parts(tmp_path):
    rows = [
        "# newdoc id = d\n# global.Entity = eid-etype-head-other\n",
        row(1, "대표", "Entity=(e1--1"), row(2, "김민준", "Entity=e1)|SpaceAfter=No"), row(3, "은"), "\n",
        row("0.1", "_", "Entity=(e1--1)"), row("1-2", "그는"), row(1, "그", "Entity=(e1--1)"), row(2, "는"),
        row(3, "A", "Entity=(e2[1/2]--2)"), row(4, "와"), row(5, "B", "Entity=(e2[2/2]--2)"),
    ]  # fmt: skip
    with pytest.warns(UserWarning, match="1 of dropped words"):
        (document,) = read(tmp_path, "".join(rows))
    assert document.text == "대표 김민준은\n그는 A 와 B"
    assert mention_texts(document) == [["대표 김민준", "그는"], ["A 와 B"]]
    assert [document.text[slice(*head)] for head in document.heads.values()] == ["대표", "그는", "B"]


def test_klue(tmp_path):
    (arcs,) = read(tmp_path, "## klue-dp\n1\t민준이\t민준 이\tNNP+JKS\t2\tNP_SBJ\n2\t왔다\t오 다\tVV\t0\tVP\n")
    assert (arcs.text, arcs.dependencies, arcs.clusters) == ("민준이 왔다\n", [(0, 3, "NP_SBJ"), (4, 6, "VP")], None)
    (names,) = read(tmp_path, "## klue-ner\n김\tB-PS\n \tI-PS\n씨\tI-PS\n는\tO\n\n#\tO\n한\tB-LC\n")
    assert (names.text, names.entities) == ("김 씨는\n#한\n", [(0, 3, "PS"), (6, 7, "LC")])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ('{"text": "가"}\n\n{"text": "나", "clusters": [[[0, 5]]]}', {}, r"line 3: the span \[0, 5\]"),
        ('{"text": "가"}\n{"text": "나"', {}, "line 2: not valid JSON"),
        ('{"text": "가", "format_version": 2}', {}, "needs a newer headcoref"),
        ('{"text": ' + "[" * 100_000, {}, "nested too deep"),
        ('{"result": -1, "reason": "Invalid key"}', {}, "no document: Invalid key"),
        ('{"sentence": [{"text": "가", "morp": [{"lemma": "가"}]}]}', {}, r'sentence\[0\], morp\[0\]: no "position"'),
        (CONLL.replace("1)", "-"), {}, "line 2: a mention of entity 1 never closes"),
        (CONLL.replace("|(1", ""), {}, "line 3: a mention of entity 1 closes"),
        (CONLL.replace("#end document", ""), {}, "cut short"),
        (CONLL, {"format": "conllu"}, "this is a conll file, not conllu"),
        ("# sent_id = 1\n1\t가\t_\n", {}, "line 2: not a CoNLL-U row"),
        ("# sent_id = 1\n" + row("1-99", "가") + row(1, "가") + row(2, "나"), {}, "line 2: this token runs to word 99"),
        ("# sent_id = 1\n" + row(1, "가") + row(3, "나"), {}, "line 3: the row id is 3"),
        ("#begin document (a)\n도하가 PROPN (0)\n왔다 VERB -\n#end document", {}, "which column holds the words"),
        (" \n", {}, "empty"),
        (
            json.dumps(etri_document(), ensure_ascii=False).replace("김민준 대표가 A", "어제 김민준 대표가 A"),
            {},
            "nouns are not where",
        ),
        ("그냥 글이다.", {}, "not in a known corpus format"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_names_its_file_place_and_cause(tmp_path, content, options, message):
    with pytest.raises(InputError, match=f"문서 1.*{message}"):
        read(tmp_path, content, **options)


def test_the_published_files(data):
    def squeezed(text):
        return "".join(text.split())

    def by_text(*names):
        return {squeezed(d.text): d for name in names for d in read_documents(data / f"korean/{name}.jsonl")}

    def spans(document):
        return sorted(sorted(map(squeezed, cluster)) for cluster in mention_texts(document))

    with warnings.catch_warnings(action="ignore"):
        ecmt = list(read_documents(data / "formats/corefud"))
        novel = list(read_documents(data / "formats/koconovel"))
        kaist = list(read_documents(data / "formats/jsonlines"))
    wiki, novels = by_text("wiki.train", "wiki.dev"), by_text("novels.train", "novels.dev", "novels.test")
    assert len(ecmt) == 133
    assert all(spans(document) == spans(wiki[squeezed(document.text)]) for document in ecmt)
    assert all(spans(document) == spans(novels[squeezed(document.text)]) for document in novel)
    assert "김호령" in mention_texts(kaist[0])[0]
    (response,) = read_documents(data / "formats/etri")
    assert all(response.text[m.start : m.end] == m.form for m in response.morphemes if m.tag.startswith("NN"))


@pytest.mark.parametrize("layout", ["{n} {w} {w} PROPN _ _ 0 dep _ _ (0)", "a {n} {w} PROPN (0)", "7 0 {n} {w} * (0)"])
def test_conll_words_follow_the_row_number(tmp_path, layout):
    rows = "".join(layout.format(n=n, w=word) + "\n" for n, word in enumerate(["도하가", "2031"], 1))
    assert read(tmp_path, f"#begin document (a)\n{rows}#end document\n")[0].text == "도하가 2031"


def test_conllu_fields_follow_the_header(tmp_path):
    marks = ["(person-e1-1)", "(person-e2-1", "e2)", "(person-e1-1)"]
    rows = "".join(
        row(n, word, f"Entity={mark}") for n, (word, mark) in enumerate(zip("가나다라", marks, strict=True), 1)
    )
    (document,) = read(tmp_path, "# newdoc\n# global.Entity = etype-eid-head\n" + rows)
    assert (mention_texts(document), document.types) == ([["가", "라"], ["나 다"]], ["person"] * 2)


def test_an_etri_document_may_be_spread_over_lines_in_any_way(tmp_path):
    spread = json.dumps(etri_document()).replace('"morp": [', '"morp": [\n').replace("}, {", "}\n,\n{")
    assert read(tmp_path, spread) == read(tmp_path, etri_document())
