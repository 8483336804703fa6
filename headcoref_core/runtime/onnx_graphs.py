"""The network as three ONNX graphs, written straight from its weights.

Tracing would fix the recurrences' length and take many seconds. Each function here mirrors a module of `layers.py`,
without the batch axis, and the tests hold the two to the same outputs.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..blocks.features import BUCKET_OF_DISTANCE, BUCKETS, active_columns
from ..blocks.inputs import MASKED
from ..blocks.matching import STRING_RELATIONS
from ..settings import Settings
from .onnx_builder import Graph
from .onnx_recurrent import recurrent_stack


def _encoder(graph: Graph, config: Any) -> bytes:
    """One window of subwords: [1, subwords] to [1, subwords, width]."""
    weights = graph.weights

    def add_and_normalise(states: str, skip: str, module: str) -> str:
        scale, shift = weights[f"{module}.LayerNorm.weight"], weights[f"{module}.LayerNorm.bias"]
        return graph.SkipLayerNormalization(states, skip, scale, shift, epsilon=config.layer_norm_eps)

    ids = graph.input("ids", np.int64, [1, None])
    first_position = config.pad_token_id + 1 if "roberta" in config.model_type else 0
    positions = weights["encoder.embeddings.position_embeddings.weight"][None, first_position:]
    positions = positions + weights["encoder.embeddings.token_type_embeddings.weight"][0]
    states = add_and_normalise(
        graph.Gather(weights["encoder.embeddings.word_embeddings.weight"], ids),
        graph.Slice(positions, [0], graph.Shape(ids, start=1), [1]),
        "encoder.embeddings",
    )
    if "encoder.embeddings_project.weight" in weights:
        states = graph.linear(states, "encoder.embeddings_project")
    for number in range(config.num_hidden_layers):
        layer = f"encoder.encoder.layer.{number}"
        projected = (graph.linear(states, f"{layer}.attention.self.{part}") for part in ("query", "key", "value"))
        attended = graph.MultiHeadAttention(*projected, num_heads=config.num_attention_heads)
        attended = graph.linear(attended, f"{layer}.attention.output.dense")
        states = add_and_normalise(attended, states, f"{layer}.attention.output")
        inner = graph.Gelu(graph.linear(states, f"{layer}.intermediate.dense"))
        states = add_and_normalise(graph.linear(inner, f"{layer}.output.dense"), states, f"{layer}.output")
    return graph.serialise(states)


def _feature_embedding(graph: Graph, pooled: str, config: Settings) -> str:
    weights = graph.weights
    features = graph.Gather(graph.input("features", np.int64, [None, None]), active_columns(config), axis=1)
    embedded = graph.ReduceSum(graph.Gather(weights["features.table.weight"], features), [1], keepdims=0)
    embedded = graph.Add(
        embedded, graph.Gather(weights["features.schemes.weight"], graph.input("scheme", np.int64, [1]))
    )
    labels = graph.input("labels", np.int64, [None, 2])
    for column, kind in enumerate(("dependency", "entity")):
        if (table := weights.get(f"features.labels.{kind}.weight")) is not None:
            given = graph.Gather(labels, column, axis=1)
            label = graph.Gather(table, given)
            if config.use_tagging_heads:
                guessed = graph.MatMul(graph.Softmax(graph.linear(pooled, f"features.taggers.{kind}")), table[1:])
                label = graph.Where(graph.Unsqueeze(graph.Greater(given, 0), [1]), label, guessed)
            embedded = graph.Add(embedded, label)
    return embedded


def _gated_self_attention(graph: Graph, heads: str, width: int) -> str:
    scores = graph.dot(graph.Mul(graph.linear(heads, "self_attention.bilinear"), width**-0.5), heads)
    joined = graph.Concat(heads, graph.MatMul(graph.Softmax(scores), heads), axis=1)
    return graph.Mul(graph.Sigmoid(graph.linear(joined, "self_attention.gate")), joined)


def _queries(graph: Graph, states: str, pointer: str, size: int) -> str:
    source = graph.Elu(graph.linear(states, f"{pointer}.biaffine.source"))
    return graph.Mul(graph.linear(source, f"{pointer}.biaffine.bilinear"), size**-0.5)


def _keys(graph: Graph, states: str, pointer: str) -> str:
    return graph.Elu(graph.linear(states, f"{pointer}.biaffine.target"))


def _edge_pointer(graph: Graph, edge: str, heads: str, morphemes: str, config: Settings) -> str:
    module, offsets = f"{edge}_pointer", getattr(config, f"{edge}_offsets")
    scores = graph.dot(_queries(graph, heads, module, config.start_pointer_size), _keys(graph, morphemes, module))
    edges = graph.Max(graph.Sub(graph.Unsqueeze("heads", [1]), np.array(offsets)), 0)
    edges = graph.Min(edges, graph.Sub(graph.Shape(morphemes, end=1), 1))
    scores = graph.Add(graph.GatherElements(scores, edges, axis=1), graph.linear(heads, f"{module}.length"))
    return graph.LogSoftmax(graph.Where(graph.input(f"{edge}_mask", bool, [None, None]), scores, MASKED))


def _reader(graph: Graph, config: Settings) -> bytes:
    """One block, from its subwords' states to a `Reading`."""
    subwords = graph.input("subwords", np.float32, [None, config.encoder_config.hidden_size])
    edges = graph.input("edges", np.int64, [None, 2])
    first, last = (graph.Gather(subwords, graph.Gather(edges, side, axis=1)) for side in (0, 1))
    pooled = graph.Mul(graph.Add(first, last), 0.5)
    joined = graph.Concat(pooled, _feature_embedding(graph, pooled, config), axis=1)
    morphemes = recurrent_stack(graph, joined, "morpheme_rnn", config)
    heads = recurrent_stack(graph, graph.Gather(morphemes, graph.input("heads", np.int64, [None])), "head_rnn", config)
    if config.use_self_attention:
        heads = recurrent_stack(graph, _gated_self_attention(graph, heads, 2 * config.rnn_size), "attended_rnn", config)
    queries = _queries(graph, heads, "antecedent_pointer", config.link_pointer_size)
    sources = [graph.linear(queries, "antecedent_pointer.no_mention", exact=True), queries]
    targets = [_keys(graph, heads, "antecedent_pointer")]
    if config.use_pair_features:
        sources.append(graph.linear(heads, "antecedent_pointer.pairs.source"))
        targets.append(graph.linear(heads, "antecedent_pointer.pairs.target"))
    starts = _edge_pointer(graph, "start", heads, morphemes, config)
    ends = [_edge_pointer(graph, "end", heads, morphemes, config)] if config.end_offsets else []
    return graph.serialise(starts, graph.Concat(*sources, axis=1), graph.Concat(*targets, axis=1), *ends)


