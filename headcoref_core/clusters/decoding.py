"""From the pointers' probabilities to clusters of mentions."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..blocks.inputs import BlockScores
from ..blocks.layout import Layout
from ..calibration import Calibration
from ..settings import Settings
from ..text.labels import ROLES, TYPES
from ..text.languages import LANGUAGES
from ..text.pronouns import GENDERED
from .answers import NOUN, Answers, block_answers
from .packed_links import Links, PackedLinks
from .phrases import is_fixed_label

_NEGLIGIBLE = np.log(1e-3)
_LEAST_ALTERNATIVE = 0.05
# Below this, deciding by entity passes over a noun.
LEAST_MENTION = 0.1
# For each cluster's first head, its heads and their scores.
Clusters = dict[int, dict[int, float]]


class Mention(NamedTuple):
    """The morphemes from `first` to `last`, which is the head, and `after` more in a language such as English."""

    first: int
    last: int
    score: float
    after: int = 0
    # Whether it is tied to the earlier mentions only by its cluster's words.
    joined: bool = False


@dataclass(frozen=True)
class Pointers:
    """The little that decoding needs of a document's scores."""

    starts: np.ndarray  # [heads], as morphemes
    is_mention: np.ndarray  # [heads], probabilities
    antecedents: Mapping[int, Links]  # for a head, in order: its likely antecedents
    after: np.ndarray | None = None  # [heads], morphemes from a head to its mention's end
    traits: np.ndarray | None = None  # [heads, types + roles], probabilities
    # With discourse, `antecedents` has only the nouns, and this has the other heads.
    answers: Answers | None = None

    def types(self) -> np.ndarray:
        """[heads, types]. All are equally likely where the model knows none."""
        shape = len(self.starts), len(TYPES)
        return np.full(shape, 1 / len(TYPES), np.float32) if self.traits is None else self.traits[:, : len(TYPES)]


def _starts_of_strings(layout: Layout) -> list[int]:
    places = layout.spans[:, 0].tolist()
    return [
        min(bisect_left(places, layout.spans[head.morpheme, 1] - len(head.string)), head.morpheme)
        for head in layout.analysis.heads
    ]


def gather_pointers(layout: Layout, scores: Iterable[BlockScores], config: Settings) -> Pointers:
    starts, is_mention, antecedents = layout.heads.copy(), np.zeros(len(layout.heads)), PackedLinks()
    after = np.zeros_like(starts) if config.end_offsets else None
    has_traits = config.use_types or config.use_dropped
    traits = np.zeros((len(starts), len(TYPES) + len(ROLES)), np.float32) if has_traits else None
    talk, answers = layout.discourse, []
    for block, score in zip(layout.blocks, scores, strict=True):
        own = block.heads
        if traits is not None and score.traits is not None:
            traits[own] = np.exp(score.traits)
        if after is not None and score.ends is not None:
            after[own] = score.ends.argmax(1)
        starts[own] -= np.maximum(score.starts.argmax(1) + config.start_offsets.start, 0)
        is_mention[own] = 1 - np.exp(score.links[:, 0])
        if talk is None:
            rows = np.arange(len(score.links))
        else:
            [rows] = ((talk.kinds[own] == NOUN) & (is_mention[own] >= LEAST_MENTION)).nonzero()
            answers.append(block_answers(block, score, talk.kinds))
        links = score.links[rows, 1:].ravel()
        [likely] = (links > _NEGLIGIBLE).nonzero()
        at, columns = np.divmod(likely, len(block.candidates))
        heads, earlier = rows[at] + own.start, block.candidates[columns]
        back = earlier < heads
        antecedents.extend(own.stop, heads[back], earlier[back], np.exp(links[likely[back]]))
    if not config.use_start_pointer:
        starts[:] = _starts_of_strings(layout)
    return Pointers(starts, is_mention, antecedents, after, traits, None if talk is None else Answers.joined(answers))


def _gendered(layout: Layout) -> dict[int, str]:
    """The heads that are 그 or 그녀, as pronouns and in the singular."""
    forms, tags, found = layout.analysis.morphemes.forms, layout.analysis.morphemes.tags, {}
    for number, head in enumerate(layout.analysis.heads):
        if head.form in GENDERED and tags[at := head.morpheme] == "NP" and forms[at + 1 : at + 2] != ["들"]:
            found[number] = head.form
    return found


def _without_clash(sums: dict[int, float], pronoun: str, pronouns: dict[int, str]) -> dict[int, float]:
    """그녀 leaves out clusters that go by 그, and 그 those that go by 그녀, if another cluster can take their share."""
    others = {founder: chance for founder, chance in sums.items() if pronouns.get(founder, pronoun) == pronoun}
    total, left = sum(sums.values()), sum(others.values())
    if left < _LEAST_ALTERNATIVE:
        return sums
    return {founder: chance * total / left for founder, chance in others.items()}


