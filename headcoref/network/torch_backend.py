"""Run the network in torch: block by block on a CPU, in half-precision batches on a GPU."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import islice
from threading import Lock
from typing import Any

import numpy as np
import torch

from headcoref_core.blocks.inputs import BlockInput, Reading
from headcoref_core.runtime.scorer import Backend, checksum

from .batching import LinkBatch, ReadBatch, pad

_BLOCKS_ON_A_GPU = 16
# torch's thread count is shared, so two callers at once would each put back the other's.
_changing_threads = Lock()
_FIRST_PROCESS = os.getpid()


def _unlock() -> None:
    global _changing_threads
    _changing_threads = Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock)


@contextmanager
def _using_threads(count: int) -> Iterator[None]:
    with _changing_threads:
        callers_count = torch.get_num_threads()
        torch.set_num_threads(count)
        try:
            yield
        finally:
            torch.set_num_threads(callers_count)


@contextmanager
def running(model: Any, threads: int | None) -> Iterator[None]:
    if os.getpid() != _FIRST_PROCESS:
        threads = 1  # torch's threads do not survive a fork, and a child that waits for them hangs.
    with (
        nullcontext() if threads is None else _using_threads(threads),
        torch.inference_mode(),
        torch.autocast("cuda", torch.float16, model.device.type == "cuda"),
    ):
        yield


def weights_fingerprint(model: Any) -> str:
    return "torch-" + checksum(tensor.float().cpu().numpy().tobytes() for tensor in model.state_dict().values())


class TorchBackend(Backend):
    def __init__(self, model: Any, tokenizer: Any, threads: int | None = None) -> None:
        super().__init__(model.config, tokenizer)
        self.model, self.threads = model, threads

    def fingerprint(self) -> str:
        return weights_fingerprint(self.model)

    def read(self, blocks: Iterator[BlockInput]) -> Iterator[list[tuple[BlockInput, Reading]]]:
        # On a CPU padding only costs time, and a block that runs alone cannot be affected by its neighbours.
        while batch := list(islice(blocks, 1 if self.model.device.type == "cpu" else _BLOCKS_ON_A_GPU)):
            with self.stopwatch("encoder and reader"), running(self.model, self.threads):
                states = self.model.read(ReadBatch.of(batch, self.model.device))._asdict()
                arrays = {name: s.float().cpu().numpy() for name, s in states.items() if isinstance(s, torch.Tensor)}
            yield [
                (block, Reading(**{name: array[row, : len(block.heads)] for name, array in arrays.items()}))
                for row, block in enumerate(batch)
            ]

    def link(self, batch: Sequence[tuple[BlockInput, np.ndarray, np.ndarray]]) -> list[np.ndarray]:
        device = self.model.device
        inputs, sources, targets = zip(*batch, strict=True)
        with self.stopwatch("antecedents"), running(self.model, self.threads):
            states = (pad(arrays, device).to(self.model.dtype) for arrays in (sources, targets))
            links = self.model.antecedent_pointer(*states, LinkBatch.of(inputs, device)).cpu().numpy()
        return [links[row, : len(block.heads), : 1 + len(block.candidates)] for row, block in enumerate(inputs)]
