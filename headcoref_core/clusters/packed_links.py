"""Each head's links in flat arrays, which take a tenth of the memory of lists of pairs."""

from array import array
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

# Earlier heads, each with its probability.
Links = Iterable[tuple[int, float]]


class PackedLinks(Mapping[int, Links]):
    def __init__(self) -> None:
        self._bounds, self._earlier, self._chances = array("I", [0]), array("i"), array("f")

    def extend(self, stop: int, heads: np.ndarray, earlier: np.ndarray, chances: np.ndarray) -> None:
        """Add all links of the next heads, up to `stop`. The arrays have an entry for each link, in order."""
        ends = heads.searchsorted(np.arange(len(self._bounds), stop + 1)) + len(self._earlier)
        for values, more in ((self._bounds, ends), (self._earlier, earlier), (self._chances, chances)):
            values.frombytes(more.astype(values.typecode).tobytes())

    def __getitem__(self, head: int) -> Links:
        bounds = self._bounds
        if not 0 <= head < len(bounds) - 1 or (start := bounds[head]) == (end := bounds[head + 1]):
            raise KeyError(head)
        return zip(self._earlier[start:end], self._chances[start:end])  # noqa: B905

    def __iter__(self) -> Iterator[int]:
        return iter(np.flatnonzero(np.diff(self._bounds)).tolist())

    def __len__(self) -> int:
        return int(np.count_nonzero(np.diff(self._bounds)))
