"""Clusters as the caller sees them: named, and in the offsets of the caller's own string."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from .analysis import Analysis
from .decoding import Mention
from .morphemes import Morpheme

Kind = Literal["name", "noun", "pronoun"]
KINDS: tuple[Kind, ...] = ("name", "noun", "pronoun")
_PRONOUN_FORMS = frozenset("그 그녀 이 저 제 내 네 나 너 자신 자기 스스로 서로 당신 그곳 이곳".split())
_DEMONSTRATIVES = frozenset("이 그 저 해당".split())
_NAME_TAGS = frozenset({"NNP", "SL", "SH"})


class MentionResult(TypedDict):
    text: str
    start: int
    end: int
    score: float


class ClusterResult(TypedDict):
    name: str
    mentions: list[MentionResult]


class Result(TypedDict):
    clusters: list[ClusterResult]


def mention_kind(morphemes: Sequence[Morpheme]) -> Kind:
    """A name holds a proper noun of its own: `버락 오바마 대통령` is one, `오바마의 딸` and `이 회사` are not."""
    core = [morpheme for morpheme in morphemes if morpheme.form != "들"] or list(morphemes)
    if not core:
        return "noun"
    if core[-1].tag == "NP" or (core[-1].form in _PRONOUN_FORMS and core[-1].tag != "NNP" and len(core) <= 2):
        return "pronoun"
    if core[0].form in _DEMONSTRATIVES and core[0].tag != "NNP":
        return "noun"
    after_possessor = max((at + 1 for at, morpheme in enumerate(core[:-1]) if morpheme.tag == "JKG"), default=0)
    return "name" if any(morpheme.tag in _NAME_TAGS for morpheme in core[after_possessor:]) else "noun"


def _name_rank(morphemes: Sequence[Morpheme]) -> tuple[int, bool]:
    """Lower is better. A bare surname (`김 대표`) or a demonstrative says less than the rest of its kind."""
    vague = len(morphemes[0].form) == 1 and morphemes[0].tag in ("NNP", "MM", "NP")
    return KINDS.index(mention_kind(morphemes)), vague


def describe(analysis: Analysis, clusters: list[list[Mention]]) -> Result:
    described: list[ClusterResult] = []
    for cluster in clusters:
        mentions: list[MentionResult] = []
        ranks = []
        for first, last, score in sorted(cluster):
            morphemes = analysis.morphemes[first : last + 1]
            start, end = analysis.clean.source_span(morphemes[0].start, morphemes[-1].end)
            text = analysis.clean.source[start:end]
            mentions.append({"text": text, "start": start, "end": end, "score": round(score, 4)})
            ranks.append(_name_rank(morphemes))
        described.append({"name": mentions[ranks.index(min(ranks))]["text"], "mentions": mentions})
    return {"clusters": sorted(described, key=lambda cluster: cluster["mentions"][0]["start"])}
