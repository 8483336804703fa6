"""Cut and altered checkpoints, configs and recipes end in the right result, or in one line that names the file."""

import json
import shutil
import tempfile
from contextlib import contextmanager
from functools import reduce
from pathlib import Path

import pytest
import torch
from helpers import STORIES, tiny_model, weights_in
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import save_file
from transformers import AutoModel

import headcoref
import headcoref_core
from headcoref.training.recipe_file import read_recipe
from headcoref_core.errors import InputError

TEXT = STORIES[1]["text"]
FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "graphs.zip"]
ODD_VALUES = [None, True, -1, 0, 3, 0.5, 10**30, "", "x", [], [1], {}, {"x": None}]
loaders = pytest.mark.parametrize("load", [headcoref_core.load, headcoref.load], ids=["light", "pipeline"])
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sound(tokenizer, tmp_path_factory):
    model, folder = tiny_model(tokenizer), tmp_path_factory.mktemp("sound")
    model.tokenizer = tokenizer
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def expected(sound):
    result = headcoref.load(sound, device="cpu")(TEXT, threshold=0.1)
    assert result["clusters"]
    return result


@contextmanager
def copy_of(sound):
    with tempfile.TemporaryDirectory() as folder:
        for name in FILES:
            shutil.copy(sound / name, folder)
        yield Path(folder)


def outcome(load, folder, name):
    """The result, or None after a refusal in one line that names the file."""
    try:
        coref = load(folder, device="cpu")
    except InputError as error:
        assert "\n" not in str(error) and str(folder) in str(error) and name in str(error)
        return None
    return coref(TEXT, threshold=0.1)


@loaders
@pytest.mark.parametrize("name", FILES)
@settings(max_examples=4)
@given(share=st.none() | st.floats(0, 0.99))
def test_a_cut_or_missing_file(sound, expected, load, name, share):
    with copy_of(sound) as folder:
        whole = (folder / name).read_bytes()
        (folder / name).unlink()
        if share is not None:
            (folder / name).write_bytes(whole[: int(share * len(whole))])
        assert outcome(load, folder, name) == (expected if name == "graphs.zip" else None)


@settings(max_examples=15)
@given(data=st.data())
def test_altered_graphs_are_never_run(sound, expected, data):
    with copy_of(sound) as folder:
        content = bytearray((folder / "graphs.zip").read_bytes())
        content[data.draw(st.integers(-400, 400) | st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
        (folder / "graphs.zip").write_bytes(content)
        assert outcome(headcoref_core.load, folder, "graphs.zip") == expected


CHANGES = {
    "missing": lambda weights, name: weights.pop(name),
    "nan": lambda weights, name: weights[name].view(-1)[-1:].fill_(torch.nan),
    "longer": lambda weights, name: weights.update({name: torch.cat([weights[name]] * 2)}),
    "stray": lambda weights, name: weights.update({f"{name}2": weights[name].clone()}),
}


@loaders
@pytest.mark.parametrize("change", CHANGES)
@settings(max_examples=4)
@given(data=st.data())
def test_altered_weights_are_refused(sound, load, change, data):
    with copy_of(sound) as folder:
        weights = weights_in(sound)
        CHANGES[change](weights, data.draw(st.sampled_from(sorted(weights))))
        save_file(weights, folder / "model.safetensors", {"format": "pt"})
        assert outcome(load, folder, "model.safetensors") is None
        with pytest.raises(ValueError, match="model.safetensors"):
            AutoModel.from_pretrained(folder)


@loaders
@settings(max_examples=120)
@given(data=st.data())
def test_an_altered_config(sound, expected, load, data):
    stored = json.loads((sound / "config.json").read_text())
    places = [["whole"], *(["whole", key] for key in stored)]
    places += [["whole", "encoder_config", key] for key in stored["encoder_config"]]
    (*parents, key), value = data.draw(st.sampled_from(places)), data.draw(st.sampled_from(ODD_VALUES))
    table = reduce(dict.__getitem__, parents, holder := {"whole": stored})
    before, table[key] = table[key], value
    with copy_of(sound) as folder:
        (folder / "config.json").write_text(json.dumps(holder["whole"]))
        result = outcome(load, folder, "config.json")
    # A value of the same type may be a sound setting, which rightly changes the result.
    assert result in (None, expected) or type(before) is type(value) or (type(before), value) == (float, 0)


@pytest.mark.parametrize(("row", "is_sound"), [("1 -2e-3", True), ("1", False), ("1 x", False), ("1 nan", False)])
def test_a_choosers_rows_are_checked(sound, expected, row, is_sound):
    with copy_of(sound) as folder:
        stored = json.loads((folder / "config.json").read_text()) | {"choosers": [{"noun: a": "3 4", "noun: b": row}]}
        (folder / "config.json").write_text(json.dumps(stored))
        assert outcome(headcoref_core.load, folder, "config.json") == (expected if is_sound else None)


TOML_VALUES = [
    "true",
    "-1",
    "0",
    "0.5",
    "nan",
    "9" * 30,
    "9" * 5000,
    "''",
    '"\\u0000"',
    "[]",
    "[[1]]",
    "{}",
    "1979-05-27",
]


@given(data=st.data())
def test_a_cut_or_altered_recipe(workshop, data):
    whole, path = (workshop / "tiny.toml").read_text(), workshop / "altered.toml"
    cut = data.draw(st.integers(0, len(whole)))
    key = data.draw(st.sampled_from(["extends", "checkpoint", "distillation.teachers", "card", "ablations.a.training"]))
    added = f"{whole}\n{key} = {data.draw(st.sampled_from(TOML_VALUES))}"
    altered = whole[:cut] + data.draw(st.sampled_from(['"', "[", "{", "\n", "\0", "=", "가"])) + whole[cut + 1 :]
    for content in (whole[:cut], altered, added):
        path.write_text(content, "utf-8")
        try:
            assert read_recipe(path).train[0].path == "stories.jsonl"
        except InputError as error:
            assert "altered.toml" in str(error) and len(str(error)) < 600


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        (".".join("a" * 2000) + " = 1", "nested too deeply"),
        (f"ablations.a.training.seed = {2**64}", "a seed can be at most"),
    ],
    ids=["lists", "tables", "seed"],
)
def test_an_outsized_recipe_gets_one_line(cli, workshop, tmp_path, line, message):
    (tmp_path / "big.toml").write_text(f"{(workshop / 'tiny.toml').read_text()}\n{line}")
    code, _, errors = cli("train", tmp_path / "big.toml")
    assert (code, errors.count("\n")) == (1, 1) and "big.toml" in errors and message in errors
