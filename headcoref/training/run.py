"""Carry out a recipe: from its files to a checkpoint."""

import gc
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from headcoref_core.corpora import Document
from headcoref_core.errors import InputError

from ..loading import load
from . import output
from .choosers import fit_choosers, point_at
from .lessons import Lesson, make_lessons, read_unlabelled
from .loop import Loop
from .recipe import Recipe, Training
from .starting_point import starting_point
from .state import Progress
from .teachers import add_teacher_outputs
from .validation import Validator


def _record_origin(config: Any, recipe: Recipe, corpora: list[dict[str, Any]], progress: Progress) -> None:
    """A fine-tuned model keeps the data, the credit and the licence of the one that it came from."""
    before, best = config.provenance, progress.best or {}
    config.thresholds = config.thresholds | best.get("thresholds", {})
    config.provenance = {
        "license": recipe.card.license or before.get("license"),
        "credit": "\n\n".join(filter(None, [recipe.card.credit, before.get("credit")])),
        "corpora": [*before.get("corpora", []), *corpora],
        "dev": {Path(path).name: round(f1, 2) for path, f1 in best.get("dev", {}).items()},
    }


def _learn(
    recipe: Recipe, lessons: list[Lesson], model: Any, validator: Validator | None, accelerator: Accelerator
) -> Progress:
    if recipe.distillation is not None:
        add_teacher_outputs(lessons, recipe, model.config, accelerator)
    usable = [
        ([e for e in lesson.examples if e.blocks], lesson.corpus.repeat / (1 + lesson.corpus.variations))
        for lesson in lessons
    ]
    if not any(part for part, _ in usable):
        raise InputError("train: no document holds a noun")
    keep_start = recipe.training.keep_start
    start = {name: weight.detach().clone() for name, weight in model.named_parameters() if keep_start}
    gc.freeze()  # Or each full collection would walk all the examples.
    try:
        progress = Loop(recipe, accelerator, model, usable, validator).run()
    finally:
        gc.unfreeze()
    for name, weight in start.items():
        (trained := model.get_parameter(name).data).lerp_(weight.to(trained.device), keep_start)
    return progress


def _tune_decoding(
    settings: Training,
    held_out: list[tuple[str, list[Document]]],
    model: Any,
    tokenizer: Any,
    validator: Validator | None,
    progress: Progress,
) -> None:
    """Fit the choosers and the calibration, and score dev again if the model is no longer that of its best epoch."""
    if fits_choosers := settings.fit_choosers and model.config.use_discourse and any(own for _, own in held_out):
        model.config.choosers = fit_choosers(list(point_at(held_out, model, tokenizer)), model.config, settings.seed)
    if validator is None:
        return
    if (best := progress.best) is None:
        progress.history.append({"epoch": 0, **validator().entry()})
    elif settings.keep_start or fits_choosers:
        best |= validator().entry() | {"mean": best["mean"]}  # It stays the best epoch.
    # A dev set too small to fit one leaves a fine-tuned model the calibration that it came with.
    model.config.calibrations |= {scheme: line._asdict() for scheme, line in validator.calibrations().items() if line}


def _fit(recipe: Recipe, accelerator: Accelerator) -> None:
    labelled = [recipe.read(corpus, tags_suffice=True) for corpus in recipe.train]
    held_out = [(c.scheme, list(filter(c.holds_out, own))) for c, own in zip(recipe.train, labelled, strict=True)]
    unlabelled = read_unlabelled(recipe, [document for _, own in held_out for document in own])
    dev = [(corpus, recipe.read(corpus)) for corpus in recipe.dev]
    torch.manual_seed(recipe.training.seed)
    model, tokenizer = starting_point(recipe)
    if accelerator.is_main_process:
        output.claim(recipe)

    lessons = make_lessons(recipe, labelled, unlabelled, model.config, tokenizer) if recipe.training.epochs else []
    accelerator.init_trackers(Path(recipe.output).name)
    validator = Validator(dev, model, tokenizer, accelerator) if dev else None
    progress = _learn(recipe, lessons, model, validator, accelerator) if lessons else Progress("", 0, 0)
    _tune_decoding(recipe.training, held_out, model, tokenizer, validator, progress)
    if accelerator.is_main_process:
        _record_origin(model.config, recipe, [lesson.description() for lesson in lessons], progress)
        facts = {"steps": progress.step, "processes": accelerator.num_processes, "best": progress.best}
        output.save_result(recipe, model, tokenizer, **facts, history=progress.history)
        for tracker in accelerator.trackers:
            tracker.finish()


def train(recipe: Recipe) -> dict[str, Any]:
    """Train, resume, or keep the result that the output already holds. Returns the run's report."""
    settings = recipe.training
    trackers: Any = settings.trackers or None
    accelerator = Accelerator(
        mixed_precision=settings.mixed_precision, log_with=trackers, project_dir=f"{recipe.output}/logs"
    )
    finished = output.is_finished(recipe)
    accelerator.wait_for_everyone()
    if finished:
        accelerator.print(f"{recipe.output} is already trained from this recipe.")
    else:
        _fit(recipe, accelerator)
    accelerator.wait_for_everyone()
    if recipe.hub is not None and accelerator.is_main_process:
        trained = load(recipe.output, backend="torch", device="cpu")
        print(trained.push_to_hub(recipe.hub.repo_id, private=recipe.hub.private))
    return output.read_report(recipe)
