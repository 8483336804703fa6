import json
import shutil

import datasets
import numpy as np
import pytest
from helpers import SEJONG, STORIES, WITHOUT_PACKAGE, run_python, texts_of
from transformers import AutoModel, pipeline

import headcoref
from headcoref_core.runtime.onnx_backend import OnnxBackend

TEXTS = [story["text"] for story in STORIES]


def test_the_default_pipeline_resolves_the_readme_example_on_the_fast_path():
    coref = pipeline("korean-coref", device="cpu")
    assert isinstance(coref.resolver.scorer, OnnxBackend)
    cluster = coref(SEJONG)["clusters"][0]
    assert cluster["name"] == "세종"
    assert [(m["text"], m["start"], m["end"]) for m in cluster["mentions"]][:2] == [("세종", 0, 2), ("그", 16, 17)]


def test_every_kind_of_collection_gives_a_list(coref):
    expected = [coref(text) for text in TEXTS]
    column = datasets.Dataset.from_dict({"text": TEXTS})["text"]
    for collection in (TEXTS, tuple(TEXTS), np.array(TEXTS), column):
        assert coref(collection, batch_size=3) == expected


def test_a_generator_is_read_one_batch_at_a_time(coref):
    texts = (text for text in TEXTS)
    results = coref(texts, batch_size=2)
    assert next(results) == coref(TEXTS[0])
    assert list(texts) == TEXTS[2:]


def test_options_given_when_loading_are_defaults_that_a_call_can_change(coref):
    characters = headcoref.load(scheme="characters", singletons=True, threads=1, device="cpu")
    text = "서울에 비가 내렸다. 어머니는 서울을 떠났다."
    assert texts_of(characters(text)) == [["어머니"]]
    assert characters(text, scheme="entities", singletons=False) == coref(text)
    assert texts_of(coref(text)) == [["서울", "서울"]]


def test_no_mention_scores_below_the_threshold(coref):
    loose, strict = (
        [m["score"] for c in coref(" ".join(TEXTS), threshold=threshold)["clusters"] for m in c["mentions"]]
        for threshold in (0.05, 0.9)
    )
    assert min(strict) >= 0.9 > min(loose)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scheme": "people"}, "entities, characters, ecmt"),
        ({"threshold": 80}, "from 0 to 1"),
        ({"batch_size": 0}, "at least 1"),
        ({"treshold": 0.5}, "Unknown option 'treshold'"),
    ],
)
def test_a_wrong_option_fails_at_once_even_for_a_generator(coref, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        coref(iter(TEXTS), **options)


@pytest.mark.parametrize("options", [{"backend": "tensorrt"}, {"device": "gpu"}, {"threads": 0}])
def test_a_wrong_setting_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        headcoref.load(**options)


@pytest.fixture(scope="module")
def saved(coref, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "folder"
    coref.save_pretrained(folder)
    return folder


def test_a_saved_folder_holds_no_local_path_and_loads_without_the_flag_here(saved, coref):
    for file in saved.glob("*config.json"):
        assert headcoref.__path__[0] not in file.read_text("utf-8")
    assert pipeline("korean-coref", model=str(saved), device="cpu")(TEXTS) == coref(TEXTS)


def test_a_loaded_model_finds_its_tokenizer_and_a_damaged_one_is_an_error(saved, coref, tmp_path):
    assert pipeline("korean-coref", model=AutoModel.from_pretrained(saved), device="cpu")(TEXTS) == coref(TEXTS)
    shutil.copytree(saved, tmp_path / "damaged")
    (tmp_path / "damaged/tokenizer.json").write_text("{")
    with pytest.raises(ValueError, match="No readable tokenizer.*damaged"):
        pipeline("korean-coref", model=str(tmp_path / "damaged"))


@pytest.mark.slow
def test_a_saved_folder_works_without_the_package(saved, torch_coref, tmp_path):
    script = f"""{WITHOUT_PACKAGE}
import json
from transformers import AutoModel, pipeline
assert type(AutoModel.from_pretrained("folder", trust_remote_code=True)).__name__ == "HeadCorefModel"
coref = pipeline("korean-coref", model="folder", trust_remote_code=True, device="cpu")
coref.save_pretrained("again")
print(json.dumps(pipeline(model="again", trust_remote_code=True, device="cpu")(json.load(sys.stdin))))
import shutil
sys.modules["kiwipiepy"] = None
try:
    coref("그")
except ImportError as error:
    print(error)
"""
    shutil.copytree(saved, tmp_path / "folder")
    done = run_python("-c", script, cwd=tmp_path, env={"HF_HOME": str(tmp_path)}, input=json.dumps(TEXTS).encode())
    results, message = done.stdout.decode().splitlines()
    assert json.loads(results) == torch_coref(TEXTS)
    assert "pip install kiwipiepy" in message
