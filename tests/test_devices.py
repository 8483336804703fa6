"""Decisions about devices that may not be here, made against stand-ins."""

import sys
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import tiny_model

from headcoref import HeadCorefPipeline
from headcoref.network import batching, sru_scan
from headcoref.training import teachers
from headcoref_core.runtime.onnx_backend import OnnxBackend


def test_triton_without_a_compiler_gives_the_loop_and_one_warning(monkeypatch):
    def launch(*_):
        raise RuntimeError("Failed to find C compiler.")

    monkeypatch.setitem(sys.modules, "headcoref.network.sru_triton", SimpleNamespace(KERNELS=(launch, launch)))
    on_cuda = SimpleNamespace(is_cuda=True, dtype=torch.float32, device=torch.device("cpu"))
    with warnings.catch_warnings(record=True, action="always") as seen:
        chosen = [sru_scan._scans(on_cuda) for _ in range(2)]
    sru_scan._gpu_kernels.cache_clear()
    assert chosen == [(sru_scan._scan_forward, sru_scan._scan_backward)] * 2
    assert ["C compiler" in str(warning.message) for warning in seen] == [True]


def test_apple_silicon_gets_onnx_on_the_cpu(tokenizer, monkeypatch):
    monkeypatch.setattr("transformers.pipelines.base.is_torch_mps_available", lambda *_: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    coref = HeadCorefPipeline(tiny_model(tokenizer), tokenizer)
    assert coref.device.type == "cpu" and isinstance(coref.resolver.scorer, OnnxBackend)


@pytest.mark.parametrize(("device", "in_background"), [("mps", False), ("cuda", True)])
def test_only_cuda_copies_a_temporary_array_in_the_background(monkeypatch, device, in_background):
    copies = []
    monkeypatch.setattr(torch.Tensor, "to", lambda tensor, _, non_blocking: copies.append(non_blocking) or tensor)
    batching.pad([np.arange(3)], torch.device(device))
    assert copies == [in_background]


def test_teachers_go_to_their_processs_device_inside_a_process_group(tokenizer, monkeypatch):
    monkeypatch.setattr(teachers, "load_checkpoint", lambda _: (tiny_model(tokenizer), tokenizer))
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    ensemble = teachers._load_teachers(["a", "b"], "average", torch.device("meta")).scorer
    assert [member.model.device.type for member in ensemble.members] == ["meta", "meta"]
