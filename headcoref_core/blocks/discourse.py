"""Where each head stands in the talk, and the heads that a reader would look at to answer its "who?"."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..text.analysis import Analysis, Span
from ..text.morphemes import Morphemes
from ..text.pronouns import HeadKind
from ..text.turns import Turn

NONE = -1


class Role(IntEnum):
    """What its particle makes of a head."""

    OTHER = 0
    SUBJECT = 1
    TOPIC = 2
    OBJECT = 3
    ADDRESSED = 4
    OWNER = 5
    CALLED = 6


_ROLE_OF_TAG = {
    "JKS": Role.SUBJECT,
    "JKO": Role.OBJECT,
    "JKG": Role.OWNER,
    **dict.fromkeys(("JKV", "SP", "SF"), Role.CALLED),
}
_ROLE_OF_FORM = {
    **dict.fromkeys(("은", "는", "ᆫ", "도"), Role.TOPIC),
    **dict.fromkeys(("에게", "한테", "께", "더러", "보고"), Role.ADDRESSED),
}
# A particle may follow a bracket, if it is fewer morphemes than this from its head.
_ROLE_REACH = 12
# Checkpoints store positions in this list: never reorder.
CUES = (
    "own turn", "turn before", "turn after", "second turn before", "own quotation", "quotation before",
    "second quotation before", "quotation after", "subject", "second subject", "third subject", "topic",
    "narrated subject", "second narrated subject", "subject in the line before", "subject in the line after",
    "narrated subject after", "second narrated subject after", "predicate", "like pronoun", "object", "addressed",
    "called", "called before", "first subject",
)  # fmt: skip


@dataclass(frozen=True)
class Discourse:
    """Each array has a row for each head."""

    kinds: np.ndarray
    roles: np.ndarray
    lines: np.ndarray
    turns: np.ndarray  # an index into the page's turns, or NONE
    speakers: np.ndarray  # one number for each name before a turn, or NONE
    quotations: np.ndarray  # an index into the page's quotations, or NONE
    labels: np.ndarray  # [turns], the head of each speaker's name, or NONE
    # Most heads are nouns, which have no cues and share row 0.
    cue_rows: np.ndarray
    cue_table: np.ndarray  # [1 + heads that ask, cues]

    def cues(self, heads: int | slice | np.ndarray) -> np.ndarray:
        """[heads, cues]: another head, or NONE."""
        return self.cue_table[self.cue_rows[heads]]

    def voices(self) -> np.ndarray:
        """Equal for heads in one mouth, near for quotations that are near, and far from the narrator's 0."""
        return np.where(
            self.quotations > NONE, 10_000 + self.quotations, 100 * (self.speakers % 90 + 1) * (self.turns > NONE)
        )


def _role(morphemes: Morphemes, head: int) -> Role:
    forms, at, reach = morphemes.forms, head + 1, min(head + _ROLE_REACH, len(morphemes.forms))
    if at < reach and forms[at] == "(" and ")" in forms[at:reach]:
        at = forms.index(")", at) + 1
    if at >= reach:
        return Role.OTHER
    tag = morphemes.tags[at]
    return _ROLE_OF_TAG.get(tag) or (_ROLE_OF_FORM.get(forms[at], Role.OTHER) if tag[0] == "J" else Role.OTHER)


def inside(starts: np.ndarray, spans: Sequence[Span]) -> np.ndarray:
    """The span that holds each start, or NONE. The spans are in order, and do not overlap."""
    if not spans:
        return np.full(len(starts), NONE)
    openings, closings = np.array(spans).T
    latest = openings.searchsorted(starts, "right") - 1
    return np.where(starts < closings[latest], latest, NONE)


def _take(values: np.ndarray, at: np.ndarray) -> np.ndarray:
    """NONE where `at` is out of range."""
    return np.concatenate([[NONE], values, [NONE]]).take(at + 1, mode="clip")


def _labels(starts: np.ndarray, turns: list[Turn]) -> np.ndarray:
    """The last head in each speaker's name."""
    if not turns:
        return np.empty(0, int)
    rows = np.array(turns)
    labels = starts.searchsorted(rows[:, 2]) - 1
    return np.where(_take(starts, labels) >= rows[:, 1], labels, NONE)


