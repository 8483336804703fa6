"""Carry out a recipe: from its files to a checkpoint."""

import gc
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import torch
from accelerate import Accelerator

from headcoref_core.corpora import Document
from headcoref_core.corpora.formats import list_files, read_file
from headcoref_core.corpora.skipped import Skipped
from headcoref_core.errors import InputError

from ..loading import load
from . import output
from .choosers import fit_choosers, point_at
from .examples import Example, ExampleMaker, make_examples
from .loop import Loop
from .pieces import cut_up
from .recipe import Corpus, Recipe, Training
from .starting_point import starting_point
from .state import Progress
from .teachers import add_teacher_outputs
from .validation import Validator
from .variations import variations


def _read_unlabelled(recipe: Recipe, corpus: Corpus) -> list[Document]:
    files = list_files(recipe.locate(corpus.place()))
    documents = (d for file in files for d in read_file(file, Skipped(), corpus.format, plain_text=True))
    return [replace(document, clusters=None) for document in islice(documents, corpus.limit)]


def _lessons(corpus: Corpus, documents: list[Document], settings: Training) -> list[Document]:
    """What the network is shown of a corpus."""
    random, shown = Random(settings.seed), [document for document in documents if not corpus.holds_out(document)]
    shown += variations(shown, corpus.variations, settings.seed)
    return [piece for document in shown for piece in cut_up(document, settings.piece_words, random)]


def _describe(
    corpus: Corpus, documents: list[Document], shown: list[Document], examples: list[Example]
) -> dict[str, Any]:
    return {
        "file": Path(corpus.path).name,
        "scheme": corpus.scheme,
        "documents": len(documents),
        "words": sum(len(document.text.split()) for document in documents),
        "mentions": sum(len(cluster) for document in shown for cluster in document.clusters or []),
        "mentions_at_a_candidate": sum(example.gold.reached for example in examples if example.gold),
    }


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


def _fit(recipe: Recipe, accelerator: Accelerator) -> None:
    settings, distillation = recipe.training, recipe.distillation
    documents = [recipe.read(corpus, tags_suffice=True) for corpus in recipe.train]
    documents += [_read_unlabelled(recipe, corpus) for corpus in recipe.unlabelled()]
    dev = [(corpus, recipe.read(corpus)) for corpus in recipe.dev]
    torch.manual_seed(settings.seed)
    model, tokenizer = starting_point(recipe)
    if accelerator.is_main_process:
        output.claim(recipe)

    corpora = recipe.train + recipe.unlabelled()
    schemes = [model.config.scheme_index(corpus.scheme) for corpus in corpora]
    maker = ExampleMaker(model.config, tokenizer)
    shown = [_lessons(*corpus, settings) for corpus in zip(corpora, documents, strict=True)]
    examples = make_examples(maker, list(zip(shown, schemes, strict=True)), settings.workers)
    if distillation is not None:
        lessons = list(zip([corpus.scheme for corpus in corpora], shown, examples, strict=True))
        cache = Path(distillation.cache or Path(recipe.output, "teacher-cache"))
        examples = add_teacher_outputs(lessons, distillation, model.config, cache, accelerator)
    usable = [
        ([e for e in part if e.blocks], corpus.repeat / (1 + corpus.variations))
        for corpus, part in zip(corpora, examples, strict=True)
    ]
    if not any(part for part, _ in usable):
        raise InputError("train: no document holds a noun")

    accelerator.init_trackers(Path(recipe.output).name)
    validator = Validator(dev, model, tokenizer, accelerator) if dev else None
    start = {name: weight.detach().clone() for name, weight in model.named_parameters() if settings.keep_start}
    gc.freeze()  # Or each full collection would walk all the examples.
    try:
        progress = Loop(recipe, accelerator, model, usable, validator).run()
    finally:
        gc.unfreeze()
    for name, weight in start.items():
        (trained := model.get_parameter(name).data).lerp_(weight.to(trained.device), settings.keep_start)
    held_out = [(c.scheme, list(filter(c.holds_out, own))) for c, own in zip(recipe.train, documents, strict=False)]
    best = progress.best
    if fits_choosers := model.config.use_discourse and any(own for _, own in held_out):
        model.config.choosers = fit_choosers(list(point_at(held_out, model, tokenizer)), model.config, settings.seed)
    if (start or fits_choosers) and validator and best:
        best |= validator().entry() | {"mean": best["mean"]}  # It stays the best epoch.
    # A dev set too small to fit one leaves a fine-tuned model the calibration that it came with.
    fitted = validator.calibrations() if validator else {}
    model.config.calibrations |= {scheme: line._asdict() for scheme, line in fitted.items() if line}
    if accelerator.is_main_process:
        described = [_describe(*corpus) for corpus in zip(corpora, documents, shown, examples, strict=True)]
        _record_origin(model.config, recipe, described, progress)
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
