"""The one training loop: epochs of steps that can be stopped and resumed, and that keep their best weights."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from tqdm.auto import tqdm

from headcoref_core.errors import InputError

from .state import STATE_FILE, Progress, load_state, save_state

_STEPS_A_REPORT = 10


class Epochs(ABC):
    """A subclass says what an epoch holds, how a step finds its gradient, and how an epoch is judged.

    Each group of the optimizer has a `peak_lr`. `save_steps` of 0 never saves.
    """

    is_main_process = True
    # As tqdm's `disable`: None shows the bar on a terminal only.
    hides_bar: bool | None = None

    def __init__(
        self, model: nn.Module, optimizer: Any, fresh: Progress, steps_an_epoch: int, folder: Path, save_steps: int
    ) -> None:
        self.model: Any = model
        self.optimizer, self.folder = optimizer, folder
        self.steps_an_epoch, self.save_steps = steps_an_epoch, save_steps
        self.progress, self.best_weights = fresh, dict[str, Tensor]()
        if (folder / STATE_FILE).exists():
            self.progress, self.best_weights = load_state(folder, fresh, model, optimizer)

    @abstractmethod
    def _batches(self, epoch: int) -> Sequence[Any]:
        """Those of an epoch, counted from 0. They must follow from its number alone."""

    @abstractmethod
    def _backward(self, batch: Any) -> Tensor:
        """Leave the clipped gradient in the model, and return the loss."""

    @abstractmethod
    def _rate(self) -> float:
        """This step's share of the peak learning rate."""

    @abstractmethod
    def _validate(self) -> dict[str, Any] | None:
        """The epoch's entry in the history, whose `mean` chooses the best one."""

    @abstractmethod
    def _announce(self, entry: dict[str, Any]) -> None: ...

    def _weights(self) -> dict[str, Tensor]:
        return self.model.state_dict()

    def _whole_loss(self, loss: Tensor) -> Tensor:
        return loss

    def _is_done(self) -> bool:
        return self.progress.step == self.progress.total_steps

    def _save(self) -> None:
        save_state(self.folder, self.progress, self.model, self.optimizer, self.best_weights)

    def _step(self, batch: Any) -> Tensor:
        loss = self._backward(batch)
        for group in self.optimizer.param_groups:
            group["lr"] = self._rate() * group["peak_lr"]
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss

    def _check_finite(self, loss: Tensor, with_weights: bool) -> None:
        tensors = [loss, *(self.model.parameters() if with_weights else ())]
        if not torch.stack([tensor.isfinite().all() for tensor in tensors]).all():
            raise InputError(
                f"{self.folder}: training diverged by step {self.progress.step}: the loss or the weights are no longer "
                "finite. Lower the learning rate, and train into another folder."
            )

    def _end_epoch(self, epoch: int) -> dict[str, Any] | None:
        if (scores := self._validate()) is None:
            return None
        self.progress.history.append(entry := {"epoch": epoch, **scores})
        if self.progress.best is entry:
            self.best_weights = {name: tensor.detach().cpu().clone() for name, tensor in self._weights().items()}
        return entry

    def _run_epoch(self, bar: tqdm) -> None:
        progress = self.progress
        epoch, done = divmod(progress.step, self.steps_an_epoch)
        for step, batch in enumerate(self._batches(epoch)[done:], done):
            loss = self._step(batch)
            progress.step += 1
            bar.update()
            is_last, saves = step + 1 == self.steps_an_epoch, self.save_steps and progress.step % self.save_steps == 0
            if is_last or saves or step % _STEPS_A_REPORT == 0:
                self._check_finite(loss := self._whole_loss(loss), with_weights=bool(is_last or saves))
                bar.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
            entry = self._end_epoch(epoch + 1) if is_last else None
            if saves and self.is_main_process:
                self._save()
            if entry is not None and self.is_main_process:
                with bar.external_write_mode():
                    self._announce(entry)

    def run(self) -> Progress:
        """Leaves the weights of the best epoch in the model."""
        total, done = self.progress.total_steps, self.progress.step
        with tqdm(total=total, initial=done, unit="step", disable=self.hides_bar, mininterval=1) as bar:
            while not self._is_done():
                self._run_epoch(bar)
        self.model.load_state_dict(self.best_weights, strict=False)
        return self.progress
