"""The SRU's two scans as GPU kernels: a loop in torch would launch thousands of tiny ones."""

import torch
from torch import Tensor

try:
    import triton
    import triton.language as tl
except ImportError as error:  # The `try` is what tells remote-code loading that Triton is optional.
    raise ImportError("The SRU's GPU kernels need Triton.") from error

LANES = 64


@triton.jit(do_not_specialize=["steps", "units"])
def _forward_kernel(
    values: tl.tensor,
    gates: tl.tensor,
    peephole: tl.tensor,
    cells: tl.tensor,
    steps: int,
    units: int,
    lanes: tl.constexpr,
) -> None:
    at = tl.program_id(0) * lanes + tl.arange(0, lanes)
    inside = at < units
    weight = tl.load(peephole + at, mask=inside)
    cell = tl.zeros([lanes], tl.float32)
    for _ in range(steps):
        value = tl.load(values + at, mask=inside)
        cell = value + tl.sigmoid(tl.load(gates + at, mask=inside) + weight * cell) * (cell - value)
        tl.store(cells + at, cell, mask=inside)
        at += units


@triton.jit(do_not_specialize=["steps", "units"])
def _backward_kernel(
    gradients: tl.tensor, slopes: tl.tensor, totals: tl.tensor, steps: int, units: int, lanes: tl.constexpr
) -> None:
    at = tl.program_id(0) * lanes + tl.arange(0, lanes)
    inside = at < units
    at += (steps - 1) * units
    carried = tl.zeros([lanes], tl.float32)
    for _ in range(steps):
        total = tl.load(gradients + at, mask=inside) + carried
        tl.store(totals + at, total, mask=inside)
        carried = total * tl.load(slopes + at, mask=inside)
        at -= units


def _launch(kernel: triton.JITFunction, *inputs: Tensor) -> Tensor:
    output = torch.empty_like(inputs[0])
    steps, units = output.shape
    with torch.cuda.device_of(output):
        kernel[(triton.cdiv(units, LANES),)](*inputs, output, steps, units, LANES, num_warps=2)
    return output


KERNELS = (lambda *inputs: _launch(_forward_kernel, *inputs), lambda *inputs: _launch(_backward_kernel, *inputs))
