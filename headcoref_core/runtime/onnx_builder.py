"""A short way to put ONNX graphs together."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

try:
    from onnx import helper, numpy_helper
except ImportError as error:  # The `try` is what tells remote-code loading that onnx is optional.
    raise ImportError("Building the ONNX graph needs onnx. Run: pip install onnx") from error

OPSET, _IR_VERSION = 20, 9
_RUNTIME_OPERATORS = ("DynamicQuantizeMatMul", "FusedMatMul", "MultiHeadAttention", "SkipLayerNormalization")
# Seven bits: without VNNI, x86 adds pairs of byte products in 16 bits, and eight would overflow.
_LARGEST_WEIGHT = 63


class Graph:
    """`graph.Add(a, b)` adds a node and returns its output's name. Arrays become constants."""

    def __init__(self, prefix: str = "v") -> None:
        self.nodes: list[Any] = []
        self.inputs: list[Any] = []
        self.constants: list[Any] = []
        self._names = (f"{prefix}{number}" for number in count())

    def new_name(self) -> str:
        return next(self._names)

    def input(self, name: str, dtype: type, shape: Sequence[int | None]) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape))
        return name

    def constant(self, value: Any, name: str | None = None) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), name or self.new_name()))
        return self.constants[-1].name

    def __getattr__(self, operator: str) -> Any:
        def add_node(*inputs: Any, outputs: Sequence[str] = (), **attributes: Any) -> str:
            results = outputs or [self.new_name()]
            domain = "com.microsoft" if operator in _RUNTIME_OPERATORS else ""
            names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
            self.nodes.append(helper.make_node(operator, names, results, domain=domain, **attributes))
            return results[-1]

        return add_node

    def int8_affine(self, states: str, matrix: np.ndarray, bias: np.ndarray | None, outputs: Sequence[str] = ()) -> str:
        """`states @ matrix + bias`, with integer weights and one scale a column."""
        scales = np.maximum(np.abs(matrix).max(0), 1e-12) / _LARGEST_WEIGHT
        integers = np.round(matrix / scales).astype(np.int8)
        return self.DynamicQuantizeMatMul(states, integers, scales, "", "" if bias is None else bias, outputs=outputs)

    def finish(self, *outputs: str) -> Any:
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        return helper.make_graph(self.nodes, "headcoref", self.inputs, results, self.constants)


def serialise(finished: Any) -> bytes:
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(finished, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString()
