"""Cut long documents for training. With a whole novel as one step, an epoch would have few updates."""

import re
from collections.abc import Iterator
from itertools import pairwise
from random import Random

import numpy as np

from headcoref_core.blocks.layout import even_cuts
from headcoref_core.corpora import Document
from headcoref_core.corpora.document import find_words


def _piece(document: Document, start: int, end: int) -> Document:
    def within(items: list | None) -> list | None:
        kept = (item for item in items or [] if start <= item.start and item.end <= end)
        return (
            None if items is None else [item._replace(start=item.start - start, end=item.end - start) for item in kept]
        )

    clusters = [[(a - start, b - start) for a, b in own if start <= a and b <= end] for own in document.clusters or []]
    return Document(
        id=document.id,
        text=document.text[start:end],
        clusters=None if document.clusters is None else clusters,
        types=document.types,
        dropped=within(document.dropped),
        quotations=within(document.quotations),
    )


def cut_up(document: Document, most_words: int | None, random: Random) -> Iterator[Document]:
    """Pieces that end at line ends, or else at sentence ends. A document that brings its own analysis stays whole."""
    starts = np.array([start for start, _ in find_words(document.text)])
    if (
        most_words is None
        or len(starts) <= most_words
        or document.morphemes
        or document.dependencies
        or document.entities
    ):
        yield document
        return
    breaks = (np.searchsorted(starts, [at.end() for at in re.finditer(gap, document.text)]) for gap in ("\n", r"\. "))
    # A limit drawn at random makes the versions of one text break in different places.
    cuts = even_cuts(len(starts), random.randint((most_words + 1) // 2, most_words), *breaks)
    for start, end in pairwise([0, *starts[cuts[1:-1]].tolist(), len(document.text)]):
        yield _piece(document, start, end)
