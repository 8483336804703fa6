from itertools import permutations

import evaluate
import numpy as np
import pytest
from helpers import ROOT, STORIES
from hypothesis import given
from hypothesis import strategies as st

from headcoref_core.corpora import Document
from headcoref_core.scoring.matching import count_response
from headcoref_core.scoring.metrics import conll_f1, count, summarise
from headcoref_core.scoring.significance import interval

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


def test_a_document_without_links_does_not_widen_the_interval():
    for unlinked in ([], ["c"]):
        assert interval(np.array([count(["ab"], ["ab"]), count(unlinked, unlinked)])) == pytest.approx([100, 100])
    assert interval(np.array([count(["ab"], ["ab"]), count([], ["cd"])])) == pytest.approx([0, 100])


def test_other_words_in_the_same_places_are_not_scored(cli, tmp_path):
    for name, words in {"key": "가나다라마", "other": "바사아자차", "blank": "_____"}.items():
        rows = "".join(f"a 0 {number} {word} (0)\n" for number, word in enumerate(words))
        (tmp_path / name).write_text(f"#begin document (a)\n{rows}#end document\n", "utf-8")
    assert "5 of 5 words differ, first '바' for '가'" in cli("score", tmp_path / "key", tmp_path / "other")[2]
    assert "CoNLL F1 100.00" in cli("score", tmp_path / "key", tmp_path / "blank")[1]


def test_the_metric_gives_one_score_however_it_is_fed(tmp_path):
    metric = evaluate.load(str(ROOT / "evaluate_metric"), cache_dir=str(tmp_path))
    texts, keys = [story["text"] for story in STORIES], [story["clusters"] for story in STORIES]
    found = [[[[start, end + 1] for start, end in cluster] for cluster in clusters[:1]] for clusters in keys]
    expected = metric.compute(predictions=found, references=keys, texts=texts)
    assert expected["conll_f1"] > 50 + metric.compute(predictions=found, references=keys)["conll_f1"]
    for prediction, reference, text in zip(found, keys, texts, strict=True):
        metric.add(prediction=prediction, reference=reference, texts=text)
    assert metric.compute() == expected
    metric.add_batch(predictions=found, references=keys, texts=texts)
    assert metric.compute() == expected
    metric.add_batch(predictions=found, references=keys)
    assert metric.compute(texts=texts) == expected
    metric.add_batch(predictions=found, references=keys, texts=texts)
    with pytest.raises(ValueError, match="only some of the documents"):
        metric.compute(predictions=found, references=keys)
