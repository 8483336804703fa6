"""From a system's scores to GAP's answer. In the found setting A and B are first looked at here."""

import re
from collections.abc import Sequence

from .passages import Answer, Excerpt, Extent, Ranking, Setting

WORD = re.compile(r"[^\W_]+")


def holds(longer: str, shorter: str) -> bool:
    """Whether the words of one name are a run of the other's."""
    outer, inner = (f" {' '.join(WORD.findall(name.casefold()))} " for name in (longer, shorter))
    return bool(inner.strip()) and inner in outer


def given_name_of(passage: Excerpt, mention: Extent) -> int | None:
    """Which given name a found mention stands for: the one at its place, else one that is or holds or is part of it."""
    said = passage[mention]

    def fit(name: Extent) -> tuple[int, int]:
        shared = min(name.end, mention.end) - max(name.start, mention.start)
        return max(shared, 0), holds(passage[name], said) + holds(said, passage[name])

    names = passage.names
    best = max(range(len(names)), key=lambda index: (*fit(names[index]), -names[index].gap_to(mention)))
    return best if any(fit(names[best])) else None


def choice(ranking: Ranking) -> Extent | None:
    best = max(range(len(ranking.scores)), key=ranking.scores.__getitem__, default=None)
    return None if best is None or ranking.scores[best] <= ranking.neither else ranking.candidates[best]


def answer_for(passage: Excerpt, chosen: Extent | None, setting: Setting) -> Answer:
    if chosen is None:
        return False, False
    index = passage.names.index(chosen) if setting == "given" else given_name_of(passage, chosen)
    return index == 0, index == 1


def same_names(passage: Excerpt, mentions: Sequence[Extent]) -> list[list[int]]:
    """Groups of mentions. A short name joins a longer one if that is the only one to hold it."""
    spellings = {passage[mention] for mention in mentions}
    fullest = {
        name for name in spellings if not any(holds(other, name) and not holds(name, other) for other in spellings)
    }
    groups: dict[str, list[int]] = {}
    for index, mention in enumerate(mentions):
        holders = [name for name in fullest if holds(name, passage[mention])]
        groups.setdefault(holders[0] if len(holders) == 1 else passage[mention], []).append(index)
    return list(groups.values())


def by_name(passage: Excerpt, ranking: Ranking, shares: bool = True) -> Ranking:
    """One entry for each found name, at its best mention. Scores that are `shares` of one whole are added up."""
    if passage.names:
        return ranking
    groups, scores = same_names(passage, ranking.candidates), ranking.scores
    return Ranking(
        [ranking.candidates[max(group, key=scores.__getitem__)] for group in groups],
        [(sum if shares else max)(scores[index] for index in group) for group in groups],  # type: ignore[operator]
        ranking.neither,
    )
