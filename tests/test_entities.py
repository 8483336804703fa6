"""Deciding by entity, with the pointer's probabilities given."""

import numpy as np
import pytest
from helpers import DISCOURSE, layout_of, texts_of

from headcoref_core.blocks.inputs import MASKED, BlockScores
from headcoref_core.clusters.chooser import Chooser, stored_chooser
from headcoref_core.clusters.decoding import gather_pointers
from headcoref_core.clusters.options import Options
from headcoref_core.clusters.results import find_result
from headcoref_core.settings import Settings
from headcoref_core.text.labels import ROLES, TYPES

CONFIG = Settings(**DISCOURSE)


def resolve(text, links=None, types=None, words=None, **options):
    """A head goes by its string, PREDICATE or QUOTATION, with a number from its second use on.

    `links` gives a head's probabilities; what is left is "no mention". `words` gives a mention's morphemes.
    """
    layout = layout_of(text, CONFIG)
    bare = [head.string or head.kind.name for head in layout.analysis.heads]
    names = [name + str(bare[: at + 1].count(name)) * (name in bare[:at]) for at, name in enumerate(bare)]
    chances, starts = np.zeros((len(names), 1 + len(names))), np.zeros((len(names), CONFIG.max_mention_length))
    for head, targets in (links or {}).items():
        for target, chance in targets.items():
            chances[names.index(head), 1 + names.index(target)] = chance
    chances[:, 0] = 1 - chances.sum(1)
    for head, length in (words or {}).items():
        starts[names.index(head), length - 1] = 1
    traits = np.full((len(names), len(TYPES) + len(ROLES)), MASKED)
    for at, name in enumerate(names):
        traits[at, [TYPES.index((types or {}).get(name, "person")), len(TYPES)]] = 0
    scores = BlockScores(starts, np.log(chances.clip(min=1e-30)), traits=traits)
    return find_result(layout, gather_pointers(layout, [scores], CONFIG), CONFIG, Options(**options))


def test_a_pronoun_goes_to_one_entity_and_never_joins_two():
    links = {
        "소년": {"소년": 1},
        "노인": {"노인": 1},
        "그": {"소년": 0.55, "노인": 0.45},
        "그2": {"노인": 0.9, "그": 0.1},
    }
    result = resolve("소년이 노인을 보았다. 그는 웃었다. 그도 웃었다.", links)
    assert texts_of(result) == [["소년", "그"], ["노인", "그"]]
    assert [c["mentions"][1]["score"] for c in result["clusters"]] == pytest.approx([0.55, 0.945], abs=0.01)


def test_doubt_about_a_pronoun_passes_to_the_one_that_follows_it():
    links = {"소년": {"소년": 1}, "노인": {"노인": 1}, "그": {"소년": 0.6, "노인": 0.4}, "그2": {"그": 1}}
    mentions = resolve("소년이 노인을 보았다. 그는 웃었다. 그는 갔다.", links)["clusters"][0]["mentions"]
    assert mentions[2]["score"] == pytest.approx(0.6, abs=0.01)


def test_a_pronoun_finds_a_name_that_follows_it():
    assert texts_of(resolve("그녀는 웃었다. 소녀는 떠났다.", {"그녀": {"소녀": 0.9}})) == [["그녀", "소녀"]]


@pytest.mark.parametrize(("between", "clusters"), [("왔다.", []), ("필명을 쓴다.", [["이광수", "김소월"]])])
def test_two_names_merge_only_with_evidence(between, clusters):
    links = {"이광수": {"이광수": 1}, "김소월": {"이광수": 0.9}}
    assert texts_of(resolve(f"이광수가 {between} 김소월이 웃었다.", links)) == clusters


STORY = "소년이 왔다. “비가 와.” 문을 닫았다. 『산』이 있었다."
STORY_LINKS = {"소년": {"소년": 0.4}, "QUOTATION": {"소년": 0.9}, "PREDICATE3": {"소년": 0.8}}


