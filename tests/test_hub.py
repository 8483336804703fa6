import json
import threading

import pytest
from fake_hub import FakeHub
from helpers import STORIES, WITHOUT_PACKAGE, run_python
from huggingface_hub import ModelCard

import headcoref
from headcoref.hub.model_card import origin_of

TEXTS = [story["text"] for story in STORIES]
NAMES = ["me/model", "me/pipeline", "me/trainer", "me/command"]
pytestmark = pytest.mark.slow


def run_against(hub, script, folder, *arguments):
    environment = {"HF_ENDPOINT": hub.url, "HF_HUB_DISABLE_XET": "1", "HF_TOKEN": "dummy", "HF_HOME": str(folder)}
    environment |= {"HF_HUB_ETAG_TIMEOUT": "10", "HF_HUB_OFFLINE": "0", "NO_PROXY": "127.0.0.1"}
    return run_python("-c", script, *arguments, env=environment, cwd=folder, input=json.dumps(TEXTS).encode()).stdout


@pytest.fixture(scope="module")
def hub(members, workshop, tmp_path_factory):
    """A Hub that has had a push from the model, the pipeline, the trainer and the command."""
    server = FakeHub()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    script = """
import sys
import headcoref
from headcoref.training.recipe_file import read_recipe
from headcoref.training.run import train
from headcoref_cli.main import main
from transformers import AutoModel, pipeline

member, recipe = sys.argv[1:]
AutoModel.from_pretrained(member).push_to_hub("me/model", commit_message="Add the model")
pipeline("korean-coref", model=member).push_to_hub("me/pipeline", private=True)
train(read_recipe(recipe, ["output=run", "hub.repo_id=me/trainer", "card={license='mit', credit='Our labellers.'}"]))
assert headcoref.load("me/model")("그는 왔다.") == headcoref.load(member)("그는 왔다.")
main(["push", member, "me/command"])
"""
    run_against(server, script, tmp_path_factory.mktemp("pusher"), members[0], workshop / "tiny.toml")
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("name", NAMES)
def test_a_push_holds_weights_code_and_a_card_and_nothing_local(hub, workshop, name):
    files = hub.repositories[name]
    assert {"model.safetensors", "tokenizer.json", "pipeline_headcoref.py", "sru_scan.py", "graphs.zip"} <= files.keys()
    assert not [path for path, content in files.items() if str(workshop).encode() in content or "training" in path]
    card = ModelCard(files["README.md"].decode())
    assert card.data.language == ["ko"]
    assert f'model="{name}"' in card.text
    assert "| stories.jsonl | entities | 7 |" in card.text
    assert (card.data.license == "mit" and "Our labellers." in card.text) == (name == "me/trainer")
    assert hub.private[name] == (name == "me/pipeline")


def test_pushed_models_load_by_id_without_the_package(hub, members, tmp_path):
    script = f"""{WITHOUT_PACKAGE}
import json
from transformers import AutoModel, AutoProcessor, pipeline
texts = json.load(sys.stdin)
for name in {NAMES}:
    assert AutoModel.from_pretrained(name, trust_remote_code=True).config.rnn_size == 16
    assert "heads" in AutoProcessor.from_pretrained(name, trust_remote_code=True)(texts)
    print(json.dumps(pipeline("korean-coref", model=name, trust_remote_code=True, device="cpu")(texts)))
"""
    from_model, from_pipeline, from_trainer, from_command = map(
        json.loads, run_against(hub, script, tmp_path).splitlines()
    )
    assert (
        from_model == from_pipeline == from_command == headcoref.load(members[0], backend="torch", device="cpu")(TEXTS)
    )
    assert len(from_trainer) == len(TEXTS)


