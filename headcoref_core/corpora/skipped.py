"""Count the mentions that a format cannot give or take, to say so once, with any other warnings."""

import warnings
from collections import Counter

_MOST_NOTES = 10


class Skipped:
    def __init__(self) -> None:
        self._reasons: Counter[str] = Counter()
        self._first_place = ""
        self._notes: dict[str, str] = {}

    def add(self, reason: str, place: str) -> None:
        self._first_place = self._first_place or place
        self._reasons[reason] += 1

    def note(self, warning: str, place: str) -> None:
        if len(self._notes) < _MOST_NOTES:
            self._notes.setdefault(warning, place)

    def report(self) -> None:
        for warning, place in self._notes.items():
            warnings.warn(f"{place}: {warning}", stacklevel=2)
        if total := self._reasons.total():
            reasons = ", ".join(f"{count} {reason}" for reason, count in self._reasons.items())
            plural = "s" * (total > 1)
            warnings.warn(f"skipped {total} mention{plural} ({reasons}); the first: {self._first_place}", stacklevel=2)
