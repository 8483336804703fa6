import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from helpers import ROOT, SEJONG, STORIES, run_python

import headcoref

TEXTS = [story["text"] for story in STORIES]


def test_datasets_map_on_two_processes_where_one_finds_no_cluster(coref):
    from datasets import Dataset

    texts = ["", None] * 4 + TEXTS
    dataset = Dataset.from_dict({"body": texts, "number": range(len(texts))})
    mapped = headcoref.map_dataset(dataset, "body", num_proc=2, rewrite=True)
    missing = dict.fromkeys(["clusters", "rewritten", "edits"])
    assert mapped.to_list() == [
        {"body": text, "number": number, **(missing if text is None else coref(text, rewrite=True))}
        for number, text in enumerate(texts)
    ]
    with pytest.raises(ValueError, match="no column 'text'.*body, number"):
        headcoref.map_dataset(dataset)
    with pytest.raises(ValueError, match="'clusters' would be overwritten"):
        headcoref.map_dataset(mapped, "body")


def test_a_used_pipeline_can_be_sent_to_another_process(coref):
    assert coref(SEJONG) == pickle.loads(pickle.dumps(coref))(SEJONG)


def test_ray_loses_and_doubles_nothing_when_a_worker_is_killed(coref, tmp_path):
    # Without this file, Ray asks the cloud's metadata addresses where it is running. The variables keep it on loopback.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    private = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    run_python(ROOT / "tests" / "ray_job.py", tmp_path, input=json.dumps(TEXTS).encode(), env=private)
    rows = json.loads((tmp_path / "rows.json").read_text())
    expected = coref(TEXTS)
    assert sorted((row["number"], row["clusters"]) for row in rows) == [
        (number, expected[number % len(TEXTS)]["clusters"]) for number in range(640)
    ]
    loads = (tmp_path / "loads").read_text().split()
    assert len(loads) == len(set(loads)) and 2 <= len(loads) <= 3
    assert (tmp_path / "killed").read_text() in loads


def test_spacy_spans(coref):
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.blank("xx")
    nlp.add_pipe("headcoref", config={"options": {"device": "cpu"}})
    doc = Doc(nlp.vocab).from_bytes(nlp(SEJONG).to_bytes())
    assert [span.text for span in doc.spans["coref_clusters_1"]][:2] == ["세종은", "그는"]
    assert json.loads(json.dumps(doc.spans["coref_clusters_1"].attrs)) == coref(SEJONG)["clusters"][0]
    assert [len(doc.spans) for doc in nlp.pipe(TEXTS)] == [len(result["clusters"]) for result in coref(TEXTS)]


@pytest.mark.parametrize("backend", ["onnx", "torch"])
def test_one_pipeline_serves_many_threads(backend):
    coref = headcoref.load(backend=backend, device="cpu", threads=os.cpu_count() + 1)
    choices = [
        {},
        {"scheme": "characters", "singletons": True},
        {"rewrite": True, "threshold": 0.6},
        {"names": ["배를"]},
    ]
    calls = [(TEXTS[at:], options) for at in (0, 3, 6) for options in choices]
    before = torch.get_num_threads()
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda call: coref(call[0], **call[1]), calls))
    assert together == [coref(texts, **options) for texts, options in calls]
    assert torch.get_num_threads() == before
