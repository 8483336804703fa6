"""What a recipe may hold. `docs/training.md` explains each key."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from accelerate.utils import LoggerType
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, create_model

from headcoref_core.corpora import Document, read_labelled
from headcoref_core.corpora.formats import FORMATS
from headcoref_core.settings import Settings

from ..hub.span_ranker_config import SpanRankerConfig

RECIPE_FORMAT = 1
Count = Annotated[int, Field(ge=1)]
Natural = Annotated[int, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Tracker = Literal[tuple(LoggerType.list())]  # type: ignore[valid-type]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


def _is_a_pattern(pattern: str) -> str:
    try:
        return re.compile(pattern).pattern
    except re.error as error:
        raise ValueError(f"not a regular expression ({error})") from None


class Corpus(Section):
    path: str
    data_dir: str | None = None
    scheme: str = "entities"
    repeat: Positive = 1.0
    limit: Count | None = None
    variations: Natural = 0
    held_out: Annotated[str, AfterValidator(_is_a_pattern)] | None = None
    format: Annotated[str, Field(pattern=f"^({'|'.join(FORMATS)})$")] | None = None

    def place(self) -> str:
        """Its path, which is absolute if the corpus has a folder of its own."""
        return self.path if self.data_dir is None else str(Path(self.data_dir, self.path).expanduser().absolute())

    def holds_out(self, document: Document) -> bool:
        return bool(self.held_out and re.search(self.held_out, str(document.id)))


def _allow_bare_paths(value: Any) -> Any:
    return [
        {"path": item} if isinstance(item, str) else item for item in (value if isinstance(value, list) else [value])
    ]


Corpora = Annotated[list[Corpus], BeforeValidator(_allow_bare_paths)]


class Encoder(Section):
    name: str | None = None
    layers: Count | list[Natural] | None = None
    dropout: Fraction | None = None
    vocabulary: list[str] = []
    new_pieces: Natural = 0
    feed_forward: Count | None = None


class Training(Section):
    seed: Natural = 1
    epochs: Natural = 4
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
    keep_start: Fraction = 0.0
    encoder_dropout: bool = True
    piece_words: Count | None = None
    fit_choosers: bool = True
    patience: Count = 3
    mixed_precision: Literal["no", "bf16", "fp16"] | None = None
    gradient_checkpointing: bool = False
    save_steps: Natural = 200
    workers: Count = 1
    trackers: list[Tracker] = []  # type: ignore[valid-type]


class Distillation(Section):
    teachers: Annotated[list[str], Field(min_length=1)]
    combine: Literal["average", "maximum"] = "average"
    form: Literal["add", "mix"] = "add"
    beta: Fraction = 0.2
    gamma: Fraction = 0.9
    temperature: Positive = 5.0
    hint: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.0
    unlabelled: Corpora = []
    unseen: list[str] = []
    cache: str | None = None


class Card(Section):
    license: str | None = None
    credit: str | None = None


class Hub(Section):
    repo_id: Annotated[str, Field(pattern=r"^([\w.-]+/)?[\w.-]+$")]
    private: bool | None = None


def _settings_of(config: type) -> dict[str, Any]:
    derived = ("format_version", "encoder_config", "schemes", "thresholds", "calibrations", "provenance", "choosers")
    bounded = {int: Count, float: Fraction}
    special: dict[str, Any] = dict.fromkeys(("window_length", "block_length"), Annotated[int, Field(ge=8)])
    special |= {"refinements": Natural, "analyser_cutoff": Positive}
    return {
        name: (special.get(name) or bounded.get(kind, kind), getattr(config, name))
        for name, kind in config.__annotations__.items()
        if name not in derived
    }


ModelSettings: Any = create_model("ModelSettings", __base__=Section, **_settings_of(Settings))
RankerSettings: Any = create_model("RankerSettings", __base__=Section, **_settings_of(SpanRankerConfig))


class Recipe(Section):
    format_version: Annotated[int, Field(ge=1, le=RECIPE_FORMAT)] = RECIPE_FORMAT
    output: str
    data_dir: str = "."
    checkpoint: str | None = None
    encoder: Encoder | None = None
    train: Annotated[Corpora, Field(min_length=1)]
    dev: Corpora = []
    model: ModelSettings = ModelSettings()
    span_ranker: RankerSettings | None = None
    training: Training = Training()
    distillation: Distillation | None = None
    half_precision_weights: bool = False
    card: Card = Card()
    hub: Hub | None = None
    ablations: dict[str, dict[str, Any]] = {}

    def unlabelled(self) -> list[Corpus]:
        return self.distillation.unlabelled if self.distillation else []

    def unseen(self) -> list[str]:
        return self.distillation.unseen if self.distillation else []

    def schemes(self) -> list[str]:
        return list(dict.fromkeys(corpus.scheme for corpus in self.train + self.unlabelled()))

    def with_seed(self, seed: int) -> "Recipe":
        """One member of an ensemble, with its own folder and repository."""
        hub = self.hub and self.hub.model_copy(update={"repo_id": f"{self.hub.repo_id}-seed-{seed}"})
        training = self.training.model_copy(update={"seed": seed})
        return self.model_copy(update={"output": f"{self.output}/seed-{seed}", "training": training, "hub": hub})

    def locate(self, path: str) -> Path:
        return Path(self.data_dir).expanduser() / Path(path).expanduser()

    def read(self, corpus: Corpus, tags_suffice: bool = False) -> list[Document]:
        return read_labelled(self.locate(corpus.place()), corpus.format, tags_suffice)[: corpus.limit]

    def data_files(self) -> Iterator[tuple[str, str]]:
        """Each file that the run reads, with its key."""
        yield from (("train", corpus.place()) for corpus in self.train)
        yield from (("distillation.unlabelled", corpus.place()) for corpus in self.unlabelled())
        yield from (("distillation.unseen", path) for path in self.unseen())
        yield from (("dev", corpus.place()) for corpus in self.dev)
        yield from (("encoder.vocabulary", path) for path in (self.encoder.vocabulary if self.encoder else []))

    def fingerprint(self) -> str:
        """Changes with each key that decides the weights. Defaults do not count, so later keys leave it alone."""
        how_it_runs = {"save_steps", "workers", "trackers", "gradient_checkpointing"}
        ignored: Any = dict.fromkeys(("output", "data_dir", "card", "hub", "ablations"), True)
        ignored |= {"training": how_it_runs, "distillation": {"cache"}}
        return hashlib.sha256(self.model_dump_json(exclude=ignored, exclude_defaults=True).encode()).hexdigest()[:16]
