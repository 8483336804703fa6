"""Draw the study. Each picture has one panel for each setting."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from headcoref_core.atomic import replacing

from .passages import SETTINGS, Row, Setting
from .reports import TITLES
from .study import DISTANCE_BANDS, HeadStudy, accuracy_by_band, distance_bands, is_right
from .systems import System, answers_of

try:
    from matplotlib.figure import Figure
except ImportError:
    raise ImportError("The study needs the gap extra. Run: pip install matplotlib") from None

_HEADS_COMPARED = 8


def _label(head: tuple[int, int]) -> str:
    return "{}.{}".format(*head)


def _panels(path: Path, title: str, height: float) -> Iterator[tuple[Setting, Any]]:
    figure = Figure((11, height), dpi=90, layout="constrained")
    figure.suptitle(title)
    for setting, axes in zip(SETTINGS, figure.subplots(1, len(SETTINGS)), strict=True):
        axes.set_title(TITLES[setting])
        yield setting, axes
    with replacing(path) as temporary:
        figure.savefig(temporary, format="png")


def _grid(axes: Any, values: np.ndarray, columns: Sequence[Any], rows: Sequence[Any], lowest: float) -> None:
    axes.imshow(values, cmap="Blues", vmin=lowest, vmax=100)
    axes.set_xticks(range(len(columns)), columns)
    axes.set_yticks(range(len(rows)), rows)
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if value > lowest + 0.6 * (100 - lowest) else "black"
        axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour, size=9)


def _draw_heads(path: Path, studies: Mapping[Setting, HeadStudy]) -> None:
    for setting, axes in _panels(path, "Overall F1 of each attention head", 5.8):
        layers, heads = max(studies[setting].f1)
        values = np.reshape(list(studies[setting].f1.values()), (layers, heads))
        _grid(axes, values, range(1, heads + 1), range(1, layers + 1), 20)
        axes.set(xlabel="Head", ylabel="Layer")


def _draw_agreement(path: Path, studies: Mapping[Setting, HeadStudy], rows: Sequence[Row]) -> None:
    for setting, axes in _panels(path, "Rows that the best heads (layer.head) answer alike, %", 6.4):
        study = studies[setting]
        heads = study.best(_HEADS_COMPARED)
        _grid(axes, study.agreement(heads), labels := list(map(_label, heads)), labels, 50)
        if len(heads) > 1:
            first, second = (is_right(rows, study.answers[head]) for head in heads[:2])
            axes.set_xlabel(
                f"Right: both {labels[0]} and {labels[1]} in {sum(first & second)} rows, neither in "
                f"{sum(~first & ~second)},\nonly {labels[0]} in {sum(first & ~second)}, "
                f"only {labels[1]} in {sum(~first & second)}"
            )


def _draw_distance(
    path: Path, studies: Mapping[Setting, HeadStudy], rows: Sequence[Row], systems: Mapping[str, System]
) -> None:
    bands, limits = distance_bands(rows), [*(f"–{limit - 1}" for limit in DISTANCE_BANDS[1:]), "+"]
    ticks = [f"{least}{limits[band]}\n({sum(bands == band)})" for band, least in enumerate(DISTANCE_BANDS)]
    for setting, axes in _panels(path, "Accuracy against the antecedent's distance", 4.6):
        best = studies[setting].best(1)[0]
        answers = {f"attention {_label(best)}": studies[setting].answers[best]}
        for name, own in (answers | {name: answers_of(s, rows, setting) for name, s in systems.items()}).items():
            accuracy = accuracy_by_band(rows, own)
            axes.plot(list(accuracy), list(accuracy.values()), marker="o", label=name)
        axes.set_xticks(range(len(ticks)), ticks)
        axes.set(xlabel="Words between (rows)", ylabel="Right answers, %", ylim=(0, 103))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower left")


def draw_study(
    folder: Path, studies: Mapping[Setting, HeadStudy], rows: Sequence[Row], systems: Mapping[str, System]
) -> None:
    _draw_heads(folder / "gap-heads.png", studies)
    _draw_agreement(folder / "gap-agreement.png", studies, rows)
    _draw_distance(folder / "gap-distance.png", studies, rows, systems)
