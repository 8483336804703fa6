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
        ("[정다은이]1 식당을 열었다. [그녀]1는 바쁘다.", "정다은은 바쁘다."),
        ("[ㅋㅋ 한지우]1가 왔다. [그]1는 앉았다.", "왔다. 한지우는 앉았다."),
        ("[오세린 기자\n김민준]1은 공장을 지었다. [그]1는 대표다.", "지었다. 김민준은 대표다."),
        ("(서울=한빛뉴스) [오세린 기자 = 한빛전자]1가 컸다. [이 회사]1는 늙었다.", "컸다. 한빛전자는 늙었다."),
        ("[2. 한빛전자]1\n[이 회사]1는 늙었다.", "\n한빛전자는 늙었다."),
        ("[파란_고래]1가 글을 올렸다. [그]1는 사진도 올렸다.", " 파란_고래는 사진도 올렸다."),
        ("파란_[고래]1가 글을 올렸다. [그]1는 사진도 올렸다.", " 파란_고래는 사진도 올렸다."),
        ("[김민준]1은 [번개]1라고 불린다. [그]1는 빠르다.", "김민준은 빠르다."),
        ("[이황]1은 학자다. 호는 [퇴계]1, [도옹]1이다. [그]1는 서원을 세웠다.", "이황은 서원을 세웠다."),
        ("[3월 4일]1에 왔다. [그날]1은 추웠다.", "3월 4일은 추웠다."),
        ("[김도하와 이서진]1이 왔다. [그들]1은 앉았다.", "김도하와 이서진은 앉았다."),
        ("[서점 책벌레]1가 문을 닫았다. [이 서점]1은 작았다.", "서점 책벌레는 작았다."),
        ("[송 서방]1이 왔다. [송 서방]1은 잤다. [춘심이]1도 잤다. [송 서방]1이 깼다. [그]1는 갔다.", "송 서방은 갔다."),
        (
            '[두레물류]1(이하 "[을]1")가 있다. [을]1은 짐을 받는다. [이 회사]1는 크다.',
            "을은 짐을 받는다. 두레물류는 크다.",
        ),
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
        "[기상청]1이 예보를 냈다. [이 태풍]1은 북상한다.",
        "[이정우 후보]1가 왔다. [이 후보]1는 웃었다.",
        "[형식]1이 왔다. [이형식]1은 웃었다.",
        "[김도하 교수]1가 논문을 냈다. [그들]1은 물질을 찾았다.",
        '[한지우]1가 왔다. [한지우]1는 "[그]1는 약속을 지킨다"고 말했다.',
        "[하람]1: [걔]1는 못 온대\n채운: 그래?",
        "[벌금형]1을 받았다. [그]1와 같은 사정만으로는 모자란다.",
        "[한빛 사건]1이 있었다. [이 사건]1 처분은 위법하다.",
        "[1. 사건]1\n[이 사건]1은 각하한다.",
        "[정다은이 식당]1을 열었다. [그녀]1는 바쁘다.",
        "[문을 연 사람]1은 [그]1의 누나였다.",
        "[민준]1은 [그]1를 보았다.",
        "[민준]1이 왔다. [그]1는 [민준]1의 손을 잡았다.",
        "[헌법소원]1은 [그]1 본질상 예외다.",
        "[구제절차]1가 있으면 [그 절차]1를 거친다.",
        "[어떤 글]1이 올라왔다. [그 글]1은 길다.",
        "[다음 각 호]1를 본다. [해당 각 호]1에 기간이 있다.",
        "[한 척의 배]1가 왔다. [그 배]1는 낡았다.",
        "[학생들]1이 왔다. [그 학생]1은 앉았다.",
        "[화가 이선배]1가 왔다. [이 선배]1는 웃었다.",
        "[2022년]1에 떠났다. [그날]1은 추웠다.",
        "[2월 21일]1에 떠났다. [같은 해]1에 돌아왔다.",
        "[개회식]1을 열었다. [이 자리]1에는 차관이 왔다.",
        "[김민준]1이 왔다. [김민준]1은 웃었다. [최지훈]1이 왔다. [그]1는 앉았다.",
        '두레물류(이하 "을")와 계약한다. 을은 돈을 낸다.',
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


