"""Count the mentions that a format cannot give or take, to say so once."""

import warnings
from collections import Counter


class Skipped:
    def __init__(self) -> None:
        self._reasons: Counter[str] = Counter()
        self._first_place = ""

    def add(self, reason: str, place: str) -> None:
        self._first_place = self._first_place or place
        self._reasons[reason] += 1

    def report(self) -> None:
        if total := self._reasons.total():
            reasons = ", ".join(f"{count} {reason}" for reason, count in self._reasons.items())
            plural = "s" * (total > 1)
            warnings.warn(f"skipped {total} mention{plural} ({reasons}); the first: {self._first_place}", stacklevel=2)