def test_a_hub_that_is_down_gets_one_line(members, tmp_path):
    hub = FakeHub()
    hub.server_close()
    environment = {"HF_ENDPOINT": hub.url, "HF_TOKEN": "dummy", "HF_HOME": str(tmp_path), "NO_PROXY": "127.0.0.1"}
    environment["HF_HUB_OFFLINE"] = "0"
    done = run_python("-m", "headcoref_cli", "push", members[0], "me/model", env=environment, check=False)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"cannot reach the Hub" in done.stderr


def test_edited_cards_survive_and_pushes_go_where_they_are_sent(hub, members, tmp_path):
    hub.repositories["me/edited"], hub.private["me/edited"] = {"README.md": b"Written on the Hub.\n"}, False
    script = """
import sys, pathlib, headcoref
from transformers import AutoModel
model = AutoModel.from_pretrained(sys.argv[1])
model.push_to_hub("me/edited")
model.save_pretrained("request", push_to_hub=True, repo_id="me/request", create_pr=True)
model.save_pretrained("branch", push_to_hub=True, repo_id="me/branch", revision="draft")
card = pathlib.Path("branch/README.md")
for note in ("First note.", "Second note."):
    card.write_text(card.read_text() + note)
    headcoref.load("branch").push_to_hub("me/noted", tags=["ours"])
model.push_to_hub("me/noted")
"""
    run_against(hub, script, tmp_path, members[0])
    assert hub.repositories["me/edited"]["README.md"] == b"Written on the Hub.\n"
    assert "model.safetensors" in hub.repositories["me/edited"]
    noted = ModelCard(hub.repositories["me/noted"]["README.md"].decode())
    assert all(part in noted.text for part in ("First note.", "Second note.", 'model="me/noted"'))
    assert "ours" in noted.data.tags
    for name, revision in (("me/request", "refs/pr/1"), ("me/branch", "draft")):
        assert hub.repositories[name] == {}
        assert origin_of(hub.others[name, revision]["README.md"].decode()) == "generated"


def test_a_revision_and_a_token_reach_every_file(hub, members, tmp_path):
    hub.repositories["me/secret"], hub.private["me/secret"] = {"tokenizer.json": b"{}"}, True
    hub.others["me/secret", "older"] = hub.repositories["me/model"]
    (tmp_path / "me").mkdir()
    script = """
import os
del os.environ["HF_TOKEN"]
import json, sys, headcoref, headcoref_core
from transformers import AutoModel, AutoProcessor, pipeline
texts, where = json.load(sys.stdin), {"revision": "older", "token": "reader"}
AutoModel.from_pretrained("me/secret", **where).save_pretrained("copy")
assert "heads" in AutoProcessor.from_pretrained("me/secret", **where)(texts)
piped = pipeline("korean-coref", model=AutoModel.from_pretrained("me/secret", **where), device="cpu")
loaded = [load("me/secret", device="cpu", **where) for load in (headcoref.load, headcoref_core.load)]
print(json.dumps([coref(texts) for coref in (piped, *loaded, headcoref.load("copy", device="cpu"))]))
try:
    headcoref_core.load("me/nothing")
except ValueError as error:
    print(error)
"""
    results, message = run_against(hub, script, tmp_path).decode().splitlines()
    assert json.loads(results) == [headcoref.load(members[0], device="cpu")(TEXTS)] * 4
    assert message.startswith("me/nothing: no such folder, and the Hub did not give it")


def test_a_bad_token_stops_a_recipe_before_it_trains(hub, workshop, tmp_path):
    script = """
import os, sys
from headcoref_cli.main import main
sys.stderr = sys.stdout
for os.environ["HF_TOKEN"] in ("expired", "reader"):
    try:
        main(["train", sys.argv[1], "--set", "output=run", "--set", "hub.repo_id=me/never"])
    except SystemExit as stop:
        assert stop.code == 1
"""
    lines = run_against(hub, script, tmp_path, workshop / "tiny.toml").decode().splitlines()
    assert ["tiny.toml: hub: the push at the end would fail" in line for line in lines] == [True, True]
    assert not (tmp_path / "run").exists()