def _latest_alike(heads: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each of the heads, the one before it that is in the same group."""
    order = groups.argsort(kind="stable")
    earlier, later, latest = order[:-1], order[1:], np.full(len(heads), NONE)
    latest[later] = np.where(groups[earlier] == groups[later], heads[earlier], NONE)
    return latest


def _turn_cues(turns: np.ndarray, labels: np.ndarray, speakers: np.ndarray) -> dict[str, np.ndarray]:
    """Several messages in a row by one speaker count as one turn."""
    steps = {"turn before": -1, "turn after": 1, "second turn before": -2}
    if not len(labels):
        return dict.fromkeys(["own turn", *steps], np.full(len(turns), NONE))
    changes = np.diff(speakers, prepend=NONE) != 0
    runs = _take(changes.cumsum() - 1, turns)
    others = {name: np.where(turns > NONE, _take(labels[changes], runs + step), NONE) for name, step in steps.items()}
    return {"own turn": _take(labels, turns), **others}


def _search(searches: dict[str, tuple[np.ndarray, np.ndarray, int]]) -> dict[str, np.ndarray]:
    """For each (chosen, origins, step), the chosen head `step` places after each origin, or before it if negative.

    One search serves them all, along copies of the text's heads that are laid end to end.
    """
    chosen, origins, steps = map(np.array, zip(*searches.values(), strict=True))
    count, heads, steps = chosen.shape[1], chosen.ravel().nonzero()[0], steps[:, None]
    offsets, goes_on = np.arange(0, chosen.size, count)[:, None], steps > 0
    origins += offsets + goes_on
    found = _take(heads, heads.searchsorted(origins) + (steps - goes_on))
    found -= offsets
    found[(found < 0) | (found >= count)] = NONE
    return dict(zip(searches, found, strict=True))


def _cues(talk: Discourse, asking: np.ndarray, turn_speakers: np.ndarray) -> np.ndarray:
    """[asking heads, cues]"""
    kinds, roles, quotations = talk.kinds, talk.roles, talk.quotations
    is_mark, is_quoted = kinds == HeadKind.QUOTATION.value, quotations > NONE
    is_speech = is_quoted & ~is_mark
    is_narration, speaks = ~is_speech, is_speech[asking]
    has_role = roles == np.arange(len(Role))[:, None]
    is_subject = has_role[Role.SUBJECT] | has_role[Role.TOPIC]
    narrated, is_called = is_subject & ~is_quoted, has_role[Role.CALLED] & (is_speech | (talk.turns > NONE))
    # Seen from inside a quotation, the narration stops at its two ends.
    quotation = quotations[asking]
    bounds = np.maximum.accumulate(quotations).searchsorted([quotation, quotation + 1])
    opening, closing = np.where(quotation > NONE, bounds, asking)

    # Speech looks for these in speech, and narration in narration.
    at_own_level = {
        "subject": (is_subject, -1),
        "second subject": (is_subject, -2),
        "third subject": (is_subject, -3),
        "topic": (has_role[Role.TOPIC], -1),
        "predicate": (kinds == HeadKind.PREDICATE.value, -1),
        "object": (has_role[Role.OBJECT], -1),
    }
    cues = _search(
        {
            **{name: (chosen & is_narration, asking, step) for name, (chosen, step) in at_own_level.items()},
            **{f"spoken {name}": (chosen & is_speech, asking, step) for name, (chosen, step) in at_own_level.items()},
            "quotation before": (is_mark, opening, -1),
            "second quotation before": (is_mark, opening, -2),
            "quotation after": (is_mark, asking, 1),
            "narrated subject": (narrated, asking, -1),
            "second narrated subject": (narrated, asking, -2),
            "narrated subject after": (narrated, asking, 1),
            "second narrated subject after": (narrated, asking, 2),
            "addressed": (has_role[Role.ADDRESSED] & ~is_quoted, asking, -1),
            "called": (is_called, closing, -1),
            "called before": (is_called, opening, -1),
            "first subject": (is_subject, np.full(len(asking), NONE), 1),
        }
    )

    def sharing(places: np.ndarray, heads: np.ndarray) -> np.ndarray:
        return np.where(places[heads] == places[asking], heads, NONE)

    cues |= {name: np.where(speaks, cues[f"spoken {name}"], cues[name]) for name in at_own_level}
    cues |= _turn_cues(talk.turns[asking], talk.labels, turn_speakers) | {
        "own quotation": np.where(speaks & is_mark[opening], opening, NONE),
        "subject in the line before": sharing(talk.lines, cues["narrated subject"]),
        "subject in the line after": sharing(talk.lines, cues["narrated subject after"]),
        "called": sharing(talk.turns, sharing(quotations, cues["called"])),
        "like pronoun": _latest_alike(asking, (2 * talk.speakers[asking] + speaks) * len(HeadKind) + kinds[asking]),
    }
    table = np.array([cues[name] for name in CUES], np.int32)
    table[table == asking] = NONE
    return table.T


def follow_discourse(analysis: Analysis, starts: np.ndarray) -> Discourse:
    """`starts` are those of the heads."""
    page, text, heads, morphemes = analysis.page, analysis.clean.text, analysis.heads, analysis.morphemes
    assert page is not None
    names: dict[str, int] = {}
    speakers = np.array([names.setdefault(text[t.name_start : t.name_end], len(names)) for t in page.turns], int)
    turns = inside(starts, [(turn.start, turn.end) for turn in page.turns])
    kinds = np.fromiter([head.kind for head in heads], int)
    asking, cue_rows = kinds.nonzero()[0], np.zeros(len(heads), np.int32)
    cue_rows[asking] = np.arange(1, 1 + len(asking))
    talk = Discourse(
        kinds=kinds,
        roles=np.fromiter([_role(morphemes, head.morpheme) if head.string else 0 for head in heads], int),
        lines=np.array(page.lines).searchsorted(starts, "right"),
        turns=turns,
        speakers=_take(speakers, turns),
        quotations=inside(starts, page.quotations),
        labels=_labels(starts, page.turns),
        cue_rows=cue_rows,
        cue_table=np.full((1 + len(asking), len(CUES)), NONE, np.int32),
    )
    if len(asking):
        talk.cue_table[1:] = _cues(talk, asking, speakers)
    return talk
