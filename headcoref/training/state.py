"""A run's state, in one safetensors file that is replaced whole or not at all."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from headcoref_core.atomic import replacing
from headcoref_core.errors import InputError

from ..hub.pretrained import naming_failed_write

STATE_FORMAT = 1
STATE_FILE = "training-state.safetensors"


@dataclass
class Progress:
    """The order of the data and the random numbers follow from `step`, so neither is stored."""

    fingerprint: str
    documents_a_step: int
    total_steps: int
    step: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)
    loss_scaler: dict[str, Any] = field(default_factory=dict)

    @property
    def best(self) -> dict[str, Any] | None:
        return max(self.history, key=lambda epoch: epoch["mean"], default=None)


def save_state(
    folder: Path, progress: Progress, model: torch.nn.Module, optimizer: torch.optim.Optimizer, best: dict[str, Tensor]
) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    tensors |= {f"best/{name}": tensor for name, tensor in best.items()}
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": tensor for name, tensor in moments.items()}
    metadata = {"format_version": str(STATE_FORMAT), "progress": json.dumps(asdict(progress))}
    with naming_failed_write(folder / STATE_FILE), replacing(folder / STATE_FILE) as temporary:
        save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, temporary, metadata)


def stored_shape(folder: Path, weight: str) -> list[int] | None:
    """None where there is no sound state. `load_state` says what is wrong with one."""
    with suppress(OSError, SafetensorError), safe_open(folder / STATE_FILE, "pt") as file:
        return file.get_slice(f"model/{weight}").get_shape()
    return None


def load_state(
    folder: Path, fresh: Progress, model: torch.nn.Module, optimizer: torch.optim.Optimizer
) -> tuple[Progress, dict[str, Tensor]]:
    """Restore the model and the optimizer, and return the progress and the best weights so far."""
    path = folder / STATE_FILE
    try:
        with safe_open(path, "pt") as file:
            metadata, tensors = file.metadata(), {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        version = int(metadata["format_version"])
        progress = Progress(**json.loads(metadata["progress"])) if version <= STATE_FORMAT else fresh
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged training state ({error}). Delete it to start again.") from None
    if version > STATE_FORMAT:
        raise InputError(f"{path}: format version {version} needs a newer headcoref")
    if progress.documents_a_step != fresh.documents_a_step and progress.fingerprint == fresh.fingerprint:
        raise InputError(f"{path}: this run was started on another number of processes. Resume it on as many.")
    if (progress.fingerprint, progress.total_steps) != (fresh.fingerprint, fresh.total_steps):
        raise InputError(f"{path}: this run had another recipe or other data. Choose another output, or delete it.")

    def part(prefix: str) -> dict[str, Tensor]:
        return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}

    model.load_state_dict(part("model/"))
    moments: dict[int, dict[str, Tensor]] = {}
    for name, tensor in part("optimizer/").items():
        index, moment = name.split("/")
        moments.setdefault(int(index), {})[moment] = tensor
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
    return progress, part("best/")
