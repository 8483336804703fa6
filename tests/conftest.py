import os
from pathlib import Path

import pytest
from accelerate.state import AcceleratorState
from helpers import ROOT, STORIES, tiny_encoder, train_tiny, write_jsonl
from hypothesis import settings

import headcoref
from headcoref.loading import load_checkpoint
from headcoref_cli.main import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["HEADCOREF_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def fresh_accelerator():
    """Accelerate keeps the first precision that it is given for the rest of the process."""
    AcceleratorState._reset_state(reset_partial_state=True)


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("HEADCOREF_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public corpora are not here; set HEADCOREF_DATA")
    return folder


@pytest.fixture(scope="session")
def coref(private_cache):
    return headcoref.load(device="cpu")


@pytest.fixture(scope="session")
def torch_coref():
    return headcoref.load(backend="torch", device="cpu")


@pytest.fixture(scope="session")
def tokenizer():
    return load_checkpoint()[1]


@pytest.fixture(scope="session")
def workshop(tmp_path_factory, tokenizer):
    """A folder with a tiny encoder, a tiny corpus and a recipe for them."""
    folder = tmp_path_factory.mktemp("workshop")
    tiny_encoder(tokenizer).save_pretrained(folder / "encoder")
    tokenizer.save_pretrained(folder / "encoder")
    write_jsonl(folder / "stories.jsonl", STORIES)
    (folder / "tiny.toml").write_text(f"""
        output = "{folder}/run"
        data_dir = "{folder}"
        train = "stories.jsonl"
        dev = "stories.jsonl"
        encoder.name = "{folder}/encoder"
        model = {{ rnn_size = 16, link_pointer_size = 16, start_pointer_size = 8, match_size = 8, feature_size = 16 }}
        training = {{ epochs = 2, batch_size = 2, learning_rate = 0.01, encoder_learning_rate = 0.001 }}
    """)
    return folder


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and gives its exit code, output and errors."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return (stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def members(workshop):
    """Two tiny models, trained from different seeds."""
    for seed in (1, 2):
        train_tiny(workshop, workshop / f"member-{seed}", f"training={{seed={seed}, epochs=25, patience=25}}")
    return [str(workshop / f"member-{seed}") for seed in (1, 2)]
