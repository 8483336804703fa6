"""Choose the device and the back end."""

import importlib.util
import sys
from typing import Any

import torch

from headcoref_core.runtime.checks import check_backend
from headcoref_core.runtime.onnx_graphs import unsupported_setting
from headcoref_core.runtime.scorer import Scorer

from ..network.torch_backend import TorchBackend


def _installed(package: str) -> bool:
    try:
        return sys.modules.get(package) is not None or importlib.util.find_spec(package) is not None
    except ImportError:
        return False


def check_device(device: Any) -> None:
    try:
        if isinstance(device, str | torch.device):
            torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"Cannot use device {device!r}: {str(error).splitlines()[0]}") from None


def choose_device(device: Any, backend: str, model: Any) -> Any:
    """None leaves it to transformers. That would take Apple's GPU, where the recurrences are a loop of tiny kernels."""
    check_device(device)
    is_open = device is None and model.device.type == "cpu" and not getattr(model, "hf_device_map", None)
    return "cpu" if is_open and (backend == "onnx" or not torch.cuda.is_available()) else device


def choose_backend(model: Any, tokenizer: Any, backend: str, threads: int | None) -> Scorer:
    """`auto` is ONNX Runtime on a CPU where headcoref is installed and the graph covers the model."""
    check_backend(backend)
    if hasattr(model, "own_scorer"):
        if backend == "onnx":
            raise ValueError('The ONNX graph does not cover this kind of model. Use backend="torch".')
        return model.own_scorer(tokenizer, threads)
    on_cpu = model.device.type == "cpu"
    if backend == "onnx" and not on_cpu:
        raise ValueError('backend="onnx" runs on a CPU. Pass device="cpu", or use backend="torch".')
    if backend == "onnx" or (
        backend == "auto" and on_cpu and all(map(_installed, ("headcoref", "onnx", "onnxruntime")))
    ):
        obstacle = unsupported_setting(model.config) if model.dtype == torch.float32 else f"dtype={model.dtype}"
        if obstacle is None:
            from .live_onnx import LiveOnnxBackend

            return LiveOnnxBackend(model, tokenizer, threads)
        if backend == "onnx":
            raise ValueError(f'The ONNX graph does not cover {obstacle}. Use backend="torch".')
    return TorchBackend(model, tokenizer, threads)
