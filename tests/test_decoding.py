import numpy as np
import pytest
from helpers import layout_of, texts_of

from headcoref import HeadCorefConfig
from headcoref.model.decoding import Pointers, find_clusters
from headcoref.model.results import describe, mention_kind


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
