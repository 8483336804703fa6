import numpy as np
import pytest
from helpers import STORIES, labelled, layout_of, train_tiny, write_jsonl

import headcoref
from headcoref.training.calibration import fit_calibration
from headcoref_core.calibration import Calibration
from headcoref_core.clusters.decoding import Pointers, find_scored_clusters
from headcoref_core.corpora import Document, read_labelled
from headcoref_core.scoring.links import judge_links, link_reliability


def test_the_fit_recovers_how_often_links_are_right():
    random, truth = np.random.default_rng(0), Calibration(0.5, -0.3, 0.7)
    chances = random.beta(2, 0.5, 20_000)
    right = random.random(len(chances)) < truth.scores(chances)
    joins = [(0.9, True, number < 70) for number in range(100)]
    assert fit_calibration([*zip(chances, 0 * right, right, strict=True), *joins]) == pytest.approx(truth, abs=0.04)
    assert fit_calibration([]) is fit_calibration([(0.9, False, True)] * 500) is None


@pytest.mark.parametrize(
    ("threshold", "scores"),
    [(None, [[0.9, 0.9, 0.6]]), (0.6, [[0.9, 0.9, 0.6]]), (0.89, [[0.9, 0.9]]), (0.91, []), (1, [])],
)
def test_scores_and_the_threshold_are_on_one_scale(threshold, scores):
    config = headcoref.HeadCorefConfig(calibrations={"entities": {"slope": 0.5, "bias": 0.0, "joined": 0.6}})
    layout = layout_of("서울은 크다. 그곳은 넓다. 서울은 멀다.", config)
    pointers = Pointers(layout.heads, np.full(3, 81 / 82), {1: [(0, 81 / 82)]})
    clusters = find_scored_clusters(layout, pointers, config, None, threshold, singletons=False)
    assert [[round(mention.score, 3) for mention in cluster] for cluster in clusters] == scores


def test_a_link_is_right_if_the_labels_join_it_to_the_mention_before():
    document = Document(**labelled("", "[민준]1과 [서윤]2이 왔다. [그]1와 [그녀]2와 개."))
    assert list(judge_links(document, [[(0, 2), (12, 13), (19, 20)], [(4, 6), (15, 17)]])) == [True, False, True]


@pytest.mark.slow
def test_training_calibrates_on_dev(workshop, tmp_path):
    # With a dev set, the first epoch that gets all right would be kept, however unsure it is.
    train_tiny(workshop, tmp_path / "sure", "dev=[]", "training.epochs=25")
    # In a third of these, the labels deny every link that the model has learned.
    write_jsonl(tmp_path / "dev.jsonl", [*STORIES, *STORIES, *({**story, "clusters": []} for story in STORIES)] * 4)
    (tmp_path / "r.toml").write_text(
        f"checkpoint='{tmp_path}/sure'\ntrain='{workshop}/stories.jsonl'\ndev='{tmp_path}/dev.jsonl'"
    )
    (tmp_path / "r.toml").rename(tmp_path / "tiny.toml")
    train_tiny(tmp_path, tmp_path / "run", "training.epochs=1")
    mentions = headcoref.load(tmp_path / "run")(STORIES[0]["text"])["clusters"][0]["mentions"]
    assert mentions[1]["score"] == pytest.approx(2 / 3, abs=0.1)


@pytest.mark.slow
def test_the_bundled_models_sure_links_are_right_nine_times_in_ten(coref, data):
    documents = read_labelled(data / "korean" / "articles.dev.jsonl")
    surest = link_reliability(documents, coref(documents))[-1]
    assert surest["from"] == 0.9 and surest["links"] > 100
    assert surest["right"] == pytest.approx(surest["mean_score"], abs=0.05)
