"""The input features of each morpheme (section 3.1.2 of the paper, and additions)."""

from collections import Counter

import numpy as np

from ..settings import Settings
from ..text.analysis import Analysis
from ..text.labels import TAGS

# Distances 0, 1, 2, 3, 4, 5-7, 8-15, 16-31, 32-63 and 64 or more.
BUCKET_OF_DISTANCE = np.searchsorted([1, 2, 3, 4, 5, 8, 16, 32, 64], np.arange(65), "right")
BUCKETS = 10

# The features in column order, with how many values each takes. They share one embedding table.
FEATURES = {"tag": len(TAGS), "word_boundary": 3, "head_distance": BUCKETS, "repetition": 7, "quotation": 2,
            "morpheme_boundary": 8}  # fmt: skip
FIRST_ROWS = np.cumsum([0, *FEATURES.values()])[:-1]
_TAG_INDEX = {tag: index for index, tag in enumerate(TAGS)}


def active_columns(config: Settings) -> list[int]:
    return [column for column, name in enumerate(FEATURES) if getattr(config, f"use_{name}")]


def _repetition(analysis: Analysis) -> list[int]:
    """Whether a head's string came before, and whether it comes again never, once or more."""
    total = Counter(head.string for head in analysis.heads)
    seen: Counter[str] = Counter()
    values = []
    for head in analysis.heads:
        seen[head.string] += 1
        values.append(1 + 3 * (seen[head.string] > 1) + min(total[head.string] - seen[head.string], 2))
    return values


def morpheme_features(analysis: Analysis, starts: np.ndarray, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All features but the last, which needs subwords, and the count of quotation marks before each morpheme."""
    codes = np.frombuffer(f" {analysis.clean.text}".encode("utf-32-le"), np.uint32)
    before, own = codes[:-1], codes[1:]
    is_first = np.diff(starts, prepend=-1) > 0
    word_boundary = is_first * np.select([before[starts] == ord("\n"), before[starts] <= ord(" ")], [2, 1])

    marks = np.flatnonzero((own == ord('"')) | (own == ord("“")) | (own == ord("”")))
    opens = (own[marks] == ord("“")) | ((own[marks] == ord('"')) & (before[marks] <= ord(" ")))
    marks_before = np.searchsorted(marks, starts)

    head_distance, repetition = np.zeros((2, len(starts)), np.int64)
    head_distance[heads] = BUCKET_OF_DISTANCE[np.diff(heads, prepend=-64).clip(max=64)]
    repetition[heads] = _repetition(analysis)
    tags = [_TAG_INDEX[morpheme.tag] for morpheme in analysis.morphemes]
    columns = [tags, word_boundary, head_distance, repetition, np.append(False, opens)[marks_before]]
    return np.column_stack(columns).astype(np.int8), marks_before
