"""Who appears with whom, and who answers whom."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from ..clusters.results import ClusterResult

# A paragraph, or as much of a long one as a reader has in mind.
_PASSAGE = re.compile(r"[^\r\n]{1,1000}")
_LONGEST_PAUSE = 200


class Tie(NamedTuple):
    first: str
    second: str
    # The paragraphs that mention both, and the times that one speaks next after the other.
    together: int
    exchanges: int


def find_ties(
    text: str,
    characters: Sequence[ClusterResult],
    spoken: Sequence[tuple[int, int, int | None]],
    chapter_starts: Sequence[int],
) -> list[Tie]:
    """`spoken` has each line's start, end and cluster, in order. The first clusters are the characters."""
    starts = [passage.start() for passage in _PASSAGE.finditer(text)]
    present: dict[int, set[int]] = {}
    for number, character in enumerate(characters):
        for mention in character["mentions"]:
            present.setdefault(bisect_right(starts, mention["start"]), set()).add(number)
    together = Counter(pair for numbers in present.values() for pair in combinations(sorted(numbers), 2))
    exchanges = Counter[tuple[int, int]]()
    for (start, end, one), (next_start, _, other) in pairwise(spoken):
        is_reply = 0 <= next_start - end <= _LONGEST_PAUSE and one != other
        in_one_chapter = bisect_right(chapter_starts, start) == bisect_right(chapter_starts, next_start)
        if is_reply and in_one_chapter and one is not None and other is not None and max(one, other) < len(characters):
            exchanges[min(one, other), max(one, other)] += 1
    return [
        Tie(characters[a]["name"], characters[b]["name"], together[a, b], exchanges[a, b])
        for (a, b), _ in (together + exchanges).most_common()
    ]
