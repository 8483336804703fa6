import json

import evaluate
import numpy as np
import pytest
from helpers import ROOT, STORIES, labelled, write_jsonl

from headcoref_core.corpora import Document
from headcoref_core.scoring.metrics import count
from headcoref_core.scoring.reports import evaluation_report
from headcoref_core.scoring.significance import compare, interval

RIGHT, WRONG = count(["ab"], ["ab"]), count(["ab"], ["cd"])


def score(cli, *arguments):
    code, output, errors = cli("score", *arguments, "--json")
    assert code == 0, errors
    return json.loads(output)


@pytest.mark.parametrize("scorer", ["conll", "corefud"])
def test_every_case_of_the_reference_scorers(cli, data, scorer):
    folder = data / "scorer" / scorer
    for case in json.loads((folder / "expected.json").read_text()):
        options = ["--match", case.get("match", "exact"), *["--singletons"] * case.get("keep_singletons", True)]
        found = score(cli, folder / case["key"], folder / case["response"], *options)
        for theirs, ours in {"muc": "muc", "bcub": "b_cubed", "ceafe": "ceaf_e"}.items():
            for rate, value in case.get(theirs, {}).items():
                assert found[ours][rate] == pytest.approx(100 * value, abs=0.006), (case["response"], ours, rate)


def test_documents_pair_by_id_across_formats_and_without_text(cli, tmp_path):
    key = write_jsonl(tmp_path / "key.jsonl", STORIES)
    bare = write_jsonl(tmp_path / "bare.jsonl", [{"id": s["id"], "clusters": s["clusters"]} for s in STORIES[::-1]])
    cli("convert", key, "--to", "conll", "-o", tmp_path / "response.conll")
    assert score(cli, key, bare, "--match", "exact")["conll_f1"] == pytest.approx(100)
    assert score(cli, key, tmp_path / "response.conll")["conll_f1"] == pytest.approx(100)
    assert score(cli, key, tmp_path / "response.conll", "--match", "exact")["conll_f1"] < 20


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (STORIES[1:], "lacks 'story-0'"),
        (
            [story | {"text": story["text"].replace("민준", "도윤")} for story in STORIES],
            "story-0: its text is not the key's",
        ),
        ([{"id": story["id"], "text": story["text"]} for story in STORIES], "no coreference labels"),
    ],
)
def test_a_response_to_other_documents_is_an_error_and_not_a_zero(cli, tmp_path, response, message):
    code, output, errors = cli(
        "score", write_jsonl(tmp_path / "key", STORIES), write_jsonl(tmp_path / "response", response)
    )
    assert (code, output) == (1, "")
    assert message in errors


def test_a_book_with_thousands_of_entangled_clusters():
    key = [[n, n + 1] for n in range(0, 60_000, 2)]
    assert count(key, [[a + 1, b + 1] for a, b in key])[2, 0] == pytest.approx(len(key) / 2)


def test_the_interval_matches_the_binomial_one():
    assert interval(np.array([RIGHT, WRONG] * 50)) == pytest.approx([40.2, 59.8], abs=1.3)
    assert interval(np.array([RIGHT])) is None


def test_the_paired_test_matches_the_sign_test():
    better = np.array([RIGHT] * 20)
    assert compare(better, better)["p_value"] == 1
    result = compare(better, np.array([WRONG] * 4 + [RIGHT] * 16))
    assert result["difference"] == pytest.approx(20)
    assert result["p_value"] == pytest.approx(2 / 2**4, abs=0.02)


def test_score_prints_the_comparison(cli, tmp_path):
    key = write_jsonl(tmp_path / "key", STORIES)
    empty = write_jsonl(tmp_path / "empty", [story | {"clusters": []} for story in STORIES])
    output = cli("score", key, key, "--against", empty)[1]
    assert "CoNLL F1 100.00 (95% interval 100.0 to 100.0)" in output
    assert "Difference +100.00" in output


def test_the_breakdown_and_the_list_of_errors():
    key = labelled("a", "[민준]1이 [서윤]2을 보았다. [그]1는 웃었다. [그녀]2는 책을 폈다. [소년]1은 갔다.")
    found = labelled("a", "[민준]1이 서윤을 보았다. [그]1는 웃었다. [그녀]1는 [책]1을 폈다. 소년은 갔다.")
    mentions = [{"text": key["text"][a:b], "start": a, "end": b, "score": 0.95} for a, b in found["clusters"][0]]
    document = Document(id="a", text=key["text"], clusters=[list(map(tuple, cluster)) for cluster in key["clusters"]])
    report = evaluation_report([document], [{"clusters": [{"name": "민준", "mentions": mentions}]}], with_errors=True)
    assert [(e["error"], e["kind"], e["linked_to"], e["expected"]) for e in report["errors"]] == [
        ("missed", "name", None, None),
        ("wrong link", "pronoun", "그", "서윤"),
        ("spurious", "noun", "그녀", None),
        ("missed", "noun", None, "그"),
    ]
    assert report["by_kind"]["pronoun"]["recall"] == pytest.approx(100 * (2 / 3 + 1 / 2) / 2)
    assert report["by_kind"]["pronoun"]["precision"] == pytest.approx(100 * (2 / 4 + 1 / 4) / 2)
    assert report["named_pronouns"] == {"total": 2, "right": 1}
    assert report["rewriting"] == {"made": 1, "right": 1, "wanted": 2, "reached": 1}
    assert report["by_score"] == [pytest.approx({"from": 0.9, "links": 3, "mean_score": 0.95, "right": 1 / 3})]
    assert report["by_length"] == [{"words": "1-32", "documents": 1, "conll_f1": report["conll_f1"]}]


def test_evaluate_prints_its_tables(cli, tmp_path):
    output = cli("evaluate", write_jsonl(tmp_path / "key", STORIES), "--errors", "--threshold", "1")[1]
    assert all(part in output for part in ("| missed", "| 1-32", "| pronoun", "CoNLL F1 0.00"))


def test_the_metric_loads_with_evaluate_and_agrees_with_the_command(cli, coref, tmp_path):
    metric = evaluate.load(str(ROOT / "evaluate_metric"), cache_dir=str(tmp_path))
    texts, references = [story["text"] for story in STORIES], [story["clusters"] for story in STORIES]
    found = metric.compute(predictions=coref(texts), references=references, texts=texts)
    expected = json.loads(cli("evaluate", write_jsonl(tmp_path / "key", STORIES), "--json", "--device", "cpu")[1])
    assert found == {
        name: pytest.approx(expected[name]) for name in ("muc", "b_cubed", "ceaf_e", "mentions", "conll_f1")
    }
    metric.add(prediction=[], reference=[])
    metric.add(prediction=[[[1, 2], [5, 5]]], reference=[[[0, 2], [5, 5]]])
    assert metric.compute()["conll_f1"] == pytest.approx(100)
