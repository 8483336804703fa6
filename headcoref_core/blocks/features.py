"""The input features of each morpheme (section 3.1.2 of the paper, and additions)."""

from collections import Counter
from itertools import pairwise

import numpy as np

from ..settings import Settings
from ..text.analysis import Analysis
from ..text.cleaning import SENTENCE_FINAL
from ..text.labels import TAGS
from ..text.pronouns import HeadKind
from .discourse import NONE, Discourse, Role, inside

# Distances 0, 1, 2, 3, 4, 5-7, 8-15, 16-31, 32-63 and 64 or more.
BUCKET_OF_DISTANCE = np.searchsorted([1, 2, 3, 4, 5, 8, 16, 32, 64], np.arange(65), "right")
BUCKETS = 10

# The features in column order, with how many values each takes. They share one embedding table.
_ALWAYS_COUNTED = {"tag": len(TAGS), "word_boundary": 3, "head_distance": BUCKETS, "repetition": 7, "quotation": 2,
                   "morpheme_boundary": 8}  # fmt: skip
# These have rows and columns only under `use_discourse`, so that other checkpoints keep their table's size.
_OF_DISCOURSE = {"kind": len(HeadKind), "role": len(Role), "line": 8, "turn": 4, "usage": 17}
SUBWORD_COLUMN = list(_ALWAYS_COUNTED).index("morpheme_boundary")
_TAG_INDEX = {tag: index for index, tag in enumerate(TAGS)}
_LONGEST_HEADING = 40


def feature_sizes(config: Settings) -> dict[str, int]:
    return _ALWAYS_COUNTED | (_OF_DISCOURSE if config.use_discourse else {})


def first_rows(config: Settings) -> np.ndarray:
    return np.cumsum([0, *feature_sizes(config).values()])[:-1]


def active_columns(config: Settings) -> list[int]:
    return [column for column, name in enumerate(feature_sizes(config)) if getattr(config, f"use_{name}", True)]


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
    """The features that need neither subwords nor discourse, and the count of quotation marks before each morpheme."""
    codes = np.frombuffer(f" {analysis.clean.text}".encode("utf-32-le"), np.uint32)
    before, own = codes[:-1], codes[1:]
    is_first = np.diff(starts, prepend=-1) > 0
    word_boundary = is_first * np.select([before[starts] == ord("\n"), before[starts] <= ord(" ")], [2, 1])

    marks = np.flatnonzero((own == ord('"')) | (own == ord("“")) | (own == ord("”")))
    opens = (own[marks] == ord("“")) | ((own[marks] == ord('"')) & (before[marks] <= ord(" ")))
    if analysis.page is not None:
        marks = np.array(analysis.page.quotations, int).reshape(-1) - np.tile([0, 1], len(analysis.page.quotations))
        opens = np.arange(len(marks)) % 2 == 0
    marks_before = np.searchsorted(marks, starts)

    head_distance, repetition = np.zeros((2, len(starts)), np.int64)
    head_distance[heads] = BUCKET_OF_DISTANCE[np.diff(heads, prepend=-64).clip(max=64)]
    repetition[heads] = _repetition(analysis)
    tags = [_TAG_INDEX[morpheme.tag] for morpheme in analysis.morphemes]
    columns = [tags, word_boundary, head_distance, repetition, np.append(False, opens)[marks_before]]
    return np.column_stack(columns).astype(np.int8), marks_before


def _usage(analysis: Analysis, talk: Discourse) -> list[int]:
    """How often the whole text has a head's string, and whether it treats that as a person or as a speaker's name."""
    assert analysis.page is not None
    strings = [head.string for head in analysis.heads]
    uses = Counter(strings)
    personal = {strings[at] for at in np.flatnonzero(talk.roles == Role.ADDRESSED).tolist()}
    personal |= {head.modifiers[0] for head in analysis.heads if head.form in ("씨", "군", "양") and head.modifiers}
    labels = {analysis.clean.text[turn.name_start : turn.name_end] for turn in analysis.page.turns}
    speaking = {part for label in labels for word in label.split() for part in (word, word[-2:])}
    return [
        1 + min(uses[string].bit_length() - 1, 3) + 4 * (string in personal) + 8 * (string in speaking) if string else 0
        for string in strings
    ]


def discourse_features(analysis: Analysis, talk: Discourse, starts: np.ndarray, heads: np.ndarray) -> np.ndarray:
    page, text = analysis.page, analysis.clean.text
    assert page is not None
    kind, role, usage = np.zeros((3, len(starts)), np.int64)
    kind[heads], role[heads], usage[heads] = talk.kinds, talk.roles, _usage(analysis, talk)

    lines = np.searchsorted(page.lines, starts, "right") - 1
    is_heading = np.array(
        [
            end - start <= _LONGEST_HEADING and text[start:end].rstrip()[-1:] not in f"{SENTENCE_FINAL}」』"
            for start, end in pairwise([*page.lines, len(text)])
        ]
    )
    line = (np.diff(lines, prepend=-1) > 0) + 2 * (np.diff(lines, append=len(page.lines)) > 0) + 4 * is_heading[lines]

    rows = np.array(page.turns, int).reshape(-1, 5)
    in_name, in_body, in_turn = (inside(starts, rows[:, part]) > NONE for part in ([1, 2], [3, 4], [0, 4]))
    return np.column_stack([kind, role, line, np.select([in_name, in_body, in_turn], [1, 2, 3]), usage]).astype(np.int8)
