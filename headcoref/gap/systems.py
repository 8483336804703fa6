"""Open a system by its name, and ask it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from headcoref_core.errors import InputError

from .answers import answer_for, choice
from .attention import BEST_HEAD, VARIANTS, AttentionRule, one_head
from .end_to_end import EndToEnd
from .fine_tuned import FineTuned
from .passages import Answer, Excerpt, Ranking, Row, Setting
from .ranker import BertRanker, StaticRanker
from .system import TrainedSystem
from .toolkit import Toolkit
from .weights import load_weights

TRAINED: dict[str, type[TrainedSystem]] = {
    "ranker-static": StaticRanker,
    "ranker-bert": BertRanker,
    "end-to-end": EndToEnd,
    "fine-tuned": FineTuned,
}
SYSTEMS = ("attention", *VARIANTS, *TRAINED)


class System(Protocol):
    def rank(self, passages: Sequence[Excerpt]) -> list[Ranking]: ...


def open_system(name: str, weights: Path, toolkit: Toolkit, head: tuple[int, int] = BEST_HEAD) -> System:
    if name not in SYSTEMS:
        raise InputError(f"Unknown system {name!r}. The systems are: {', '.join(SYSTEMS)}.")
    if name in TRAINED:
        return load_weights(weights, name, TRAINED[name], toolkit)
    return AttentionRule(toolkit, VARIANTS.get(name, one_head(*head)))


def answers_of(system: System, rows: Sequence[Row], setting: Setting) -> list[Answer]:
    """The system is shown passages, which have no gold labels, and in the found setting no A and B."""
    rankings = system.rank([row.passage.as_in(setting) for row in rows])
    return [answer_for(row.passage, choice(ranking), setting) for row, ranking in zip(rows, rankings, strict=True)]
