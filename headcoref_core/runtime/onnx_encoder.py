"""The encoder's graph, written straight from its weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..settings import Settings
from .onnx_builder import Graph

# Up to here plain products are quicker than fused attention, which never holds all the scores at once.
_LONGEST_PLAIN_WINDOW = 256


def encoder_shapes(config: Any) -> dict[str, tuple[int, ...]]:
    """Every weight that the graph reads."""
    width, inner = config.hidden_size, config.intermediate_size
    embedded = config.embedding_size if config.model_type == "electra" else width
    rows = {"word": config.vocab_size, "position": config.max_position_embeddings, "token_type": config.type_vocab_size}
    modules: dict[str, tuple[int, ...]] = {"embeddings.LayerNorm": (embedded,)}
    if embedded != width:
        modules["embeddings_project"] = (width, embedded)
    of_layer = {
        f"attention.{part}": (width, width) for part in ("self.query", "self.key", "self.value", "output.dense")
    }
    of_layer |= {"intermediate.dense": (inner, width), "output.dense": (width, inner)}
    norms = dict.fromkeys(["attention.output.LayerNorm", "output.LayerNorm"], (width,))
    for number in range(config.num_hidden_layers):
        modules |= {f"encoder.layer.{number}.{name}": shape for name, shape in {**of_layer, **norms}.items()}
    return {
        **{f"encoder.embeddings.{kind}_embeddings.weight": (count, embedded) for kind, count in rows.items()},
        **{f"encoder.{name}.weight": shape for name, shape in modules.items()},
        **{f"encoder.{name}.bias": shape[:1] for name, shape in modules.items()},
    }


def encoder_graph(weights: Mapping[str, np.ndarray], settings: Settings, quantise: bool, first_arithmetic: bool) -> Any:
    """One window of subwords: [1, subwords] to [1, subwords, width]."""
    graph, config = Graph(prefix="encoder"), settings.encoder_config
    activate = graph.Relu if config.hidden_act == "relu" else graph.Gelu

    def linear(states: str, module: str) -> str:
        matrix, bias = weights[f"{module}.weight"].T, weights[f"{module}.bias"]
        return graph.int8_affine(states, matrix, bias) if quantise else graph.Add(graph.MatMul(states, matrix), bias)

    def add_and_normalise(states: str, skip: str, module: str) -> str:
        scale, shift = weights[f"{module}.LayerNorm.weight"], weights[f"{module}.LayerNorm.bias"]
        if first_arithmetic:
            return graph.SkipLayerNormalization(states, skip, scale, shift, epsilon=float(config.layer_norm_eps))
        # Given Add for Sum, ONNX Runtime would fuse them itself.
        return graph.LayerNormalization(graph.Sum(states, skip), scale, shift, epsilon=float(config.layer_norm_eps))

    def attend(*projected: str) -> str:
        heads, width = config.num_attention_heads, config.hidden_size
        if first_arithmetic or settings.window_length > _LONGEST_PLAIN_WINDOW:
            return graph.MultiHeadAttention(*projected, num_heads=heads)
        queries, keys, values = (
            graph.Transpose(graph.Reshape(states, [-1, heads, width // heads]), perm=[1, 0, 2]) for states in projected
        )
        shares = graph.Softmax(graph.FusedMatMul(queries, keys, transB=1, alpha=(width // heads) ** -0.5))
        return graph.Reshape(graph.Transpose(graph.MatMul(shares, values), perm=[1, 0, 2]), [1, -1, width])

    ids = graph.input("window", np.int64, [1, None])
    first_position = config.pad_token_id + 1 if "roberta" in config.model_type else 0
    positions = weights["encoder.embeddings.position_embeddings.weight"][None, first_position:]
    positions = positions + weights["encoder.embeddings.token_type_embeddings.weight"][0]
    states = add_and_normalise(
        graph.Gather(weights["encoder.embeddings.word_embeddings.weight"], ids),
        graph.Slice(positions, [0], graph.Shape(ids, start=1), [1]),
        "encoder.embeddings",
    )
    if "encoder.embeddings_project.weight" in weights:
        states = linear(states, "encoder.embeddings_project")
    for number in range(config.num_hidden_layers):
        layer = f"encoder.encoder.layer.{number}"
        projected = (linear(states, f"{layer}.attention.self.{part}") for part in ("query", "key", "value"))
        attended = linear(attend(*projected), f"{layer}.attention.output.dense")
        states = add_and_normalise(attended, states, f"{layer}.attention.output")
        inner = activate(linear(states, f"{layer}.intermediate.dense"))
        states = add_and_normalise(linear(inner, f"{layer}.output.dense"), states, f"{layer}.output")
    return graph.finish(states)
