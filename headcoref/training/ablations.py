"""Train a recipe and its variants over seeds, and tabulate their dev scores."""

import difflib
import re
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

from ..errors import InputError
from .recipe_file import read_recipe
from .run import train

FULL = "full"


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
    means = {}
    for name, recipe in variants.items():
        folder = re.sub(r"\W+", "-", name)
        recipe = recipe.model_copy(update={"output": f"{full.output}/{folder}", "hub": None})
        scores = [train(recipe.with_seed(seed))["best"]["mean"] for seed in seeds or [recipe.training.seed]]
        means[name] = fmean(scores)
        rows.append(
            {
                "Model": name,
                "Dev CoNLL F1": f"{means[name]:.2f}",
                "Δ": "" if name == FULL else f"{means[name] - means[FULL]:+.2f}",
                "Standard deviation": f"{stdev(scores):.2f}" if len(scores) > 1 else "",
                "By seed": " ".join(f"{score:.2f}" for score in scores),
            }
        )
    return rows
