from unicodedata import normalize

import pytest
from helpers import SEJONG, labelled
from hypothesis import given
from hypothesis import strategies as st

import headcoref
from headcoref_core.text.edits import apply_edits


def rewritten(marked, **options):
    document = labelled("", marked)
    result = headcoref.rewrite(document["text"], document["clusters"], **options)
    assert apply_edits(document["text"], result["edits"]) == result["text"]
    return result["text"]


@pytest.mark.parametrize(
    ("marked", "ending"),
    [
        (
            "[민준]1이 왔다. [그]1는 앉았다. [그]1가 웃자 모두 [그]1를 보았다.",
            "민준은 앉았다. 민준이 웃자 모두 민준을 보았다.",
        ),
        ("[서울]1은 크다. 나는 [그곳]1으로 갔다.", "나는 서울로 갔다."),
        ("[부산]1은 크다. 나는 [거기]1로 갔다. [거기]1서 잤다.", "부산으로 갔다. 부산에서 잤다."),
        ("[푸른 기차]1가 섰다. [그 [기차]1]1는 낡았다.", "섰다. 푸른 기차는 낡았다."),
        (
            "[나래]1가 왔다. [[그녀]1의 동생]2도 왔다. [그 아이]2는 졸렸다.",
            "나래의 동생도 왔다. 나래의 동생은 졸렸다.",
        ),
        ("[그]1가 입을 열기 전까지 아무도 [강도현]1을 몰랐다.", "강도현이 입을 열기 전까지 아무도 강도현을 몰랐다."),
        ("[한결재단(옛 이름 한결회)]1은 장학금을 준다. [이 재단]1은 부산에 있다.", " 한결재단은 부산에 있다."),
        ("[한결재단(옛 이름 한결회]1)은 장학금을 준다. [이 재단]1은 부산에 있다.", " 한결재단은 부산에 있다."),
        ("[한결재단]1(옛 이름 [한결회]1)은 장학금을 준다. [이 재단]1은 부산에 있다.", " 한결재단은 부산에 있다."),
        ("[누리 3]1이 떴다. [그것]1은 빨랐다.", "누리 3은 빨랐다."),
        ("[누리 2]1가 떴다. [그것]1은 빨랐다.", "누리 2는 빨랐다."),
        ("[누리 7]1이 떴다. [그것]1으로 갔다.", "누리 7로 갔다."),
        ("[민준]1이 왔다. [걘]1 착하다.", "민준은 착하다."),
        ("[기차]1가 왔다. [그게]1 빨랐다. [그건]1 컸다. [그]1걸 탔다.", "기차가 빨랐다. 기차는 컸다. 기차를 탔다."),
        ("[IBM]1이 컸다. [이 회사]1는 늙었다.", "IBM은 늙었다."),
        ("[KT]1에 갔다. [그곳]1은 넓었다.", "KT는 넓었다."),
        ("[Google]1은 크다. [이 회사]1가 샀다. [이 회사]1의 돈이다.", "Google이 샀다. Google의 돈이다."),
        ("[李舜臣]1은 장군이다. [그]1가 이겼다.", "李舜臣이 이겼다."),
        ("[민준]1이 왔다. 범인은 [그]1였다. 바로 [그]1다.", "범인은 민준이었다. 바로 민준이다."),
        ("[제주]1에 갔다. 고향이 [그곳]1이었다. [그곳]1이라고 했다.", "고향이 제주였다. 제주라고 했다."),
        ("[민준]1이 왔다. [그]1와의 약속, [그]1랑 나, [그]1라면 좋다.", "민준과의 약속, 민준이랑 나, 민준이라면 좋다."),
        ("[민준]1이 왔다. [그]1(35)는 웃었다. **[그]1**는 앉았다.", "민준(35)은 웃었다. **민준**은 앉았다."),
        ("[세탁기]1를 샀다. [그]1 기능이 많다.", "세탁기의 기능이 많다."),
        ("[한 남성]1이 왔다. [그]1는 앉았다. [이 남성]1은 잤다.", " 남성은 앉았다. 이 남성은 잤다."),
        ("[한빛\n전자]1가 컸다. [이 회사]1는 늙었다.", "한빛 전자는 늙었다."),
        ("[이 회사의 김민준 대표]1가 왔다. [그]1는 앉았다.", "왔다. 김민준 대표는 앉았다."),
        ("[세종은]1 임금이다. [그]1가 왔다.", "세종이 왔다."),
    ],
)
def test_the_name_goes_in_and_the_particle_agrees(marked, ending):
    assert rewritten(marked).endswith(ending)


