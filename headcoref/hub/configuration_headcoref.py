"""The model's settings, as transformers stores them."""

from typing import Any

from transformers import AutoConfig, PreTrainedConfig

from headcoref_core.settings import TASK, Settings
from headcoref_core.text.languages import LANGUAGES

from .remote_code import AUTO_MAP


class _RegisteredTask(dict[str, Any]):
    """Tells `pipeline` the task, but not to take it from here, which would demand to run the folder's code."""

    def __contains__(self, task: object) -> bool:
        return False


class HeadCorefConfig(PreTrainedConfig, Settings):
    """Settings of a `HeadCorefModel`; `docs/model.md` explains each."""

    model_type = "headcoref"
    sub_configs = {"encoder_config": AutoConfig}
    code_travels = True

    def __post_init__(self, **kwargs: Any) -> None:
        self.check_format()
        self.check_switches()
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(**(self.encoder_config or {"model_type": "bert"}))
        if __name__.startswith("headcoref."):
            kwargs["custom_pipelines"] = _RegisteredTask({TASK: {}})
        super().__post_init__(**kwargs)

    def to_dict(self) -> dict[str, Any]:
        entry = {"impl": "pipeline_headcoref.HeadCorefPipeline", "pt": ["AutoModel"], "type": "text"}
        code = {"auto_map": AUTO_MAP} if self.code_travels else {}
        return {**super().to_dict(), "custom_pipelines": {TASK: entry}, **code}

    def to_diff_dict(self) -> dict[str, Any]:
        # Defaults are written too, so that a later change of default cannot alter a stored checkpoint.
        inherited = PreTrainedConfig().to_dict()
        own = {key: value for key, value in self.to_dict().items() if key not in inherited}
        return {**own, **super().to_diff_dict()}

    def summary(self) -> str:
        """What lies above the encoder, for the model card."""
        return f"{self.rnn_type.upper()} layers, and pointers between the heads of noun phrases (Park et al. 2020)"

    def required_packages(self) -> tuple[str, ...]:
        return ("transformers", "torch", *LANGUAGES[self.language].packages)

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """The stock copying of code cannot follow imports between folders, so `write_code` does that."""
