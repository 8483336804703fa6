"""Run the network in ONNX Runtime, with int8 weights.

Int8 scales are taken from all that an operator sees. So the graphs work on one window or one block at a time, also
where a call holds several: a document's result cannot depend on its neighbours.
"""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from ..blocks.inputs import BlockInput, Reading
from ..settings import Settings
from .resolver import allowed_cores
from .scorer import Backend, checksum
from .working_ahead import work_ahead

try:
    import onnxruntime
except ImportError as error:  # The `try` is what tells remote-code loading that ONNX Runtime is optional.
    raise ImportError('backend="onnx" needs ONNX Runtime. Run: pip install onnx onnxruntime') from error

# A call this long hardly feels its wait for the interpreter, and longer ones leave cores idle at the end.
_MORPHEMES_A_CALL = 512


class Session:
    """A graph that is ready to run."""

    def __init__(self, graph: bytes, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        options.enable_mem_pattern = False  # It would keep a plan for every length seen.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._inputs = [put.name for put in self._session.get_inputs()]
        self._outputs = [put.name for put in self._session.get_outputs()]

    def __call__(self, **offered: Any) -> dict[str, Any]:
        """A graph takes only the inputs that its model's settings use."""
        outputs = self._session.run(self._outputs, {name: offered[name] for name in self._inputs})
        return dict(zip(self._outputs, outputs, strict=True))


def _in_calls(blocks: Iterator[BlockInput]) -> Iterator[list[BlockInput]]:
    batch, morphemes = [], 0
    for block in blocks:
        batch.append(block)
        if (morphemes := morphemes + len(block.edges)) >= _MORPHEMES_A_CALL:
            yield batch
            batch, morphemes = [], 0
    if batch:
        yield batch


class OnnxBackend(Backend):
    def __init__(self, config: Settings, tokenizer: Any, graphs: dict[str, bytes], threads: int | None) -> None:
        super().__init__(config, tokenizer)
        self.graphs, self.threads = graphs, threads or allowed_cores()
        self._sessions: dict[tuple[str, int, int], Session] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_sessions": {}}

    def fingerprint(self) -> str:
        return "onnx-" + checksum(self.graphs[name] for name in sorted(self.graphs))

    def _session(self, graph: str, threads: int = 1) -> Session:
        key = (graph, threads, os.getpid())  # A session's threads do not survive a fork.
        return self._sessions.get(key) or self._sessions.setdefault(key, Session(self.graphs[graph], threads))

    def _read_batch(self, reader: Session, batch: list[BlockInput]) -> list[tuple[BlockInput, Reading]]:
        with self.stopwatch("encoder and reader"):
            outputs = reader(
                each_ids=[np.concatenate(block.windows) for block in batch],
                each_window_lengths=[np.array(list(map(len, block.windows))) for block in batch],
                each_edges=[block.edges for block in batch],
                each_features=[block.features.astype(np.int64) for block in batch],
                each_labels=[block.labels.astype(np.int64) for block in batch],
                each_schemes=[np.array([block.scheme]) for block in batch],
                each_heads=[block.heads for block in batch],
                each_partners=[block.partners for block in batch],
                each_start_mask=[block.start_mask for block in batch],
                each_end_mask=[block.end_mask for block in batch],
            )
        return [
            (block, Reading(**{name.removeprefix("each_"): items[at] for name, items in outputs.items()}))
            for at, block in enumerate(batch)
        ]

    def read(self, blocks: Iterator[BlockInput]) -> Iterator[list[tuple[BlockInput, Reading]]]:
        batches = _in_calls(blocks)
        first = list(islice(batches, 2))
        # Cores work on different calls, unless there is only one.
        within, between = (self.threads, 1) if len(first) == 1 else (1, self.threads)
        jobs = (partial(self._read_batch, self._session("reader", within), batch) for batch in chain(first, batches))
        return work_ahead(jobs, between)

    def _link_block(self, inputs: BlockInput, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        places = {"head_places": inputs.places[-len(sources) :], "candidate_places": inputs.places}
        return self._session("linker")(sources=sources, targets=targets, matches=inputs.matches, **places)["links"]

    def link(self, batch: Sequence[tuple[BlockInput, np.ndarray, np.ndarray]]) -> list[np.ndarray]:
        with self.stopwatch("antecedents"):
            return [self._link_block(*block) for block in batch]
