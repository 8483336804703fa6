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
from .onnx_cache import graphs_for
from .resolver import allowed_cores
from .scorer import Backend, checksum

try:
    import onnxruntime
except ImportError as error:  # The `try` is what tells remote-code loading that ONNX Runtime is optional.
    raise ImportError('backend="onnx" needs ONNX Runtime. Run: pip install onnx onnxruntime') from error

_ENCODERS = ("bert", "electra", "roberta", "xlm-roberta")
_REQUIRED_SETTINGS = ("use_attention_masking", "use_head_targets", "use_start_pointer")


def unsupported_setting(config: Settings) -> str | None:
    """What keeps a model off this back end, if anything."""
    encoder = config.encoder_config
    if encoder.model_type not in _ENCODERS:
        return f"{encoder.model_type} encoders"
    if encoder.hidden_act != "gelu":
        return f"the {encoder.hidden_act} activation"
    if config.use_discourse:
        return "use_discourse"
    return next((f"{name}=False" for name in _REQUIRED_SETTINGS if not getattr(config, name)), None)


class OnnxBackend(Backend):
    def __init__(self, config: Settings, tokenizer: Any, graphs: dict[str, bytes], threads: int | None) -> None:
        super().__init__(config, tokenizer)
        self.graphs, self.threads = graphs, threads or allowed_cores()
        self._sessions: dict[tuple[str, int, int], Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_sessions": {}}

    @classmethod
    def from_model(cls, model: Any, tokenizer: Any, threads: int | None) -> "OnnxBackend":
        return cls(model.config, tokenizer, graphs_for(model), threads)

    def fingerprint(self) -> str:
        return "onnx-" + checksum(self.graphs[name] for name in sorted(self.graphs))

    def _run(self, graph: str, threads: int = 1, **inputs: np.ndarray) -> list[np.ndarray]:
        key = (graph, threads, os.getpid())  # A session's threads do not survive a fork.
        if key not in self._sessions:
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = threads, 3
            options.enable_mem_pattern = False  # It would keep a plan for every length seen.
            options.add_session_config_entry("session.force_spinning_stop", "1")
            session = onnxruntime.InferenceSession(self.graphs[graph], options, providers=["CPUExecutionProvider"])
            self._sessions.setdefault(key, session)
        return self._sessions[key].run(None, inputs)

    def _map(self, work: Callable[..., Any], jobs: Sequence[tuple[Any, ...]], sizes: list[int]) -> list[Any]:
        if min(self.threads, len(jobs)) == 1:
            return [work(*job) for job in jobs]
        # The largest go first, so that the cores finish together.
        with ThreadPoolExecutor(self.threads) as pool:
            futures = {at: pool.submit(work, *jobs[at]) for at in sorted(range(len(jobs)), key=lambda at: -sizes[at])}
        return [futures[at].result() for at in range(len(jobs))]

    def encode(self, window: np.ndarray, threads: int = 1) -> np.ndarray:
        return self._run("encoder", threads, ids=window[None])[0][0]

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
                scheme=np.array([scheme]),
                heads=inputs.heads,
                start_mask=inputs.start_mask,
                **({"end_mask": inputs.end_mask} if self.config.end_offsets else {}),
            )
        return inputs, Reading(*outputs)

    def _link_block(self, inputs: BlockInput, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        places = {"head_places": inputs.places[-len(sources) :], "candidate_places": inputs.places}
        matches = {"matches": inputs.matches.astype(np.int64)} if self.config.use_pair_features else {}
        with self.stopwatch("antecedents"):
            return self._run("linker", 1, sources=sources, targets=targets, **places, **matches)[0]

    def read(self, blocks: Sequence[tuple[Layout, Block]], scheme: int) -> list[tuple[BlockInput, Reading]]:
        threads_a_block = self.threads if len(blocks) == 1 else 1
        jobs = [(layout, block, scheme, threads_a_block) for layout, block in blocks]
        return self._map(self._read_block, jobs, [block.morphemes.stop - block.morphemes.start for _, block in blocks])

    def link(self, blocks: Sequence[tuple[BlockInput, np.ndarray, np.ndarray]]) -> list[np.ndarray]:
        return self._map(self._link_block, blocks, [len(sources) * len(targets) for _, sources, targets in blocks])
