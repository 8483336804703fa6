"""Carry out a recipe: from its files to a checkpoint."""

import json
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from ..corpora import Document, read_documents
from ..errors import InputError
from ..loading import no_progress_bars
from ..model.atomic import remove_leftovers, replacing
from ..model.modeling_headcoref import HeadCorefModel
from .encoders import load_encoder
from .examples import Example, ExampleMaker, make_examples
from .loop import Loop
from .recipe import Corpus, Recipe
from .state import STATE_FILE, Progress
from .validation import Validator

REPORT_FILE = "training.json"
REPORT_FORMAT = 1


def _read_labelled(recipe: Recipe, corpus: Corpus) -> list[Document]:
    documents = list(read_documents(recipe.locate(corpus.path)))
    if not any(document.clusters or document.dependencies or document.entities for document in documents):
        raise InputError(f"{recipe.locate(corpus.path)}: no document has clusters")
    return documents


def build_model(recipe: Recipe) -> tuple[HeadCorefModel, Any]:
    assert recipe.encoder is not None
    settings = recipe.model.model_dump(exclude_unset=True)
    schemes = list(dict.fromkeys(corpus.scheme for corpus in recipe.train))
    texts = [document.text for path in recipe.encoder.vocabulary for document in read_documents(recipe.locate(path))]
    encoder, tokenizer = load_encoder(recipe.encoder, texts)
    return HeadCorefModel.from_encoder(encoder, schemes=schemes, **settings), tokenizer


def _describe(corpus: Corpus, documents: list[Document], examples: list[Example]) -> dict[str, Any]:
    return {
        "file": Path(corpus.path).name,
        "scheme": corpus.scheme,
        "documents": len(documents),
        "words": sum(len(document.text.split()) for document in documents),
        "mentions": sum(len(cluster) for document in documents for cluster in document.clusters or []),
        "mentions_at_a_candidate": sum(example.gold.reached for example in examples if example.gold),
    }


def _finished_report(recipe: Recipe) -> dict[str, Any] | None:
    folder = Path(recipe.output)
    if (folder / REPORT_FILE).exists():
        report = json.loads((folder / REPORT_FILE).read_text("utf-8"))
        if report["fingerprint"] == recipe.fingerprint():
            return report
    elif (folder / STATE_FILE).exists() or not (folder / "config.json").exists():
        return None
    raise InputError(f"{folder} already holds another checkpoint. Choose another output, or delete it.")


def _save(recipe: Recipe, model: HeadCorefModel, tokenizer: Any, report: dict[str, Any]) -> None:
    folder = Path(recipe.output)
    weights = model.state_dict()
    if recipe.half_precision_weights:
        weights = {name: tensor.half() for name, tensor in weights.items()}
    with no_progress_bars():
        model.save_pretrained(folder, state_dict=weights)
    tokenizer.save_pretrained(folder)
    # The report goes last: it marks the checkpoint as whole.
    with replacing(folder / REPORT_FILE) as temporary:
        temporary.write_text(json.dumps(report, ensure_ascii=False, indent=1) + "\n", "utf-8")
    (folder / STATE_FILE).unlink(missing_ok=True)


def _report(recipe: Recipe, progress: Progress, corpora: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "format_version": REPORT_FORMAT,
        "fingerprint": progress.fingerprint,
        "steps": progress.step,
        "corpora": corpora,
        "best": progress.best,
        "history": progress.history,
    }


def train(recipe: Recipe) -> dict[str, Any]:
    """Train, resume, or do nothing if the output already holds this recipe's result. Returns the run's report."""
    settings, folder = recipe.training, Path(recipe.output)
    trackers: Any = settings.trackers or None
    accelerator = Accelerator(mixed_precision=settings.mixed_precision, log_with=trackers, project_dir=folder / "logs")
    if report := _finished_report(recipe):
        accelerator.print(f"{folder} is already trained from this recipe.")
        return report
    documents = [_read_labelled(recipe, corpus) for corpus in recipe.train]
    dev = [(corpus, _read_labelled(recipe, corpus)) for corpus in recipe.dev]
    folder.mkdir(parents=True, exist_ok=True)
    remove_leftovers(folder / STATE_FILE)

    torch.manual_seed(settings.seed)
    model, tokenizer = build_model(recipe)
    schemes = [model.config.scheme_index(corpus.scheme) for corpus in recipe.train]
    maker = ExampleMaker(model.config, tokenizer)
    examples = make_examples(maker, list(zip(documents, schemes, strict=True)), settings.workers)
    described = [_describe(*corpus) for corpus in zip(recipe.train, documents, examples, strict=True)]
    corpora = [([e for e in part if e.blocks], c.repeat) for c, part in zip(recipe.train, examples, strict=True)]

    accelerator.init_trackers(folder.name)
    validator = Validator(dev, model, tokenizer, accelerator) if dev else None
    progress = Loop(recipe, accelerator, model, corpora, validator).run()
    if progress.best:
        model.config.thresholds = {**model.config.thresholds, **progress.best["thresholds"]}
    report = _report(recipe, progress, described)
    if accelerator.is_main_process:
        _save(recipe, model, tokenizer, report)
    accelerator.wait_for_everyone()
    for tracker in accelerator.trackers:
        tracker.finish()
    return report
