import numpy as np
import pytest
from helpers import DISCOURSE, layout_of

from headcoref_core.blocks.discourse import CUES
from headcoref_core.settings import Settings
from headcoref_core.text.pronouns import HeadKind
from headcoref_core.text.turns import find_turns

PAGE = Settings(**DISCOURSE)


def strings_of(text):
    return [head.string for head in layout_of(text, PAGE).analysis.heads if head.string]


def lines_of(text):
    analysis = layout_of(text, PAGE).analysis
    return [analysis.clean.text[start : start + 2] for start in analysis.page.lines]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("오하은이 가게를 닫았다.", "오하은"),
        ("윤도하는 배를 탔다.", "윤도하"),
        ("윤도하는 배를 탔다. 멀미를 한 도하는 누웠다.", "도하"),
        ("문보람이 왔다. 보람은 앉았다.", "보람"),
    ],
)
def test_a_miscut_name_or_one_that_is_a_common_word_is_a_candidate(text, name):
    assert name in strings_of(text)


def test_a_place_with_two_particles_is_not_taken_for_a_name():
    assert strings_of("서울에는 비가 왔다.") == ["서울", "비"]


@pytest.mark.parametrize("heading", ["문채린 기자\n", "# 공장 소식\n", "공장 소식\n\n"])
def test_no_mention_can_start_in_a_heading_or_a_byline(heading):
    layout = layout_of(heading + "박도현은 공장을 지었다.", PAGE)
    name = next(head.morpheme for head in layout.analysis.heads if head.string == "박도현")
    assert layout.sentences[0] < layout.sentences[name]


def test_a_wrapped_line_goes_on_and_a_finished_one_does_not():
    assert lines_of("윤서는 새 공방\n을 열었다. 그녀는 가구를\n만든다.\n손님이 왔다.") == ["윤서", "손님"]


@pytest.mark.parametrize(
    "form", ["{}: {}", "{} : {}", "[{}] [오후 3:12] {}", "2026. 3. 4. 오후 1:05, {} : {}", "[10:02] {}: {}"]
)
def test_turns_are_found_and_their_time_stamps_are_no_candidates(form):
    text = "\n".join(form.format(*turn) for turn in [("서하", "밥 먹었어?\n국수는?"), ("김 과장", "응")])
    assert [text[turn.name_start : turn.name_end] for turn in find_turns(text)] == ["서하", "김 과장"]
    assert {"서하", "밥", "국수", "과장"} <= set(strings_of(text)) <= {"서", "서하", "밥", "국수", "김", "과장"}


@pytest.mark.parametrize(
    "text", ["일시: 내일\n장소: 강당", "결과: 합격", "경기는 3:1로 끝났다.\n자료는 http://a.b 에 있다."]
)
def test_fields_scores_and_addresses_are_no_turns(text):
    assert find_turns(text) == []


def test_each_kind_of_question_is_a_head():
    heads = layout_of("「난 그들이 싫어. 집에 가자.」 하고 그녀가 말했다.", PAGE).analysis.heads
    assert [head.kind.name for head in heads if head.kind] == [
        "QUOTATION", "FIRST", "HE", "THEY", "PREDICATE", "PREDICATE", "SHE", "PREDICATE",
    ]  # fmt: skip


def cues_of(text, kind, nth=0):
    layout = layout_of(text, PAGE)
    heads = layout.analysis.heads
    row = layout.discourse.cues(np.flatnonzero(layout.discourse.kinds == kind)[nth])
    return {name: heads[at].string or heads[at].kind.name for name, at in zip(CUES, row, strict=True) if at >= 0}


def test_a_quotation_is_cued_to_the_narration_around_it_and_not_to_its_own_words():
    cues = cues_of("소년이 문을 열었다.\n“비가 와.” 누나가 말했다.", HeadKind.QUOTATION)
    assert (cues["narrated subject"], cues["subject in the line after"]) == ("소년", "누나")
    assert "subject in the line before" not in cues


def test_a_pronoun_in_a_turn_is_cued_to_its_speaker_and_to_the_one_before_their_run_of_messages():
    cues = cues_of("엄마: 어디야?\n아들: 학교\n아들: 나 늦어", HeadKind.FIRST)
    assert (cues["own turn"], cues["turn before"]) == ("아들", "엄마")


def test_the_end_of_a_long_speech_can_still_point_to_its_speaker():
    text = "의장: 시작합니다.\n장관: " + "".join(f"안건 {n}번은 통과했습니다. " for n in range(60)) + "저는 찬성합니다."
    layout = layout_of(text, Settings(**DISCOURSE, block_length=40, recent_heads=2, memory_size=2))
    assert "장관" in [layout.analysis.heads[head].string for head in layout.blocks[-1].candidates]
