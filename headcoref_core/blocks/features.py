"""The input features of each morpheme (section 3.1.2 of the paper, and additions)."""

from collections import Counter
from itertools import accumulate, pairwise

import numpy as np

from ..settings import Settings
from ..text.analysis import Analysis
from ..text.cleaning import SENTENCE_FINAL, code_points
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
# By the code of the character before a morpheme: 2 for a new line, 1 for a new word. The last stands for all above.
_BOUNDARY_AFTER = np.array([2 if code == ord("\n") else int(code <= ord(" ")) for code in range(ord(" ") + 2)], np.int8)


def feature_sizes(config: Settings) -> dict[str, int]:
    return _ALWAYS_COUNTED | (_OF_DISCOURSE if config.use_discourse else {})


def first_rows(config: Settings) -> np.ndarray:
    return np.array([0, *accumulate(feature_sizes(config).values())][:-1], np.int16)


def active_columns(config: Settings) -> list[int]:
    return [column for column, name in enumerate(feature_sizes(config)) if getattr(config, f"use_{name}", True)]


def _repetition(strings: list[str]) -> list[int]:
    """Whether a head's string came before, and whether it comes again never, once or more."""
    to_come, seen, values = Counter(strings), set(), []
    for string in strings:
        to_come[string] = left = to_come[string] - 1
        values.append((4 if string in seen else 1) + (left if left < 2 else 2))
        seen.add(string)
    return values


def _quotation_marks(analysis: Analysis, before: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where they are, and whether the text is quoted after none of them, after one, and so on."""
    if analysis.page is not None:
        marks = np.array([at for start, end in analysis.page.quotations for at in (start, end - 1)], int)
        return marks, np.arange(len(marks) + 1) % 2
    marks = np.flatnonzero((own == ord('"')) | (own == ord("“")) | (own == ord("”")))
    return marks, np.append(False, (own[marks] == ord("“")) | ((own[marks] == ord('"')) & (before[marks] <= ord(" "))))


def morpheme_features(analysis: Analysis, starts: np.ndarray, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The features that need neither subwords nor discourse, and the count of quotation marks before each morpheme."""
    features = np.zeros((SUBWORD_COLUMN, len(starts)), np.int8)
    tag, word_boundary, head_distance, repetition, quotation = features
    tag[:] = bytearray(map(_TAG_INDEX.__getitem__, analysis.morphemes.tags))

    codes = code_points(f" {analysis.clean.text}")
    word_boundary[:] = _BOUNDARY_AFTER.take(codes[starts], mode="clip")
    word_boundary[1:] *= starts[1:] > starts[:-1]

    head_distance[heads[:1]] = BUCKETS - 1
    head_distance[heads[1:]] = BUCKET_OF_DISTANCE.take(heads[1:] - heads[:-1], mode="clip")
    repetition[heads] = _repetition([head.string for head in analysis.heads])

    marks, is_quoted = _quotation_marks(analysis, codes[:-1], codes[1:])
    marks_before = marks.searchsorted(starts)
    quotation[:] = is_quoted[marks_before]
    return features.T, marks_before


def _usage(analysis: Analysis, talk: Discourse) -> list[int]:
    """How often the whole text has a head's string, and whether it treats that as a person or as a speaker's name."""
    assert analysis.page is not None
    strings = [head.string for head in analysis.heads]
    personal = {strings[at] for at in (talk.roles == Role.ADDRESSED.value).nonzero()[0].tolist()}
    personal |= {head.modifiers[0] for head in analysis.heads if head.modifiers and head.form in ("씨", "군", "양")}
    labels = {analysis.clean.text[turn.name_start : turn.name_end] for turn in analysis.page.turns}
    speaking = {part for label in labels for word in label.split() for part in (word, word[-2:])}
    usage = {
        string: (uses.bit_length() if uses < 8 else 4) + 4 * (string in personal) + 8 * (string in speaking)
        for string, uses in Counter(strings).items()
    }
    return [usage[string] if string else 0 for string in strings]


def discourse_features(analysis: Analysis, talk: Discourse, starts: np.ndarray, heads: np.ndarray) -> np.ndarray:
    page, text = analysis.page, analysis.clean.text
    assert page is not None
    features = np.zeros((len(_OF_DISCOURSE), len(starts)), np.int8)
    kind, role, line, turn, usage = features
    kind[heads], role[heads], usage[heads] = talk.kinds, talk.roles, _usage(analysis, talk)

    is_heading = [
        end - start <= _LONGEST_HEADING and text[start:end].rstrip()[-1:] not in f"{SENTENCE_FINAL}」』"
        for start, end in pairwise([*page.lines, len(text)])
    ]
    lines = np.array(page.lines).searchsorted(starts, "right") - 1
    is_break = np.ones(len(starts) + 1, bool)
    is_break[1:-1] = lines[1:] > lines[:-1]
    line[:] = is_break[:-1] + 2 * is_break[1:] + 4 * np.array(is_heading)[lines]

    if page.turns:
        turn[inside(starts, [(own.start, own.end) for own in page.turns]) > NONE] = 3
        turn[inside(starts, [(own.body, own.end) for own in page.turns]) > NONE] = 2
        turn[inside(starts, [(own.name_start, own.name_end) for own in page.turns]) > NONE] = 1
    return features.T
