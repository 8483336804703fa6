"""`pipeline("korean-coref")`."""

import os
from typing import Any

import torch
from transformers import Pipeline

from headcoref_core.calls import Coref, as_passage
from headcoref_core.clusters.options import Options
from headcoref_core.runtime.checks import check_count, checked_options
from headcoref_core.runtime.ensemble import Ensemble
from headcoref_core.runtime.resolver import Resolver

from .backends import choose_backend, choose_device


class HeadCorefPipeline(Pipeline):
    """Finds what refers to what in Korean text. `docs/usage.md` lists the options."""

    # Optional for `pipeline`, so that a loaded model needs no tokenizer beside it. The constructor insists on one.
    _load_tokenizer = None
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(
        self, model: Any, tokenizer: Any = None, backend: str = "auto", threads: int | None = None, **kwargs: Any
    ) -> None:
        check_count("threads", threads)
        model.tokenizer = tokenizer = tokenizer if tokenizer is not None else model.find_tokenizer()
        if tokenizer is None:
            raise ValueError(f"No readable tokenizer is stored with the model {model.name_or_path!r}. Pass tokenizer=.")
        kwargs["device"] = choose_device(kwargs.get("device"), backend, model)
        super().__init__(model.eval(), tokenizer, **kwargs)
        self.resolver = Resolver(choose_backend(self.model, tokenizer, backend, threads), threads)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        options.pop("local_files_only", None)  # `pipeline` uses it for loading, then passes it on.
        return {}, checked_options(self.model.config, options), {}

    def _coref(self) -> Coref:
        return Coref(self.resolver, Options(**self._forward_params), self._batch_size)

    def preprocess(self, input_: Any, **_: Any) -> Any:
        return [as_passage(input_)]

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        return self.resolver(input_tensors, Options(**options))

    def postprocess(self, model_outputs: Any, **_: Any) -> Any:
        return model_outputs[0]

    def __call__(self, inputs: Any, *, num_workers: int | None = None, **options: Any) -> Any:  # type: ignore[override]
        """A string gives one result, a collection a list, and an iterator or a torch `Dataset` a generator.

        `num_workers` changes nothing, since `threads` already share the preparation.
        """
        if isinstance(inputs, torch.utils.data.Dataset):
            inputs = iter(inputs)  # type: ignore[call-overload]
        return self._coref()(inputs, **options)

    def chunks(self, text: Any, offsets: Any = None, **options: Any) -> Any:
        """Resolve a whole text, or several, and give its parts rewritten, with entities and a string to index."""
        return self._coref().chunks(text, offsets, **options)

    def conversation(self, turns: Any, **options: Any) -> Any:
        """Resolve turns given as data, and answer in each turn's own offsets."""
        return self._coref().conversation(turns, **options)

    def cast(self, book: Any, **options: Any) -> Any:
        """The characters of a text, a list of chapters or a dict of them by title, with who says what."""
        return self._coref().cast(book, **options)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """Write the weights, the tokenizer and the code. The stock method would also store this machine's paths."""
        self._single_model().save_pretrained(save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        """Upload the weights, the tokenizer, the code and a model card."""
        return self._single_model().push_to_hub(repo_id, **options)

    def _single_model(self) -> Any:
        if isinstance(self.resolver.scorer, Ensemble):
            raise ValueError("An ensemble is not one checkpoint. Save its members, or distil it into one model.")
        return self.model