def _add_pair_features(graph: Graph, scores: str, gaps: list[str], config: Settings) -> str:
    module, size = "antecedent_pointer.pairs", config.link_pointer_size
    bucket_of = BUCKET_OF_DISTANCE.astype(np.int32)
    distances = [graph.Clip(graph.Abs(gap), np.int32(0), np.int32(len(bucket_of) - 1)) for gap in gaps]
    for kind, distance in enumerate(distances):
        weight_of_distance = graph.Gather("sources", 1 + size + kind * BUCKETS + bucket_of, axis=1)
        scores = graph.Add(scores, graph.GatherElements(weight_of_distance, distance, axis=1))

    matches = graph.input("matches", np.int64, [None, 3])
    pairs = graph.Slice(matches, [0], [2], [1])
    head, candidate, bits = (graph.Gather(matches, column, axis=1) for column in range(3))
    patterns = (np.arange(1 << STRING_RELATIONS)[:, None] >> np.arange(STRING_RELATIONS) & 1).astype(np.float32)
    relations = patterns @ graph.weights[f"{module}.relations.weight"].T + graph.weights[f"{module}.relations.bias"]
    sources, targets = (graph.Slice(side, [-config.match_size], [1 << 30], [1]) for side in ("sources", "targets"))
    hidden = graph.Sum(
        graph.Gather(relations, bits),
        graph.Gather(graph.weights[f"{module}.distance.weight"][bucket_of], graph.GatherND(distances[1], pairs)),
        graph.Gather(sources, head),
        graph.Gather(targets, candidate),
    )
    matched = graph.Squeeze(graph.linear(graph.Relu(hidden), f"{module}.output", exact=True), [1])
    return graph.ScatterND(scores, pairs, matched, reduction="add")


def _linker(graph: Graph, config: Settings) -> bytes:
    """One block's antecedent pointer."""
    size = config.link_pointer_size
    sources, targets = (graph.input(name, np.float32, [None, None]) for name in ("sources", "targets"))
    later, earlier = (graph.input(name, np.int32, [None, 3]) for name in ("head_places", "candidate_places"))
    gaps = [graph.Sub(graph.Gather(later, [kind], axis=1), graph.Gather(earlier, kind, axis=1)) for kind in range(3)]
    scores = graph.dot(graph.Slice(sources, [1], [1 + size], [1]), graph.Slice(targets, [0], [size], [1]))
    if config.use_pair_features:
        scores = _add_pair_features(graph, scores, gaps, config)
    is_later = graph.Cast(graph.Less(gaps[0], np.int32(0)), to=1)
    scores = graph.Add(scores, graph.Mul(is_later, MASKED))
    return graph.serialise(graph.LogSoftmax(graph.Concat(graph.Slice(sources, [0], [1], [1]), scores, axis=1)))


def build_graphs(weights: Mapping[str, np.ndarray], config: Settings, quantise: bool = True) -> dict[str, bytes]:
    return {
        "encoder": _encoder(Graph(weights, quantise), config.encoder_config),
        "reader": _reader(Graph(weights, quantise), config),
        "linker": _linker(Graph(weights, quantise), config),
    }
