"""The rows of mounted devices, and how they are joined into one table."""

from collections.abc import Sequence

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.records import Table, concatenated, stored_columns, table
from pybullet_hydro.core.compiler.units import slot_of
from pybullet_hydro.devices.device import Device
from pybullet_hydro.devices.drivetrain.device import Drivetrain
from pybullet_hydro.devices.drivetrain.layout import DriveRow
from pybullet_hydro.devices.drivetrain.parts import Screw
from pybullet_hydro.devices.drivetrain.tables import Network
from pybullet_hydro.devices.layout import CARRIAGE, LINE, DeviceRow, apply_device, command_device
from pybullet_hydro.devices.line.layout import Line, Node
from pybullet_hydro.devices.mooring import Mooring, segment_shares
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.geometry.transform import Transform


class DeviceTables:
    """One device on one link. Once packed, `row` is a view of the world's table."""

    def __init__(self, device: Device, link: int, inertial: Transform, **fields: object) -> None:
        """`fields` add to the device's own. They and `inertial`, the COM frame, are in the link frame."""
        self.kind, self.role, self.link, self.record = device._name, device._role, link, device._row
        self.row: Table[DeviceRow] = table(1, self.record)
        self.numbers, self.slots, self.first_slot = device._table(), device._slots(), 0
        kernels = device._kernels()
        declared = {
            "role": self.role,
            "link": link,
            "is_powered": device._is_powered,
            "command_kernel": slot_of(kernels.command, command_device, self.record),
            "apply_kernel": slot_of(kernels.apply, apply_device, self.record),
        }
        for name, value in (device._fields() | fields | declared).items():
            self.row[name] = value
        frame = inertial.inverse()
        self.row["position"] = frame.points(self.row["position"])
        for name in ("direction", "axis"):
            self.row[name] = self.row[name] @ frame.rotation.T
        self._initial = {name: column.copy() for name, column in self.state().items()}

    @property
    def commands(self) -> slice:
        return slice(self.first_slot, self.first_slot + len(self.slots))

    @property
    def structure(self) -> dict[str, np.ndarray]:
        """What must be the same for a saved state to fit, beyond the shapes of its arrays."""
        return {}

    def state(self) -> dict[str, np.ndarray]:
        """Return views of all that the next step depends on, by their names in a `SavedState`."""
        return stored_columns(self.row, self.record)

    def reset(self) -> None:
        """Go back to the state in which it was mounted. A carriage keeps the speed that the user set."""
        for name, column in self.state().items():
            if (self.role, name) != (CARRIAGE, "twist"):
                column[...] = self._initial[name]
        self.update_derived()

    def update_derived(self) -> None:
        """Call it after writing to the state."""


class DrivetrainTables(DeviceTables):
    """A drivetrain. Its propellers have rows of their own, by the names of their parts."""

    def __init__(self, device: Drivetrain, link: int, inertial: Transform) -> None:
        self.network = Network(device.parts)
        self.screws = {
            name: DeviceTables(part.propeller, link, inertial, is_driven=True)
            for name, part in device.parts.items()
            if isinstance(part, Screw)
        }
        for screw in self.screws.values():
            screw.slots = ()
        super().__init__(device, link, inertial)
        self.numbers = self.network.numbers[None]

    @property
    def structure(self) -> dict[str, np.ndarray]:
        return {"kinds": self.network.rows["kind"], "shafts": self.network.rows["shafts"]}

    def state(self) -> dict[str, np.ndarray]:
        return stored_columns(self.network.rows, DriveRow)

    def update_derived(self) -> None:
        for name, screw in self.screws.items():
            screw.row["actuation"] = self.network.rows["speed"][self.network.places[name]] / (2.0 * np.pi)


class LineTables(DeviceTables):
    """The near end of a line, which also holds the line. Once packed, `line` and `nodes` are views too."""

    def __init__(
        self,
        device: Mooring,
        link: int,
        inertial: Transform,
        line: dict[str, object],
        scope: float | None = None,
        **fields: object,
    ) -> None:
        """`line` holds the first values of its row in the table of lines. `scope` grades its segments."""
        self.line = table(1, Line)
        for name, value in line.items():
            self.line[name] = value
        self.nodes = table(int(self.line["nodes"][0]), Node)
        self.nodes["share"] = segment_shares(len(self.nodes), scope)
        self.far_end: DeviceTables | None = None
        super().__init__(device, link, inertial, is_near=True, **fields)

    def state(self) -> dict[str, np.ndarray]:
        return super().state() | stored_columns(self.line, Line) | stored_columns(self.nodes, Node)


