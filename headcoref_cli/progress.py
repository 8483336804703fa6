"""A progress bar over the input's bytes, since the number of documents is not known until the end."""

import sys
from pathlib import Path

from tqdm import tqdm


class ReadingBar(tqdm):
    def __init__(self, size: int | None, wanted: bool | None, output: Path | None) -> None:
        shown = sys.stderr.isatty() and (output is not None or not sys.stdout.isatty()) if wanted is None else wanted
        super().__init__(total=size, unit="B", unit_scale=True, disable=not shown, smoothing=0, mininterval=0.5)
        self._read = self._documents = 0

    def note_read(self, count: int) -> None:
        self._read += count

    def note_skipped(self) -> None:
        """What an earlier run did must not count toward the rate."""
        if not self.disable:
            self.reset()
            self.n = self.initial = self.last_print_n = self._read

    def note_written(self) -> None:
        self._documents += 1
        if not self.disable:
            self.set_postfix_str(f"{self._documents:,} documents", refresh=False)
            self.update(min(self._read, self.total or self._read) - self.n)
