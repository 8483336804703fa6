"""Export the network above the encoder, without weights, as the blueprint of `runtime/onnx_graphs.py`.

This uses torch's tracing exporter, which takes a fraction of a second where the `dynamo` one takes half a minute.
That lets every saved checkpoint carry its graphs.
"""

import copy
import io
import json
import warnings
from threading import Lock
from typing import Any

import torch
from torch import Tensor, nn

from headcoref_core.blocks.features import feature_sizes
from headcoref_core.runtime.onnx_builder import OPSET
from headcoref_core.runtime.onnx_graphs import structure_of

from .batching import LinkBatch, ReadBatch

try:
    import onnx
except ImportError as error:  # The `try` is what tells remote-code loading that onnx is optional.
    raise ImportError("Exporting the ONNX graphs needs onnx. Run: pip install onnx") from error

# The exporter keeps its state in globals.
_exporting = Lock()
_UNUSED = torch.ones(1, 1, dtype=torch.bool)


class _OneBlock(nn.Module):
    """A part of the model for a single block, so without a batch axis or padding."""

    def __init__(self, model: Any, inputs: dict[str, Tensor]) -> None:
        super().__init__()
        self.model, self.inputs = model, inputs

    def run(self, **tensors: Tensor) -> dict[str, Tensor]:
        raise NotImplementedError

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(
            output.flatten(0, 1) for output in self.run(**dict(zip(self.inputs, tensors, strict=True))).values()
        )

    def export(self) -> bytes:
        file, outputs = io.BytesIO(), list(self.run(**self.inputs))
        torch.onnx.export(
            self.eval(),
            tuple(self.inputs.values()),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            export_params=False,
            keep_initializers_as_inputs=True,  # Or weights with equal values would become one.
            do_constant_folding=False,
            input_names=list(self.inputs),
            output_names=outputs,
            dynamic_axes={name: {0: f"rows of {name}"} for name in [*self.inputs, *outputs]},
        )
        exported = onnx.load_from_string(file.getvalue())
        for put in exported.graph.input:
            put.name = put.name.removeprefix("model.")
        for node in exported.graph.node:
            node.input[:], node.doc_string = [name.removeprefix("model.") for name in node.input], ""
        return exported.SerializeToString()


class _Reader(_OneBlock):
    def run(self, **tensors: Tensor) -> dict[str, Tensor]:
        subwords, masks = tensors.pop("subwords"), ("input_ids", "attention_mask", "morpheme_mask", "head_mask")
        batch = {name: tensor if name == "schemes" else tensor[None] for name, tensor in tensors.items()}
        states = self.model.read_subwords(subwords, ReadBatch(**batch, **dict.fromkeys(masks, _UNUSED)), padded=False)
        return {name: state for name, state in states._asdict().items() if isinstance(state, Tensor)}


class _Linker(_OneBlock):
    def run(self, **tensors: Tensor) -> dict[str, Tensor]:
        matches = nn.functional.pad(tensors.pop("matches"), (1, 0))
        sources, targets, *places = (tensor[None] for tensor in tensors.values())
        return {"links": self.model.antecedent_pointer(sources, targets, LinkBatch(*places, _UNUSED, matches))}  # type: ignore[call-arg]


def _without_weights(model: Any) -> Any:
    """A twin on the CPU, in float32 and without an encoder, whatever state the caller's model is in."""
    config = copy.deepcopy(model.config)
    config.sru_implementation = "builtin"
    with torch.device("meta"):
        twin = type(model)(config)
    twin.encoder = None
    for parameter in twin.to_empty(device="cpu").float().requires_grad_(False).parameters():
        parameter.zero_()
    return twin.eval()


def _traced_parts(model: Any) -> dict[str, _OneBlock]:
    config, subwords, morphemes, heads, candidates, pairs = model.config, 13, 11, 5, 7, 3

    def zeros(*shape: int, dtype: torch.dtype = torch.int64) -> Tensor:
        return torch.zeros(shape, dtype=dtype)

    of_reader = {
        "subwords": zeros(subwords, config.encoder_config.hidden_size, dtype=torch.float32),
        "edges": zeros(morphemes, 2),
        "features": zeros(morphemes, len(feature_sizes(config))),
        "labels": zeros(morphemes, 2),
        "schemes": zeros(1),
        "heads": zeros(heads),
        "partners": zeros(heads),
        "start_mask": zeros(heads, len(config.start_offsets), dtype=torch.bool),
        "end_mask": zeros(heads, len(config.end_offsets), dtype=torch.bool),
    }
    reader, places = _Reader(model, of_reader), 6 if config.use_discourse else 3
    reading = reader.run(**of_reader)
    of_linker = {
        "sources": zeros(heads, reading["sources"].shape[-1], dtype=torch.float32),
        "targets": zeros(candidates, reading["targets"].shape[-1], dtype=torch.float32),
        "head_places": zeros(heads, places, dtype=torch.int32),
        "candidate_places": zeros(candidates, places, dtype=torch.int32),
        "matches": zeros(pairs, 3),
    }
    return {"reader": reader, "linker": _Linker(model, of_linker)}


def export_blueprint(model: Any) -> dict[str, bytes]:
    with (
        _exporting,
        warnings.catch_warnings(action="ignore"),
        torch.inference_mode(False),
        torch.autocast("cpu", enabled=False),
    ):
        twin = _without_weights(model)
        graphs = {f"{name}.onnx": part.export() for name, part in _traced_parts(twin).items()}
    shapes = json.dumps({name: tensor.shape for name, tensor in twin.state_dict().items()}).encode()
    return {"structure.json": structure_of(model.config), "shapes.json": shapes, **graphs}
