"""Bidirectional recurrent stacks: [batch, steps, input] and a mask in, [batch, steps, 2 · size] out."""

import importlib
import math
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from headcoref_core.settings import Settings

from .sru_scan import CellScan, shifted

_KEEP_CELL = 1e4


@cache
def _package_cell(input_size: int, size: int) -> Any:
    try:
        package = importlib.import_module("sru")
    except ImportError as error:
        raise ImportError('sru_implementation="package" needs the sru extra: pip install sru ninja') from error
    with torch.random.fork_rng(devices=[]):
        return package.SRUCell(input_size, size, bidirectional=True, rescale=False)


def _reverse_second_direction(states: Tensor) -> Tensor:
    return torch.stack([states[:, :, 0], states[:, :, 1].flip(0)], dim=2)


class SRULayer(nn.Module):
    """One bidirectional simple recurrent unit (Lei et al. 2018), with the parameters of the `sru` package."""

    def __init__(self, input_size: int, size: int, use_package: bool = False) -> None:
        super().__init__()
        self.size, self.use_package = size, use_package
        self.matrices = 3 if input_size == 2 * size else 4
        self.weight = nn.Parameter(torch.empty(input_size, 2 * size * self.matrices))
        self.weight_c = nn.Parameter(torch.empty(4 * size))
        self.bias = nn.Parameter(torch.empty(4 * size))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        bound = math.sqrt(3 / len(self.weight))
        nn.init.uniform_(self.weight, -bound, bound)
        nn.init.uniform_(self.weight_c, -0.5, 0.5)
        nn.init.zeros_(self.bias)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        inputs, mask = inputs.transpose(0, 1), mask.transpose(0, 1)
        if self.use_package:
            arguments = (inputs.contiguous(), None, ~mask)
            cell = _package_cell(len(self.weight), self.size)
            return torch.func.functional_call(cell, dict(self.named_parameters()), arguments)[0].transpose(0, 1)

        shape = (*mask.shape, 2, self.size)  # [steps, batch, direction, size]
        exact = torch.promote_types(self.weight.dtype, torch.float32)
        values, forget, reset, *skip = (inputs @ self.weight).to(exact).view(*shape, self.matrices).unbind(-1)
        forget_peephole, reset_peephole = self.weight_c.to(exact).view(2, 2, self.size)
        forget_bias, reset_bias = self.bias.view(2, 2, self.size)
        forget = (forget + forget_bias).masked_fill(~mask[..., None, None], _KEEP_CELL)
        cells = CellScan.apply(
            _reverse_second_direction(values).flatten(1),
            _reverse_second_direction(forget).flatten(1),
            forget_peephole.expand(shape[1:]).flatten(),
        ).view(shape)
        reset = torch.sigmoid(reset + reset_bias + reset_peephole * _reverse_second_direction(shifted(cells)))
        highway = skip[0] if skip else inputs.to(exact).reshape(shape)
        outputs = torch.lerp(highway, _reverse_second_direction(cells), reset).flatten(2) * mask[..., None]
        return outputs.transpose(0, 1).to(inputs.dtype)


class BiSRU(nn.Module):
    def __init__(
        self, input_size: int, size: int, layers: int, dropout: float = 0.0, use_package: bool = False
    ) -> None:
        super().__init__()
        self.rnn_lst = nn.ModuleList(SRULayer(2 * size if i else input_size, size, use_package) for i in range(layers))
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        for layer in self.rnn_lst:
            states = layer(self.dropout(states), mask)
        return states


class PackedRNN(nn.Module):
    """torch's GRU or LSTM, kept from reading the padding."""

    def __init__(self, kind: type[nn.GRU | nn.LSTM], input_size: int, size: int, layers: int, dropout: float) -> None:
        super().__init__()
        between = dropout if layers > 1 else 0.0
        self.rnn = kind(input_size, size, layers, batch_first=True, dropout=between, bidirectional=True)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        packed = nn.utils.rnn.pack_padded_sequence(self.dropout(states), mask.sum(1).cpu(), True, enforce_sorted=False)
        return nn.utils.rnn.pad_packed_sequence(self.rnn(packed)[0], True, total_length=mask.shape[1])[0]


def recurrent_stack(input_size: int, config: Settings) -> nn.Module:
    sizes = (input_size, config.rnn_size, config.rnn_layers, config.dropout)
    if config.rnn_type == "sru":
        return BiSRU(*sizes, use_package=config.sru_implementation == "package")
    if config.rnn_type not in ("gru", "lstm"):
        raise ValueError(f"Unknown rnn_type {config.rnn_type!r}. Choose sru, gru or lstm.")
    return PackedRNN(nn.GRU if config.rnn_type == "gru" else nn.LSTM, *sizes)
