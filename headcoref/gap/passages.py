"""What a system is asked, and what it answers."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

Setting = Literal["given", "found"]
SETTINGS: tuple[Setting, ...] = ("given", "found")
GENDERS = dict.fromkeys(("he", "him", "his", "himself"), "masculine") | dict.fromkeys(
    ("she", "her", "hers", "herself"), "feminine"
)
PRONOUNS = {*GENDERS, *"it its itself they them their theirs themselves".split()}
# Whether the pronoun means A, and whether it means B.
Answer = tuple[bool, bool]


class Extent(NamedTuple):
    start: int
    end: int

    def overlaps(self, other: "Extent") -> bool:
        return self.start < other.end and other.start < self.end

    def gap_to(self, other: "Extent") -> int:
        return max(self.start - other.end, other.start - self.end, 0)


@dataclass(frozen=True)
class Excerpt:
    """All that a system sees. Without `names`, it must find its own candidates."""

    text: str
    pronoun: Extent
    names: tuple[Extent, ...] = ()

    def __getitem__(self, span: Extent) -> str:
        return self.text[span.start : span.end]

    @property
    def plain_text(self) -> str:
        """The text without the lone surrogates that tokenizers refuse, and with the same offsets."""
        return self.text.encode("utf-8", "replace").decode()

    @property
    def gender(self) -> str | None:
        return GENDERS.get(self[self.pronoun].lower())

    def as_in(self, setting: Setting) -> "Excerpt":
        return self if setting == "given" else replace(self, names=())


@dataclass(frozen=True)
class Row:
    id: str
    passage: Excerpt
    gold: Answer | None = None

    @property
    def labels(self) -> Answer:
        assert self.gold is not None, "read the file with its gold columns"
        return self.gold

    @property
    def antecedent(self) -> Extent | None:
        return next((name for name, right in zip(self.passage.names, self.labels, strict=True) if right), None)


class Ranking(NamedTuple):
    """A score for each candidate, and the score that one must beat to be chosen."""

    candidates: list[Extent]
    scores: list[float]
    neither: float
