"""The one sequential part of an SRU: its cell states, with a hand-written gradient."""

import warnings
from functools import cache
from typing import Any

import torch
from torch import Tensor


@cache
def _gpu_kernels(device: torch.device) -> Any:
    try:
        from .sru_triton import KERNELS
    except ImportError:
        return None
    # Triton compiles at the first launch, and raises errors of many kinds, as when there is no C compiler.
    try:
        probe = torch.zeros(1, 1, device=device, dtype=torch.float32)
        KERNELS[0](probe, probe, probe[0])
        KERNELS[1](probe, probe)
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        warnings.warn(f"The SRU runs as a slower loop, since Triton cannot build its kernels: {cause}", stacklevel=2)
        return None
    return KERNELS


def _scan_forward(values: Tensor, gates: Tensor, peephole: Tensor) -> Tensor:
    cell = torch.zeros_like(peephole)
    cells = []
    for value, gate in zip(values.unbind(), gates.unbind(), strict=True):
        cell = torch.lerp(value, cell, torch.addcmul(gate, peephole, cell).sigmoid_())
        cells.append(cell)
    return torch.stack(cells)


def _scan_backward(gradients: Tensor, slopes: Tensor) -> Tensor:
    totals = gradients.clone()
    rows, slope_rows = totals.unbind(), slopes.unbind()
    for step in range(len(rows) - 1, 0, -1):
        rows[step - 1].addcmul_(rows[step], slope_rows[step])
    return totals


def _scans(like: Tensor) -> Any:
    kernels = like.is_cuda and like.dtype == torch.float32 and _gpu_kernels(like.device)
    return kernels or (_scan_forward, _scan_backward)


def shifted(cells: Tensor) -> Tensor:
    """Each step's previous cell state."""
    return torch.cat([torch.zeros_like(cells[:1]), cells[:-1]])


class CellScan(torch.autograd.Function):
    """c[t] = f·c[t-1] + (1-f)·values[t], where f = sigmoid(gates[t] + peephole·c[t-1]). Shapes: [steps, units]."""

    @staticmethod
    def forward(context: Any, values: Tensor, gates: Tensor, peephole: Tensor) -> Tensor:
        cells = _scans(values)[0](values.contiguous(), gates.contiguous(), peephole.contiguous())
        context.save_for_backward(values, gates, peephole, cells)
        return cells

    @staticmethod
    def symbolic(graph: Any, values: Any, gates: Any, peephole: Any) -> Any:
        """One node in an exported graph, which `runtime/onnx_filling.py` turns into a `Scan`."""
        return graph.op("headcoref::CellScan", values, gates, peephole).setType(values.type())

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor, Tensor, Tensor]:  # type: ignore[override]
        values, gates, peephole, cells = context.saved_tensors
        previous = shifted(cells)
        forget = torch.sigmoid(gates + peephole * previous)
        gate_slopes = (previous - values) * forget * (1 - forget)
        totals = _scans(values)[1](gradients.contiguous(), (forget + gate_slopes * peephole).contiguous())
        gate_gradients = totals * gate_slopes
        return totals * (1 - forget), gate_gradients, (gate_gradients * previous).sum(0)
