"""Train a system on one file, and keep the epoch that does best on another."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import torch
from torch import Tensor

from headcoref_core.atomic import remove_leftovers
from headcoref_core.errors import InputError

from ..training.epochs import Epochs
from ..training.state import STATE_FILE, Progress
from .passages import SETTINGS, Row
from .scoring import score_answers
from .system import Schedule, TrainedSystem
from .systems import TRAINED, answers_of
from .tokens import by_length
from .toolkit import Toolkit
from .weights import save_weights, trained_weights, training_record

_WARM_UP_SHARE = 0.1
_BATCHES_SORTED_TOGETHER = 8


class _Run(NamedTuple):
    """All that decides the weights."""

    name: str
    rows: Sequence[Row]
    validation: Sequence[Row]
    encoder: str
    spacy_model: str
    schedule: Schedule
    seed: int

    def digest(self) -> str:
        # Stored runs know two classes by these names.
        written = repr(tuple(self)).replace("Excerpt(text=", "Passage(text=").replace("Extent(start=", "Span(start=")
        return hashlib.sha256(written.encode()).hexdigest()


def _batches(examples: Sequence[Any], size: int, random: Random) -> list[list[Any]]:
    """In random order, and of much the same length within each."""
    shuffled, pool_size = random.sample(examples, len(examples)), size * _BATCHES_SORTED_TOGETHER
    pools = (shuffled[first : first + pool_size] for first in range(0, len(shuffled), pool_size))
    batches = [[pool[index] for index in batch] for pool in pools for batch in by_length(list(map(len, pool)), size)]
    return random.sample(batches, len(batches))


class _SystemEpochs(Epochs):
    def __init__(
        self, system: TrainedSystem, run: _Run, digest: str, folder: Path, report: Callable[[dict[str, Any]], object]
    ) -> None:
        schedule = run.schedule
        optimizer = torch.optim.AdamW(
            system.parameter_groups(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
        )
        for group in optimizer.param_groups:
            group["peak_lr"] = group["lr"]
        steps = math.ceil(len(run.rows) / schedule.batch_size)
        fresh = Progress(digest, schedule.batch_size, schedule.epochs * steps)
        super().__init__(system, optimizer, fresh, steps, folder, save_steps=steps)
        self.plan, self.report, self.lessons, self.summed_loss = run, report, system.lessons(run.rows), 0.0

    def _batches(self, epoch: int) -> list[list[Any]]:
        random = Random(f"{self.plan.seed} {epoch + 1}")
        torch.manual_seed(random.getrandbits(63))
        batches = _batches(self.lessons(random), self.plan.schedule.batch_size, random)
        self.model.train()
        self.summed_loss = 0.0
        return batches

    def _rate(self) -> float:
        done = (self.progress.step + 0.5) / self.progress.total_steps
        return min(done / _WARM_UP_SHARE, (1 - done) / (1 - _WARM_UP_SHARE))

    def _backward(self, batch: list[Any]) -> Tensor:
        with self.model.toolkit.autocast():
            loss = self.model.loss(batch)
        (loss / len(batch)).backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        self.summed_loss += loss.item()
        return loss.detach() / len(batch)

    def _validate(self) -> dict[str, Any]:
        rows, system = self.plan.validation, self.model.eval()
        scores: dict[str, Any] = {
            setting: score_answers(rows, answers_of(system, rows, setting)) for setting in SETTINGS
        }
        mean = sum(score["overall"] for score in scores.values()) / len(scores)
        return {"loss": self.summed_loss / len(self.plan.rows), **scores, "mean": mean}

    def _weights(self) -> dict[str, Tensor]:
        return trained_weights(self.model)

    def _announce(self, entry: dict[str, Any]) -> None:
        self.report(entry)


def train_system(
    name: str,
    rows: Sequence[Row],
    validation: Sequence[Row],
    weights: Path,
    toolkit: Toolkit,
    epochs: int | None = None,
    seed: int = 0,
    report: Callable[[dict[str, Any]], object] = lambda epoch: None,
) -> dict[str, Any]:
    """Writes `weights`/`name` and returns its best epoch. The same run goes on from its last whole epoch."""
    if name not in TRAINED:
        raise InputError(f"{name!r} cannot be trained. These can: {', '.join(TRAINED)}.")
    kind = TRAINED[name]
    schedule = replace(kind.schedule, epochs=epochs or kind.schedule.epochs)
    run = _Run(name, rows, validation, toolkit.encoder_name, toolkit.finder.model_name, schedule, seed)
    digest = run.digest()
    if (finished := training_record(weights, name)).get("run") == digest:
        return finished["epochs"][finished["best"] - 1]
    folder = weights / name
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(seed)
    system = kind(toolkit).to(toolkit.device)
    loop = _SystemEpochs(system, run, digest, folder, report)
    remove_leftovers(folder / STATE_FILE)
    progress = loop.run()
    assert progress.best is not None
    record = {"run": digest, "seed": seed, "best": progress.best["epoch"], "epochs": progress.history}
    save_weights(weights, name, system, loop.best_weights, record)
    (folder / STATE_FILE).unlink()
    return progress.best
