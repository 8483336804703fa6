"""Put weights into an exported graph, and make its matrix products int8."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from .onnx_builder import Graph, serialise

try:
    import onnx
    import onnxruntime
except ImportError as error:  # The `try` is what tells remote-code loading that these are optional.
    raise ImportError("Building the ONNX graph needs onnx. Run: pip install onnx onnxruntime") from error

# Products with these stay in float: they are tiny, and each moves a score directly.
_EXACT_WEIGHTS = ("antecedent_pointer.no_mention.", "features.labels.")
# Small enough to move no gate, and large enough to divide by.
_LEAST_PEEPHOLE = 1e-9


def _fold_constants(exported: Any, weights: Mapping[str, np.ndarray]) -> tuple[list[Any], dict[str, Any], set[str]]:
    """The nodes that depend on the input, the values of the others, and which of those come from exact weights."""
    fixed, live = Graph(), []
    known = {fixed.constant(weights[put.name], put.name) for put in exported.input if put.name in weights}
    exact = {name for name in known if name.startswith(_EXACT_WEIGHTS)}
    for node in exported.node:
        if known.issuperset(filter(None, node.input)):
            fixed.nodes.append(node)
            known.update(node.output)
            exact.update(node.output if exact.intersection(node.input) else ())
        else:
            live.append(node)
    wanted = sorted(known & {name for node in live for name in node.input})
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(
        serialise(fixed.finish(*wanted)), options, providers=["CPUExecutionProvider"]
    )
    return live, dict(zip(wanted, session.run(None, {}), strict=True)), exact


def _scan_step(cells: str, peephole: np.ndarray, *inputs: str) -> tuple[Graph, list[str]]:
    step = Graph(prefix=cells)
    return step, [step.input(f"{cells}.{name}", np.float32, peephole.shape) for name in inputs]


def _add_plain_scan(graph: Graph, cells: str, values: str, gates: str, peephole: np.ndarray) -> None:
    """`CellScan` of `network/sru_scan.py`. Tracing its loop would fix the length."""
    step, (cell, value, gate) = _scan_step(cells, peephole, "cell", "value", "gate")
    forget = step.Sigmoid(step.Add(gate, step.Mul(cell, peephole)))
    cell = step.Add(value, step.Mul(forget, step.Sub(cell, value)))
    body = step.finish(cell, step.Identity(cell))
    graph.Scan(np.zeros_like(peephole), values, gates, body=body, num_scan_inputs=2, outputs=[f"{cells}.last", cells])


def _add_gap_scan(graph: Graph, cells: str, values: str, gates: str, peephole: np.ndarray) -> None:
    """The same in four operators a step for seven, since a step costs by the operator.

    The state is gap[t] = p·(c[t-1] - values[t]), where p is the peephole. Then f = sigmoid(gap + gates + p·values),
    c = values + f·gap / p, and the next gap is f·gap + p·(values[t] - values[t+1]).
    """
    step, (gap, fall, gate) = _scan_step(cells, peephole, "gap", "fall", "gate")
    kept = step.Mul(gap, step.Sigmoid(step.Add(gap, gate)))
    body = step.finish(step.Add(kept, fall), kept)
    peephole = np.copysign(np.abs(peephole).clip(min=_LEAST_PEEPHOLE), peephole)
    seen = graph.Mul(values, peephole)
    first, falls = graph.Neg(graph.Gather(seen, 0)), graph.Sub(seen, graph.Pad(seen, [-1, 0, 1, 0]))
    ends = [f"{cells}.last", f"{cells}.kept"]
    all_kept = graph.Scan(first, falls, graph.Add(gates, seen), body=body, num_scan_inputs=2, outputs=ends)
    graph.Add(values, graph.Mul(all_kept, 1 / peephole), outputs=[cells])


def filled_graph(blueprint: bytes, weights: Mapping[str, np.ndarray], quantise: bool, first_arithmetic: bool) -> Any:
    add_scan = _add_plain_scan if first_arithmetic else _add_gap_scan
    exported = onnx.load_from_string(blueprint).graph
    nodes, constants, exact = _fold_constants(exported, weights)
    readers = defaultdict(list)
    for node in nodes:
        for name in node.input:
            readers[name].append(node)

    graph, fused = Graph(), set()
    graph.inputs += [put for put in exported.input if put.name not in weights]
    for node in nodes:
        if node.op_type == "CellScan":
            values, gates, peephole = node.input
            add_scan(graph, node.output[0], values, gates, constants[peephole])
        elif quantise and node.op_type == "MatMul" and node.input[1] in constants and node.input[1] not in exact:
            matrix, bias, last = constants[node.input[1]], None, node
            if [reader.op_type for reader in readers[node.output[0]]] == ["Add"]:
                [addition] = readers[node.output[0]]
                for name in addition.input:
                    if name in constants and constants[name].shape == matrix.shape[1:]:
                        bias, last = constants[name], addition
            fused.add(graph.int8_affine(node.input[0], matrix, bias, last.output))
        elif node.output[0] not in fused:
            graph.nodes.append(node)
    for name in sorted(constants.keys() & {name for node in graph.nodes for name in node.input}):
        graph.constant(constants[name], name)
    return graph.finish(*(put.name for put in exported.output))
