"""Rank the names that a pronoun of any English text may mean."""

import operator
import os
import re
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from headcoref_core.errors import InputError

from .answers import WORD
from .finder import SPACY_MODEL
from .passages import PRONOUNS, Excerpt, Extent
from .systems import System, open_system
from .toolkit import ENCODER, Toolkit
from .weights import DEFAULT_FOLDER, weights_file

# In characters. This is about what BERT can read at once, and keeps spaCy from parsing a whole book.
_MOST_BEFORE, _MOST_AFTER = 1500, 500
_SPACE = re.compile(r"\s")
_one_call_at_a_time = Lock()


def _pronoun_at(text: str, offset: int) -> Extent:
    if not 0 <= offset < len(text):
        raise InputError(f"offset {offset} is outside the text, which has {len(text)} characters")
    word = WORD.match(text, offset)
    if not word or word[0].lower() not in PRONOUNS or text[offset - 1 : offset].isalnum():
        raise InputError(
            f"no third-person pronoun starts at offset {offset}, where the text has {text[offset:][:20]!r}"
        )
    return Extent(*word.span())


def _window(text: str, pronoun: Extent) -> Extent:
    """Cut between words."""
    start, end = max(pronoun.start - _MOST_BEFORE, 0), pronoun.end + _MOST_AFTER
    before, after = _SPACE.search(text, start, pronoun.start), _SPACE.search(text, end, end + _MOST_AFTER)
    return Extent(before.end() if before and start else start, after.start() if after else end + _MOST_AFTER)


@lru_cache(maxsize=2)
def _opened(name: str, weights: Path, written: int, encoder: str, spacy_model: str, device: str | None) -> System:
    # Nothing that derives from a caller's text is left on the disk.
    return open_system(name, weights, Toolkit(encoder, spacy_model, device, cache=False))


def rank_names(
    text: str,
    offset: int,
    system: str = "attention",
    *,
    weights: str | os.PathLike[str] = DEFAULT_FOLDER,
    encoder: str | os.PathLike[str] = ENCODER,
    spacy_model: str | os.PathLike[str] = SPACY_MODEL,
    device: str | None = None,
) -> list[dict[str, Any]]:
    """The names near the pronoun that starts at `offset`, best first, each with `text`, `start`, `end` and `score`."""
    if not isinstance(text, str):
        raise TypeError(f"text must be a string, not {type(text).__name__}")
    pronoun = _pronoun_at(text, operator.index(offset))
    first, last = _window(text, pronoun)
    passage = Excerpt(text[first:last], Extent(pronoun.start - first, pronoun.end - first))
    folder = Path(weights).absolute()
    written = path.stat().st_mtime_ns if (path := weights_file(folder, system)).is_file() else 0
    with _one_call_at_a_time:
        opened = _opened(system, folder, written, os.fspath(encoder), os.fspath(spacy_model), device)
        [ranking] = opened.rank([passage])
    names = [
        {"text": passage[span], "start": first + span.start, "end": first + span.end, "score": min(score, 1.0)}
        for span, score in zip(ranking.candidates, ranking.scores, strict=True)
    ]
    return sorted(names, key=operator.itemgetter("score"), reverse=True)
