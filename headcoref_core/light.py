"""Load a model without importing torch or transformers, wherever ONNX Runtime can do the work."""

import importlib
import os
import shutil
from collections.abc import Sequence
from typing import Any

from .calls import Coref
from .clusters.options import Options
from .runtime.checkpoint_files import (
    HUB_OPTIONS,
    WEIGHTS_FILE,
    Checkpoint,
    blaming,
    checkpoint_folder,
    listed_models,
    read_settings,
    read_tokenizer,
    read_weights,
)
from .runtime.checks import check_backend, check_count, checked_options
from .runtime.ensemble import Ensemble
from .runtime.onnx_backend import OnnxBackend
from .runtime.onnx_graphs import BLUEPRINT_FILE, graphs_for, stored_blueprint, unsupported_setting
from .runtime.resolver import Resolver
from .runtime.scorer import Scorer

# NVIDIA, AMD, and either under WSL.
_GPU_DEVICES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")


def _has_gpu() -> bool:
    """Only a machine with a GPU's driver pays for asking torch."""
    has_driver = any(map(os.path.exists, _GPU_DEVICES)) or shutil.which("nvidia-smi")
    if not has_driver or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    try:
        return importlib.import_module("torch").cuda.is_available()
    except ImportError:
        return False


def _light_scorer(model: Any, threads: int | None, hub_options: dict[str, Any]) -> Scorer | str:
    """The scorer, or what keeps it from being made without torch."""
    if not isinstance(model, str | os.PathLike | None):
        return "A loaded model"
    folder = checkpoint_folder(model, **hub_options)
    kind, config = read_settings(folder)
    with blaming(folder / "config.json"):
        obstacle = unsupported_setting(config) if kind == "headcoref" else kind
        blueprint = None if obstacle else stored_blueprint(config, folder)
    if obstacle is not None:
        return f"{folder}: a model with {obstacle}"
    if blueprint is None:
        return f"{folder / BLUEPRINT_FILE} is missing, damaged or for other settings, and making it"
    tokenizer, weights = read_tokenizer(folder, config), read_weights(folder)
    if weights is None:
        return f"{folder}: a checkpoint in shards or in bfloat16"
    with blaming(folder / WEIGHTS_FILE):
        return OnnxBackend(config, tokenizer, graphs_for(blueprint, weights, config, folder), threads)


def _scorer(model: Any, hub_options: dict[str, Any], **how: Any) -> Scorer:
    backend, device = how["backend"], how["device"]
    if backend == "torch" or how["dtype"] is not None:
        need = 'backend="torch"' if backend == "torch" else "dtype="
    elif str(device) not in ("None", "cpu", "-1") or (device is None and backend == "auto" and _has_gpu()):
        need = f"device={device!r}"
    elif isinstance(found := _light_scorer(model, how["threads"], hub_options), Scorer):
        return found
    else:
        need = found
    try:
        heavy = importlib.import_module("headcoref")
    except ImportError as error:
        raise ImportError(f"{need} needs torch and transformers. Run: pip install torch transformers") from error
    return heavy.load(model, **hub_options, **how).resolver.scorer


def load(
    model: Checkpoint | Sequence[Checkpoint] | None = None,
    combine: str = "average",
    *,
    backend: str = "auto",
    device: Any = None,
    threads: int | None = None,
    dtype: Any = None,
    batch_size: int | None = None,
    **options: Any,
) -> Coref:
    """Like `headcoref.load`, but it turns to torch only for a GPU, or a model that the ONNX graphs do not cover."""
    check_backend(backend)
    check_count("threads", threads)
    hub_options = {name: options.pop(name) for name in HUB_OPTIONS if name in options}
    how = {"backend": backend, "device": device, "threads": threads, "dtype": dtype}
    members = [_scorer(member, hub_options, **how) for member in listed_models(model)]
    resolver = Resolver(Ensemble(members, combine) if len(members) > 1 else members[0], threads)
    return Coref(resolver, Options(**checked_options(resolver.config, options)), batch_size)
