"""The model's settings."""

from dataclasses import field
from typing import Any, Literal

from transformers import AutoConfig, PreTrainedConfig

from .calibration import Calibration
from .languages import LANGUAGES

TASK = "korean-coref"
CHECKPOINT_FORMAT = 1
DEFAULT_THRESHOLD = 0.5


class HeadCorefConfig(PreTrainedConfig):
    """Settings of a `HeadCorefModel`; `docs/model.md` explains each."""

    model_type = "headcoref"
    sub_configs = {"encoder_config": AutoConfig}

    format_version: int = CHECKPOINT_FORMAT
    language: Literal["ko", "ja", "en"] = "ko"
    encoder_config: Any = None
    encoder_input: Literal["text", "morphemes"] = "text"
    window_length: int = 512

    schemes: list[str] = field(default_factory=lambda: ["entities"])
    # For each scheme: the lowest probability of a link, before calibration, and the fields of a `Calibration`.
    thresholds: dict[str, float] = field(default_factory=dict)
    calibrations: dict[str, dict[str, float]] = field(default_factory=dict)
    # The licence, credit, data and dev scores that the model card shows.
    provenance: dict[str, Any] = field(default_factory=dict)

    feature_size: int = 32
    use_word_boundary: bool = True
    use_morpheme_boundary: bool = True
    use_head_distance: bool = True
    use_dependency: bool = False
    use_entity: bool = False
    use_tag: bool = True
    use_repetition: bool = True
    use_quotation: bool = True
    use_tagging_heads: bool = False

    rnn_type: Literal["sru", "gru", "lstm"] = "sru"
    sru_implementation: Literal["builtin", "package"] = "builtin"
    rnn_size: int = 128
    rnn_layers: int = 1
    start_pointer_size: int = 64
    link_pointer_size: int = 128
    match_size: int = 64
    dropout: float = 0.1
    use_self_attention: bool = True
    use_attention_masking: bool = True
    use_head_targets: bool = True
    use_start_pointer: bool = True
    use_pair_features: bool = True

    block_length: int = 1024
    max_mention_length: int = 24
    recent_heads: int = 128
    memory_size: int = 384

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > CHECKPOINT_FORMAT:
            raise ValueError(
                f"This checkpoint has format version {self.format_version}, and this headcoref reads up to "
                f"{CHECKPOINT_FORMAT}. Upgrade headcoref."
            )
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(**(self.encoder_config or {"model_type": "bert"}))
        if __name__.startswith("headcoref."):
            # The installed package has registered the task; this entry would make `pipeline` demand remote code.
            kwargs.pop("custom_pipelines", None)
        super().__post_init__(**kwargs)

    def to_dict(self) -> dict[str, Any]:
        entry = {"impl": "pipeline_headcoref.HeadCorefPipeline", "pt": ["AutoModel"], "type": "text"}
        return {**super().to_dict(), "custom_pipelines": {TASK: entry}}

    def to_diff_dict(self) -> dict[str, Any]:
        # Defaults are written too, so that a later change of default cannot alter a stored checkpoint.
        inherited = PreTrainedConfig().to_dict()
        own = {key: value for key, value in self.to_dict().items() if key not in inherited}
        return {**own, **super().to_diff_dict()}

    @property
    def start_offsets(self) -> range:
        """How many morphemes before its head a mention may start."""
        return range(0 if self.use_attention_masking else 1 - self.max_mention_length, self.max_mention_length)

    @property
    def end_offsets(self) -> range:
        """The same for a mention's end, so none is above 0. Empty where a mention ends with its head."""
        return range(0) if LANGUAGES[self.language].is_head_final else range(0, -self.max_mention_length, -1)

    def summary(self) -> str:
        """What lies above the encoder, for the model card."""
        return f"{self.rnn_type.upper()} layers, and pointers between the heads of noun phrases (Park et al. 2020)"

    def required_packages(self) -> tuple[str, ...]:
        return ("transformers", "torch", *LANGUAGES[self.language].packages)

    def scheme_index(self, scheme: str | None) -> int:
        """The position of a scheme among the trained ones; the first is the default."""
        if scheme is None:
            return 0
        if scheme not in self.schemes:
            raise ValueError(f"Unknown scheme {scheme!r}. This model knows: {', '.join(self.schemes)}.")
        return self.schemes.index(scheme)

    def default_threshold(self, scheme: str | None) -> float:
        return self.thresholds.get(self.schemes[self.scheme_index(scheme)], DEFAULT_THRESHOLD)

    def calibration(self, scheme: str | None) -> Calibration | None:
        stored = self.calibrations.get(self.schemes[self.scheme_index(scheme)])
        return Calibration(**stored) if stored else None


HeadCorefConfig.register_for_auto_class()
