"""Every system's scores on one file, with the two settings kept apart."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from headcoref_core.scoring.reports import REPORT_FORMAT
from headcoref_core.views.tables import table, with_interval

from .answers import answer_for
from .attention import PAPER_HEAD
from .passages import SETTINGS, Answer, Extent, Row
from .scoring import overall_interval, score_answers
from .systems import SYSTEMS, TRAINED, System, answers_of, open_system
from .toolkit import Toolkit
from .weights import weights_file

TITLES = {"given": "GAP's two given names", "found": "Names found in the text"}


def trained_systems(weights: Path) -> list[str]:
    present = [name for name in TRAINED if weights_file(weights, name).is_file()]
    if absent := [name for name in TRAINED if name not in present]:
        warnings.warn(f"left out, since {weights} has no weights for them: {', '.join(absent)}", stacklevel=2)
    return present


def missed(rows: Sequence[Row], candidates: Sequence[Sequence[Extent]]) -> dict[str, float]:
    """The percentages of antecedents that no candidate stands for, and whose bounds no candidate has."""
    pairs = [(row, found) for row, found in zip(rows, candidates, strict=True) if row.antecedent]
    lost = sum(all(answer_for(row.passage, name, "found") != row.gold for name in found) for row, found in pairs)
    inexact = sum(row.antecedent not in found for row, found in pairs)
    return {"name": 100 * lost / max(len(pairs), 1), "bounds": 100 * inexact / max(len(pairs), 1)}


def score_report(rows: Sequence[Row], answers: Sequence[Answer | None]) -> dict[str, Any]:
    return {**score_answers(rows, answers), "overall_interval": overall_interval(rows, answers)}


def table_report(rows: Sequence[Row], weights: Path, toolkit: Toolkit, head: tuple[int, int]) -> dict[str, Any]:
    report: dict[str, Any] = {setting: {} for setting in SETTINGS}

    def add(title: str, system: System) -> None:
        for setting in SETTINGS:
            report[setting][title] = score_report(rows, answers_of(system, rows, setting))

    config = toolkit.encoder_config
    has_paper_head = PAPER_HEAD[0] <= config.num_hidden_layers and PAPER_HEAD[1] <= config.num_attention_heads
    for own in dict.fromkeys([head, *[PAPER_HEAD] * has_paper_head]):
        add("attention, layer {} head {}".format(*own), open_system("attention", weights, toolkit, own))
    for name in [name for name in SYSTEMS[1:] if name not in TRAINED] + trained_systems(weights):
        add(name, open_system(name, weights, toolkit))
    found = toolkit.finder.candidates([row.passage.as_in("found") for row in rows])
    return {**report, "finder_misses": missed(rows, found), "format_version": REPORT_FORMAT}


def render_scores(scores: dict[str, dict[str, Any]], first_title: str = "System") -> str:
    rows = (
        [
            *(name, own["masculine"], own["feminine"], own["bias"] and f"{own['bias']:.2f}"),
            with_interval(own["overall"], own["overall_interval"]),
        ]
        for name, own in scores.items()
    )
    return table([first_title, "Masculine", "Feminine", "Bias", "Overall"], rows)


def render_table(report: dict[str, Any]) -> str:
    misses = "The finder misses {name:.1f}% of the antecedents, and the exact bounds of {bounds:.1f}%."
    parts = [part for setting in SETTINGS for part in (TITLES[setting], render_scores(report[setting]))]
    return "\n\n".join([*parts, misses.format(**report["finder_misses"])])
