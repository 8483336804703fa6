"""The reports of `headcoref score` and `headcoref evaluate`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..clusters.results import Result
from ..corpora.document import Document
from ..rewriting.rewriter import Rewriter
from ..settings import Settings
from ..text.analysis import Span, analyse
from ..text.languages import KOREAN
from .breakdown import Compared, by_kind, by_length, kinds_in, list_errors, named_pronouns
from .links import count_replacements, link_reliability
from .lists import as_spans
from .matching import Match, count_matched, match_mentions, match_response
from .meant import Judge, Tally, summarise_meant
from .metrics import summarise
from .significance import compare, interval

REPORT_FORMAT = 1
_DEFAULTS = Settings()


def _scores(counts: np.ndarray) -> dict[str, Any]:
    scores = summarise(counts.sum(0))
    return {**scores, "conll_f1_interval": interval(counts), "documents": len(counts), "format_version": REPORT_FORMAT}


def score_report(
    keys: Sequence[Document], systems: Sequence[Sequence[Document]], match: Match = "head", singletons: bool = False
) -> dict[str, Any]:
    """The first system's scores and, if there is a second, how the two compare."""
    first, *others = (
        np.array(
            [count_matched(*match_mentions(*pair, match, singletons)) for pair in zip(keys, responses, strict=True)]
        )
        for responses in systems
    )
    return _scores(first) | ({"against": compare(first, others[0])} if others else {})


def _name_spans(result: Result) -> dict[Span, Span]:
    names: dict[Span, Span] = {}
    for cluster in result["clusters"]:
        name = min(
            cluster["mentions"],
            key=lambda mention: (mention["text"] != cluster["name"], cluster["name"] not in mention["text"]),
        )
        names |= {(m["start"], m["end"]): (name["start"], name["end"]) for m in cluster["mentions"]}
    return names


def evaluation_report(
    keys: Sequence[Document],
    results: Sequence[Result],
    with_errors: bool = False,
    config: Settings = _DEFAULTS,
    match: Match = "head",
) -> dict[str, Any]:
    compared = []
    replacements: Counter[str] = Counter()
    meant = Tally()
    for key, result, analysis in zip(keys, results, analyse(keys, config=config), strict=True):
        matched = match_response(key, as_spans(result), match)
        compared.append(Compared(key, *matched, _name_spans(result), kinds_in(analysis)))
        if config.language == KOREAN:
            judge = Judge(key, result, compared[-1].kind_of)
            replacements.update(count_replacements(judge, Rewriter(analysis, result)))
            meant.update(judge.tally())
    counts = np.array([count_matched(item.key, item.response) for item in compared])
    errors = list(list_errors(compared))
    kinds = by_kind(compared)
    tally = Counter((error["kind"], error["error"]) for error in errors)
    for kind, row in kinds.items():
        row |= {error: tally[kind, error] for error in ("missed", "spurious", "wrong link", "split")}
    report = {"by_length": by_length(keys, counts), "by_kind": kinds, "named_pronouns": named_pronouns(compared)}
    report |= {
        "by_score": link_reliability(keys, results),
        "rewriting": dict(replacements),
        "who_is_meant": summarise_meant(meant),
    }
    return _scores(counts) | report | ({"errors": errors} if with_errors else {})
