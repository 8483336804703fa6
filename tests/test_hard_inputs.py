import json
import logging
import random
import tracemalloc
import unicodedata

import numpy as np
import pytest
import torch
from helpers import SEJONG, STORIES, check_result, layout_of, texts_of
from hypothesis import given, settings
from hypothesis import strategies as st

import headcoref
from headcoref_core.blocks.subwords import SubwordCutter
from headcoref_core.clusters.decoding import Mention
from headcoref_core.clusters.results import describe
from headcoref_core.corpora.jsonl import json_line

COMPOSED = "서윤은 등대를 그렸다. 그녀는 그림을 벽에 걸었다."


@pytest.fixture(params=["coref", "torch_coref"])
def either(request):
    return request.getfixturevalue(request.param)


def candidates(coref, text):
    """Each head as a one-morpheme mention, whatever the weights think of it."""
    layout = layout_of(text, coref.model.config)
    result = describe(layout.analysis, [[Mention(head, head, 1.0)] for head in layout.heads.tolist()])
    check_result(text, result)
    return [cluster["mentions"][0] for cluster in result["clusters"]]


def scores_of(result):
    return [[mention["score"] for mention in cluster["mentions"]] for cluster in result["clusters"]]


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        (unicodedata.normalize("NFD", COMPOSED), COMPOSED),
        ("도\u200b윤은 \u200b 배를 탔다.\u200e 그는\u00a0멀미를 했다.", "도윤은 배를 탔다. 그는 멀미를 했다."),
        ("지안은  편지를 썼다.\r\n\r\n\r\n  그녀는\t우표를 붙였다.", "지안은 편지를 썼다.\n\n그녀는 우표를 붙였다."),
    ],
    ids=["decomposed", "invisible", "white space"],
)  # fmt: skip
def test_odd_spellings_give_the_clusters_of_the_plain_text(either, odd, plain):
    found, expected = either([odd, plain], threshold=0.1)
    check_result(odd, found)
    composed = [[unicodedata.normalize("NFC", text).replace("\u200b", "") for text in c] for c in texts_of(found)]
    assert composed == texts_of(expected) != []
    assert scores_of(found) == scores_of(expected)


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("\uf9e1선비(𠀋齋)는 붓을 놓았다. 그는 뜰로 나갔다.", "그"),
        ("👩\u200d🚀 하린이 돌아왔다🎉 그녀는 웃었다.", "그녀"),
        ("하린\ud83d이 웃었다.", "하린"),
        ("작가는 칠판에 [SEP]과 <s>를 적었다. 그는 분필을 놓았다.", "그"),
        ("태오가 넘어졌다" + "ㅠ" * 20000 + " 그는 일어났다.", "그"),
        ("태오가 넘어졌다 " + "가나" * 5000 + " 그는 일어났다.", "그"),
        ("태오가 " + "qxzj" * 2000 + "에 갔다. 그는 일어났다.", "그"),
        ("수아는시장에갔다그녀는감을샀다", "그녀"),
        ("었다. 은호는 문을 두드렸다. 문을 연 사람은 그의 누나", "누나"),
        ("Dr. 윤은 2031. 4. 2. 귀국했다. 그는 곧 강의를 맡았다.", "그"),
    ],
    ids=["hanja", "emoji", "surrogate", "special", "run", "long word", "long token", "no spaces", "cut", "dots"],
)
def test_offsets_hold_after_awkward_text(either, text, last):
    result = either(text, singletons=True, threshold=0.1)
    check_result(text, result)
    assert json.loads(json_line([text, result]).encode("utf-8")) == [text, result]
    assert (last, text.rindex(last)) in [(mention["text"], mention["start"]) for mention in candidates(either, text)]


def test_a_compatibility_ideograph_comes_back_unchanged(coref):
    assert candidates(coref, "\uf9e1선비는 붓을 놓았다.")[0]["text"] == "\uf9e1"


def test_special_token_look_alikes_are_plain_text(coref):
    layout = layout_of("칠판에 <s>와 </s>, <mask>, <pad>를 적었다.", coref.model.config)
    (window,) = SubwordCutter(coref.tokenizer, coref.model.config)(layout, layout.blocks[0]).windows
    assert not set(window[1:-1]) & set(coref.tokenizer.all_special_ids)


