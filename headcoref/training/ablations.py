"""Train a recipe and its variants over seeds, and tabulate their dev scores."""

import difflib
import re
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

import numpy as np

from headcoref_core.errors import InputError
from headcoref_core.scoring.lists import as_spans
from headcoref_core.scoring.matching import count_response
from headcoref_core.scoring.significance import middle_95, resampled_f1
from headcoref_core.views.tables import with_interval

from ..loading import load
from .recipe import Recipe
from .recipe_file import read_recipe
from .run import train

FULL = "full"


def _resampled_mean(members: Sequence[Recipe]) -> np.ndarray:
    """The mean score over seeds and dev corpora, for each bootstrap sample. Every variant meets the same samples."""
    samples = []
    for member in members:
        coref = load(member.output, backend="torch")
        for number, corpus in enumerate(member.dev):
            documents = member.read(corpus)
            responses = map(as_spans, coref(documents, scheme=corpus.scheme))
            samples.append(resampled_f1(np.array(list(map(count_response, documents, responses))), seed=number))
    return np.mean(samples, axis=0)


def run_ablations(
    path: str, overrides: Sequence[str], only: Sequence[str], seeds: Sequence[int]
) -> list[dict[str, Any]]:
    """One row for the recipe as it stands, and one for each ablation. Finished runs are not repeated."""
    full = read_recipe(path, overrides)
    if not full.dev or not full.ablations:
        raise InputError(f"{path}: ablating needs dev corpora and an [ablations] table")
    for name in only:
        if name not in full.ablations:
            nearest = difflib.get_close_matches(name, full.ablations, 1, 0)[0]
            raise InputError(f"{path}: no ablation is called {name!r}; the nearest is {nearest!r}")
    variants = {FULL: full} | {name: read_recipe(path, overrides, name) for name in only or full.ablations}
    rows: list[dict[str, Any]] = []
    means, samples = {}, {}
    for name, recipe in variants.items():
        folder = re.sub(r"\W+", "-", name)
        recipe = recipe.model_copy(update={"output": f"{full.output}/{folder}", "hub": None})
        members = [recipe.with_seed(seed) for seed in seeds or [recipe.training.seed]]
        scores = [fmean(train(member)["best"]["dev"].values()) for member in members]
        means[name], samples[name] = fmean(scores), _resampled_mean(members)
        change = with_interval(means[name] - means[FULL], middle_95(samples[name] - samples[FULL]), "+")
        rows.append(
            {
                "Model": name,
                "Dev CoNLL F1": with_interval(means[name], middle_95(samples[name])),
                "Δ": "" if name == FULL else change,
                "Standard deviation": f"{stdev(scores):.2f}" if len(scores) > 1 else "",
                "By seed": " ".join(f"{score:.2f}" for score in scores),
            }
        )
    return rows
