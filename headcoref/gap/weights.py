"""A trained system on disk: one safetensors file with what was trained, and a record of what lies under it."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from headcoref_core.atomic import replacing
from headcoref_core.errors import InputError

from .system import TrainedSystem
from .toolkit import Toolkit

WEIGHTS_FORMAT = 1
DEFAULT_FOLDER = Path("runs/gap")


def weights_file(folder: Path, name: str) -> Path:
    return folder / name / "weights.safetensors"


def trained_weights(system: nn.Module) -> dict[str, Tensor]:
    return {name: weight for name, weight in system.named_parameters() if weight.requires_grad}


def save_weights(folder: Path, name: str, system: TrainedSystem, tensors: dict[str, Tensor], run: Any) -> None:
    metadata = {
        "format_version": str(WEIGHTS_FORMAT),
        "system": name,
        "base": json.dumps(system.base()._asdict()),
        "training": json.dumps(run),
    }
    with replacing(weights_file(folder, name)) as temporary:
        save_file(tensors, temporary, metadata)


def training_record(folder: Path, name: str) -> dict[str, Any]:
    """What `save_weights` noted of the run. Empty if there are no whole weights."""
    try:
        with safe_open(weights_file(folder, name), "pt") as file:
            return dict(json.loads(file.metadata()["training"]))
    except (OSError, SafetensorError, KeyError, TypeError, ValueError):
        return {}


def load_weights(folder: Path, name: str, kind: type[TrainedSystem], toolkit: Toolkit) -> TrainedSystem:
    if not (path := weights_file(folder, name)).is_file():
        raise InputError(f"{path}: no such file. Train it with: headcoref gap-train {name} TRAIN.tsv VALIDATION.tsv")
    try:
        with safe_open(path, "pt") as file:
            metadata, tensors = file.metadata(), {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        if (version := int(metadata["format_version"])) > WEIGHTS_FORMAT:
            raise InputError(f"{path}: format version {version} needs a newer headcoref")
        stored_name, base = metadata["system"], json.loads(metadata["base"])
        base_name, base_checksum = base["name"], base["checksum"]
    except InputError:
        raise
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged, or not the weights of a GAP system ({error})") from None
    system = kind(toolkit)
    if stored_name == name and base_checksum != system.base().checksum:
        raise InputError(f"{path}: trained on top of {base_name}, whose vectors are not those of {system.base().name}")
    wanted = {key: weight.shape for key, weight in trained_weights(system).items()}
    if stored_name != name or wanted != {key: tensor.shape for key, tensor in tensors.items()}:
        raise InputError(f"{path}: these weights are of {stored_name}, and do not fit {name}")
    system.load_state_dict(tensors, strict=False)
    return system.requires_grad_(False).eval().to(toolkit.device)