def test_blank_and_tiny_texts(either):
    assert either(["", " ", "\n", "\u3000", "\u200b", "그녀", "."]) == [{"clusters": []}] * 7
    assert either([]) == list(either(iter([]))) == []


@pytest.mark.parametrize("wrong", [None, 3, b"..."])
def test_what_is_not_text_is_named_by_its_position(coref, wrong):
    for inputs, position in [(wrong, 0), (["그", "그녀", wrong], 2), (iter(["그", wrong]), 1)]:
        with pytest.raises(TypeError, match=f"position {position} is {type(wrong).__name__}"):
            list(coref(inputs))


def test_markup_and_hard_wraps(coref):
    text = "# 소식\n\n**윤서**는 새 공방\n을 열었다. 그녀는 [가구](a.html)를\n만든다."
    assert len(set(layout_of(text, coref.model.config).sentences)) == 3
    assert not set("".join(mention["text"] for mention in candidates(coref, text))) & set("#*[]().")
    assert ["윤서", "그녀"] in texts_of(coref(text, threshold=0.2))


def test_a_name_links_across_three_thousand_sentences(coref):
    text = "연우는 의사다. " + "비가 내렸다. " * 3000 + "연우는 병원으로 갔다."
    clusters = coref(text, scheme="characters")["clusters"]
    assert any({0, text.rindex("연우")} <= {mention["start"] for mention in c["mentions"]} for c in clusters)


@pytest.mark.slow
def test_no_array_is_square_in_a_very_long_documents_length(coref):
    """NumPy reports to tracemalloc. The network's arrays all pass through NumPy, a block at a time."""

    def peak_for(repeats):
        text = "소라는 노를 저었다. 그녀는 지쳤다. " * repeats
        tracemalloc.start()
        result = coref(text, dropped=True)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert max(m["end"] for c in result["clusters"] for m in c["mentions"]) > len(text) - 25
        return peak

    coref(SEJONG)
    # Both fill the blocks that are held at once. A byte for each pair of the longer text's heads would be 900 MB.
    shorter, longer = peak_for(3000), peak_for(6000)
    assert longer < min(2 * shorter, 600e6)


def test_batch_neighbours_change_nothing(either):
    texts = [SEJONG, " ".join(story["text"] for story in STORIES) * 8, "", "그녀", STORIES[2]["text"]]
    assert either(texts) == [either(text) for text in texts] == either(texts[::-1], batch_size=2)[::-1]


@given(
    st.lists(
        st.sampled_from(["민준", "그", "는", "의", " ", "\n", "왔다.", "**", "(", '"', "》"]) | st.text(max_size=3)
    )
)
def test_any_text_gives_true_offsets(coref, pieces):
    text = "".join(pieces)
    check_result(text, coref(text, singletons=True, threshold=0.01))


@pytest.mark.parametrize(("backend", "calls"), [("onnx", 1000), ("torch", 50)])
@pytest.mark.slow
def test_calls_have_no_side_effects(capfd, backend, calls):
    def state():
        root = logging.getLogger()
        seeds = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
        return root.level, list(root.handlers), seeds, torch.get_num_threads()

    before = state()
    coref = headcoref.load(backend=backend, threads=1, device="cpu")
    for _ in range(calls):
        coref("그는 왔다.")
    assert state() == before
    assert capfd.readouterr() == ("", "")


PAGE_PARTS = [
    *"“ ” \" 「 」 『 』 . ? \n _ ( ) ㅋㅋ".split(" "),
    *"나 너는 제가 그 그녀의 그들 고객님 이형식 형식이 씨 와 회사는 이 갔다 했어".split(" "),
    *[" ", " ", "\n민준: ", "\n나: ", "\n[서하] [오후 3:12] ", "\n# ", '(이하 "을")'],
]  # fmt: skip


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PAGE_PARTS), max_size=30).map("".join))
def test_any_page_gives_items_that_point_into_the_text_and_at_a_cluster(coref, text):
    result = coref(text, dropped=True, speakers=True, rewrite=True, expand=True, confidence=0)
    check_result(text, result)
    for item in result["dropped"] + result["quotations"]:
        assert 0 <= item["start"] < item["end"] <= len(text) and 0 <= item["score"] <= 1
        assert item["cluster"] in [None, *range(len(result["clusters"]))]
    assert [c for c in result["clusters"] if len(c["mentions"]) > 1] == coref(text)["clusters"]