def _link(pointers: Pointers, threshold: float, gendered: dict[int, str]) -> Clusters:
    """Join each head to the cluster that holds most of its probability, unless it more likely starts its own.

    Training rewards the summed probability of all right antecedents, so a cluster's sum is the calibrated quantity.
    """
    founder_of: dict[int, int] = {}
    pronouns: dict[int, str] = {}
    clusters: Clusters = {}
    is_mention = pointers.is_mention.tolist()
    for head, antecedents in pointers.antecedents.items():
        if is_mention[head] < threshold:
            continue
        sums: dict[int, float] = {}
        for antecedent, chance in antecedents:
            founder = founder_of.get(antecedent, antecedent)
            sums[founder] = sums.get(founder, 0.0) + chance
        if head in gendered:
            sums = _without_clash(sums, gendered[head], pronouns)
        founder = max(sums, key=sums.__getitem__)
        if sums[founder] >= max(threshold, is_mention[head] - sum(sums.values())):
            founder_of[head] = founder
            if head in gendered:
                pronouns.setdefault(founder, gendered[head])
            clusters.setdefault(founder, {founder: max(is_mention[founder], sums[founder])})[head] = sums[founder]
    for head in np.flatnonzero(pointers.is_mention >= max(threshold, 0.5)).tolist():
        if head not in founder_of:
            clusters.setdefault(head, {head: is_mention[head]})
    return clusters


def _join_namesakes(layout: Layout, clusters: list[list[Mention]]) -> list[list[Mention]]:
    """Clusters that mostly use the same words are one. Over a book, one doubtful link would cut a character in two."""
    text, morphemes = layout.analysis.clean.text, layout.analysis.morphemes
    joined: dict[str | int, list[Mention]] = {}
    for number, cluster in enumerate(clusters):
        phrases = (morphemes[mention.first : mention.last + 1] for mention in cluster)
        uses = Counter(text[p[0].start : p[-1].end] for p in phrases if is_fixed_label(p))
        earlier = joined.setdefault(max(uses, key=uses.__getitem__) if uses else number, [])
        earlier += [cluster[0]._replace(joined=bool(earlier)), *cluster[1:]]
    return list(joined.values())


def without_repeats(cluster: list[Mention], layout: Layout) -> list[Mention]:
    """송 inside 송 서방 is no second mention of him. 그 inside 그 자신 is lost too, but that is rare."""
    if len(cluster) < 2 or not LANGUAGES[layout.analysis.language].is_head_final:
        return sorted(cluster)  # "his" inside "a man with his dog" is one.
    kept: list[Mention] = []
    for mention in sorted(cluster, key=lambda mention: (mention.first, -mention.last)):
        if not kept or mention.last > kept[-1].last:
            kept.append(mention)
    return kept


def source_spans(layout: Layout, clusters: list[list[Mention]]) -> list[list[tuple[int, int]]]:
    text, places = layout.analysis.clean, layout.spans.tolist()
    return [
        [text.source_span(places[m.first][0], places[m.last + m.after][1]) for m in cluster] for cluster in clusters
    ]


def _calibrated(cluster: list[Mention], calibration: Calibration) -> list[Mention]:
    scores = calibration.scores(np.array([mention.score for mention in cluster])).tolist()
    return [m._replace(score=calibration.joined if m.joined else s) for m, s in zip(cluster, scores, strict=True)]


def find_clusters(
    layout: Layout, pointers: Pointers, threshold: float, singletons: bool, join: bool = True
) -> list[list[Mention]]:
    """The threshold and the scores are the network's own probabilities."""
    starts, heads = pointers.starts.tolist(), layout.heads.tolist()
    after = [0] * len(heads) if pointers.after is None else pointers.after.tolist()
    clusters = [
        without_repeats(
            [Mention(starts[h], heads[h], min(score, 1.0), after[h]) for h, score in scores.items()], layout
        )
        for _, scores in sorted(_link(pointers, threshold, _gendered(layout)).items())
    ]
    if join:
        clusters = [without_repeats(cluster, layout) for cluster in _join_namesakes(layout, clusters)]
    return [cluster for cluster in clusters if singletons or len(cluster) > 1]


def find_scored_clusters(
    layout: Layout,
    pointers: Pointers,
    config: Settings,
    scheme: str | None,
    threshold: float | None,
    singletons: bool,
) -> list[list[Mention]]:
    """The threshold and the scores are calibrated, if the model is."""
    calibration, lowest = config.calibration(scheme), config.default_threshold(scheme)
    if calibration is None:
        return find_clusters(layout, pointers, lowest if threshold is None else threshold, singletons)
    if threshold is not None:
        lowest = calibration.probability(threshold)
    clusters = find_clusters(layout, pointers, lowest, singletons, join=(threshold or 0) <= calibration.joined)
    return [_calibrated(cluster, calibration) for cluster in clusters]
