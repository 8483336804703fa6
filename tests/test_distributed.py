"""Real processes: two that train together, and one that is killed."""

import json
import signal
import socket

import pytest
import torch
from helpers import ROOT, run_python, train_tiny, weights_in

# Adam hides a gradient's size, and turns rounding noise into a full step. Plain descent does neither.
WITH_SGD = """
import torch
torch.optim.AdamW = lambda groups, **_: torch.optim.SGD(groups)
"""
SETTINGS = ["model.dropout=0", "encoder.dropout=0", "training={learning_rate=0.1, max_gradient_norm=1000}"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def as_flags(overrides):
    return [flag for override in overrides for flag in ("--set", override)]


@pytest.mark.slow
def test_two_processes_make_the_update_of_one_with_twice_the_batch(workshop, tmp_path, monkeypatch):
    # Seven documents of different lengths in steps of six: the second step leaves one process with none.
    script = tmp_path / "launch.py"
    script.write_text(
        f"{WITH_SGD}\nimport runpy\nrunpy.run_path({str(ROOT / 'train_accelerate.py')!r}, run_name='__main__')"
    )
    launch = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        2,
        "--master-addr",
        "127.0.0.1",
        "--master-port",
        free_port(),
    ]
    flags = as_flags([*SETTINGS, f"output={tmp_path}/two", "training.batch_size=3"])
    run_python(
        *launch, script, workshop / "tiny.toml", *flags, env={"ACCELERATE_USE_CPU": "true", "GLOO_SOCKET_IFNAME": "lo"}
    )
    report = json.loads((tmp_path / "two/training.json").read_text())
    assert (report["processes"], report["steps"]) == (2, 4)

    monkeypatch.setattr(torch.optim, "AdamW", lambda groups, **_: torch.optim.SGD(groups))
    one = train_tiny(workshop, tmp_path / "one", *SETTINGS, "training.batch_size=6")
    train_tiny(workshop, tmp_path / "accumulated", *SETTINGS, "training={batch_size=2, gradient_accumulation=3}")
    train_tiny(workshop, tmp_path / "half", *SETTINGS, "training.batch_size=3")
    assert report["best"]["mean"] == pytest.approx(one["best"]["mean"], abs=1e-3)
    for same in ("two", "accumulated"):
        torch.testing.assert_close(weights_in(tmp_path / same), weights_in(tmp_path / "one"), atol=1e-5, rtol=0)
    with pytest.raises(AssertionError):
        torch.testing.assert_close(weights_in(tmp_path / "half"), weights_in(tmp_path / "one"), atol=1e-3, rtol=0)


KILLER = """
import os, signal, sys
import headcoref.training.state as state, headcoref.hub.pretrained as pretrained
from headcoref_cli.main import main

moment, saves, save_file = sys.argv.pop(1), [], state.save_file

def save_half_and_die(tensors, path, metadata):
    save_file(tensors, path, metadata)
    saves.append(path)
    if moment == "state" and len(saves) == 2:
        os.truncate(path, 1000)
        os.kill(os.getpid(), signal.SIGKILL)

def die_in_the_final_save(folder, config):
    os.truncate(f"{folder}/model.safetensors", 1000)
    os.kill(os.getpid(), signal.SIGKILL)

state.save_file, pretrained.write_card = save_half_and_die, die_in_the_final_save
main()
"""


@pytest.mark.slow
def test_a_run_killed_while_saving_resumes_to_the_same_weights(workshop, tmp_path):
    settings = ["training={epochs=3, save_steps=3}"]
    whole = train_tiny(workshop, tmp_path / "whole", *settings)
    flags = as_flags([*settings, f"output={tmp_path}/killed"])
    for moment, resumed_at in (("state", b" 0/12"), ("checkpoint", b" 3/12")):
        done = run_python("-c", KILLER, moment, "train", workshop / "tiny.toml", *flags, check=False)
        assert done.returncode == -signal.SIGKILL
        assert resumed_at in done.stderr
    assert train_tiny(workshop, tmp_path / "killed", *settings) == whole
    torch.testing.assert_close(weights_in(tmp_path / "killed"), weights_in(tmp_path / "whole"), atol=0, rtol=0)
    assert not list((tmp_path / "killed").glob("*training-state*"))
