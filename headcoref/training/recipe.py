"""Read and check a recipe. `docs/training.md` explains each key."""

import difflib
import hashlib
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model, field_validator

from ..corpora.files import read_text
from ..errors import InputError
from ..model.configuration_headcoref import HeadCorefConfig

RECIPE_FORMAT = 1
Count = Annotated[int, Field(ge=1)]
Natural = Annotated[int, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Corpus(Section):
    path: str
    scheme: str = "entities"
    repeat: Positive = 1.0


class Encoder(Section):
    name: str
    layers: Count | list[Natural] | None = None
    dropout: Fraction | None = None
    vocabulary: list[str] = []


class Training(Section):
    seed: Natural = 1
    epochs: Count = 4
    batch_size: Count = 2
    gradient_accumulation: Count = 1
    learning_rate: Positive = 8e-4
    encoder_learning_rate: Positive = 8e-5
    weight_decay: Fraction = 0.01
    warmup: Fraction = 0.05
    max_gradient_norm: Positive = 1.0
    alpha: Fraction = 0.9
    tagging_weight: Positive = 0.1
    antecedents: Literal["all", "nearest"] = "all"
    freeze: Literal["nothing", "embeddings", "encoder"] = "embeddings"
    patience: Count = 3
    mixed_precision: Literal["no", "bf16", "fp16"] | None = None
    gradient_checkpointing: bool = False
    save_steps: Natural = 200
    workers: Count = 1
    trackers: list[str] = []


def _model_settings() -> dict[str, Any]:
    derived = ("format_version", "encoder_config", "schemes", "thresholds")
    bounded = {int: Count, float: Fraction}
    kinds: dict[str, Any] = {name: bounded.get(kind, kind) for name, kind in HeadCorefConfig.__annotations__.items()}
    kinds["window_length"] = kinds["block_length"] = Annotated[int, Field(ge=8)]
    return {name: (kind, getattr(HeadCorefConfig, name)) for name, kind in kinds.items() if name not in derived}


ModelSettings: Any = create_model("ModelSettings", __base__=Section, **_model_settings())


class Recipe(Section):
    format_version: Annotated[int, Field(ge=1, le=RECIPE_FORMAT)] = RECIPE_FORMAT
    output: str
    data_dir: str = "."
    checkpoint: str | None = None
    encoder: Encoder | None = None
    train: Annotated[list[Corpus], Field(min_length=1)]
    dev: list[Corpus] = []
    model: ModelSettings = ModelSettings()
    training: Training = Training()
    half_precision_weights: bool = False

    @field_validator("train", "dev", mode="before")
    @classmethod
    def _allow_bare_paths(cls, value: Any) -> Any:
        items = value if isinstance(value, list) else [value]
        return [{"path": item} if isinstance(item, str) else item for item in items]

    def locate(self, path: str) -> Path:
        return Path(self.data_dir).expanduser() / Path(path).expanduser()

    def data_files(self) -> Iterator[tuple[str, str]]:
        """Each file that the run reads, with its key."""
        yield from (("train", corpus.path) for corpus in self.train)
        yield from (("dev", corpus.path) for corpus in self.dev)
        yield from (("encoder.vocabulary", path) for path in (self.encoder.vocabulary if self.encoder else []))

    def fingerprint(self) -> str:
        """Changes with each key that decides the weights. Defaults do not count, so later keys leave it alone."""
        how_it_runs = {"save_steps", "workers", "trackers", "gradient_checkpointing"}
        ignored: Any = {"output": True, "data_dir": True, "training": how_it_runs}
        return hashlib.sha256(self.model_dump_json(exclude=ignored, exclude_defaults=True).encode()).hexdigest()[:16]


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
    return f"{key} = {problem['input']!r}: {problem['msg'][0].lower()}{problem['msg'][1:]}"


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    nested = {
        k: _merged(base[k], v) for k, v in changes.items() if isinstance(v, dict) and isinstance(base.get(k), dict)
    }
    return {**base, **changes, **nested}


def _read_table(path: Path, seen: tuple[Path, ...] = ()) -> dict[str, Any]:
    if path.resolve() in seen:
        raise InputError(f"{path}: this recipe extends itself")
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    if "extends" not in table:
        return table
    return _merged(_read_table(path.parent / str(table.pop("extends")), (*seen, path.resolve())), table)


def _parse_override(override: str) -> dict[str, Any]:
    key, equals, value = override.partition("=")
    for line in (override, f"{key} = '{value}'") if equals else ():
        try:
            return tomllib.loads(line)
        except tomllib.TOMLDecodeError:
            continue
    raise InputError(f"--set {override}: expected key=value, such as training.epochs=3")


def read_recipe(path: str | Path, overrides: Sequence[str] = ()) -> Recipe:
    """The recipe with each `key=value` override applied. Every fault is found here, before any work."""
    table = _read_table(Path(path))
    for override in overrides:
        table = _merged(table, _parse_override(override))
    try:
        recipe = Recipe.model_validate(table)
    except ValidationError as error:
        raise InputError(f"{path}: {_explain(error)}") from None
    if (recipe.checkpoint is None) == (recipe.encoder is None):
        raise InputError(f'{path}: give either checkpoint = "..." to fine-tune, or an [encoder] to start from')
    for key, name in recipe.data_files():
        if not recipe.locate(name).exists():
            raise InputError(f"{path}: {key}: {recipe.locate(name)} does not exist")
    return recipe
