"""Pad blocks into the tensors of one batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from headcoref_core.blocks.inputs import BlockInput


def _send(array: np.ndarray, device: torch.device) -> Tensor:
    # CUDA takes its own copy before it returns. Apple's GPU would read the array later, when it is gone.
    return torch.from_numpy(array).to(device, non_blocking=device.type == "cuda")


def pad_on_device(arrays: Sequence[np.ndarray], device: torch.device, fill: float) -> Tensor:
    """Stack matrices, sending the device only their values. Writing and copying the padding would starve a GPU."""
    shapes = np.array([array.shape for array in arrays])
    values = _send(np.concatenate([array.ravel() for array in arrays]), device)
    limits = _send(shapes, device)
    rows, columns = (torch.arange(shapes[:, axis].max(), device=device) < limits[:, axis, None] for axis in (0, 1))
    inside = rows[:, :, None] & columns[:, None]
    return values.new_full(inside.shape, fill).masked_scatter_(inside, values)


def pad(arrays: Sequence[np.ndarray], device: torch.device, fill: float = 0) -> Tensor:
    """Stack arrays, padding every axis at its end. Integers become int64."""
    if device.type == "cuda" and arrays[0].ndim == 2 and arrays[0].size and arrays[0].dtype.kind != "i":
        return pad_on_device(arrays, device, fill)
    padded = np.full((len(arrays), *np.max([array.shape for array in arrays], axis=0)), fill, arrays[0].dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    tensor = _send(padded, device)
    return tensor.long() if padded.dtype.kind == "i" else tensor


def _mask(arrays: Sequence[np.ndarray], device: torch.device) -> Tensor:
    return pad([np.ones(len(array), bool) for array in arrays], device)


@dataclass
class ReadBatch:
    input_ids: Tensor  # [windows, subwords]
    attention_mask: Tensor  # [windows, subwords]
    edges: Tensor  # [blocks, morphemes, 2], positions in the flattened windows
    features: Tensor  # [blocks, morphemes, features]
    labels: Tensor  # [blocks, morphemes, 2]
    morpheme_mask: Tensor  # [blocks, morphemes]
    heads: Tensor  # [blocks, heads]
    partners: Tensor  # [blocks, heads]
    head_mask: Tensor  # [blocks, heads]
    start_mask: Tensor  # [blocks, heads, start offsets]
    end_mask: Tensor  # [blocks, heads, end offsets]
    schemes: Tensor  # [blocks]

    @classmethod
    def of(cls, blocks: Sequence[BlockInput], device: torch.device) -> "ReadBatch":
        windows = [window for block in blocks for window in block.windows]
        width, row, edges = max(map(len, windows)), 0, []
        for block in blocks:
            positions = [np.arange(len(window)) + at * width for at, window in enumerate(block.windows, row)]
            edges.append(np.concatenate(positions)[block.edges])
            row += len(block.windows)
        return cls(
            input_ids=pad(windows, device),
            attention_mask=_mask(windows, device),
            edges=pad(edges, device),
            features=pad([block.features for block in blocks], device),
            labels=pad([block.labels for block in blocks], device),
            morpheme_mask=_mask(edges, device),
            heads=pad([block.heads for block in blocks], device),
            partners=pad([block.partners for block in blocks], device),
            head_mask=_mask([block.heads for block in blocks], device),
            start_mask=pad([block.start_mask for block in blocks], device),
            end_mask=pad([block.end_mask for block in blocks], device),
            schemes=torch.tensor([block.scheme for block in blocks], device=device),
        )


@dataclass
class LinkBatch:
    head_places: Tensor  # [blocks, heads, places]
    candidate_places: Tensor  # [blocks, candidates, places]
    candidate_mask: Tensor  # [blocks, candidates]
    matches: Tensor  # [pairs, (block, head, candidate, relation bits)]

    @classmethod
    def of(cls, blocks: Sequence[BlockInput], device: torch.device) -> "LinkBatch":
        matches = np.concatenate([np.insert(block.matches, 0, row, axis=1) for row, block in enumerate(blocks)])
        return cls(
            head_places=pad([block.places[-len(block.heads) :] for block in blocks], device),
            candidate_places=pad([block.places for block in blocks], device),
            candidate_mask=_mask([block.places for block in blocks], device),
            matches=torch.from_numpy(matches).to(device).long(),
        )


@dataclass
class Batch:
    """Whole documents, so that every candidate's state is in the batch."""

    read: ReadBatch
    link: LinkBatch
    candidate_rows: Tensor  # [blocks, candidates], positions in the flattened [blocks, heads]

    @classmethod
    def of(cls, documents: Sequence[Sequence[BlockInput]], device: torch.device) -> "Batch":
        blocks = [block for document in documents for block in document]
        width, row, rows = max(len(block.heads) for block in blocks), 0, []
        for document in filter(None, documents):
            positions = np.concatenate([np.arange(len(b.heads)) + at * width for at, b in enumerate(document, row)])
            rows += [positions[block.candidates] for block in document]
            row += len(document)
        return cls(ReadBatch.of(blocks, device), LinkBatch.of(blocks, device), pad(rows, device))