@pytest.mark.parametrize(
    "marked",
    [
        '[민준]1이 말했다. "[나]1는 간다. [내]1가 한다." [서윤]2에게 물었다. "[너]2는?"',
        "[민준]1은 [자신]1을 믿었다.",
        "[그]1가 왔다. [그]1는 앉았다. [그 사람]1은 잤다.",
        "[김민준 대표]1가 왔다. [김 대표]1는 앉았다.",
        "[[그]2의 형]1이 왔다. [[그]1의 동생]2도 왔다.",
        "[[그]1의 동생]1이 왔다.",
        "[그의 동생]1이 왔다. [그 아이]1는 잤다.",
        "[Google]1에 갔다. [이 회사]1는 크다.",
        "[한빛전자와 누리전자]1가 만났다. [이들]1 기업은 크다.",
        "[이 회사]1 [한빛전자]1는 크다.",
    ],
)
def test_what_is_in_doubt_is_left_alone(marked):
    assert rewritten(marked) == labelled("", marked)["text"]


def test_offsets_are_the_callers_own_in_decomposed_text():
    text = rewritten(normalize("NFD", "🎉\u200b [민준]1이 왔다.\r\n[그]1는 앉았다."))
    assert normalize("NFC", text) == "🎉\u200b 민준이 왔다.\r\n민준은 앉았다."


def test_only_confident_mentions_are_replaced():
    clusters = [{"mentions": [{"start": 0, "end": 2}, {"start": 16, "end": 17, "score": 0.6}]}]
    assert headcoref.rewrite(SEJONG, clusters, confidence=0.61)["edits"] == []
    assert headcoref.rewrite(SEJONG, clusters, confidence=0.6)["edits"] == [
        {"start": 16, "end": 18, "replacement": "세종은"}
    ]


@pytest.mark.parametrize(
    ("clusters", "message"),
    [
        ([[(0, 2), (16, 99)]], "Mention 1 of cluster 0.*not a span"),
        ([(0, 2), (16, 17)], "Mention 0 of cluster 0 must be a"),
        ([{"mentions": [{"start": 0, "end": 2, "text": "태종"}]}], "but the text has '세종'"),
        (None, "must be a list"),
    ],
)
def test_bad_clusters_are_named(clusters, message):
    with pytest.raises((TypeError, ValueError), match=message):
        headcoref.rewrite(SEJONG, clusters)


NESTED = "나래가 왔다. 그녀의 동생은 그의 그 친구와 그곳으로 갔다. 그게 (그것)이었다."
SPANS = st.lists(st.integers(0, len(NESTED)), min_size=2, max_size=2, unique=True).map(sorted)


@given(st.lists(st.lists(SPANS, max_size=5), max_size=4))
def test_any_clusters_give_ordered_edits_that_lead_back_to_the_source(clusters):
    result = headcoref.rewrite(NESTED, [[(0, 2), (8, 10)], *clusters])
    edits = result["edits"]
    assert all(before["end"] <= after["start"] for before, after in zip(edits, edits[1:], strict=False))
    replaced = {(edit["start"], edit["end"]): edit["replacement"] for edit in edits}
    for at, letter in enumerate(result["text"]):
        span = headcoref.source_span(edits, at, at + 1)
        assert letter in replaced[span] if span in replaced else letter == NESTED[slice(*span)]


def test_the_pipeline_rewrites(coref):
    result = coref(SEJONG, rewrite=True)
    assert result["rewritten"] == "세종은 훈민정음을 만들었다. 세종은 조선의 임금이다."
    assert headcoref.rewrite(SEJONG, result) == {"text": result["rewritten"], "edits": result["edits"]}
    assert coref("", rewrite=True) == {"clusters": [], "rewritten": "", "edits": []}


def test_chunks_stand_alone(coref):
    first, second, torn = coref.chunks(SEJONG, [(0, 15), (16, 28), (0, 17)])
    assert (first["text"], first["entities"][0], first["edits"]) == (SEJONG[:15], "세종", [])
    assert (second["text"], second["entities"]) == ("세종은 조선의 임금이다.", ["세종"])
    assert second["edits"] == [{"start": 0, "end": 2, "replacement": "세종은"}]
    assert torn["text"] == SEJONG[:17]
    with pytest.raises(ValueError, match="Chunk 1"):
        coref.chunks(SEJONG, [(0, 5), (5, 99)])
