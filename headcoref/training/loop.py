"""A recipe's epochs, on one process or several."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from .epochs import Epochs
from .examples import Example
from .losses import ranking_step_loss, step_loss, totals_of
from .recipe import Recipe, Training
from .state import Progress
from .validation import Validator


def _make_optimizer(model: Any, settings: Training) -> torch.optim.Optimizer:
    frozen = {"embeddings": model.get_input_embeddings(), "encoder": model.encoder}.get(settings.freeze)
    if frozen is not None:
        frozen.requires_grad_(False)
    groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            rate = settings.encoder_learning_rate if name.startswith("encoder.") else settings.learning_rate
            groups.setdefault((rate, settings.weight_decay * (parameter.ndim > 1)), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": group, "peak_lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
        fused=model.device.type in ("cpu", "cuda"),
    )


class Loop(Epochs):
    """Trains `model` in place. `corpora` pairs each corpus's examples with how often an epoch shows them."""

    def __init__(
        self,
        recipe: Recipe,
        accelerator: Accelerator,
        model: Any,
        corpora: Sequence[tuple[list[Example], float]],
        validator: Validator | None,
    ) -> None:
        self.recipe, self.settings, self.accelerator = recipe, recipe.training, accelerator
        self.corpora, self.validator = corpora, validator
        self.is_main_process, self.hides_bar = accelerator.is_main_process, not accelerator.is_main_process
        self.loss = step_loss if recipe.span_ranker is None else ranking_step_loss
        if self.settings.gradient_checkpointing:
            model.encoder.gradient_checkpointing_enable({"use_reentrant": False})
        for module in () if self.settings.encoder_dropout else model.encoder.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0
        if accelerator.device.type == "cpu" and accelerator.mixed_precision == "bf16":
            model.encoder.set_attn_implementation("eager")  # The fused kernel's gradient is slow there.
        optimizer = _make_optimizer(model.to(accelerator.device).train(), self.settings)
        self.network, prepared = accelerator.prepare(model, optimizer)

        a_step = self.settings.batch_size * self.settings.gradient_accumulation * accelerator.num_processes
        steps = math.ceil(len(self._epoch_order(0)) / a_step)
        fresh = Progress(recipe.fingerprint(), a_step, steps * self.settings.epochs)
        super().__init__(model, prepared, fresh, steps, Path(recipe.output), self.settings.save_steps)
        if accelerator.scaler is not None and self.progress.loss_scaler:
            accelerator.scaler.load_state_dict(self.progress.loss_scaler)

    def _epoch_order(self, epoch: int) -> list[Example]:
        random = np.random.default_rng([self.settings.seed, epoch])
        shown: list[Example] = []
        for examples, repeat in self.corpora:
            chosen = np.resize(random.permutation(len(examples)), math.ceil(repeat * len(examples)))
            shown += [examples[index] for index in chosen]
        return [shown[index] for index in random.permutation(len(shown))]

    def _batches(self, epoch: int) -> list[list[Example]]:
        order, size = self._epoch_order(epoch), self.progress.documents_a_step
        return [order[at : at + size] for at in range(0, len(order), size)]

    def _rate(self) -> float:
        step, total = self.progress.step, self.progress.total_steps
        warmup = math.ceil(self.settings.warmup * total)
        return (step + 1) / warmup if step < warmup else (total - step) / (total - warmup)

    def _backward(self, examples: list[Example]) -> torch.Tensor:
        """From the examples of all processes; returns this process's share of the loss."""
        accelerator, settings = self.accelerator, self.settings
        torch.manual_seed(hash((settings.seed, self.progress.step, accelerator.process_index)) % 2**63)
        totals = totals_of(examples)
        own = examples[accelerator.process_index :: accelerator.num_processes]
        if settings.batch_size > 1:
            own.sort(key=lambda example: len(example.blocks[0].features))  # Like sizes in a pass need less padding.
        parts = [own[at : at + settings.batch_size] for at in range(0, len(own), settings.batch_size)]
        share = torch.zeros((), device=accelerator.device)
        # A process without examples must still join the others' gradient exchange, so it runs one at no weight.
        for part in parts or [examples[:1]]:
            with accelerator.no_sync(self.network) if parts and part is not parts[-1] else nullcontext():
                loss = bool(parts) * self.loss(self.network, part, totals, self.recipe, self.model)
                accelerator.backward(loss * accelerator.num_processes)  # The exchange averages; we want the sum.
            share += loss.detach()
        accelerator.clip_grad_norm_(self.network.parameters(), settings.max_gradient_norm)
        return share

    def _whole_loss(self, loss: torch.Tensor) -> torch.Tensor:
        whole = self.accelerator.reduce(loss, "sum")
        self.accelerator.log({"loss": whole.item()}, self.progress.step)
        return whole

    def _validate(self) -> dict[str, Any] | None:
        if self.validator is None:
            return None
        return self.validator().entry()

    def _announce(self, entry: dict[str, Any]) -> None:
        scores = [(Path(path).name, f1) for path, f1 in entry["dev"].items()]
        self.accelerator.log({f"dev/{name}": f1 for name, f1 in scores}, self.progress.step)
        listed = ", ".join(f"{name} {f1:.1f}" for name, f1 in scores)
        measures = "".join(f"; {name} {score:.1f}" for name, score in entry.get("measures", {}).items())
        print(f"epoch {entry['epoch']}: dev CoNLL F1 {fmean(entry['dev'].values()):.1f} ({listed}){measures}")

    def _is_done(self) -> bool:
        history, best = self.progress.history, self.progress.best
        stalled = best is not None and history[-1]["epoch"] - best["epoch"] >= self.settings.patience
        return stalled or super()._is_done()

    def _save(self) -> None:
        self.progress.loss_scaler = self.accelerator.scaler.state_dict() if self.accelerator.scaler else {}
        super()._save()
