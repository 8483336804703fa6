"""`pipeline("korean-coref")`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from numbers import Integral, Real
from typing import Any

import torch
from transformers import Pipeline

from headcoref_core.clusters.results import Result
from headcoref_core.rewriting.chunks import Chunk
from headcoref_core.runtime.ensemble import Ensemble
from headcoref_core.runtime.resolver import Options, Resolver
from headcoref_core.text.analysis import Passage
from headcoref_core.text.edits import checked_span
from headcoref_core.text.languages import KOREAN, LANGUAGES
from headcoref_core.text.names import checked_names

from .backends import choose_backend

DEFAULT_BATCH_SIZE = 32
# A batch also closes at this many characters, so that a list of novels is not all analysed at once.
BATCH_CHARACTERS = 300_000


def _check_count(name: str, value: Any) -> None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1):
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")


def check_fraction(name: str, value: Any) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise ValueError(f"{name} must be a number from 0 to 1, not {value!r}.")


def check_device(device: Any) -> None:
    try:
        if isinstance(device, str | torch.device):
            torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"Cannot use device {device!r}: {str(error).splitlines()[0]}") from None


def _passage(item: Any, position: int) -> Passage:
    if isinstance(item, str):
        return Passage(item)
    if isinstance(item, Passage):
        return item
    hint = ' Pass one column, such as dataset["text"].' if isinstance(item, Mapping) else ""
    raise TypeError(f"The input at position {position} is {type(item).__name__}, not str.{hint}")


def in_batches(passages: Iterable[Passage], size: int) -> Iterator[list[Passage]]:
    batch, characters = [], 0
    for passage in passages:
        batch.append(passage)
        characters += len(passage.text)
        if len(batch) == size or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


class HeadCorefPipeline(Pipeline):
    """Finds what refers to what in Korean text. `docs/usage.md` lists the options."""

    # Optional for `pipeline`, so that a loaded model needs no tokenizer beside it. The constructor insists on one.
    _load_tokenizer = None
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(
        self, model: Any, tokenizer: Any = None, backend: str = "auto", threads: int | None = None, **kwargs: Any
    ) -> None:
        _check_count("threads", threads)
        model.tokenizer = tokenizer = tokenizer if tokenizer is not None else model.find_tokenizer()
        if tokenizer is None:
            raise ValueError(f"No readable tokenizer is stored with the model {model.name_or_path!r}. Pass tokenizer=.")
        check_device(kwargs.get("device"))
        super().__init__(model.eval(), tokenizer, **kwargs)
        self.resolver = Resolver(choose_backend(self.model, tokenizer, backend, threads), threads)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        options.pop("local_files_only", None)  # `pipeline` uses it for loading, then passes it on.
        known = [field.name for field in fields(Options)]
        for name in options.keys() - known:
            raise TypeError(f"Unknown option {name!r}. The options are: {', '.join(known)}, batch_size.")
        self.model.config.scheme_index(options.get("scheme"))
        if options.get("threshold") is not None:
            check_fraction("threshold", options["threshold"])
        if "confidence" in options:
            check_fraction("confidence", options["confidence"])
        if "names" in options:
            options["names"] = checked_names(options["names"])
        for name in ("names", "rewrite"):
            if options.get(name):
                self._needs_korean(name)
        return {}, options, {}

    def _needs_korean(self, feature: str) -> None:
        if (language := self.model.config.language) != KOREAN:
            raise ValueError(f"{feature} is for Korean, and this model reads {LANGUAGES[language].name}.")

    def _with_defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        return {**self._forward_params, **self._sanitize_parameters(**options)[1]}

    def preprocess(self, input_: Any, **_: Any) -> Any:
        return [_passage(input_, 0)]

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        return self.resolver(input_tensors, Options(**options))

    def postprocess(self, model_outputs: Any, **_: Any) -> Any:
        return model_outputs[0]

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:  # type: ignore[override]
        """A string gives one result, a collection a list, and an iterator a generator."""
        batch_size = next((size for size in (batch_size, self._batch_size) if size is not None), DEFAULT_BATCH_SIZE)
        _check_count("batch_size", batch_size)
        options = self._with_defaults(options)
        is_collection = isinstance(inputs, Iterable) or (hasattr(inputs, "__len__") and hasattr(inputs, "__getitem__"))
        if isinstance(inputs, str | bytes | bytearray | Mapping) or not is_collection:
            return self.postprocess(self._forward(self.preprocess(inputs), **options))
        passages: Iterable[Passage] = (_passage(item, position) for position, item in enumerate(inputs))
        if isinstance(inputs, list | tuple):
            passages = list(passages)  # A wrong item fails before any work is spent.
        results: Iterator[Result] = (
            result for batch in in_batches(passages, batch_size) for result in self._forward(batch, **options)
        )
        return list(results) if hasattr(inputs, "__len__") else results

    def chunks(self, text: str, offsets: Iterable[tuple[int, int]], **options: Any) -> list[Chunk]:
        """Resolve the whole text, then give each (start, end) part rewritten, with the entities that it mentions."""
        self._needs_korean("chunks")
        passage = _passage(text, 0)
        spans = [checked_span(span, len(passage.text), f"Chunk {number}") for number, span in enumerate(offsets)]
        return self.resolver.chunks(passage, spans, Options(**self._with_defaults(options)))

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
