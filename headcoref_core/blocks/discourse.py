"""Where each head stands in the talk, and the heads that a reader would look at to answer its "who?"."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..text.analysis import Analysis
from ..text.morphemes import Morpheme
from ..text.pronouns import HeadKind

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


_ROLE_OF_TAG = {"JKS": Role.SUBJECT, "JKO": Role.OBJECT, "JKG": Role.OWNER, "JKV": Role.CALLED}
_ROLE_OF_FORM = {
    **dict.fromkeys(("은", "는", "ᆫ", "도"), Role.TOPIC),
    **dict.fromkeys(("에게", "한테", "께", "더러", "보고"), Role.ADDRESSED),
}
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
    cues: np.ndarray  # [heads, cues], another head or NONE

    def voices(self) -> np.ndarray:
        """Equal for heads in one mouth, near for quotations that are near, and far from the narrator's 0."""
        return np.where(
            self.quotations > NONE, 10_000 + self.quotations, 100 * (self.speakers % 90 + 1) * (self.turns > NONE)
        )


def _role(morphemes: list[Morpheme], at: int) -> Role:
    following = morphemes[at + 1 : at + 12]
    if following and following[0].form == "(":
        following = following[next((n + 1 for n, m in enumerate(following) if m.form == ")"), 0) :]
    if not following:
        return Role.OTHER
    form, tag = following[0][:2]
    if tag[0] == "J":
        return _ROLE_OF_TAG.get(tag) or _ROLE_OF_FORM.get(form, Role.OTHER)
    return Role.CALLED if tag in ("SP", "SF") else Role.OTHER


def inside(starts: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The span that holds each start, or NONE. The spans are in order, and do not overlap."""
    latest = np.searchsorted(spans[:, 0], starts, "right") - 1
    return np.where(starts < np.append(spans[:, 1], 0)[latest], latest, NONE)


def _take(values: np.ndarray, at: np.ndarray) -> np.ndarray:
    return np.append(values, NONE)[np.where((at >= 0) & (at < len(values)), at, NONE)]


def _nth(chosen: np.ndarray, origins: np.ndarray, step: int) -> np.ndarray:
    """Of the chosen heads, the one `step` places after each origin, or before it if `step` is negative."""
    heads = np.flatnonzero(chosen)
    return _take(heads, np.searchsorted(heads, origins, "left" if step < 0 else "right") + step - (step > 0))


def _latest_alike(groups: np.ndarray) -> np.ndarray:
    """The head before each that is in the same group."""
    order = groups.argsort(kind="stable")
    latest = np.full(len(groups), NONE)
    latest[order[1:]] = np.where(np.diff(groups[order]) == 0, order[:-1], NONE)
    return latest


def _turn_cues(turns: np.ndarray, labels: np.ndarray, speakers: np.ndarray) -> dict[str, np.ndarray]:
    """Several messages in a row by one speaker count as one turn."""
    changes = np.diff(speakers, prepend=NONE) != 0
    runs = _take(changes.cumsum() - 1, turns)
    steps = {"turn before": -1, "turn after": 1, "second turn before": -2}
    others = {name: np.where(turns > NONE, _take(labels[changes], runs + step), NONE) for name, step in steps.items()}
    return {"own turn": _take(labels, turns), **others}


def _cues(talk: Discourse, turn_speakers: np.ndarray) -> np.ndarray:
    kinds, roles, lines, quotations = talk.kinds, talk.roles, talk.lines, talk.quotations
    own = np.arange(len(kinds))
    is_mark, is_quoted = kinds == HeadKind.QUOTATION, quotations > NONE
    is_speech = is_quoted & ~is_mark
    # Seen from inside a quotation, the narration stops at its two ends.
    latest_quotation = np.maximum.accumulate(quotations)
    opening = np.where(is_quoted, np.searchsorted(latest_quotation, quotations), own)
    is_subject = (roles == Role.SUBJECT) | (roles == Role.TOPIC)
    narrated = is_subject & ~is_quoted

    def at_own_level(chosen: np.ndarray, step: int) -> np.ndarray:
        return np.where(is_speech, _nth(chosen & is_speech, own, step), _nth(chosen & ~is_speech, own, step))

    def where_equal(heads: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return np.where(_take(values, heads) == wanted, heads, NONE)

    is_called = (roles == Role.CALLED) & (is_speech | (talk.turns > NONE))
    closing = np.where(is_quoted, np.searchsorted(latest_quotation, quotations + 1), own)
    called_inside = where_equal(_nth(is_called, closing, -1), quotations, quotations)
    cues = _turn_cues(talk.turns, talk.labels, turn_speakers) | {
        "own quotation": np.where(is_speech & is_mark[opening], opening, NONE),
        "quotation before": _nth(is_mark, opening, -1),
        "second quotation before": _nth(is_mark, opening, -2),
        "quotation after": _nth(is_mark, own, 1),
        "subject": at_own_level(is_subject, -1),
        "second subject": at_own_level(is_subject, -2),
        "third subject": at_own_level(is_subject, -3),
        "topic": at_own_level(roles == Role.TOPIC, -1),
        "narrated subject": _nth(narrated, own, -1),
        "second narrated subject": _nth(narrated, own, -2),
        "subject in the line before": where_equal(_nth(narrated, own, -1), lines, lines),
        "subject in the line after": where_equal(_nth(narrated, own, 1), lines, lines),
        "narrated subject after": _nth(narrated, own, 1),
        "second narrated subject after": _nth(narrated, own, 2),
        "predicate": at_own_level(kinds == HeadKind.PREDICATE, -1),
        "like pronoun": _latest_alike((2 * (talk.speakers + 1) + is_speech) * len(HeadKind) + kinds),
        "object": at_own_level(roles == Role.OBJECT, -1),
        "addressed": _nth((roles == Role.ADDRESSED) & ~is_quoted, own, -1),
        "called": where_equal(called_inside, talk.turns, talk.turns),
        "called before": _nth(is_called, opening, -1),
        "first subject": _nth(is_subject, np.full(len(own), NONE), 1),
    }
    table = np.column_stack([cues[name] for name in CUES])
    return np.where((kinds == HeadKind.NOUN)[:, None] | (table == own[:, None]), NONE, table).astype(np.int32)


def follow_discourse(analysis: Analysis, head_spans: np.ndarray) -> Discourse:
    page, text, starts = analysis.page, analysis.clean.text, head_spans[:, 0]
    assert page is not None
    turn_rows = np.array(page.turns, int).reshape(-1, 5)
    names: dict[str, int] = {}
    speakers = np.array([names.setdefault(text[t.name_start : t.name_end], len(names)) for t in page.turns], int)
    turns = inside(starts, turn_rows[:, [0, 4]])
    labels = np.searchsorted(starts, turn_rows[:, 2]) - 1
    talk = Discourse(
        kinds=np.array([head.kind for head in analysis.heads], int),
        roles=np.array([h.string and _role(analysis.morphemes, h.morpheme) or 0 for h in analysis.heads], int),
        lines=np.searchsorted(page.lines, starts, "right"),
        turns=turns,
        speakers=_take(speakers, turns),
        quotations=inside(starts, np.array(page.quotations, int).reshape(-1, 2)),
        labels=np.where(_take(starts, labels) >= turn_rows[:, 1], labels, NONE),
        cues=np.empty((len(starts), len(CUES)), np.int32),
    )
    if len(starts):
        talk.cues[:] = _cues(talk, speakers)
    return talk
