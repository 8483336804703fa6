import json
from itertools import pairwise

import pytest
from helpers import SEJONG, labelled
from hypothesis import given
from hypothesis import strategies as st

from headcoref_core.rewriting.cutting import checked_spans

REPORT = labelled(
    "",
    "# 올해의 기업\n\n## 연혁\n\n**[한빛전자]1**는 수원에서 문을 열었다. [이 회사]1는 [내년]3에 상장한다.\n\n"
    '## 경영진\n\n[김민준 대표]2가 [내년]3까지 맡는다. [김 대표]2는 "간다. 곧 온다."고 말했다.\n\n```\n# 주석\n```\n',
)
INDEXED = "세종은 조선의 임금이다.\n조선, 세종"
RESULT = {
    "clusters": [
        {"type": kind, "mentions": [{"start": start, "end": end} for start, end in spans]}
        for kind, spans in zip(["organisation", "date", "man"], REPORT["clusters"], strict=True)
    ]
}


def test_chunks_stand_alone(coref):
    first, second, torn = coref.chunks(SEJONG, offsets=[(0, 15), (16, 28), (0, 17)])
    assert (first["text"], first["entities"][0], first["edits"]) == (SEJONG[:15], "세종", [])
    assert (second["text"], second["entities"]) == ("세종은 조선의 임금이다.", ["세종", "조선"])
    assert second["edits"] == [{"start": 0, "end": 2, "replacement": "세종은"}]
    assert second["indexed"].startswith(INDEXED)
    assert (torn["text"], torn["indexed"].split("\n")[0]) == (SEJONG[:17], SEJONG[:17])


def test_a_text_is_cut_by_its_headings_and_sentences(coref):
    chunks = coref.chunks(REPORT["text"], result=RESULT, size=1)
    assert [own["text"] for own in chunks] == [
        "# 올해의 기업\n\n## 연혁\n\n**한빛전자**는 수원에서 문을 열었다.",
        "한빛전자는 내년에 상장한다.",
        "## 경영진\n\n김민준 대표가 내년까지 맡는다.",
        '김 대표는 "간다. 곧 온다."고 말했다.',
        "```\n# 주석\n```",
    ]
    assert chunks[1]["indexed"] == "올해의 기업\n연혁\n한빛전자는 내년에 상장한다.\n한빛전자, 수원"
    assert chunks[3]["indexed"] == '올해의 기업\n경영진\n김민준 대표는 "간다. 곧 온다."고 말했다.\n김민준'
    assert chunks[4]["headings"] == ["올해의 기업", "경영진"]
    assert [(own["entities"], own["entity_types"]) for own in chunks[:2]] == [
        (["한빛전자", "수원"], ["organisation", None]),
        (["한빛전자"], ["organisation"]),
    ]
    assert len(coref.chunks(REPORT["text"], result=RESULT)) == 2


def test_numbered_headings_nest_and_lists_are_none(coref):
    text = "임대 계약서\n제1장 총칙\n제1조(목적) 집을 빌린다. 돈을 낸다.\n"
    text += "1. 현금\n2. 수표\n둘 다 받는다.\n제2장 해지\n언제나 끝낸다."
    parts = ["돈을 낸다.", "둘 다 받는다.", "언제나 끝낸다."]
    assert [own["headings"] for own in coref.chunks(text, parts, result=[])] == [
        ["임대 계약서", "제1장 총칙", "제1조(목적)"],
        ["임대 계약서", "제1장 총칙", "제1조(목적)"],
        ["임대 계약서", "제2장 해지"],
    ]


def test_a_name_too_doubtful_to_write_in_stands_beside_the_chunk(coref):
    clusters = [{"mentions": [{"start": 0, "end": 2}, {"start": 16, "end": 17, "score": 0.55}]}]
    [own] = coref.chunks(SEJONG, [(16, 28)], result=clusters)
    assert (own["text"], own["indexed"]) == ("그는 조선의 임금이다.", "그는 조선의 임금이다.\n세종, 조선, 훈민정음")


def test_a_chunk_carries_the_names_of_its_own_paragraph_only(coref):
    text = "서울 여행\n부산에서 떠났다. 길이 막혔다.\n서울 여행은 즐거웠다. 대전에도 들렀다."
    assert [own["indexed"] for own in coref.chunks(text, result=[], size=1)] == [
        "서울 여행\n부산에서 떠났다.\n서울, 부산",
        "서울 여행\n길이 막혔다.\n부산",
        "서울 여행\n서울 여행은 즐거웠다.\n서울",
        "서울 여행\n대전에도 들렀다.\n대전, 서울",
    ]


def test_a_long_paragraph_carries_only_nearby_names(coref):
    text = "부산에서 떠났다. " + "길이 막혔다. " * 200 + "대전에서 쉬었다. 비가 왔다."
    assert coref.chunks(text, ["비가 왔다."], result=[])[0]["indexed"] == "비가 왔다.\n대전"


