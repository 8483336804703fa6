"""Read a recipe from TOML, and explain what is wrong with it."""

import difflib
import os
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from accelerate.tracking import get_available_trackers
from pydantic import BaseModel, ValidationError

from headcoref_core.corpora.files import read_text
from headcoref_core.errors import InputError
from headcoref_core.runtime.checkpoint_files import checkpoint_name

from ..hub.publishing import check_token
from .recipe import Recipe

_DEEPEST = 16
_LARGEST_SEED = 2**64 - 1


def _all_keys(section: Any = Recipe, prefix: str = "") -> Iterator[str]:
    for key, field in section.model_fields.items():
        yield prefix + key
        inner = (get_args(field.annotation) or [field.annotation])[0]
        if isinstance(inner, type) and issubclass(inner, BaseModel):
            yield from _all_keys(inner, f"{prefix}{key}.")


def _nearest_key(location: Sequence[str | int]) -> str:
    """The most similar key, in its own section unless another section has a much closer one."""
    section = ".".join(part for part in location[:-1] if isinstance(part, str))

    def likeness(key: str) -> float:
        parent, _, name = key.rpartition(".")
        return difflib.SequenceMatcher(None, str(location[-1]), name).ratio() + 0.15 * (parent == section)

    return max(_all_keys(), key=likeness)


def _explain(error: ValidationError) -> str:
    # A misspelt key also makes the right one missing, and the misspelling is the cause.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    location = [part for part in problem["loc"] if isinstance(part, int) or not {"[", "-"} & set(part[1:])] or [""]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    if problem["type"] == "extra_forbidden":
        return (
            f"unknown key {'.'.join(map(str, problem['loc']))}; the nearest valid key is {_nearest_key(problem['loc'])}"
        )
    if problem["type"] == "missing":
        return f"the key {key} is missing"
    return f"{key} = {problem['input']!r:.200}: {problem['msg'][0].lower()}{problem['msg'][1:]}"


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    nested = {
        k: _merged(base[k], v) for k, v in changes.items() if isinstance(v, dict) and isinstance(base.get(k), dict)
    }
    return {**base, **changes, **nested}


def _check_depth(table: dict[str, Any], place: str) -> None:
    level: list[Any] = [table]
    for _ in range(_DEEPEST):
        nests = [
            value.values() if isinstance(value, dict) else value for value in level if isinstance(value, dict | list)
        ]
        level = [inner for nest in nests for inner in nest]
    if level:
        raise InputError(f"{place}: nested too deeply for a recipe")


def check_seeds(seeds: Iterable[int], place: str) -> None:
    for seed in seeds:
        if seed > _LARGEST_SEED:
            raise InputError(f"{place}: a seed can be at most {_LARGEST_SEED}")


def _read_table(path: Path, seen: tuple[Path, ...] = ()) -> dict[str, Any]:
    if path.resolve() in seen:
        raise InputError(f"{path}: this recipe extends itself")
    try:
        table = tomllib.loads(read_text(path))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply for a recipe") from None
    _check_depth(table, str(path))
    if "extends" not in table:
        return table
    if not (path.parent / str(table["extends"]).replace("\0", " ")).is_file():
        raise InputError(f"{path}: extends: {table['extends']!r:.200} is not a file")
    return _merged(_read_table(path.parent / str(table.pop("extends")), (*seen, path.resolve())), table)


def _parse_override(override: str) -> dict[str, Any]:
    key, equals, value = override.partition("=")
    for line in (override, f"{key} = '{value}'") if equals else ():
        try:
            table = tomllib.loads(line)
        except (ValueError, RecursionError):
            continue
        _check_depth(table, f"--set {key:.60}")
        return table
    raise InputError(f"--set {override}: expected key=value, such as training.epochs=3")


def _validate(table: dict[str, Any], place: str) -> Recipe:
    try:
        recipe = Recipe.model_validate(table)
    except ValidationError as error:
        raise InputError(f"{place}: {_explain(error)}") from None
    check_seeds([recipe.training.seed], f"{place}: training.seed")
    if (recipe.checkpoint is None) == (recipe.encoder is None or recipe.encoder.name is None):
        raise InputError(f'{place}: give either checkpoint = "..." to fine-tune, or an encoder.name to start from')
    if recipe.checkpoint and recipe.encoder and recipe.encoder.dropout is not None:
        raise InputError(f"{place}: encoder.dropout: a checkpoint keeps its own. See training.encoder_dropout")
    if recipe.encoder and not recipe.training.epochs:
        raise InputError(f"{place}: training.epochs: 0 needs a checkpoint and no [encoder], which has to be trained")
    if recipe.span_ranker is not None and (
        recipe.checkpoint or recipe.distillation or recipe.model.use_tagging_heads or recipe.model.language == "en"
    ):
        raise InputError(
            f"{place}: [span_ranker] starts from an [encoder], in Korean or Japanese, without teachers or tagging heads"
        )
    return recipe


def _check_surroundings(recipe: Recipe, place: str) -> None:
    for key, name in recipe.data_files():
        if not os.path.exists(recipe.locate(name)):
            raise InputError(f"{place}: {key}: {recipe.locate(name)} does not exist")
    for tracker in set(recipe.training.trackers) - {"all", *map(str, get_available_trackers())}:
        raise InputError(f"{place}: training.trackers: {tracker} is not installed")
    try:
        for checkpoint in [recipe.checkpoint, *(recipe.distillation.teachers if recipe.distillation else [])]:
            name = checkpoint_name(checkpoint)
            if not os.path.isdir(name) and os.path.isdir(name.split("/")[0]):
                raise InputError(f"{name}: no such folder")  # A mistyped runs/name would pass for a Hub id.
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    if recipe.hub is not None:
        try:
            check_token()
        except OSError as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(f"{place}: hub: the push at the end would fail. Run `hf auth login`. ({cause})") from None


def read_recipe(path: str | Path, overrides: Sequence[str] = (), ablation: str | None = None) -> Recipe:
    """The recipe with each `key=value` override applied, then the named ablation. Faults show here, before any work."""
    table = _read_table(Path(path))
    for override in overrides:
        table = _merged(table, _parse_override(override))
    recipe = _validate(table, str(path))
    variants = {
        name: _validate(_merged(table, changes), f"{path}, ablation {name!r}")
        for name, changes in recipe.ablations.items()
    }
    recipe = recipe if ablation is None else variants[ablation]
    _check_surroundings(recipe, str(path))
    return recipe