def test_dropped_subjects_and_speakers_bring_their_cluster_of_one():
    result = resolve(STORY, STORY_LINKS, {"소년": "man"}, dropped=True, speakers=True)
    assert [(c["name"], c["type"]) for c in result["clusters"]] == [("소년", "man")]
    assert [(STORY[d["start"] : d["end"]], d["role"], d["cluster"]) for d in result["dropped"]] == [
        ("닫았다", "subject", 0)
    ]
    assert [(STORY[q["start"] : q["end"]], q["cluster"]) for q in result["quotations"]] == [
        ("“비가 와.”", 0),
        ("『산』", None),
    ]
    assert resolve(STORY, STORY_LINKS) == {"clusters": []}
    assert resolve(STORY, STORY_LINKS, dropped=True, threshold=0.85) == {"clusters": [], "dropped": []}


def test_a_first_person_is_its_turns_speaker_whatever_the_pointer_says():
    text = "엄마: 나는 간다.\n아들: 내가 갈게. 너는 쉬어.\n엄마: 그래."
    links = {"아들": {"엄마": 1}, "내": {"나": 1}, "나2": {"나": 1}, "너": {"너": 1}}
    known_heads = {head.string for head in layout_of(text, CONFIG).analysis.heads}
    result = resolve(text, {head: own for head, own in links.items() if head in known_heads})
    assert texts_of(result) == [["엄마", "나", "너", "엄마"], ["아들", "내"]]


def test_a_quoted_first_person_is_not_bound_to_the_turn():
    links = {"동생": {"동생": 1}, "나": {"동생": 1}}
    assert texts_of(resolve("엄마: 동생이 “나는 싫어.” 하더라.\n아들: 응.", links)) == [["동생", "나"]]


def test_known_entities_bind_keep_apart_and_give_their_name():
    known = {"이형식": frozenset({"이형식", "형식", "이 선생"}), "박영채": frozenset({"박영채", "영채"})}
    result = resolve("형식은 영채를 보았다. 형식적인 인사였다. 이 선생은 울었다.", {"영채": {"형식": 1}}, known=known)
    assert texts_of(result) == [["형식", "이 선생"], ["영채"]]
    assert [cluster["name"] for cluster in result["clusters"]] == ["이형식", "박영채"]


def test_a_name_leaves_out_a_pointing_owner_and_keeps_an_underscore():
    links = {"대표": {"대표": 1}, "그": {"대표": 1}}
    assert texts_of(resolve("이 회사의 이광수 대표가 왔다. 그는 웃었다.", links, words={"대표": 5})) == [
        ["이광수 대표", "그"]
    ]
    links = {"여우": {"여우": 1}, "그": {"여우": 1}}
    assert texts_of(resolve("사용자 하얀_여우가 왔다. 그는 웃었다.", links)) == [["하얀_여우", "그"]]


def test_stored_choosers_average_and_outlive_a_new_feature():
    random = np.random.default_rng(0)
    members = [
        Chooser(*(random.integers(-3, 4, shape) / 4 for shape in [(2, units), units, units])) for units in (3, 5)
    ]
    features = random.normal(size=(4, 3))
    joined = stored_chooser([m.stored("noun", ["pointer", "old"]) for m in members], "noun", ["pointer", "new", "old"])
    mean = np.exp(np.mean([np.log(member(0, [], features[:, [0, 2]])) for member in members], 0))
    np.testing.assert_allclose(joined(0, [], features), mean / mean.sum(), rtol=1e-5)


def test_between_two_speakers_the_customer_is_the_other_one():
    result = resolve("직원: 고객님, 어서 오세요.\n노인: 난 구경만 해요.\n직원: 고객님들이 많네요.")
    assert texts_of(result) == [["직원", "직원"], ["고객님", "노인", "난"]]


def test_a_pair_is_not_one_of_its_members():
    text = "이광수와 김소월은 친구다. 김소월은 시인이다."
    assert texts_of(resolve(text, {"김소월": {"김소월": 1}, "김소월2": {"김소월": 1}}, words={"김소월": 3})) == []


