import json
import sys
from dataclasses import replace
from pathlib import Path

import datasets
import pytest
from etri_fixture import etri_document
from helpers import ROOT, run_python, write_jsonl

import headcoref
from headcoref_core.corpora import read_documents
from headcoref_core.errors import InputError

DATASETS_3 = Path(sys.prefix, "datasets3")


def test_the_dataset_keeps_etris_analysis_streams_and_notices_an_edit(tmp_path):
    file = write_jsonl(tmp_path / "[퀴즈] 문서 1.json", [etri_document()] * 2)
    cache = str(tmp_path / ".cache")
    rows = list(headcoref.load_etri(file, cache_dir=cache))
    assert len(rows) == 2
    assert rows[0]["clusters"][0] == [[0, 6], [19, 20]]
    assert rows[0]["morphemes"][6] == {"form": "세우", "tag": "VV", "start": 12, "end": 14, "sentence": 0}
    assert rows[0]["dependencies"][1] == {"start": 4, "end": 7, "label": "NP_SBJ", "head": 3}
    assert rows[0]["entities"][0] == {"start": 0, "end": 3, "type": "PS_NAME"}

    streamed = headcoref.load_etri({"dev": tmp_path}, streaming=True, cache_dir=cache)["dev"]
    assert isinstance(streamed, datasets.IterableDataset)
    assert list(streamed) == rows
    write_jsonl(file, [etri_document()])
    assert len(headcoref.load_etri(file, cache_dir=cache)) == 1
    write_jsonl(file, [{"sentence": 3}])
    with pytest.raises(InputError, match='"sentence" must be a list'):
        headcoref.load_etri(file, cache_dir=cache)


def test_a_saved_dataset_reads_back_and_a_pattern_is_named(tmp_path):
    file, cache = write_jsonl(tmp_path / "a.json", [etri_document()]), str(tmp_path / ".cache")
    dataset = headcoref.load_etri(str(tmp_path / "*.json"), cache_dir=cache)
    dataset.to_json(tmp_path / "saved.jsonl")
    dataset.to_parquet(tmp_path / "saved.parquet")
    expected = [replace(document, tokens=None) for document in read_documents(file)]
    assert (
        list(read_documents(tmp_path / "saved.jsonl")) == list(read_documents(tmp_path / "saved.parquet")) == expected
    )
    assert list(headcoref.load_etri(tmp_path / "saved.jsonl", cache_dir=cache)) == list(dataset)
    with pytest.raises(InputError, match=r"\*\.etri: no such file"):
        headcoref.load_etri(str(tmp_path / "*.etri"), cache_dir=cache)


@pytest.mark.slow
@pytest.mark.skipif(not DATASETS_3.is_dir(), reason="datasets 3.x is not installed beside the current one; see .ci/run")
def test_the_loading_script_on_datasets_3(tmp_path):
    file = write_jsonl(tmp_path / "a.json", [etri_document()])
    script = f"""
import datasets, json
assert datasets.__version__.startswith("3.")
for streaming in (False, True):
    options = dict(data_files={str(file)!r}, trust_remote_code=True, streaming=streaming, split="train")
    print(json.dumps(list(datasets.load_dataset({str(ROOT / "datasets_etri")!r}, **options))))
"""
    environment = {"PYTHONPATH": str(DATASETS_3), "HF_HOME": str(tmp_path / "home"), "HF_HUB_OFFLINE": "1"}
    found = list(map(json.loads, run_python("-c", script, env=environment, cwd=tmp_path).stdout.splitlines()))
    assert found == [list(headcoref.load_etri(file, streaming=True, cache_dir=str(tmp_path / "cache")))] * 2
