"""ONNX Runtime for a loaded model, whose weights its owner may change."""

from collections.abc import Iterable, Iterator
from typing import Any

from headcoref_core.blocks.inputs import BlockScores
from headcoref_core.blocks.layout import Layout
from headcoref_core.runtime.onnx_backend import OnnxBackend
from headcoref_core.runtime.onnx_graphs import build_graphs

from .graphs import blueprint_of, graphs_of, weights_of

_SAMPLES = 16


def _weights_state(model: Any) -> list[tuple[int, int, list[float]]]:
    """Hashing every weight at each call would take longer than a short text does.

    torch counts changes in place, except those through `.data`, which a few values of each tensor show.
    """
    return [
        (
            weight.data_ptr(),
            0 if weight.is_inference() else weight._version,
            weight.data.reshape(-1)[:: 1 + weight.numel() // _SAMPLES].tolist(),
        )
        for weight in model.parameters()
    ]


class LiveOnnxBackend(OnnxBackend):
    def __init__(self, model: Any, tokenizer: Any, threads: int | None) -> None:
        super().__init__(model.config, tokenizer, graphs_of(model), threads)
        self.model, self._built_from = model, _weights_state(model)

    def __getstate__(self) -> dict[str, Any]:
        self._follow_weights()
        return {**super().__getstate__(), "_built_from": []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._built_from = _weights_state(self.model)

    def _follow_weights(self) -> None:
        if (state := _weights_state(self.model)) != self._built_from:
            # Not through the cache, which a training loop would fill.
            self.graphs = build_graphs(blueprint_of(self.model), weights_of(self.model), self.config)
            self._sessions, self._built_from = {}, state

    def fingerprint(self) -> str:
        self._follow_weights()
        return super().fingerprint()

    def score(self, layouts: Iterable[Layout], scheme: str | None) -> Iterator[BlockScores]:
        self._follow_weights()
        return super().score(layouts, scheme)
