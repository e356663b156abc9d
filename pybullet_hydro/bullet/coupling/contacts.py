"""The table of contacts: PyBullet's points after a step, which then become the forecast for the next."""

import struct
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from pybullet_hydro.bullet.coupling.pairs import Key
from pybullet_hydro.core.compiler.records import Table, concatenated, table
from pybullet_hydro.core.vectors import Vec
from pybullet_hydro.engine.tables.rows import Contact

# From `getContactPoints`.
Point: TypeAlias = tuple[int, int, int, int, int, Vec, Vec, Vec, float, float, float, Vec, float, Vec]

_CONTACT = struct.Struct("2q19d16x")  # A `Contact`.


class Contacts:
    def __init__(self) -> None:
        self.table, self.count = table(0, Contact), 0

    @property
    def forecast(self) -> Table[Contact]:
        used = self.table[: self.count]
        return used[used["is_forecast"] != 0]

    def reserve(self, count: int) -> None:
        if len(self.table) < count:
            self.table = concatenated([self.table, table(2 * count - len(self.table), Contact)])

    def keep(self, contacts: Table[Contact]) -> None:
        self.reserve(len(contacts))
        self.table[: len(contacts)], self.count = contacts, len(contacts)

    def renumber(self, before: Sequence[Key], pairs: Mapping[Key, int]) -> None:
        """Give the forecast the pairs' new numbers, and drop the contacts of pairs that have none."""
        if self.count:
            contacts = self.forecast
            contacts["pair"] = np.array([pairs.get(key, -1) for key in before])[contacts["pair"]]
            self.keep(contacts[contacts["pair"] >= 0])

    def write(self, points: Sequence[Point], pairs: Sequence[int]) -> None:
        """There must be room for the points. `pairs` has the number of each one's pair."""
        raw, write, size = self.table.view(np.uint8).data, _CONTACT.pack_into, _CONTACT.size
        for start, pair, point in zip(range(0, size * len(points), size), pairs, points, strict=True):
            (
                _,
                _,
                _,
                _,
                _,
                (ax, ay, az),
                (bx, by, bz),
                (nx, ny, nz),
                gap,
                force,
                f,
                (x, y, z),
                g,
                (u, v, w),
            ) = point
            write(raw, start, pair, 0, ax, ay, az, bx, by, bz, nx, ny, nz, gap, force, f, g, x, y, z, u, v, w)
        self.count = len(points)
