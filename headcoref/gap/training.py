"""Train a system on one file, and keep the epoch that does best on another."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm

from headcoref_core.atomic import remove_leftovers
from headcoref_core.errors import InputError

from ..training.state import STATE_FILE, Progress, load_state, save_state
from .passages import SETTINGS, Row
from .scoring import score_answers
from .system import TrainedSystem
from .systems import TRAINED, answers_of
from .tokens import by_length
from .toolkit import Toolkit
from .weights import save_weights, trained_weights, training_record

_WARM_UP_SHARE = 0.1
_BATCHES_SORTED_TOGETHER = 8


def _batches(examples: Sequence[Any], size: int, random: Random) -> list[list[Any]]:
    """In random order, and of much the same length within each."""
    shuffled, pool_size = random.sample(examples, len(examples)), size * _BATCHES_SORTED_TOGETHER
    pools = (shuffled[first : first + pool_size] for first in range(0, len(shuffled), pool_size))
    batches = [[pool[index] for index in batch] for pool in pools for batch in by_length(list(map(len, pool)), size)]
    return random.sample(batches, len(batches))


def _rate(progress: Progress) -> float:
    """The share of the full learning rate."""
    done = (progress.step + 0.5) / progress.total_steps
    return min(done / _WARM_UP_SHARE, (1 - done) / (1 - _WARM_UP_SHARE))


def _run_epoch(system: TrainedSystem, batches: list[list[Any]], optimizer: Any, progress: Progress) -> float:
    system.train()
    total = 0.0
    for batch in tqdm(batches, f"Epoch {len(progress.history) + 1}", disable=None, leave=False):
        for group in optimizer.param_groups:
            group["lr"] = group.setdefault("full_lr", group["lr"]) * _rate(progress)
        with system.toolkit.autocast():
            loss = system.loss(batch)
        (loss / len(batch)).backward()
        torch.nn.utils.clip_grad_norm_(system.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        progress.step += 1
        total += loss.item()
    system.eval()
    return total / sum(map(len, batches))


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
    run = repr((name, rows, validation, toolkit.encoder_name, toolkit.finder.model_name, schedule, seed))
    digest = hashlib.sha256(run.encode()).hexdigest()
    if (finished := training_record(weights, name)).get("run") == digest:
        return finished["epochs"][finished["best"] - 1]
    folder = weights / name
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(seed)
    system = kind(toolkit).to(toolkit.device)
    optimizer = torch.optim.AdamW(
        system.parameter_groups(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    steps = schedule.epochs * math.ceil(len(rows) / schedule.batch_size)
    progress, best = Progress(digest, schedule.batch_size, steps), dict[str, Tensor]()
    if (folder / STATE_FILE).exists():
        progress, best = load_state(folder, progress, system, optimizer)
    remove_leftovers(folder / STATE_FILE)
    lessons = system.lessons(rows)
    for epoch in range(len(progress.history) + 1, schedule.epochs + 1):
        random = Random(f"{seed} {epoch}")
        torch.manual_seed(random.getrandbits(63))
        loss = _run_epoch(system, _batches(lessons(random), schedule.batch_size, random), optimizer, progress)
        scores: dict[str, Any] = {
            setting: score_answers(validation, answers_of(system, validation, setting)) for setting in SETTINGS
        }
        mean = sum(score["overall"] for score in scores.values()) / len(scores)
        progress.history.append({"epoch": epoch, "loss": loss, **scores, "mean": mean})
        if progress.best is progress.history[-1]:
            best = {key: tensor.detach().cpu().clone() for key, tensor in trained_weights(system).items()}
        save_state(folder, progress, system, optimizer, best)
        report(progress.history[-1])
    assert progress.best is not None
    record = {"run": digest, "seed": seed, "best": progress.best["epoch"], "epochs": progress.history}
    save_weights(weights, name, system, best, record)
    (folder / STATE_FILE).unlink()
    return progress.best