def test_several_texts_give_a_list_each(coref):
    texts = [SEJONG, "", REPORT["text"]]
    assert coref.chunks(texts, size=20) == [coref.chunks(text, size=20) for text in texts]
    assert coref.chunks([SEJONG, ""], [[SEJONG[16:]], []]) == [coref.chunks(SEJONG, [(16, 28)]), []]
    mixed = coref.chunks(iter([REPORT["text"], SEJONG]), result=[RESULT, None])
    assert list(mixed) == [coref.chunks(REPORT["text"], result=RESULT), coref.chunks(SEJONG)]


def test_a_splitters_strings_are_found_in_order():
    text = "비가 온다. 비가 온다.\n\n해가  뜬다. 비가 온다."
    assert checked_spans(text, ["비가 온다."] * 2 + ["온다. 해가 뜬다.", "비가 온다."]) == [
        (0, 6),
        (7, 13),
        (10, 22),
        (23, 29),
    ]


@given(
    st.lists(
        st.sampled_from(["# ", "민준", "그는 ", "왔다. ", "\n", "\r\n\n", '"', "**", "1. ", "\u200b", "(이하 갑)"]),
        max_size=14,
    )
)
def test_own_chunks_hold_the_whole_text_once(coref, pieces):
    text = "".join(pieces)
    chunks = coref.chunks(text, result=[], size=5)
    assert "".join("".join(text[own["start"] : own["end"]] for own in chunks).split()) == "".join(text.split())
    assert all(before["end"] <= after["start"] for before, after in pairwise(chunks))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((SEJONG, [(0, 5), (5, 99)]), {}, "Chunk 1"),
        ((SEJONG, ["태종은"]), {}, "Chunk 0, '태종은', is not in the text"),
        ((SEJONG, "세종은"), {}, "must be a list of strings"),
        (([SEJONG, SEJONG], [[(0, 5)]]), {}, "one item for each text"),
        (([SEJONG], [(0, 5)]), {}, "Chunk 0 of text 0 must be a"),
        (([SEJONG],), {"result": RESULT}, "result must be a list"),
        ((SEJONG,), {"size": 0}, "size must be"),
    ],
)
def test_bad_arguments_are_named(coref, arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        coref.chunks(*arguments, **options)


@pytest.mark.slow
def test_the_command_writes_a_line_a_chunk(cli, tmp_path):
    (tmp_path / "in.jsonl").write_text(json.dumps({"id": "a", "body": SEJONG, "url": "x", "start": "1418"}))
    arguments = [tmp_path / "in.jsonl", "--text-field", "body", "--size", 20, "-o", tmp_path / "out.jsonl"]
    assert cli("chunk", *arguments) == (0, "", "")
    _, second = map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines())
    wanted = {
        "id": "a",
        "chunk": 1,
        "start": 16,
        "text": "세종은 조선의 임금이다.",
        "url": "x",
        "input_start": "1418",
    }
    assert wanted.items() <= second.items() and "body" not in second
    assert second["indexed"].startswith(INDEXED)


@pytest.mark.slow
def test_langchain_with_its_own_splitters(coref):
    splitters = pytest.importorskip("langchain_text_splitters")
    from langchain_core.documents import Document

    from headcoref_core.integrations.langchain import CorefTransformer

    documents = [Document(SEJONG, metadata={"source": "a"}), Document("")]
    splitter = splitters.RecursiveCharacterTextSplitter(
        separators=[". "], keep_separator="end", chunk_size=18, chunk_overlap=0
    )
    for transformer in (CorefTransformer(splitter, coref), CorefTransformer(coref=coref, size=20)):
        _, second = transformer.transform_documents(documents)
        assert second.page_content.startswith(INDEXED)
        assert {"source": "a", "start": 16, "end": 28, "entities": ["세종", "조선"]}.items() <= second.metadata.items()
    by_heading = CorefTransformer(splitters.MarkdownHeaderTextSplitter([("##", "part")]), coref)
    [own] = by_heading.transform_documents([Document(f"## 임금\n\n{SEJONG[:15]}\n\n{SEJONG[16:]}")])
    assert own.page_content.startswith("임금\n세종은 훈민정음을 만들었다.\n\n세종은 조선의 임금이다.\n세종, ")
    assert own.metadata["part"] == "임금"


@pytest.mark.slow
def test_llamaindex_with_its_own_splitter(coref):
    core = pytest.importorskip("llama_index.core")
    from llama_index.core.ingestion import IngestionPipeline
    from llama_index.core.node_parser import TokenTextSplitter

    from headcoref_core.integrations.llamaindex import CorefTransformation

    # Its default tokenizer may be downloaded.
    splitter = TokenTextSplitter(chunk_size=5, chunk_overlap=0, tokenizer=str.split)
    document = core.Document(text=SEJONG, id_="a")
    for step in (CorefTransformation(splitter, coref), CorefTransformation(coref=coref, size=20)):
        _, second = IngestionPipeline(transformations=[step]).run(documents=[document])
        assert second.get_content("embed").startswith(INDEXED)
        assert (second.ref_doc_id, second.start_char_idx, second.metadata["entities"]) == ("a", 16, ["세종", "조선"])
