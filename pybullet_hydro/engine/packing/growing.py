"""Arrays to which a packed world appends, so that a change costs in proportion to itself."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pybullet_hydro.core.compiler.records import aligned_zeros

_SPARE = 0.25  # Of a table's rows. A full packing for each such share of changes adds little to their cost.


class MustRepack(Exception):
    """A change does not fit the present tables. They are now void, but the bodies' own rows are whole."""


class GrowingTable:
    """`rows` is the part in use. Rows never move, since bodies and devices hold views of them."""

    def __init__(self, dtype: np.dtype, spare_bytes: int = 0) -> None:
        """It gets at least this much room beyond its first rows."""
        self.rows: Any = aligned_zeros(0, dtype)
        self._buffer, self._least_spare = self.rows, spare_bytes // dtype.itemsize

    def extend(self, arrays: Sequence[np.ndarray]) -> int:
        """Append copies, and return where the first begins."""
        start = len(self.rows)
        end = start + sum(map(len, arrays))
        if end > start:
            if end > len(self._buffer):
                self._make_room(end)
            # As raw bytes, which is many times quicker than field by field.
            np.concatenate(
                [each.view(np.uint8) for each in arrays], out=self._buffer[start:end].view(np.uint8)
            )
            self.rows = self._buffer[:end]
        return start

    def _make_room(self, rows: int) -> None:
        if len(self.rows):
            raise MustRepack
        self._buffer = aligned_zeros(rows + max(int(_SPARE * rows), self._least_spare), self.rows.dtype)


class Pool(GrowingTable):
    """A table of which nobody keeps a view, so it moves when it is full."""

    def __init__(self, dtype: np.dtype, multiple: int = 1) -> None:
        """Each array that `starts_of` adds is padded to a multiple of this many rows."""
        super().__init__(dtype)
        self._padding = np.zeros(multiple, dtype)
        self._known: dict[int, tuple[int, np.ndarray]] = {}  # The array is kept so that its id stays its own.

    def starts_of(self, arrays: Sequence[np.ndarray]) -> list[int]:
        """Return where each array begins. Each is held once, however many rows share it."""
        pieces, size = [], len(self.rows)
        for array in arrays:
            if id(array) not in self._known:
                self._known[id(array)] = size, array
                pieces += [array.ravel(), self._padding[: -array.size % len(self._padding)]]
                size += array.size + len(pieces[-1])
        self.extend(pieces)
        return [self._known[id(array)][0] for array in arrays]

    def _make_room(self, rows: int) -> None:
        self._buffer = aligned_zeros(rows + int(_SPARE * rows), self.rows.dtype)
        self._buffer[: len(self.rows)].view(np.uint8)[:] = self.rows.view(np.uint8)


def starts(counts: Sequence[int] | np.ndarray, first: int = 0) -> np.ndarray:
    """Return where each of these runs begins, when they are laid end to end from `first`."""
    return first + np.cumsum(counts, dtype=np.int64) - np.asarray(counts, np.int64)
