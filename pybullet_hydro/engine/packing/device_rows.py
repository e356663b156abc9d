"""The rows of mounted devices, and how they are joined into one table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import Table, concatenated, table
from pybullet_hydro.devices.device import Slot
from pybullet_hydro.devices.drivetrain.layout import DRIVE, DRIVE_STATE
from pybullet_hydro.devices.drivetrain.tables import Network
from pybullet_hydro.devices.layout import DEVICE, DEVICE_STATE, DRIVETRAIN
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.geometry.transform import Transform


class DeviceTables:
    """One device on one link. Once packed, `row` is a view of the world's table."""

    def __init__(self, kind: int, link: int, inertial: Transform, fields: dict[str, Any]) -> None:
        """`fields` are in the link's frame, in which `inertial` is its COM frame."""
        self.kind, self.link, self.row = kind, link, table(1, DEVICE)
        self.numbers: Floats = np.zeros((0, 0))
        self.slots: tuple[Slot, ...] = ()
        self.first_slot = 0
        self.partner: DeviceTables | None = None
        for name, value in (fields | {"kind": kind, "link": link}).items():
            self.row[name] = value
        frame = inertial.inverse()
        self.row["position"] = frame.points(self.row["position"])
        for name in ("direction", "axis"):
            self.row[name] = self.row[name] @ frame.rotation.T
        self._initial = self.saved()

    @property
    def commands(self) -> slice:
        return slice(self.first_slot, self.first_slot + len(self.slots))

    def saved(self) -> dict[str, Any]:
        return {name: self.row[name].copy() for name in DEVICE_STATE}

    def restore(self, state: dict[str, Any] | None) -> None:
        """With no state, go back to that in which it was mounted. A carriage keeps its speed."""
        for name, value in (state or self._initial | {"drive": self.row["drive"]}).items():
            self.row[name] = value


class DrivetrainTables(DeviceTables):
    """A drivetrain. Its propellers have rows of their own, by the names of their parts."""

    def __init__(
        self, link: int, inertial: Transform, network: Network, screws: dict[str, DeviceTables]
    ) -> None:
        self.network, self.screws = network, screws
        super().__init__(DRIVETRAIN, link, inertial, {})
        self.numbers = network.numbers[None]

    def saved(self) -> dict[str, Any]:
        return {name: self.network.rows[name].copy() for name in ("kind", "shafts", *DRIVE_STATE)}

    def restore(self, state: dict[str, Any] | None) -> None:
        """With no state, or that of a drivetrain that was built otherwise, it comes to rest."""
        rows = self.network.rows
        fits = state is not None and all(np.array_equal(state[key], rows[key]) for key in ("kind", "shafts"))
        for name in DRIVE_STATE:
            rows[name] = state[name] if state is not None and fits else 0.0
        for name, screw in self.screws.items():
            screw.row["level"] = rows["speed"][self.network.places[name]] / (2.0 * np.pi)


def pack_drives(bodies: Sequence[BodyTables], each_body: Sequence[Sequence[DeviceTables]]) -> Table:
    """Return the table of all drivetrains' rows, and make their own into views of it."""
    networks, start = [], 0
    for body, device_tables in zip(bodies, each_body, strict=True):
        own = [each for each in device_tables if isinstance(each, DrivetrainTables)]
        if own or body.row["has_drives"][0]:
            body.row["has_drives"] = bool(own)
        for tables in own:
            rows, ordered = tables.network.rows, sorted(device_tables, key=lambda each: each.kind)
            for name, screw in tables.screws.items():
                rows["target"][tables.network.places[name]] = ordered.index(screw)
            tables.row["first_drive"], tables.row["drives"] = start, len(rows)
            networks.append((tables.network, slice(start, start := start + len(rows))))
    drives = concatenated([table(0, DRIVE), *(network.rows for network, _ in networks)])
    for network, place in networks:
        network.rows = drives[place]
    return drives


def pack_devices(
    bodies: Sequence[BodyTables], each_body: Sequence[Sequence[DeviceTables]]
) -> tuple[Table, Floats]:
    """Return the table and the pool of its numbers, and tell the bodies' rows where their devices are."""
    ordered: list[DeviceTables] = []
    for index, (body, device_tables) in enumerate(zip(bodies, each_body, strict=True)):
        body.row["first_device"], body.row["devices"] = len(ordered), len(device_tables)
        ordered += sorted(device_tables, key=lambda each: each.kind)
        crowd = sum(each.partner is not None for each in device_tables)
        for tables in device_tables:
            near = [k for k, plan in enumerate(body.plans[: body.stepped]) if tables.link in plan.members]
            row = tables.row[0]
            row["body"], row["crowd"], row["part"] = (
                index,
                crowd,
                near[0] if near else min(body.stepped, 1) - 1,
            )
    devices = concatenated([table(0, DEVICE), *(each.row for each in ordered)])
    places = {tables: index for index, tables in enumerate(ordered)}
    pool, starts, size = [np.zeros(0)], {}, 0
    for index, tables in enumerate(ordered):
        tables.row = devices[index : index + 1]
        if id(tables.numbers) not in starts:
            starts[id(tables.numbers)], size = size, size + tables.numbers.size
            pool.append(tables.numbers.ravel())
    devices["table"] = [starts[id(each.numbers)] for each in ordered]
    devices["entries"] = [each.numbers.shape[1] for each in ordered]
    devices["command"] = [each.first_slot for each in ordered]
    devices["partner"] = [-1 if each.partner is None else places[each.partner] for each in ordered]
    return devices, concatenated(pool)
