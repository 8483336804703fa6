import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from helpers import ROOT, SEJONG, STORIES, run_python, tiny_model

import headcoref

TEXTS = [story["text"] for story in STORIES]


@pytest.mark.slow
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


def test_a_streaming_dataset_is_resolved_as_it_is_read(coref):
    from datasets import Dataset, IterableDataset

    rows = [{"text": text} for text in TEXTS]
    for stream in (Dataset.from_list(rows).to_iterable_dataset(), IterableDataset.from_generator(lambda: iter(rows))):
        mapped = headcoref.map_dataset(stream, device="cpu")
        assert isinstance(mapped, IterableDataset)
        assert list(mapped) == [{**row, **coref(row["text"])} for row in rows]


def test_the_workers_carry_types_dropped_subjects_and_speakers(tokenizer, tmp_path):
    import spacy
    from datasets import Dataset

    model = tiny_model(tokenizer, use_discourse=True, use_dropped=True, use_speakers=True, use_types=True)
    model.antecedent_pointer.no_mention.bias.data -= 10
    model.tokenizer = tokenizer
    model.save_pretrained(tmp_path)
    options = {"model": str(tmp_path), "device": "cpu", "dropped": True, "speakers": True, "threshold": 0.0}
    text = '민준이 왔다. 앉았다. "춥다." 하고 그가 말했다.'
    expected = headcoref.load(**options)(text)
    assert expected["dropped"] and expected["quotations"] and expected["clusters"][0]["type"]
    mapped = headcoref.map_dataset(Dataset.from_dict({"text": [text]}), **options)
    assert mapped.to_list() == [{"text": text, **expected}]

    nlp = spacy.blank("xx")
    nlp.add_pipe("headcoref", config={"options": options})
    doc = nlp(text)
    spans = doc.spans
    assert [span.text for span in spans["coref_quotations"]] == ['"춥다."']
    assert [(span.label_, span.id_) for span in spans["coref_dropped"]] == [
        (item["role"], f"coref_clusters_{item['cluster'] + 1}") for item in expected["dropped"]
    ]
    assert spans["coref_clusters_1"].attrs["type"] == expected["clusters"][0]["type"]


def test_a_used_pipeline_can_be_sent_to_another_process(coref):
    assert coref(SEJONG) == pickle.loads(pickle.dumps(coref))(SEJONG)


@pytest.mark.slow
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


@pytest.mark.slow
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
