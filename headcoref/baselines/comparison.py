"""The paper's main table: accuracy, speed and memory of several checkpoints on one corpus."""

import multiprocessing
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from statistics import median
from typing import Any

import numpy as np
from transformers import AutoConfig

from headcoref_core.corpora import Document
from headcoref_core.errors import InputError
from headcoref_core.memory import peak_memory
from headcoref_core.runtime.checkpoint_files import checkpoint_name
from headcoref_core.scoring.lists import as_spans
from headcoref_core.scoring.matching import Match, count_response
from headcoref_core.scoring.metrics import summarise
from headcoref_core.scoring.significance import compare, interval
from headcoref_core.text.analysis import Span

from ..loading import load
from .string_match import RULES, link_identical

Responses = list[list[list[Span]]]
_in_this_process: dict[str, Any] = {}


def _timed_run(model: str, options: dict[str, Any], documents: list[Document]) -> tuple[Responses, float, float | None]:
    """The clusters, the seconds that they took, and the process's peak memory in GB."""
    if model not in _in_this_process:
        _in_this_process[model] = load(model, **options)
        _in_this_process[model](documents[:4])
    started = time.perf_counter()
    results = _in_this_process[model](documents)
    return list(map(as_spans, results)), time.perf_counter() - started, peak_memory()


def _counts(documents: Sequence[Document], responses: Any, match: Match) -> np.ndarray:
    return np.array([count_response(key, own, match) for key, own in zip(documents, responses, strict=True)])


def _accuracy(name: str, counts: np.ndarray, first: np.ndarray) -> dict[str, Any]:
    scores = summarise(counts.sum(0))
    against = {} if counts is first else compare(counts, first)
    return {
        "model": name,
        **{metric: scores[metric]["f1"] for metric in ("muc", "b_cubed", "ceaf_e")},
        "conll_f1": scores["conll_f1"],
        "conll_f1_interval": interval(counts),
        **{key: against.get(key) for key in ("difference", "difference_interval")},
    }


def compare_models(
    documents: list[Document], models: Sequence[str], match: Match, rounds: int, options: dict[str, Any]
) -> list[dict[str, Any]]:
    """A row for each model, then one for the best string match. Each has a process of its own, and they take turns."""
    configs = (AutoConfig.from_pretrained(checkpoint_name(model), trust_remote_code=False) for model in models)
    language, *others = {getattr(config, "language", "ko") for config in configs}
    if others:
        raise InputError("these models read different languages")
    with ExitStack() as stack:
        pools = [stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))) for _ in models]
        turns = [
            [
                pool.submit(_timed_run, model, options, documents).result()
                for pool, model in zip(pools, models, strict=True)
            ]
            for _ in range(rounds)
        ]
    counts = [_counts(documents, responses, match) for responses, _, _ in turns[0]]
    rows = [
        _accuracy(model, own, counts[0])
        | {"documents_a_second": len(documents) / median(run[1] for run in runs), "peak_memory_gb": runs[-1][2]}
        for model, own, runs in zip(models, counts, zip(*turns, strict=True), strict=True)
    ]
    floors = {
        rule: _counts(documents, link_identical(documents, language, tags), match) for rule, tags in RULES.items()
    }
    rule = max(floors, key=lambda rule: summarise(floors[rule].sum(0))["conll_f1"])
    return [*rows, _accuracy(f"string match ({rule})", floors[rule], counts[0])]
