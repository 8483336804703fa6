"""Run the network in ONNX Runtime, with int8 weights.

Int8 scales are taken from all that a call sees. So a call sees one window or one block, and cores work on
different blocks: a document's result cannot depend on its neighbours.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ..blocks.inputs import BlockInput, Reading
from ..blocks.layout import Block, Layout
from ..settings import Settings
from .resolver import allowed_cores
from .scorer import Backend, checksum

try:
    import onnxruntime
except ImportError as error:  # The `try` is what tells remote-code loading that ONNX Runtime is optional.
    raise ImportError('backend="onnx" needs ONNX Runtime. Run: pip install onnx onnxruntime') from error


class OnnxBackend(Backend):
    def __init__(self, config: Settings, tokenizer: Any, graphs: dict[str, bytes], threads: int | None) -> None:
        super().__init__(config, tokenizer)
        self.graphs, self.threads = graphs, threads or allowed_cores()
        self._sessions: dict[tuple[str, int, int], Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_sessions": {}}

    def fingerprint(self) -> str:
        return "onnx-" + checksum(self.graphs[name] for name in sorted(self.graphs))

    def _run(self, graph: str, threads: int = 1, **offered: np.ndarray) -> dict[str, np.ndarray]:
        """A graph takes only the inputs that its model's settings use."""
        key = (graph, threads, os.getpid())  # A session's threads do not survive a fork.
        if key not in self._sessions:
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = threads, 3
            options.enable_mem_pattern = False  # It would keep a plan for every length seen.
            options.add_session_config_entry("session.force_spinning_stop", "1")
            session = onnxruntime.InferenceSession(self.graphs[graph], options, providers=["CPUExecutionProvider"])
            names = [[put.name for put in puts] for puts in (session.get_inputs(), session.get_outputs())]
            self._sessions.setdefault(key, (session, *names))
        session, inputs, outputs = self._sessions[key]
        return dict(zip(outputs, session.run(None, {name: offered[name] for name in inputs}), strict=True))

    def _map(self, work: Callable[..., Any], jobs: Sequence[tuple[Any, ...]], sizes: list[int]) -> list[Any]:
        if min(self.threads, len(jobs)) == 1:
            return [work(*job) for job in jobs]
        # The largest go first, so that the cores finish together.
        with ThreadPoolExecutor(self.threads) as pool:
            futures = {at: pool.submit(work, *jobs[at]) for at in sorted(range(len(jobs)), key=lambda at: -sizes[at])}
        return [futures[at].result() for at in range(len(jobs))]

    def encode(self, window: np.ndarray, threads: int = 1) -> np.ndarray:
        [states] = self._run("encoder", threads, ids=window[None]).values()
        return states[0]

    def _read_block(self, layout: Layout, block: Block, scheme: int, threads: int) -> tuple[BlockInput, Reading]:
        inputs = self.prepare(layout, block, scheme)
        with self.stopwatch("encoder"):
            states = [self.encode(window, threads) for window in inputs.windows]
        with self.stopwatch("recurrences and starts"):
            outputs = self._run(
                "reader",
                1,
                subwords=np.concatenate(states),
                edges=inputs.edges,
                features=inputs.features.astype(np.int64),
                labels=inputs.labels.astype(np.int64),
                schemes=np.array([scheme]),
                heads=inputs.heads,
                partners=inputs.partners,
                start_mask=inputs.start_mask,
                end_mask=inputs.end_mask,
            )
        return inputs, Reading(**outputs)

    def _link_block(self, inputs: BlockInput, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        places = {"head_places": inputs.places[-len(sources) :], "candidate_places": inputs.places}
        with self.stopwatch("antecedents"):
            return self._run("linker", 1, sources=sources, targets=targets, matches=inputs.matches, **places)["links"]

    def read(self, blocks: Sequence[tuple[Layout, Block]], scheme: int) -> list[tuple[BlockInput, Reading]]:
        threads_a_block = self.threads if len(blocks) == 1 else 1
        jobs = [(layout, block, scheme, threads_a_block) for layout, block in blocks]
        return self._map(self._read_block, jobs, [block.morphemes.stop - block.morphemes.start for _, block in blocks])

    def link(self, blocks: Sequence[tuple[BlockInput, np.ndarray, np.ndarray]]) -> list[np.ndarray]:
        return self._map(self._link_block, blocks, [len(sources) * len(targets) for _, sources, targets in blocks])
