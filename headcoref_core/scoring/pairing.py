"""Pair the documents of a key and a response, and put both in the key's offsets."""

import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..corpora.document import Document
from ..errors import InputError
from ..text.analysis import Span

# The reference scorer's own cases change 15% of their words.
_MOST_RESPELLED = 0.2


def _letters(text: str) -> str:
    return "".join(text.split())


def _in_key_order(keys: list[Document], responses: list[Document], name: str) -> list[Document]:
    key_ids, by_id = [str(key.id) for key in keys], {str(response.id): response for response in responses}
    if len(by_id) == len(responses) and sorted(key_ids) == sorted(by_id):
        return [by_id[identifier] for identifier in key_ids]
    # Formats name documents differently, but the same texts in the same order are the same documents.
    if [_letters(key.text) for key in keys] == [_letters(response.text) for response in responses]:
        return responses
    missing, extra = [i for i in key_ids if i not in by_id], sorted(by_id.keys() - key_ids)
    cause = f"lacks {missing[0]!r}" if missing else f"adds {extra[0]!r}" if extra else "repeats an id"
    raise InputError(f"{name}: not the key's documents: it has {len(responses)} against {len(keys)}, and {cause}")


def _count_respelled(key: Document, response: Document, units: list[list[Span]], place: str) -> int:
    words = [[d.text[start:end] for start, end in own] for d, own in zip((key, response), units, strict=True)]
    # Where the words are left out, each row has the same filler, such as "_" or the document's name.
    if any(len(set(own)) == 1 and (len(own) > 1 or not own[0].isalnum()) for own in words):
        return 0
    differing = [pair for pair in zip(*words, strict=True) if pair[0] != pair[1] and "_" not in pair]
    if len(differing) > _MOST_RESPELLED * len(words[0]):
        raise InputError(
            f"{place}: its text is not the key's: {len(differing)} of {len(words[0])} words differ, "
            f"first {differing[0][1][:40]!r} for {differing[0][0][:40]!r}"
        )
    return len(differing)


def _span_mapping(key: Document, response: Document, place: str, respelled: list[int]) -> Callable[[Span], Span]:
    if response.text in (key.text, ""):
        if any(end > len(key.text) for cluster in response.clusters or [] for _, end in cluster):
            raise InputError(f"{place}: a mention lies outside the key's text")
        return lambda span: span
    if _letters(key.text) == _letters(response.text):
        units = [[(at, at + 1) for at, letter in enumerate(d.text) if not letter.isspace()] for d in (key, response)]
    else:
        # The CoNLL scorers go by position and ignore the words, which some systems leave out or respell.
        units = [[token for sentence in document.tokens or [] for token in sentence] for document in (key, response)]
        if not units[0] or len(units[0]) != len(units[1]):
            raise InputError(f"{place}: its text is not the key's")
        respelled.append(_count_respelled(key, response, units, place))
    starts, ends = [start for start, _ in units[1]], [end for _, end in units[1]]

    def mapped(span: Span) -> Span:
        first, last = bisect_right(ends, span[0]), bisect_left(starts, span[1]) - 1
        return units[0][min(first, last)][0], units[0][last][1]

    return mapped


def _moved(response: Document, key: Document, mapped: Callable[[Span], Span]) -> Document:
    """The response's labels on the key's text."""

    def moved(items: list[Any] | None) -> list[Any] | None:
        return items and [type(item)(*mapped(item[:2]), *item[2:]) for item in items]

    return replace(
        key,
        clusters=[list(map(mapped, cluster)) for cluster in response.clusters or []],
        heads={mapped(mention): mapped(head) for mention, head in response.heads.items()},
        types=response.types,
        dropped=moved(response.dropped),
        quotations=moved(response.quotations),
    )


def pair_documents(keys: list[Document], responses: list[Document], name: str) -> list[Document]:
    """The response to each key. `name` is the response's file."""
    if all(response.clusters is None for response in responses):
        raise InputError(f"{name}: it holds no coreference labels at all")
    paired = []
    respelled: list[int] = []
    for key, response in zip(keys, _in_key_order(keys, responses, name), strict=True):
        mapped = _span_mapping(key, response, f"{name}, document {response.id}", respelled)
        paired.append(_moved(response, key, mapped))
    if any(respelled):
        warnings.warn(f"{name}: words that are not the key's, paired by position: {sum(respelled)}", stacklevel=2)
    return paired
