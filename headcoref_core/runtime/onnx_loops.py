"""Join the encoder and the reader in one graph, which loops over blocks and their windows so that calls are long."""

import math
from typing import Any

import numpy as np

from .onnx_builder import Graph

try:
    from onnx import TensorProto, helper
except ImportError as error:  # The `try` is what tells remote-code loading that onnx is optional.
    raise ImportError("Building the ONNX graph needs onnx. Run: pip install onnx") from error

# Shapes and axes, which a node must find in its own graph for its output's shape to be known.
_SMALL_CONSTANT = 16


def _list_of(name: str) -> str:
    return f"each_{name}"


def _add_loop(graph: Graph, body: Any) -> list[str]:
    """Run `body` on each item of the lists of its inputs, and name the lists of its outputs.

    This is `SequenceMap`, which ONNX Runtime cannot nest.
    """
    step = Graph(prefix=graph.new_name() + ".")
    number, goes_on = step.input(step.new_name(), np.int64, []), step.input(step.new_name(), bool, [])
    for put in body.input:
        step.SequenceAt(_list_of(put.name), number, outputs=[put.name])
    step.nodes += body.node
    # ONNX Runtime copies a loop's body several times, so the weights stay outside it.
    for constant in body.initializer:
        (graph if math.prod(constant.dims) > _SMALL_CONSTANT else step).constants.append(constant)
    so_far = {put.name: step.new_name() for put in body.output}
    step.inputs += [helper.make_tensor_sequence_value_info(name, TensorProto.FLOAT, None) for name in so_far.values()]
    longer = [step.SequenceInsert(items, item) for item, items in so_far.items()]
    results = list(map(_list_of, so_far))
    graph.Loop(
        graph.SequenceLength(_list_of(body.input[0].name)),
        "",
        *(graph.SequenceEmpty() for _ in results),
        body=step.finish(step.Identity(goes_on), *longer),
        outputs=results,
    )
    return results


def for_each_block(encoder: Any, reader: Any, width: int) -> Any:
    """Each input and output is a list, with an item a block. Windows come joined, as `ids` and `window_lengths`."""
    block = Graph(prefix="block")
    ids, lengths = (block.input(name, np.int64, [None]) for name in ("ids", "window_lengths"))
    block.SplitToSequence(block.Unsqueeze(ids, [0]), lengths, axis=1, outputs=[_list_of(encoder.input[0].name)])
    block.Reshape(block.ConcatFromSequence(*_add_loop(block, encoder), axis=1), [-1, width], outputs=["subwords"])
    block.inputs += [put for put in reader.input if put.name != "subwords"]
    block.nodes += reader.node
    block.constants += reader.initializer

    graph = Graph(prefix="call")
    for put in block.inputs:
        graph.inputs.append(helper.make_value_info(_list_of(put.name), helper.make_sequence_type_proto(put.type)))
    return graph.finish(*_add_loop(graph, block.finish(*(put.name for put in reader.output))))
