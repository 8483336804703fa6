"""Scores as plain-text tables, in Markdown's notation so that they can be pasted."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich.cells import cell_len

from .terminal import one_line

_TITLES = {"muc": "MUC", "b_cubed": "B³", "ceaf_e": "CEAF-φ4", "mentions": "Mentions"}
_MEASURE_TITLES = {
    "third_person": "Third person named",
    "first_and_second_person": "First and second person named",
    "speakers": "Speakers",
    "dropped": "Dropped subjects, F1",
    "types": "Types",
}


def _cell(value: Any) -> str:
    return (
        f"{value:.1f}"
        if isinstance(value, float)
        else one_line("" if value is None else str(value)).replace("|", "\\|")
    )


def table(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    cells = [list(map(_cell, row)) for row in (header, *rows)]
    widths = [max(3, *map(cell_len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    padded = ([cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)] for row in cells)
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def _interval(bounds: list[float] | None) -> str:
    return f" (95% interval {bounds[0]:.1f} to {bounds[1]:.1f})" if bounds else ""


def render_report(report: dict[str, Any]) -> str:
    parts = []
    if errors := report.get("errors"):
        parts.append(table([key.replace("_", " ") for key in errors[0]], map(dict.values, errors)))
    if "by_length" in report:
        parts.append(table(["Words", "Documents", "CoNLL F1"], map(dict.values, report["by_length"])))
        header = ["Kind", "Mentions", "B³ precision", "B³ recall", "B³ F1", "Missed", "Spurious", "Wrong link", "Split"]
        parts.append(table(header, ([kind, *row.values()] for kind, row in report["by_kind"].items())))
        if total := report["named_pronouns"]["total"]:
            right = report["named_pronouns"]["right"]
            parts.append(f"그, 그녀 and 그들 with the right name: {right} of {total} ({right / total:.1%})")
        rows = (
            [f"{row['from']:.1f}", row["links"], *(f"{row[key]:.2f}" for key in ("mean_score", "right"))]
            for row in report["by_score"]
        )
        parts.append(table(["Scores from", "Links", "Mean score", "Share right"], rows))
    if meant := report.get("who_is_meant"):
        measures = ([_MEASURE_TITLES[name], *row.values()] for name, row in meant.items())
        parts.append(table(["Who is meant", "Labelled", "Found", "Right", "Score"], measures))
    if report.get("rewriting"):
        parts.append(
            "Rewriting: {right} of {made} replacements are right. "
            "{reached} of the {wanted} pronouns and 이 phrases that have a name are replaced.".format(
                **report["rewriting"]
            )
        )
    if "inserted" in report.get("rewriting", ()):
        parts.append(
            "{inserted} dropped subjects and owners are written in, and {inserted_right} of them are right. "
            "{dropped} are labelled.".format(**report["rewriting"])
        )
    parts.append(table(["Metric", "Precision", "Recall", "F1"], ([t, *report[m].values()] for m, t in _TITLES.items())))
    parts.append(f"CoNLL F1 {report['conll_f1']:.2f}{_interval(report['conll_f1_interval'])}")
    if other := report.get("against"):
        parts.append(
            f"The other system has {other['conll_f1']:.2f}. "
            f"Difference {other['difference']:+.2f}{_interval(other['difference_interval'])}, "
            f"p = {other['p_value']:.3f}"
        )
    return "\n\n".join(parts)


def with_interval(value: float | None, bounds: list[float] | None, sign: str = "") -> str:
    if value is None:
        return ""
    return f"{value:{sign}.1f}" + (f" ({bounds[0]:{sign}.1f} to {bounds[1]:{sign}.1f})" if bounds else "")


def _render_comparison(systems: list[dict[str, Any]]) -> str:
    rows = (
        [
            *(row[key] for key in ("model", "muc", "b_cubed", "ceaf_e")),
            with_interval(row["conll_f1"], row["conll_f1_interval"]),
            with_interval(row["difference"], row["difference_interval"], "+"),
            row.get("documents_a_second"),
            row.get("peak_memory_gb") and f"{row['peak_memory_gb']:.2f}",
        ]
        for row in systems
    )
    return table(["Model", "MUC", "B³", "CEAF-φ4", "CoNLL F1", "Δ", "Documents a second", "Peak GB"], rows)


def render(report: dict[str, Any]) -> str:
    """Any command's report."""
    if "systems" in report:
        return _render_comparison(report["systems"])
    return render_report(report) if "conll_f1" in report else table(["Measure", "Score"], report.items())
