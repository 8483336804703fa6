"""What the trained systems have in common."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from headcoref_core.blocks.features import BUCKET_OF_DISTANCE, BUCKETS

from .passages import Excerpt, Ranking, Row
from .toolkit import Toolkit

SIGNED_BUCKETS = 2 * BUCKETS


def buckets(distances: Any) -> np.ndarray:
    return np.asarray(BUCKET_OF_DISTANCE)[np.abs(distances).clip(max=len(BUCKET_OF_DISTANCE) - 1)]


def signed_buckets(distances: np.ndarray) -> np.ndarray:
    return buckets(distances) + BUCKETS * (distances < 0)


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0


class Base(NamedTuple):
    """The pretrained model under a system. The checksum is of its word vectors, so a moved copy still fits."""

    name: str
    checksum: str

    @classmethod
    def of(cls, name: str, vectors: np.ndarray) -> "Base":
        return cls(name, hashlib.sha256(vectors.astype("<f4").tobytes()).hexdigest()[:16])


class TrainedSystem(nn.Module):
    schedule: ClassVar[Schedule]

    def __init__(self, toolkit: Toolkit) -> None:
        super().__init__()
        self.toolkit = toolkit

    def base(self) -> Base:
        vectors = self.toolkit.frozen_encoder.get_input_embeddings().weight
        return Base.of(self.toolkit.encoder_name, vectors.detach().cpu().numpy())

    def parameter_groups(self) -> Iterable[dict[str, Any]]:
        return [{"params": list(self.parameters())}]

    def lessons(self, rows: Sequence[Row]) -> Callable[[Random], Sequence[Any]]:
        """A function that gives an epoch's examples, one for each row. They are batched by their `len`."""
        raise NotImplementedError

    def loss(self, examples: Sequence[Any]) -> Tensor:
        """Summed over the examples."""
        raise NotImplementedError

    def rank(self, passages: Sequence[Excerpt]) -> list[Ranking]:
        raise NotImplementedError

    def tensor(self, array: Any) -> Tensor:
        return torch.as_tensor(array, device=self.toolkit.device)