def test_a_name_is_one_person_in_all_its_forms_whatever_the_pointer_says():
    links = {name: {name: 1} for name in ("이형식", "형식", "형식이", "노인")} | {"형식3": {"노인": 1}}
    result = resolve("이형식이 왔다. 형식은 앉았다. 형식이는 노인을 보았다. 형식은 웃었다.", links, words={"형식이": 2})
    assert texts_of(result) == [["이형식", "형식", "형식이", "형식"]]


def first_mentions(name, count):
    return {own: {own: 1} for own in (name, *(f"{name}{number}" for number in range(2, count + 1)))}


@pytest.mark.parametrize(("uses", "sizes"), [(60, [62]), (5, [2])])
def test_a_namesake_who_only_passes_by_does_not_unbind_a_given_name(uses, sizes):
    text = "김영수가 왔다. 김영수는 앉았다. 박영수가 지나갔다. " + "영수는 웃었다. " * uses
    result = resolve(text, first_mentions("김영수", 2) | first_mentions("박영수", 1) | first_mentions("영수", uses))
    assert [len(mentions) for mentions in texts_of(result)] == sizes


def test_a_name_binds_where_its_ending_was_taken_for_a_pronoun():
    links = {"병욱": {"병욱": 1}, "영채": {"영채": 1}, "이": {"영채": 1}}
    result = resolve("병욱은 웃었다. 그때에 병욱이가 앞서고 영채가 간다.", links, words={"병욱": 2, "이": 3})
    assert texts_of(result) == [["병욱", "병욱이"]]


@pytest.mark.parametrize(
    ("full", "short", "kind", "name"),
    [
        ("한보람", "보람", "woman", "한보람"),
        ("버락 오바마", "오바마", "man", "버락 오바마"),
        ("서울 김영수", "김영수", "man", "김영수"),
        ("김포시", "포시", "place", "포시"),
    ],
)
def test_a_person_goes_by_the_full_name_however_rare_it_is(full, short, kind, name):
    text = f"{full}도 왔다. " + f"{short}도 웃었다. " * 12
    last = full.split()[-1]
    heads = first_mentions(short, 12 + (last == short)) | {last: {}}
    links, types = {head: {last: 1} for head in heads}, dict.fromkeys(heads, kind)
    [cluster] = resolve(text, links, types, words={last: len(full.split())})["clusters"]
    assert (cluster["name"], cluster["mentions"][0]["text"]) == (name, full)


def test_a_title_after_a_surname_is_no_given_name():
    assert texts_of(resolve("배학감이 왔다. 학감은 갔다.", {"배학감": {"배학감": 1}, "학감": {"학감": 1}})) == []


@pytest.mark.parametrize(("after", "speaker"), [("노인이 대답했다.", "노인"), ("노인이 일어났다.", "소년")])
def test_a_verb_of_saying_in_the_same_line_names_the_speaker(after, speaker):
    result = resolve(f"소년이 왔다. “비가 와.” {after}", {"QUOTATION": {"소년": 0.9}}, speakers=True)
    assert result["clusters"][result["quotations"][0]["cluster"]]["name"] == speaker


@pytest.mark.parametrize(
    ("text", "links", "clusters"),
    [
        ("이광수 교수가 왔다. 이 교수는 앉았다.", {}, [["교수", "교수"]]),
        ("이광수 교수가 이상화 교수를 보았다. 이 교수는 앉았다.", {}, []),
        ("사과와 배를 샀다. 전자는 시고 후자는 달다.", {}, [["사과", "전자"], ["배", "후자"]]),
        ("양성자와 중성자가 있다. 전자는 가볍다.", {}, []),
        ("소년이 왔다. 다들 그를 번개라고 불렀다.", {"그": {"소년": 1}}, [["소년", "그", "번개"]]),
    ],
)
def test_links_that_the_wording_states_hold_without_the_pointer(text, links, clusters):
    assert texts_of(resolve(text, links)) == clusters


def test_a_threshold_holds_for_links_by_rule_too():
    assert texts_of(resolve("이광수 교수가 왔다. 이 교수는 앉았다.", threshold=0.95)) == []
