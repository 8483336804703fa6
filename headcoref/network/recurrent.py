"""Bidirectional recurrent stacks: [batch, steps, input] in, [batch, steps, 2 · size] out. No mask, no padding."""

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

    def forward(self, inputs: Tensor, mask: Tensor | None) -> Tensor:
        blocks, inputs = len(inputs), inputs.transpose(0, 1).contiguous()  # [steps, batch, input]
        padding = None if mask is None else ~mask.transpose(0, 1)
        if self.use_package:
            cell, arguments = _package_cell(len(self.weight), self.size), (inputs, None, padding)
            return torch.func.functional_call(cell, dict(self.named_parameters()), arguments)[0].transpose(0, 1)

        exact, width = torch.promote_types(self.weight.dtype, torch.float32), 2 * self.size
        matrices = self.weight.view(-1, width, self.matrices).permute(2, 0, 1).contiguous().unbind()
        values, forget, reset, *skip = (inputs @ matrix for matrix in matrices)  # each [steps, batch, 2 · size]
        forget_peephole, reset_peephole = self.weight_c.to(exact).view(2, width).unbind()
        forget_bias, reset_bias = self.bias.to(exact).view(2, width).unbind()
        forget = forget + forget_bias
        if padding is not None:
            forget = forget.masked_fill(padding[..., None], _KEEP_CELL)
        cells = CellScan.apply(
            self._reverse_second_direction(values.to(exact)).view(-1, blocks * width),
            self._reverse_second_direction(forget).view(-1, blocks * width),
            forget_peephole.repeat(blocks),
        ).view(-1, blocks, width)
        reset = torch.sigmoid(reset + reset_bias + reset_peephole * self._reverse_second_direction(shifted(cells)))
        highway = (skip[0] if skip else inputs).to(exact)
        outputs = highway + reset * (self._reverse_second_direction(cells) - highway)
        if padding is not None:
            outputs = outputs.masked_fill(padding[..., None], 0)
        return outputs.transpose(0, 1).to(inputs.dtype)

    def _reverse_second_direction(self, states: Tensor) -> Tensor:
        forward, backward = states.split([self.size, self.size], dim=2)
        return torch.cat([forward, backward.flip(0)], dim=2)


class BiSRU(nn.Module):
    def __init__(
        self, input_size: int, size: int, layers: int, dropout: float = 0.0, use_package: bool = False
    ) -> None:
        super().__init__()
        self.rnn_lst = nn.ModuleList(SRULayer(2 * size if i else input_size, size, use_package) for i in range(layers))
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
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

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        if mask is None:
            return self.rnn(self.dropout(states))[0]
        packed = nn.utils.rnn.pack_padded_sequence(self.dropout(states), mask.sum(1).cpu(), True, enforce_sorted=False)
        return nn.utils.rnn.pad_packed_sequence(self.rnn(packed)[0], True, total_length=mask.shape[1])[0]


def recurrent_stack(input_size: int, config: Settings) -> nn.Module:
    sizes = (input_size, config.rnn_size, config.rnn_layers, config.dropout)
    if config.rnn_type == "sru":
        return BiSRU(*sizes, use_package=config.sru_implementation == "package")
    if config.rnn_type not in ("gru", "lstm"):
        raise ValueError(f"Unknown rnn_type {config.rnn_type!r}. Choose sru, gru or lstm.")
    return PackedRNN(nn.GRU if config.rnn_type == "gru" else nn.LSTM, *sizes)
