import json
import re
import sys
from importlib import metadata
from types import SimpleNamespace

import pandas
import pytest
from helpers import ROOT, SEJONG, STORIES, run_python, tiny_model
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import headcoref_core
from headcoref.network.torch_backend import TorchBackend
from headcoref_core import light
from headcoref_core.runtime.checks import checked_options
from headcoref_core.settings import Settings

TEXTS = [story["text"] for story in STORIES]


@pytest.fixture(scope="module")
def light_coref():
    return headcoref_core.load(device="cpu")


def with_dependencies(names):
    found, pending = set(), list(names)
    while pending:
        if (name := canonicalize_name(pending.pop())) not in found:
            found.add(name)
            needs = map(Requirement, metadata.requires(name) or [])
            pending += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    return found


@pytest.mark.slow
def test_the_packages_that_the_docs_give_a_server_are_enough_for_a_first_start(coref, tmp_path):
    listed = re.search(r"--no-deps \.\npip install (.+)", (ROOT / "docs/usage.md").read_text("utf-8"))[1].split()
    installed = with_dependencies(listed) | {"headcoref"}
    owners = metadata.packages_distributions()
    absent = {module for module, names in owners.items() if not installed & set(map(canonicalize_name, names))}
    assert {"torch", "transformers"} <= absent
    script = f"""
import json, sys
sys.modules.update(dict.fromkeys({absent} - sys.stdlib_module_names - set(sys.modules)))
import headcoref_core
print(json.dumps(headcoref_core.load(rewrite=True)(json.load(sys.stdin))))
try:
    headcoref_core.load(backend="torch")
except ImportError as error:
    print(error)
"""
    done = run_python("-c", script, env={"HEADCOREF_CACHE": str(tmp_path)}, input=json.dumps(TEXTS).encode())
    results, message = done.stdout.decode().splitlines()
    assert json.loads(results) == coref(TEXTS, rewrite=True)
    assert message.startswith('backend="torch" needs torch')


def test_the_light_resolver_answers_as_the_pipeline(coref, light_coref):
    texts = [*TEXTS, "칠판에 <s>와 <mask>를 적은 민준은 웃었다. 그는 나갔다."]
    assert light_coref.resolver.scorer.fingerprint() == coref.resolver.scorer.fingerprint()
    assert light_coref(texts, scheme="characters") == coref(texts, scheme="characters")
    assert list(light_coref(iter(texts), batch_size=2)) == coref(texts)
    assert light_coref.chunks(SEJONG, [(16, 28)]) == coref.chunks(SEJONG, [(16, 28)])


def test_torch_takes_over_a_model_that_the_graphs_do_not_cover(tokenizer, tmp_path):
    model = tiny_model(tokenizer, use_start_pointer=False)
    model.tokenizer = tokenizer
    model.save_pretrained(tmp_path)
    assert isinstance(headcoref_core.load(tmp_path, device="cpu").resolver.scorer, TorchBackend)


@pytest.mark.parametrize(
    ("driver", "visible", "expected"), [(True, "0", True), (True, "", False), (False, "0", False)], ids=str
)
def test_torch_is_asked_for_a_gpu_only_where_a_driver_is(monkeypatch, tmp_path, driver, visible, expected):
    monkeypatch.setattr(light, "_GPU_DEVICES", [tmp_path] * driver)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=SimpleNamespace(is_available=lambda: True)))
    assert light._has_gpu() == expected


def test_a_table_is_not_read_as_its_column_names(light_coref):
    table = pandas.DataFrame({"text": TEXTS})
    with pytest.raises(TypeError, match="DataFrame, not str. Pass one column"):
        light_coref(table)
    assert light_coref(table["text"]) == light_coref(TEXTS)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"rewrite": "false"}, TypeError, "rewrite must be True or False"),
        ({"dropped": 0}, TypeError, "dropped must be True or False"),
        ({"threshold": True}, ValueError, "from 0 to 1"),
        ({"dropped": True}, ValueError, "trained with use_dropped"),
        ({"speakers": True}, ValueError, "trained with use_speakers"),
        ({"known": {"이형식": []}}, ValueError, "trained with use_discourse"),
        ({"known": ["이형식"]}, TypeError, "must map names"),
        ({"known": {"이형식": "형식"}}, TypeError, "list of strings"),
        ({"known": {" ": ["형식"]}}, ValueError, "empty"),
        ({"known": {"이형식": ["형식"], "김형식": [" 형식"]}}, ValueError, "'형식' under both '이형식' and '김형식'"),
    ],
    ids=str,
)
def test_a_wrong_option_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        checked_options(Settings(), options)


def test_a_known_entity_goes_by_its_name_and_its_aliases():
    options = checked_options(Settings(use_discourse=True), {"known": {"이형식": ["형식", "이  선생"]}})
    assert options == {"known": {"이형식": {"이형식", "형식", "이 선생"}}}
