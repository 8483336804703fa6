"""How a resolver is called: on one text, a collection or a stream, in batches."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import tee, zip_longest
from typing import Any, NamedTuple

from .books.cast import LEAST_MENTIONS, Cast, find_cast
from .clusters.options import Options
from .conversation import resolve_conversation
from .rewriting.chunks import Chunk, cut_chunks
from .rewriting.cutting import DEFAULT_SIZE, checked_spans
from .rewriting.rewriter import Rewriter, analyse_page
from .runtime.checks import check_count, check_korean, checked_options
from .runtime.given_results import checked_result
from .runtime.resolver import Resolver
from .text.analysis import Passage, Span

# Stages overlap only within a batch, so even one of short texts must hold several calls of the network.
DEFAULT_BATCH_SIZE = 128
# A batch also closes at this many characters, so that a list of novels is not all analysed at once.
BATCH_CHARACTERS = 300_000
_MISSING = object()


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


class _Order(NamedTuple):
    """A text to cut, with what the caller has for it already."""

    passage: Passage
    spans: list[Span] | None
    result: dict[str, Any] | None


def _order(passage: Passage, offsets: Any, result: Any, options: Options, of_text: str = "") -> _Order:
    spans = None if offsets is None else checked_spans(passage.text, offsets, of_text)
    return _Order(
        passage, spans, None if result is None else checked_result(passage.text, result, bool(options.dropped))
    )


def _orders(texts: Any, offsets: Any, results: Any, options: Options) -> Iterator[_Order]:
    given = {name: own for name, own in (("offsets", offsets), ("result", results)) if own is not None}
    for name, own in given.items():
        if not _is_collection(own):
            raise TypeError(f"For several texts, {name} must be a list with an item for each, not {own!r:.60}.")
    for position, (text, *own) in enumerate(zip_longest(texts, *given.values(), fillvalue=_MISSING)):
        if any(item is _MISSING for item in (text, *own)):
            raise ValueError(
                f"{' and '.join(given)} must have one item for each text. They differ from position {position}."
            )
        items = dict(zip(given, own, strict=True))
        yield _order(
            as_passage(text, position), items.get("offsets"), items.get("result"), options, f" of text {position}"
        )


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

    def conversation(self, turns: Any, **options: Any) -> dict[str, Any]:
        """Resolve turns given as data, and answer in each turn's own offsets."""
        return resolve_conversation(self.resolver, turns, self._options(options))

    def cast(self, book: Any, *, least_mentions: int = LEAST_MENTIONS, progress: bool = False, **options: Any) -> Cast:
        """The characters of a text, a list of chapters or a dict of them by title, with who says what."""
        return find_cast(self.resolver, book, self._options(options), least_mentions, progress)

    def chunks(
        self,
        text: Any,
        offsets: Any = None,
        *,
        result: Any = None,
        size: int = DEFAULT_SIZE,
        batch_size: int | None = None,
        **options: Any,
    ) -> Any:
        """Resolve a whole text, then give its parts rewritten, with their entities and a string to index.

        `offsets` has each part's (start, end) or its string. Without it, sentences are joined up to `size` characters.
        With a `result`, the model does not run. For several texts, both have an item for each, as the answer does.
        """
        check_korean("chunks", self.resolver.config)
        check_count("size", size)
        check_count("batch_size", batch_size)
        chosen, size = self._options(options), size or DEFAULT_SIZE
        if not _is_collection(text):
            return next(self._chunked([_order(as_passage(text), offsets, result, chosen)], size, 1, chosen))
        orders: Iterable[_Order] = _orders(text, offsets, result, chosen)
        if isinstance(text, list | tuple):
            orders = list(orders)  # A wrong item fails before any work is spent.
        found = self._chunked(orders, size, batch_size or self.batch_size, chosen)
        return list(found) if hasattr(text, "__len__") else found

    def _chunked(self, orders: Iterable[_Order], size: int, batch_size: int, options: Options) -> Iterator[list[Chunk]]:
        orders, pending = tee(orders)
        batches = in_batches((order.passage for order in pending if order.result is None), batch_size)
        resolved = (own for batch in batches for own in self.resolver.for_chunks(batch, options))
        for passage, spans, result in orders:
            if result is None:
                rewriter, types = next(resolved)
            else:
                rewriter, types = (
                    Rewriter(analyse_page(passage, options.all_names(), self.resolver.threads), result),
                    {},
                )
            yield cut_chunks(rewriter, spans, size, options, types)
