"""Floors a few points under the dev scores, which a fault in the code or a worse checkpoint would break."""

import io
import json
import subprocess
import tarfile

import pytest
from helpers import ROOT

import headcoref_core

pytestmark = pytest.mark.slow
FIRST_RELEASE = "7a790d8"


def scores_of(cli, files, *options):
    report = json.loads(cli("evaluate", *files, "--json", "--device", "cpu", *options)[1])
    return {"conll_f1": report["conll_f1"], **{name: row["score"] for name, row in report["who_is_meant"].items()}}


@pytest.mark.parametrize(
    ("genres", "floors"),
    [
        ("encyclopedia press legal office",
         {"conll_f1": 68, "third_person": 65, "speakers": 82, "dropped": 60, "types": 80}),
        ("spoken chat", {"conll_f1": 70, "first_and_second_person": 88, "dropped": 43, "types": 90}),
        ("classics stories", {"conll_f1": 62, "third_person": 50, "speakers": 48, "dropped": 27, "types": 90}),
        ("short", {"conll_f1": 82, "third_person": 77, "types": 88}),
    ],
    ids=["prose", "talk", "fiction", "short"],
)  # fmt: skip
def test_the_bundled_model_holds_its_accuracy_in_each_genre(cli, data, genres, floors):
    scores = scores_of(cli, [data / f"genres/{genre}.dev.jsonl" for genre in genres.split()])
    assert {name: scores[name] for name, floor in floors.items() if scores[name] < floor} == {}


def test_a_checkpoint_of_the_first_release_scores_as_it_did(cli, data, tmp_path):
    stored = subprocess.run(["git", "archive", f"{FIRST_RELEASE}:headcoref/checkpoint"], cwd=ROOT, capture_output=True)
    if stored.returncode:
        pytest.skip("this checkout lacks the history")
    with tarfile.open(fileobj=io.BytesIO(stored.stdout)) as archive:
        archive.extractall(tmp_path, filter="data")
    scores = scores_of(cli, [data / "korean/articles.dev.jsonl"], "--model", tmp_path)
    # Processors round int8 differently.
    assert scores["conll_f1"] == pytest.approx(71.8, abs=0.3)


def test_the_example_names_the_company_and_its_chief_executive():
    result = headcoref_core.load(device="cpu")((ROOT / "examples/sejong.txt").read_text("utf-8"))
    found = {m["text"]: (c["name"], m["score"] > 0.65) for c in result["clusters"] for m in c["mentions"]}
    assert (found["이 회사"], found["김 대표"]) == (("한빛전자", True), ("김민준 대표", True))
