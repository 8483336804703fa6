"""A run's output folder: its report, and the checkpoint that it ends with."""

import json
from pathlib import Path
from typing import Any

from headcoref_core.atomic import remove_leftovers, replacing
from headcoref_core.errors import InputError

from ..hub.pretrained import check_finite, naming_failed_write
from ..loading import no_progress_bars
from .recipe import Recipe
from .state import STATE_FILE

REPORT_FILE = "training.json"
REPORT_FORMAT = 1


def _write_report(recipe: Recipe, **fields: Any) -> dict[str, Any]:
    report = {"format_version": REPORT_FORMAT, "fingerprint": recipe.fingerprint(), **fields}
    with naming_failed_write(path := Path(recipe.output, REPORT_FILE)), replacing(path) as temporary:
        temporary.write_text(json.dumps(report, ensure_ascii=False, indent=1) + "\n", "utf-8")
    return report


def read_report(recipe: Recipe) -> dict[str, Any]:
    path = Path(recipe.output, REPORT_FILE)
    try:
        return dict(json.loads(path.read_text("utf-8"))) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: damaged report ({error}). Choose another output, or delete it.") from None


def is_finished(recipe: Recipe) -> bool:
    """Refuses a folder that holds someone else's weights."""
    report, folder = read_report(recipe), Path(recipe.output)
    if report.get("fingerprint") == recipe.fingerprint():
        return report["finished"]
    if (folder / "config.json").exists():
        raise InputError(f"{folder} already holds another checkpoint. Choose another output, or delete it.")
    if (folder / STATE_FILE).exists():
        raise InputError(f"{folder} holds a run of another recipe. Choose another output, or delete it.")
    return False


def claim(recipe: Recipe) -> None:
    """Mark the folder as this recipe's, so that a half-written checkpoint in it may be written again."""
    Path(recipe.output).mkdir(parents=True, exist_ok=True)
    for name in (STATE_FILE, REPORT_FILE):
        remove_leftovers(Path(recipe.output, name))
    _write_report(recipe, finished=False)


def save_result(recipe: Recipe, model: Any, tokenizer: Any, **report: Any) -> None:
    folder = Path(recipe.output)
    weights = model.state_dict()
    if recipe.half_precision_weights:
        weights = {name: tensor.half() for name, tensor in weights.items()}
    try:
        check_finite(weights)
    except ValueError as error:
        raise InputError(f"{folder}: training diverged: {error}. Lower the learning rate.") from None
    model.tokenizer = tokenizer
    with no_progress_bars():
        model.save_pretrained(folder, state_dict=weights)
    _write_report(recipe, finished=True, **report)
    (folder / STATE_FILE).unlink(missing_ok=True)
