import numpy as np
from helpers import labelled, layout_of

from headcoref import HeadCorefConfig
from headcoref_core.blocks.layout import lay_out
from headcoref_core.blocks.targets import find_gold, right_links
from headcoref_core.text.analysis import Passage, analyse
from headcoref_core.text.annotation import Annotation
from headcoref_core.text.morphemes import Morpheme


def links_of(layout, clusters, nearest):
    heads = np.arange(len(layout.heads))
    return right_links(find_gold(layout, Annotation(clusters=clusters)).clusters, heads, heads, nearest)


def test_the_example_in_the_papers_appendix():
    text = "그리스 로마 신화에서 바카스라고도 불리는 술의 신"
    analysis = "그리스/NNP/0 로마/NNG/4 신화/NNG/7 에서/JKB/9 바카스/NNP/12 이/VCP/15 라고/EC/15 도/JX/17 불리/VV/19"
    rows = [item.split("/") for item in f"{analysis} 는/ETM/21 술/NNG/23 의/JKG/24 신/NNG/26".split()]
    morphemes = [Morpheme(form, tag, int(at), int(at) + len(form), 0) for form, tag, at in rows]
    layout = lay_out(next(analyse([Passage(text, morphemes)])), HeadCorefConfig())
    assert [head.form for head in layout.analysis.heads] == ["그리스", "로마", "신화", "바카스", "술", "신"]

    # The paper numbers subwords, and its list opens with the "no mention" entry.
    head_list = np.array([0, 1, 2, 3, 5, 12, 14])
    links = links_of(layout, [[(12, 15), (23, 27)]], nearest=True)
    assert links.sum(1).tolist() == [1] * 6
    assert [0, *head_list[links.argmax(1)]] == [0, 0, 0, 0, 5, 0, 5]


def test_all_antecedents_are_right_unless_only_the_nearest_is_asked_for():
    story = labelled("", "[민준]1이 왔다. [그]1는 앉았다. [그]1가 웃었다.")
    layout = layout_of(story["text"], HeadCorefConfig())
    assert links_of(layout, story["clusters"], nearest=False)[2].tolist() == [0, 1, 1, 0]
    assert links_of(layout, story["clusters"], nearest=True)[2].tolist() == [0, 0, 1, 0]


def test_a_mention_whose_antecedents_are_out_of_reach_points_to_itself():
    assert right_links(np.array([0, -1, 0]), np.array([2]), np.array([1, 2])).tolist() == [[0, 0, 1]]


def test_particles_in_labelled_spans_are_trimmed_and_the_longer_of_two_mentions_wins():
    story = labelled("", "[세종은]1 왔다. [보라와 [준서]3]2가 갔다.")
    layout = layout_of(story["text"], HeadCorefConfig())
    gold = find_gold(layout, Annotation(clusters=story["clusters"]))
    found = [
        story["text"][layout.spans[head - length, 0] : layout.spans[head, 1]]
        for head, cluster, length in zip(layout.heads, gold.clusters, gold.lengths, strict=True)
        if cluster >= 0
    ]
    assert found == ["세종", "보라와 준서"]
