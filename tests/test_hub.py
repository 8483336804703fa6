import json
import threading

import pytest
from fake_hub import FakeHub
from helpers import STORIES, WITHOUT_PACKAGE, run_python
from huggingface_hub import ModelCard

import headcoref

TEXTS = [story["text"] for story in STORIES]
NAMES = ["me/model", "me/pipeline", "me/trainer", "me/command"]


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
    assert {"model.safetensors", "tokenizer.json", "pipeline_headcoref.py", "sru_scan.py"} <= files.keys()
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
from transformers import AutoModel, pipeline
texts = json.load(sys.stdin)
for name in {NAMES}:
    assert AutoModel.from_pretrained(name, trust_remote_code=True).config.rnn_size == 16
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
    done = run_python("-m", "headcoref_cli", "push", members[0], "me/model", env=environment, check=False)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"cannot reach the Hub" in done.stderr
