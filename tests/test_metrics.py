from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcoref_core.corpora import Document
from headcoref_core.scoring.matching import count_response
from headcoref_core.scoring.metrics import conll_f1, count, summarise

partitions = st.dictionaries(st.integers(0, 12), st.integers(0, 4)).map(
    lambda owners: [[m for m in owners if owners[m] == cluster] for cluster in set(owners.values())]
)


def test_the_worked_example_of_pradhan_et_al_2014():
    scores = summarise(count(["abc", "defg"], ["ab", "cd", "fghi"]))
    found = [scores[metric][rate] for metric in ("muc", "b_cubed", "ceaf_e") for rate in ("recall", "precision")]
    assert found == pytest.approx([40, 40, 100 * 35 / 84, 50, 65, 100 * 1.3 / 3])


@given(partitions, partitions)
def test_ceaf_finds_the_best_of_all_alignments(key, response):
    fewer, more = sorted([key, response], key=len)
    best = max(
        sum(2 * len(set(a) & set(b)) / (len(a) + len(b)) for a, b in zip(fewer, chosen, strict=True))
        for chosen in permutations(more, len(fewer))
    )
    assert count(key, response)[2, 0] == pytest.approx(best)


@given(partitions, partitions)
def test_swapping_key_and_response_swaps_precision_and_recall(key, response):
    assert count(key, response)[:, :2] == pytest.approx(count(response, key)[:, 2:])


def test_a_mention_stands_for_its_last_word_and_singletons_are_dropped():
    text = "김민준 대표는 왔다. 그는 차를 샀다."
    key = [[(0, 6), (12, 13)], [(15, 16)]]
    assert conll_f1(count_response(Document(id=1, text=text, clusters=key), [[(4, 7), (12, 14)]])) == pytest.approx(100)
    assert conll_f1(count_response(Document(id=1, text=text, clusters=key), [[(0, 3), (12, 13)]])) < 30
    assert conll_f1(count_response(Document(id=1, text=text, clusters=key), [])) == 0
