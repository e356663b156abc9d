"""A mesh's numbers as lists for PyBullet, which never releases its references to a list or its items.

New lists would leak a megabyte for each hull of 2,000 triangles, even across `resetSimulation`. So the
same lists are reused, and a returned list is valid only until the next call with the same `use`.
"""

import collections
import threading
from typing import Any

from numpy.typing import NDArray


class _Stock(threading.local):
    def __init__(self) -> None:
        self.lists: dict[str, list[Any]] = collections.defaultdict(list)
        self.items: dict[str, list[Any]] = collections.defaultdict(list)


_stock = _Stock()


def lent_rows(use: str, array: NDArray[Any]) -> list[list[float]]:
    lent, rows = _stock.lists[use], _stock.items[use]
    rows += [[] for _ in range(len(array) - len(rows))]
    lent[:] = rows[: len(array)]
    for row, values in zip(lent, array.tolist(), strict=True):
        row[:] = values
    return lent


def lent_indices(array: NDArray[Any]) -> list[int]:
    lent, numbers = _stock.lists["indices"], _stock.items["indices"]
    numbers += range(len(numbers), int(array.max(initial=0)) + 1)
    lent[:] = [numbers[index] for index in array.ravel().tolist()]
    return lent
