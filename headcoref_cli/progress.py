"""A progress bar over the input's bytes, since the number of documents is not known until the end."""

import sys
from pathlib import Path
from typing import Any


class ReadingBar:
    def __init__(self, size: int | None, wanted: bool | None, output: Path | None) -> None:
        shown = sys.stderr.isatty() and (output is not None or not sys.stdout.isatty()) if wanted is None else wanted
        self._read = self._documents = 0
        self._bar: Any = None
        if shown:
            from tqdm import tqdm

            self._bar = tqdm(total=size, unit="B", unit_scale=True, smoothing=0, mininterval=0.5)

    def note_read(self, count: int) -> None:
        self._read += count

    def note_skipped(self) -> None:
        """What an earlier run did must not count toward the rate."""
        if (bar := self._bar) is not None:
            bar.reset()
            bar.n = bar.initial = bar.last_print_n = self._read

    def note_written(self) -> None:
        self._documents += 1
        if (bar := self._bar) is not None:
            bar.set_postfix_str(f"{self._documents:,} documents", refresh=False)
            bar.update(min(self._read, bar.total or self._read) - bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
