"""A short way to write ONNX graphs by hand."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

try:
    from onnx import helper, numpy_helper
except ImportError as error:  # The `try` is what tells remote-code loading that onnx is optional.
    raise ImportError("Building the ONNX graph needs onnx. Run: pip install onnx") from error

_OPSET, _IR_VERSION = 20, 9
_RUNTIME_OPERATORS = ("DynamicQuantizeMatMul", "MultiHeadAttention", "SkipLayerNormalization")
# Seven bits: without VNNI, x86 adds pairs of byte products in 16 bits, and eight would overflow.
_LARGEST_WEIGHT = 63


class Graph:
    """`graph.Add(a, b)` adds a node and returns its output's name. Arrays and numbers become constants."""

    def __init__(self, weights: Mapping[str, np.ndarray], quantise: bool, prefix: str = "v") -> None:
        self.weights, self.quantise = weights, quantise
        self._nodes: list[Any] = []
        self._inputs: list[Any] = []
        self._constants: list[Any] = []
        self._names = (f"{prefix}{number}" for number in count())

    def input(self, name: str, dtype: type, shape: Sequence[int | None]) -> str:
        self._inputs.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
        )
        return name

    def _name_of(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        self._constants.append(numpy_helper.from_array(array, next(self._names)))
        return self._constants[-1].name

    def __getattr__(self, operator: str) -> Any:
        def add_node(*inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
            results = [next(self._names) for _ in range(outputs)]
            domain = "com.microsoft" if operator in _RUNTIME_OPERATORS else ""
            names = [self._name_of(value) for value in inputs]
            self._nodes.append(helper.make_node(operator, names, results, domain=domain, **attributes))
            return results[0] if outputs == 1 else results

        return add_node

    def affine(self, states: str, matrix: np.ndarray, bias: np.ndarray | None = None, exact: bool = False) -> str:
        """`states @ matrix + bias`, with integer weights and one scale a column unless `exact`."""
        if exact or not self.quantise:
            product = self.MatMul(states, matrix)
            return product if bias is None else self.Add(product, bias)
        scales = np.maximum(np.abs(matrix).max(0), 1e-12) / _LARGEST_WEIGHT
        integers = np.round(matrix / scales).astype(np.int8)
        return self.DynamicQuantizeMatMul(states, integers, scales, "", "" if bias is None else bias)

    def linear(self, states: str, module: str, exact: bool = False) -> str:
        """The torch `Linear` of that name."""
        return self.affine(states, self.weights[f"{module}.weight"].T, self.weights.get(f"{module}.bias"), exact)

    def dot(self, rows: str, columns: str) -> str:
        return self.Gemm(rows, columns, transB=1)

    def finish(self, *outputs: str) -> Any:
        results = [helper.make_tensor_value_info(name, 1, None) for name in outputs]
        return helper.make_graph(self._nodes, "headcoref", self._inputs, results, self._constants)

    def serialise(self, *outputs: str) -> bytes:
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(
            self.finish(*outputs), opset_imports=opsets, ir_version=_IR_VERSION
        ).SerializeToString()