@pytest.mark.parametrize(
    ("marked", "ending"),
    [
        (
            '주식회사 온새미(이하 "갑"이라 한다)와 양수인 두레물류(이하 "을")는 계약한다.\n'
            "제2조 을은 갑에게 돈을 준다.",
            '(이하 "을")는 계약한다.\n제2조 두레물류는 주식회사 온새미에게 돈을 준다.',
        ),
        (
            "「주택임대차보호법」(이하 '법'이라 한다)이 있다. 법은 다른 법과 법원을 따른다.",
            "주택임대차보호법은 다른 법과 법원을 따른다.",
        ),
        ("가. 한빛전자(이하 회사)가 있다. 회사는 크다.", "있다. 한빛전자는 크다."),
        ("[정민호 대표]1가 왔다. [정 대표]1는 웃었다. [박 대표]1도 웃었다.", "정민호 대표는 웃었다. 박 대표도 웃었다."),
        ("[이정우 후보]1가 왔다. [이 후보]1는 웃었다.", "이정우 후보는 웃었다."),
        ("[원고]1는 [김철수]1다. [원고]1가 소를 냈다.", "김철수가 소를 냈다."),
        ("[한빛전자]1가 컸다. [동사]1는 상장했다. [당사]1의 이익이다.", "한빛전자는 상장했다. 한빛전자의 이익이다."),
        ("[도급계약]1을 맺었다. [위 계약]1은 끝났다.", "도급계약은 끝났다."),
        ("[한빛전자와 누리전자]1가 만났다. [양사]1는 합의했다.", "한빛전자와 누리전자는 합의했다."),
        ("[김민준]1이 왔다. [두 사람]1은 웃었다.", "두 사람은 웃었다."),
        ("[한빛전자]1와 [서울은행]2이 만났다. [전자]1는 팔고 [후자]2는 산다.", "서울은행은 산다."),
        ("[하람]1: [내]1가 갈게. [내]1 차로 가자\n채운: 그래", "하람이 갈게. 하람의 차로 가자\n채운: 그래"),
        ('[민준]1이 웃었다. "[난]1 간다." [나]1는 울었다.', '"민준은 간다." 나는 울었다.'),
    ],
)
def test_expansions_need_the_option(marked, ending):
    assert rewritten(marked, expand=True).endswith(ending)
    assert rewritten(marked) == labelled("", marked)["text"]


def typed(marked, kind, **cluster):
    document = labelled("", marked)
    mentions = [{"start": start, "end": end} for start, end in document["clusters"][0]]
    return document["text"], {"clusters": [{"type": kind, "mentions": mentions, **cluster}]}


@pytest.mark.parametrize(
    ("marked", "kind", "ending"),
    [
        ("[나르샤]1가 온다. [이 태풍]1은 세다.", "event", "나르샤는 세다."),
        ("[나르샤]1가 온다. [이 태풍]1은 세다.", "organisation", "이 태풍은 세다."),
        ("[나르샤]1가 온다. [그녀]1는 세다.", "place", "그녀는 세다."),
        ("[나르샤]1가 온다. [그곳]1은 멀다.", "woman", "그곳은 멀다."),
        ("[한림대학교 경제학과 김민준 교수]1가 왔다. [그]1는 앉았다.", "man", "왔다. 김민준 교수는 앉았다."),
        ("[버락 오바마 대통령]1이 왔다. [그]1는 앉았다.", "man", "왔다. 버락 오바마 대통령은 앉았다."),
        ("[덴마크 업체 노르빈드]1가 왔다. [이 회사]1는 크다.", "organisation", "왔다. 노르빈드는 크다."),
        ("[담당 주무관 김민준]1이 왔다. [그]1는 앉았다.", "man", "왔다. 김민준은 앉았다."),
    ],
)
def test_types_must_agree(marked, kind, ending):
    assert headcoref.rewrite(*typed(marked, kind))["text"].endswith(ending)


def test_a_given_name_is_the_one_written_in():
    text, result = typed("[형식]1이 왔다. [형식]1은 앉았다. [그]1가 웃었다.", "man", name="이형식 선생")
    assert headcoref.rewrite(text, result)["text"] == "형식이 왔다. 형식은 앉았다. 이형식 선생이 웃었다."
    turns = "[강하람]1: 안녕\n채운: [하람]1 왔네. [하람]1 늦었어\n다빈: [걔]1는 늘 늦어"
    assert rewritten(turns).endswith("강하람은 늘 늦어")


def with_dropped(marked, predicate, role="subject", score=0.99):
    text, result = typed(marked, "man")
    start = text.rindex(predicate)
    return text, result | {
        "dropped": [{"start": start, "end": start + len(predicate), "role": role, "cluster": 0, "score": score}]
    }


