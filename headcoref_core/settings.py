"""The model's settings."""

from dataclasses import dataclass, field
from typing import Any, Literal

from .calibration import Calibration

TASK = "korean-coref"
CHECKPOINT_FORMAT = 1
DEFAULT_THRESHOLD = 0.5


@dataclass(kw_only=True, repr=False, eq=False)
class Settings:
    """`docs/model.md` explains each. A new one's default must leave stored checkpoints as they were."""

    format_version: int = CHECKPOINT_FORMAT
    language: Literal["ko", "ja", "en"] = "ko"
    analyser_cutoff: float = 8.0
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

    # Read the page and decide by entity. The next three need this one.
    use_discourse: bool = False
    use_dropped: bool = False
    use_speakers: bool = False
    use_types: bool = False
    # The fitted weights of `clusters/chooser.py`.
    choosers: list[dict[str, str]] = field(default_factory=list)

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

    def check_format(self) -> None:
        if self.format_version > CHECKPOINT_FORMAT:
            raise ValueError(
                f"This checkpoint has format version {self.format_version}, and this headcoref reads up to "
                f"{CHECKPOINT_FORMAT}. Upgrade headcoref."
            )

    def check_switches(self) -> None:
        for name in ("use_dropped", "use_speakers", "use_types"):
            if getattr(self, name) and not self.use_discourse:
                raise ValueError(f"{name} needs use_discourse.")
        needed = ("use_attention_masking", "use_head_targets", "use_start_pointer", "use_pair_features")
        if self.use_discourse and (self.language != "ko" or not all(getattr(self, name) for name in needed)):
            raise ValueError(f"use_discourse is for Korean, and needs {', '.join(needed)}.")

    @property
    def start_offsets(self) -> range:
        """How many morphemes before its head a mention may start."""
        return range(0 if self.use_attention_masking else 1 - self.max_mention_length, self.max_mention_length)

    @property
    def end_offsets(self) -> range:
        """The same for a mention's end, so none is above 0. Empty where a mention ends with its head."""
        return range(0, -self.max_mention_length, -1) if self.language == "en" else range(0)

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
