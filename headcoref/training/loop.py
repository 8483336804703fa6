"""The training loop."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from tqdm.auto import tqdm

from .examples import Example
from .losses import ranking_step_loss, step_loss, totals_of
from .recipe import Recipe, Training
from .state import STATE_FILE, Progress, load_state, save_state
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


class Loop:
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
        self.model, self.corpora, self.validator = model, corpora, validator
        self.loss = step_loss if recipe.span_ranker is None else ranking_step_loss
        if self.settings.gradient_checkpointing:
            model.encoder.gradient_checkpointing_enable({"use_reentrant": False})
        for module in () if self.settings.encoder_dropout else model.encoder.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0
        if accelerator.device.type == "cpu" and accelerator.mixed_precision == "bf16":
            model.encoder.set_attn_implementation("eager")  # The fused kernel's gradient is slow there.
        optimizer = _make_optimizer(model.to(accelerator.device).train(), self.settings)
        self.network, self.optimizer = accelerator.prepare(model, optimizer)

        a_step = self.settings.batch_size * self.settings.gradient_accumulation * accelerator.num_processes
        self.steps_an_epoch = math.ceil(len(self._epoch_order(0)) / a_step)
        self.progress = Progress(recipe.fingerprint(), a_step, self.steps_an_epoch * self.settings.epochs)
        self.best_weights: dict[str, torch.Tensor] = {}
        self.folder = Path(recipe.output)
        if (self.folder / STATE_FILE).exists():
            self.progress, self.best_weights = load_state(self.folder, self.progress, model, optimizer)
            if accelerator.scaler is not None and self.progress.loss_scaler:
                accelerator.scaler.load_state_dict(self.progress.loss_scaler)

    def _epoch_order(self, epoch: int) -> list[Example]:
        random = np.random.default_rng([self.settings.seed, epoch])
        shown: list[Example] = []
        for examples, repeat in self.corpora:
            chosen = np.resize(random.permutation(len(examples)), math.ceil(repeat * len(examples)))
            shown += [examples[index] for index in chosen]
        return [shown[index] for index in random.permutation(len(shown))]

    def _set_learning_rate(self) -> None:
        step, total = self.progress.step, self.progress.total_steps
        warmup = math.ceil(self.settings.warmup * total)
        share = (step + 1) / warmup if step < warmup else (total - step) / (total - warmup)
        for group in self.optimizer.param_groups:
            group["lr"] = share * group["peak_lr"]

    def _step(self, examples: list[Example]) -> torch.Tensor:
        """One update from the examples of all processes; returns this process's share of the loss."""
        accelerator, settings = self.accelerator, self.settings
        torch.manual_seed(hash((settings.seed, self.progress.step, accelerator.process_index)) % 2**63)
        totals = totals_of(examples)
        own = examples[accelerator.process_index :: accelerator.num_processes]
        parts = [own[at : at + settings.batch_size] for at in range(0, len(own), settings.batch_size)]
        share = torch.zeros((), device=accelerator.device)
        # A process without examples must still join the others' gradient exchange, so it runs one at no weight.
        for part in parts or [examples[:1]]:
            with accelerator.no_sync(self.network) if parts and part is not parts[-1] else nullcontext():
                loss = bool(parts) * self.loss(self.network, part, totals, self.recipe, self.model)
                accelerator.backward(loss * accelerator.num_processes)  # The exchange averages; we want the sum.
            share += loss.detach()
        accelerator.clip_grad_norm_(self.network.parameters(), settings.max_gradient_norm)
        self._set_learning_rate()
        self.optimizer.step()
        self.optimizer.zero_grad()
        return share

    def _validate(self, epoch: int, bar: tqdm) -> None:
        if self.validator is None:
            return
        scores = self.validator()
        entry = {"epoch": epoch, "mean": scores.mean, "dev": scores.by_corpus, "thresholds": scores.thresholds}
        self.progress.history.append(entry)
        if self.progress.best is entry:
            self.best_weights = {name: tensor.detach().clone() for name, tensor in self.model.state_dict().items()}
        self.accelerator.log(
            {f"dev/{Path(path).name}": f1 for path, f1 in scores.by_corpus.items()}, self.progress.step
        )
        if self.accelerator.is_main_process:
            listed = ", ".join(f"{Path(path).name} {f1:.1f}" for path, f1 in scores.by_corpus.items())
            bar.write(f"epoch {epoch}: dev CoNLL F1 {scores.mean:.1f} ({listed})")

    def _is_done(self) -> bool:
        history, best = self.progress.history, self.progress.best
        stalled = best is not None and history[-1]["epoch"] - best["epoch"] >= self.settings.patience
        return stalled or self.progress.step == self.progress.total_steps

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            self.progress.loss_scaler = self.accelerator.scaler.state_dict() if self.accelerator.scaler else {}
            save_state(self.folder, self.progress, self.model, self.optimizer, self.best_weights)

    def run(self) -> Progress:
        """Leaves the weights of the best epoch in the model."""
        progress, size = self.progress, self.progress.documents_a_step
        hidden = not self.accelerator.is_main_process
        with tqdm(total=progress.total_steps, initial=progress.step, unit="step", disable=hidden, mininterval=1) as bar:
            while not self._is_done():
                epoch, done = divmod(progress.step, self.steps_an_epoch)
                order = self._epoch_order(epoch)
                for step in range(done, self.steps_an_epoch):
                    loss = self._step(order[step * size : (step + 1) * size])
                    progress.step += 1
                    bar.update()
                    if step % 10 == 0:
                        value = self.accelerator.reduce(loss, "sum").item()
                        bar.set_postfix(loss=f"{value:.3f}", refresh=False)
                        self.accelerator.log({"loss": value}, progress.step)
                    if step + 1 == self.steps_an_epoch:
                        self._validate(epoch + 1, bar)
                    if self.settings.save_steps and progress.step % self.settings.save_steps == 0:
                        self._save()
        if self.best_weights:
            self.model.load_state_dict(self.best_weights)
        return progress
