"""A batch and its targets as flat keyword tensors, as transformers passes them around."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from torch import Tensor

from .batching import Batch, LinkBatch, ReadBatch
from .losses import TargetBatch

# transformers takes `labels` to mean that a loss is wanted, so that name goes to the right links.
_KEYWORDS: dict[Any, dict[str, str]] = {
    ReadBatch: {field.name: field.name for field in fields(ReadBatch)} | {"labels": "given_tags"},
    LinkBatch: {field.name: field.name for field in fields(LinkBatch)},
    TargetBatch: {field.name: f"target_{field.name}" for field in fields(TargetBatch)} | {"links": "labels"},
}


def as_keywords(batch: Batch, targets: TargetBatch | None) -> dict[str, Tensor]:
    parts = filter(None, (batch.read, batch.link, targets))
    tensors = {keyword: getattr(part, name) for part in parts for name, keyword in _KEYWORDS[type(part)].items()}
    return {**tensors, "candidate_rows": batch.candidate_rows}


def from_keywords(tensors: Mapping[str, Any]) -> tuple[Batch, TargetBatch | None]:
    def part(kind: Any) -> Any:
        return kind(**{name: tensors[keyword] for name, keyword in _KEYWORDS[kind].items()})

    try:
        batch = Batch(part(ReadBatch), part(LinkBatch), tensors["candidate_rows"])
        return batch, None if tensors.get("labels") is None else part(TargetBatch)
    except KeyError as error:
        raise TypeError(f"The tensor {error} is missing. Call the model as model(**processor(texts)).") from None
