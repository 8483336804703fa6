"""Choose the back end."""

import importlib.util
import sys
from typing import Any

from headcoref_core.runtime.scorer import Scorer

from ..network.torch_backend import TorchBackend

BACKENDS = ("auto", "torch", "onnx")


def _installed(package: str) -> bool:
    try:
        return sys.modules.get(package) is not None or importlib.util.find_spec(package) is not None
    except ImportError:
        return False


def choose_backend(model: Any, tokenizer: Any, backend: str, threads: int | None) -> Scorer:
    """`auto` is ONNX Runtime on a CPU where headcoref is installed and the graph covers the model."""
    if backend not in BACKENDS:
        raise ValueError(f"Unknown backend {backend!r}. Choose from: {', '.join(BACKENDS)}.")
    if hasattr(model, "own_scorer"):
        if backend == "onnx":
            raise ValueError('The ONNX graph does not cover this kind of model. Use backend="torch".')
        return model.own_scorer(tokenizer, threads)
    on_cpu = model.device.type == "cpu"
    if backend == "onnx" and not on_cpu:
        raise ValueError('backend="onnx" runs on a CPU. Pass device="cpu", or use backend="torch".')
    if backend == "onnx" or (backend == "auto" and on_cpu and all(map(_installed, ("headcoref", "onnxruntime")))):
        from headcoref_core.runtime.onnx_backend import OnnxBackend, unsupported_setting

        obstacle = unsupported_setting(model.config)
        if obstacle is None:
            return OnnxBackend.from_model(model, tokenizer, threads)
        if backend == "onnx":
            raise ValueError(f'The ONNX graph does not cover {obstacle}. Use backend="torch".')
    return TorchBackend(model, tokenizer, threads)