def pack_lines(each_body: Sequence[Sequence[DeviceTables]]) -> tuple[Table[Line], Table[Node]]:
    """Return the tables of all lines and of their nodes, and tell the lines and their ends of each other."""
    ordered = [each for device_tables in each_body for each in _in_order(device_tables)]
    places = {tables: index for index, tables in enumerate(ordered)}
    holders = [each for each in ordered if isinstance(each, LineTables)]
    lines = concatenated([table(0, Line), *(each.line for each in holders)])
    nodes, start = concatenated([table(0, Node), *(each.nodes for each in holders)]), 0
    joining = {end for each in holders if each.far_end is not None for end in (each, each.far_end)}
    for index, each in enumerate(holders):
        each.line, each.nodes = lines[index : index + 1], nodes[start : start + len(each.nodes)]
        each.line["first_node"], each.line["near_row"], each.line["far_row"] = start, places[each], -1
        each.row["line"], start = index, start + len(each.nodes)
        if each.far_end is not None:
            each.line["far_row"], each.far_end.row["line"] = places[each.far_end], index
    for device_tables in each_body if joining else ():
        ends = joining.intersection(device_tables)
        for end in ends:
            end.row["crowd"] = len(ends)
    return lines, nodes


def pack_drives(bodies: Sequence[BodyTables], each_body: Sequence[Sequence[DeviceTables]]) -> Table[DriveRow]:
    """Return the table of all drivetrains' rows, and make their own into views of it."""
    networks, start = [], 0
    for body, device_tables in zip(bodies, each_body, strict=True):
        own = [each for each in device_tables if isinstance(each, DrivetrainTables)]
        if own or body.row["has_drives"][0]:
            body.row["has_drives"] = bool(own)
        for tables in own:
            rows, ordered = tables.network.rows, _in_order(device_tables)
            for name, screw in tables.screws.items():
                rows["target"][tables.network.places[name]] = ordered.index(screw)
            tables.row["first_drive"], tables.row["drives"] = start, len(rows)
            networks.append((tables.network, slice(start, start := start + len(rows))))
    drives = concatenated([table(0, DriveRow), *(network.rows for network, _ in networks)])
    for network, place in networks:
        network.rows = drives[place]
    return drives


def pack_devices(
    bodies: Sequence[BodyTables], each_body: Sequence[Sequence[DeviceTables]]
) -> tuple[Table[DeviceRow], Floats]:
    """Return the table and the pool of its numbers, and tell the bodies' rows where their devices are."""
    ordered: list[DeviceTables] = []
    for index, (body, device_tables) in enumerate(zip(bodies, each_body, strict=True)):
        body.row["first_device"], body.row["devices"] = len(ordered), len(device_tables)
        ordered += _in_order(device_tables)
        body.row["has_lines"] = any(each.role == LINE for each in device_tables)
        for tables in device_tables:
            near = [k for k, plan in enumerate(body.plans[: body.stepped]) if tables.link in plan.members]
            tables.row["body"], tables.row["part"] = index, near[0] if near else min(body.stepped, 1) - 1
    devices = concatenated([table(0, DeviceRow), *(each.row for each in ordered)])
    pool, starts, size = [np.zeros(0)], {}, 0
    for index, tables in enumerate(ordered):
        tables.row = devices[index : index + 1].view(tables.record.dtype)
        if id(tables.numbers) not in starts:
            starts[id(tables.numbers)], size = size, size + tables.numbers.size
            pool.append(tables.numbers.ravel())
    devices["table"] = [starts[id(each.numbers)] for each in ordered]
    devices["entries"] = [each.numbers.shape[1] for each in ordered]
    devices["command"] = [each.first_slot for each in ordered]
    return devices, concatenated(pool)


def _in_order(devices: Sequence[DeviceTables]) -> list[DeviceTables]:
    """Sort by role and then by kind, so that the order in which they were mounted matters little."""
    return sorted(devices, key=lambda each: (each.role, each.kind))
