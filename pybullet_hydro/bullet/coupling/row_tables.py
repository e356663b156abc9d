"""Writes a set of groups into the engine's tables, and keeps those large enough."""

import struct
from collections.abc import Mapping, Sequence

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.coupling.contacts import Contacts
from pybullet_hydro.bullet.coupling.pairs import WORLD, Key, Material, ends_of
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.compiler.records import table
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK
from pybullet_hydro.engine.tables.rows import Constraint, Group, Pair, Row

_LINK = struct.Struct(f"{READINGS_PER_LINK}d")
_ORIGIN = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, *(0.0,) * 6)
_ROWS_PER_CONTACT, _ROWS_PER_CONSTRAINT, _ROWS_PER_JOINT = 3, 6, 2  # At most.
_PAIR_FIELDS = ("group", "body", "link", *Material._fields)


class RowTables:
    """It lasts as long as the groups and the packing do. Tables grow to twice the need."""

    def __init__(
        self,
        world: World,
        groups: Sequence[Sequence[int]],
        pairs: Mapping[Key, Material],
        constraints: Sequence[int],
        contacts: Contacts,
    ) -> None:
        """`groups` hold bodies' ids, and `constraints` the number of each one's pair."""
        self._client, self._packed, self._contacts = world.client, world.packed, contacts
        place = {body: index for index, group in enumerate(groups) for body in group}
        members = [world.members[body] for body in place]
        self._anchors: dict[tuple[int, int], int] = {}  # Their rows, by body and link.
        rows = []
        for key, material in pairs.items():
            ends = [
                (world.members[body], link + 1)
                if body in place
                else (-1, self._anchors.setdefault((body, link), len(self._anchors)))
                for body, link in ends_of(key)
            ]
            rows.append((place.get(key[0], place.get(key[1])), *zip(*ends, strict=True), *material))
        dofs = world.packed.tables.bodies["dofs"][members]
        self._width = int(dofs.max())
        self._other_rows = _ROWS_PER_CONSTRAINT * len(constraints) + _ROWS_PER_JOINT * int((dofs - 6).sum())
        self._room = -1  # For contacts.
        self._allocate(len(rows), len(constraints))
        self.make_room(contacts.count)
        self.reader = world.exchange.reader.of_some(place)

        tables, sizes = world.packed.tables, [len(group) for group in groups]
        for name, column in zip(_PAIR_FIELDS, zip(*rows, strict=True), strict=False):
            tables.pairs[name][: len(rows)] = column
        tables.groups["members"][: len(sizes)] = sizes
        tables.groups["first_member"][: len(sizes)] = np.cumsum(sizes) - sizes
        tables.members[: len(members)] = members
        tables.constraints["pair"][: len(constraints)] = constraints
        counts = tables.coupling[0]
        counts["groups"], counts["constraints"], counts["contacts"] = (
            len(sizes),
            len(constraints),
            contacts.count,
        )

    def make_room(self, contacts: int) -> None:
        if contacts <= self._room:
            return
        self._contacts.reserve(contacts)
        tables, rows = self._packed.tables, _ROWS_PER_CONTACT * contacts + self._other_rows
        if tables.contacts is not self._contacts.table:
            self._packed.add_rows(contacts=self._contacts.table)
        if len(tables.rows) < rows or tables.mobilities.shape[1] < self._width:
            rows, width = max(2 * rows, len(tables.rows)), max(self._width, tables.mobilities.shape[1])
            self._packed.add_rows(
                rows=table(rows, Row),
                jacobians=np.zeros((4 * rows, width)),
                mobilities=np.zeros((len(tables.dofs), width)),
            )
        spare = len(self._packed.tables.rows) - self._other_rows
        self._room = min(len(self._contacts.table), spare // _ROWS_PER_CONTACT)

    def read_anchors(self) -> None:
        """Scenery can be moved, and given a velocity as a conveyor is, so it is read in each step."""
        client, readings = self._client, self._packed.tables.anchors.data
        for (body, link), index in self._anchors.items():
            if body == WORLD:
                numbers: Sequence[float] = _ORIGIN
            elif link < 0:
                position, orientation = p.getBasePositionAndOrientation(body, client)
                velocity, spin = p.getBaseVelocity(body, client)
                numbers = (*position, *orientation, *velocity, *spin)
            else:
                state = p.getLinkState(body, link, 1, 1, client)
                numbers = (*state[0], *state[1], *state[6], *state[7])
            _LINK.pack_into(readings, index * _LINK.size, *numbers)

    def _allocate(self, pairs: int, constraints: int) -> None:
        tables = self._packed.tables
        new: dict[str, np.ndarray] = {}
        if not len(tables.members):
            new["members"], new["groups"] = (
                np.zeros(len(tables.bodies), np.int64),
                table(len(tables.bodies), Group),
            )
            new["velocities"] = np.zeros((2, len(tables.dofs)))
        if len(tables.pairs) < pairs:
            new["pairs"] = table(2 * pairs, Pair)
        if len(tables.constraints) < constraints:
            new["constraints"] = table(2 * constraints, Constraint)
        if len(tables.anchors) < len(self._anchors):
            new["anchors"] = np.zeros((2 * len(self._anchors), READINGS_PER_LINK))
        if new:
            self._packed.add_rows(**new)
