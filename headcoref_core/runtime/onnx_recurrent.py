"""The recurrent stacks of `recurrent.py`, as graph nodes that take any length."""

import numpy as np

from ..settings import Settings
from .onnx_builder import Graph

# ONNX orders the gates differently from torch.
_GATE_ORDER = {"gru": [1, 0, 2], "lstm": [0, 3, 1, 2]}
_BEFORE_FIRST = np.iinfo(np.int64).min


def _backwards(graph: Graph, states: str) -> str:
    return graph.Slice(states, [-1], [_BEFORE_FIRST], [0], [-1])


def _reverse_second_half(graph: Graph, states: str) -> str:
    forward, backward = graph.Split(states, axis=1, num_outputs=2, outputs=2)
    return graph.Concat(forward, _backwards(graph, backward), axis=1)


def _sru_layer(graph: Graph, states: str, module: str, width: int) -> str:
    """Both directions go through one `Scan`, which holds only what cannot be done for all steps at once."""
    weight = graph.weights[f"{module}.weight"]
    matrices = weight.reshape(len(weight), width, -1).transpose(2, 0, 1)
    forget_peephole, reset_peephole = graph.weights[f"{module}.weight_c"].reshape(2, width)
    forget_bias, reset_bias = graph.weights[f"{module}.bias"].reshape(2, width)
    values = _reverse_second_half(graph, graph.affine(states, matrices[0]))
    gates = _reverse_second_half(graph, graph.affine(states, matrices[1], forget_bias))

    step = Graph({}, quantise=False, prefix=module)
    cell, value, gate = (step.input(f"{module}.{name}", np.float32, [width]) for name in ("cell", "value", "gate"))
    forget = step.Sigmoid(step.Add(gate, step.Mul(cell, forget_peephole)))
    cell = step.Add(value, step.Mul(forget, step.Sub(cell, value)))
    body = step.finish(cell, step.Identity(cell))
    _, cells = graph.Scan(np.zeros(width, np.float32), values, gates, body=body, num_scan_inputs=2, outputs=2)

    previous = _reverse_second_half(graph, graph.Slice(graph.Pad(cells, [1, 0, 0, 0]), [0], [-1], [0]))
    reset = graph.Sigmoid(graph.Add(graph.affine(states, matrices[2], reset_bias), graph.Mul(previous, reset_peephole)))
    highway = graph.affine(states, matrices[3]) if len(matrices) == 4 else states
    return graph.Add(highway, graph.Mul(reset, graph.Sub(_reverse_second_half(graph, cells), highway)))


def _gated_layer(graph: Graph, states: str, module: str, layer: int, config: Settings) -> str:
    order = _GATE_ORDER[config.rnn_type]

    def both_directions(name: str) -> np.ndarray:
        arrays = (graph.weights[f"{module}.rnn.{name}_l{layer}{suffix}"] for suffix in ("", "_reverse"))
        return np.stack([a.reshape(len(order), config.rnn_size, -1)[order].reshape(a.shape) for a in arrays])

    bias = np.concatenate([both_directions("bias_ih"), both_directions("bias_hh")], axis=1)
    outputs = getattr(graph, config.rnn_type.upper())(
        graph.Unsqueeze(states, [1]),
        both_directions("weight_ih"),
        both_directions("weight_hh"),
        bias,
        hidden_size=config.rnn_size,
        direction="bidirectional",
        **({"linear_before_reset": 1} if config.rnn_type == "gru" else {}),
    )
    return graph.Reshape(outputs, [-1, 2 * config.rnn_size])


def recurrent_stack(graph: Graph, states: str, module: str, config: Settings) -> str:
    """[steps, input] to [steps, 2 · size]."""
    for layer in range(config.rnn_layers):
        if config.rnn_type == "sru":
            states = _sru_layer(graph, states, f"{module}.rnn_lst.{layer}", 2 * config.rnn_size)
        else:
            states = _gated_layer(graph, states, module, layer, config)
    return states
