from itertools import accumulate, chain, pairwise

import numpy as np
import pytest
from helpers import labelled, layout_of, texts_of

from headcoref import HeadCorefConfig
from headcoref_core.clusters.decoding import Pointers, find_clusters
from headcoref_core.clusters.naming import best_name
from headcoref_core.clusters.packed_links import PackedLinks
from headcoref_core.clusters.phrases import mention_kind, tidy_edges
from headcoref_core.clusters.results import describe
from headcoref_core.text.morphemes import Morphemes


def decode(antecedents, threshold, singletons=False):
    layout = layout_of("그는 왔다. 강도현은 의사다. 그가 웃었다.", HeadCorefConfig())
    assert [head.string for head in layout.analysis.heads] == ["그", "강도현", "의사", "그"]
    pointers = Pointers(layout.heads, np.array([0.9, 0.9, 0.7, 0.9]), antecedents)
    return describe(layout.analysis, find_clusters(layout, pointers, threshold, singletons))


def test_a_head_joins_the_cluster_that_holds_most_probability_not_the_likeliest_head():
    result = decode({1: [(0, 0.8)], 3: [(0, 0.3), (1, 0.3), (2, 0.4)]}, 0.5)
    assert texts_of(result) == [["그", "강도현", "그"]]
    assert [mention["score"] for mention in result["clusters"][0]["mentions"]] == [0.9, 0.8, 0.6]
    assert result["clusters"][0]["name"] == "강도현"


def test_threshold_and_singletons():
    antecedents = {3: [(1, 0.6)]}
    assert texts_of(decode(antecedents, 0.7)) == []
    assert texts_of(decode(antecedents, 0.5, singletons=True)) == [["그"], ["강도현", "그"], ["의사"]]
    assert texts_of(decode(antecedents, 0.8, singletons=True)) == [["그"], ["강도현"], ["그"]]


@pytest.mark.parametrize(
    ("text", "kind"),
    [("그녀", "pronoun"), ("그들", "pronoun"), ("자신", "pronoun"), ("이 회사", "noun"), ("오바마의 딸", "noun"),
     ("버락 오바마 대통령", "name"), ("서울", "name")],
)  # fmt: skip
def test_kinds_of_mention(text, kind):
    assert mention_kind(layout_of(text + "에게", HeadCorefConfig()).analysis.morphemes[:-1]) == kind


def test_a_likely_first_mention_is_not_linked_even_above_the_threshold():
    assert texts_of(decode({1: [(0, 0.3)]}, 0.2)) == []
    assert texts_of(decode({1: [(0, 0.3)], 3: [(0, 0.3), (1, 0.25), (2, 0.25)]}, 0.2)) == [["그", "그"]]


def test_clusters_of_one_name_are_joined_and_a_part_of_a_mention_is_not_repeated():
    layout = layout_of("송 서방은 왔다. 그는 앉았다. 송 서방이 갔다. 그는 울었다. 그는 잤다.", HeadCorefConfig())
    assert [head.string for head in layout.analysis.heads] == ["송", "서방", "그", "송", "서방", "그", "그"]
    starts = layout.heads - [0, 1, 0, 0, 1, 0, 0]
    antecedents = {2: [(1, 0.9)], 4: [(3, 0.9)], 5: [(4, 0.9)]}
    pointers = Pointers(starts, np.array([0, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9]), antecedents)
    result = describe(layout.analysis, find_clusters(layout, pointers, 0.5, singletons=False))
    assert texts_of(result) == [["송 서방", "그", "송 서방", "그"]]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("선두는 [쿠팡이]1다. [쿠팡]1은 빠르다.", ["쿠팡", "쿠팡"]),
        ("[효남이]1 왔니? [효남이]1가 왔다. [효남]1은 갔다.", ["효남이", "효남이", "효남"]),
        ("[홍길동(洪吉同]1)은 <[창세기> 해석]1을 썼다.", ["홍길동(洪吉同)", "<창세기> 해석"]),
        ("(서울 [수도) 시장]1과 [회사(옛 이름]1 한결)", ["시장", "옛 이름"]),
    ],
)
def test_edges_hold_no_particle_and_no_half_bracket(marked, expected):
    story = labelled("", marked)
    assert [story["text"][a:b] for a, b in tidy_edges(story["text"], story["clusters"][0])] == expected


@pytest.mark.parametrize(
    ("mentions", "name"),
    [
        (["그", "김 대표", "김 대표", "김민준 대표"], "김민준 대표"),
        (["이 회사의 김민준 대표", "김 대표"], "이 회사의 김민준 대표"),
        (["서울에 사는 오바마", "오바마"], "오바마"),
        (["황진사"] + ["마님"] * 11, "마님"),
        (["그"] * 30 + ["소년"], "소년"),
    ],
)
def test_the_name_of_a_cluster(mentions, name):
    phrases = [layout_of(text + "에게", HeadCorefConfig()).analysis.morphemes[:-1] for text in mentions]
    bounds = list(pairwise(accumulate(map(len, phrases), initial=0)))
    assert best_name(Morphemes(chain(*phrases)), mentions, bounds) == name


def test_phrases_that_point_back_are_not_joined_for_their_words_alone():
    layout = layout_of("같은 해에 갔다. 같은 해에 왔다.", HeadCorefConfig())
    pointers = Pointers(layout.heads - 2, np.array([0.9, 0.9]), {})
    assert texts_of(describe(layout.analysis, find_clusters(layout, pointers, 0.5, True))) == [["같은 해"], ["같은 해"]]


def test_a_pronoun_avoids_a_cluster_of_the_other_gender_if_it_has_a_choice():
    layout = layout_of("민준이 왔다. 그는 웃었다. 누나가 왔다. 그녀는 울었다.", HeadCorefConfig())

    def clusters(chance_of_her):
        pointers = Pointers(layout.heads, np.ones(4), {1: [(0, 0.9)], 3: [(1, 0.6), (2, chance_of_her)]})
        return texts_of(describe(layout.analysis, find_clusters(layout, pointers, 0.5, singletons=False)))

    assert clusters(0.3) == [["민준", "그"], ["누나", "그녀"]]
    assert clusters(0.01) == [["민준", "그", "그녀"]]


def test_packed_links_read_as_a_dict_of_the_heads_that_have_some():
    links = PackedLinks()
    links.extend(3, np.array([2, 2]), np.array([0, 1]), np.array([0.25, 0.5], np.float32))
    links.extend(4, *np.zeros((3, 0)))
    links.extend(6, np.array([4]), np.array([2]), np.array([1.0]))
    assert {head: list(own) for head, own in links.items()} == {2: [(0, 0.25), (1, 0.5)], 4: [(2, 1.0)]}
    assert (len(links), [head in links for head in (-2, 3, 4, 5, 6)]) == (2, [False, False, True, False, False])