@pytest.mark.parametrize(
    ("sentence", "predicate", "role", "expected"),
    [
        ("1443년에 글자를 만들었다.", "만들었다", "subject", "세종은 1443년에 글자를 만들었다."),
        ("그러나 곧 병을 얻었다.", "얻었다", "subject", "그러나 세종은 곧 병을 얻었다."),
        ("또한, 책을 냈다.", "냈다", "subject", "또한, 세종은 책을 냈다."),
        ("\n2. **책**을 냈다.", "냈다", "subject", "\n2. 세종은 **책**을 냈다."),
        (
            '"글이 어렵다. 새로 만들자."라고 말했다.',
            "말했다",
            "subject",
            '세종은 "글이 어렵다. 새로 만들자."라고 말했다.',
        ),
        ("본관은 전주이다.", "전주이다", "owner", "세종의 본관은 전주이다."),
        ("그러자 갑자기 가슴이 뛰었다.", "뛰었다", "owner", "그러자 갑자기 세종의 가슴이 뛰었다."),
        ("신하들은 글자를 만들었다.", "만들었다", "subject", None),
        ("정인지(鄭麟趾)는 책을 냈다.", "냈다", "subject", None),
        ("그 놈은 벌써 달아났다.", "달아났다", "subject", None),
        ("공들인 사업이 실패했다.", "실패했다", "subject", None),
        ("늘 시간이 없었다.", "없었다", "subject", "세종은 늘 시간이 없었다."),
        ("\nA. 밤에 책을 읽는다.", "읽는다", "subject", "\nA. 세종은 밤에 책을 읽는다."),
        ("여기 앉으세요.", "앉으세요", "subject", None),
        ("아들의 본관은 전주이다.", "전주이다", "owner", None),
    ],
)
def test_dropped_subjects_and_owners_are_written_in(sentence, predicate, role, expected):
    text, result = with_dropped(f"[세종]1은 임금이다. {sentence}", predicate, role)
    assert headcoref.rewrite(text, result)["text"] == f"세종은 임금이다. {expected or sentence}"
    assert headcoref.rewrite(text, result, dropped=False)["edits"] == []


def test_an_insertion_leads_back_to_its_place():
    text, result = with_dropped("[수아]1가 왔다. 곧 잤다.", "잤다")
    edits = headcoref.rewrite(text, result)["edits"]
    assert edits == [{"start": 8, "end": 8, "replacement": "수아는 "}]
    assert [headcoref.source_span(edits, *span) for span in [(8, 10), (8, 13), (14, 16)]] == [(8, 8), (8, 9), (10, 12)]
    assert headcoref.rewrite(*with_dropped("[수아]1가 왔다. 곧 잤다.", "잤다", score=0.4))["edits"] == []


def test_a_speaker_is_written_into_their_own_turn_only_as_an_expansion():
    text, result = with_dropped("채운: 밥은?\n[하람]1: 벌써 먹었어.", "먹었어")
    assert headcoref.rewrite(text, result)["edits"] == []
    assert headcoref.rewrite(text, result, expand=True)["text"].endswith("하람: 하람은 벌써 먹었어.")


def test_a_subject_dropped_in_speech_must_be_surer():
    marked = "채운: [수아]1는?\n하람: 벌써 갔어."
    assert headcoref.rewrite(*with_dropped(marked, "갔어", score=0.85))["edits"] == []
    assert headcoref.rewrite(*with_dropped(marked, "갔어", score=0.95))["text"].endswith("하람: 수아는 벌써 갔어.")


@pytest.mark.parametrize(
    ("between", "score", "edits"), [(" ", 0.75, 1), ("\n“춥다.”\n", 0.75, 0), ("\n“춥다.”\n", 0.85, 1)]
)
def test_a_person_near_dialogue_must_be_surer(between, score, edits):
    text, result = typed(f"[민준]1이 왔다.{between}[그]1는 앉았다.", "man")
    result["clusters"][0]["mentions"][1]["score"] = score
    assert len(headcoref.rewrite(text, result, confidence=0.7)["edits"]) == edits


def test_a_term_for_several_is_not_replaced_by_the_last_of_them():
    marked = "김철수, 박영호(이하 ‘피고인들’이라 한다)가 왔다. 피고인들은 앉았다."
    assert not rewritten(marked, expand=True).endswith(". 박영호는 앉았다.")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dropped": [{"start": 0, "end": 2, "cluster": 3}]}, 'Item 0 of "dropped" points to cluster 3'),
        ({"dropped": [{"start": 0, "end": 2, "cluster": 0, "role": "object"}]}, "has the role 'object'"),
        ({"dropped": None}, "needs a result that has"),
        ({"clusters": [{"type": "PER", "mentions": []}]}, "Cluster 0 has the type 'PER'"),
    ],
)
def test_a_bad_result_is_named(change, message):
    text, result = with_dropped("[수아]1가 왔다. 곧 잤다.", "잤다")
    with pytest.raises(ValueError, match=message):
        headcoref.rewrite(text, result | change, dropped=True)


@pytest.fixture
def by_entity(coref):
    if not coref.resolver.config.use_discourse:
        pytest.skip("the bundled model does not decide by entity")
    return coref


def test_the_model_writes_in_dropped_subjects_and_known_names(by_entity):
    result = by_entity("세종은 조선의 임금이다. 1443년에 훈민정음을 만들었다.", rewrite=True, dropped=True)
    assert result["rewritten"].endswith(". 세종은 1443년에 훈민정음을 만들었다.")
    known = by_entity("형식은 교사다. 그는 영어를 가르친다.", rewrite=True, known={"이형식": ["형식"]})
    assert known["rewritten"] == "형식은 교사다. 이형식은 영어를 가르친다."
