"""How a resolver is called: on one text, a collection or a stream, in batches."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..clusters.options import Options
from ..rewriting.chunks import Chunk
from ..text.analysis import Passage
from ..text.edits import checked_span
from .checks import check_count, check_korean, checked_options
from .resolver import Resolver

DEFAULT_BATCH_SIZE = 32
# A batch also closes at this many characters, so that a list of novels is not all analysed at once.
BATCH_CHARACTERS = 300_000


def _is_table(item: Any) -> bool:
    return isinstance(item, Mapping) or hasattr(item, "columns")


def _is_collection(inputs: Any) -> bool:
    if isinstance(inputs, str | bytes | bytearray) or _is_table(inputs):
        return False
    return isinstance(inputs, Iterable) or (hasattr(inputs, "__len__") and hasattr(inputs, "__getitem__"))


def as_passage(item: Any, position: int = 0) -> Passage:
    if isinstance(item, str):
        return Passage(item)
    if isinstance(item, Passage):
        return item
    hint = ' Pass one column, such as dataset["text"].' if _is_table(item) else ""
    raise TypeError(f"The input at position {position} is {type(item).__name__}, not str.{hint}")


def as_passages(inputs: Any) -> list[Passage]:
    return [as_passage(item, at) for at, item in enumerate(inputs if _is_collection(inputs) else [inputs])]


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


class Coref:
    """Finds what refers to what in Korean text. `docs/usage.md` lists the options."""

    def __init__(self, resolver: Resolver, defaults: Options, batch_size: int | None = None) -> None:
        check_count("batch_size", batch_size)
        self.resolver, self.defaults, self.batch_size = resolver, defaults, batch_size or DEFAULT_BATCH_SIZE

    def _options(self, given: Mapping[str, Any]) -> Options:
        return replace(self.defaults, **checked_options(self.resolver.config, given))

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:
        """A string gives one result, a collection a list, and an iterator a generator."""
        check_count("batch_size", batch_size)
        chosen = self._options(options)
        if not _is_collection(inputs):
            return self.resolver([as_passage(inputs)], chosen)[0]
        passages: Iterable[Passage] = (as_passage(item, position) for position, item in enumerate(inputs))
        if isinstance(inputs, list | tuple):
            passages = list(passages)  # A wrong item fails before any work is spent.
        batches = in_batches(passages, batch_size or self.batch_size)
        results = (result for batch in batches for result in self.resolver(batch, chosen))
        return list(results) if hasattr(inputs, "__len__") else results

    def chunks(self, text: str, offsets: Iterable[tuple[int, int]], **options: Any) -> list[Chunk]:
        """Resolve the whole text, then give each (start, end) part rewritten, with the entities that it mentions."""
        check_korean("chunks", self.resolver.config)
        passage = as_passage(text)
        spans = [checked_span(span, len(passage.text), f"Chunk {number}") for number, span in enumerate(offsets)]
        return self.resolver.chunks(passage, spans, self._options(options))
