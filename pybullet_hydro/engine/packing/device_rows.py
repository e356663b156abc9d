"""The rows of mounted devices, and how they are joined into one table."""

from collections.abc import Sequence
from typing import Any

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
from pybullet_hydro.engine.packing.growing import GrowingTable, Pool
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

    def detach(self) -> None:
        """Take copies of its rows in place of views of a world's."""
        self.row = concatenated([self.row])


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

    def detach(self) -> None:
        super().detach()
        self.network.rows = concatenated([self.network.rows])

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

    def detach(self) -> None:
        super().detach()
        self.line, self.nodes = concatenated([self.line]), concatenated([self.nodes])


class DeviceRows:
    """A world's tables of devices, lines and drivetrains. Its devices' own are made into views of these."""

    def __init__(self, spare_bytes: int) -> None:
        self._devices, self._lines, self._nodes, self._drives = (
            GrowingTable(record.dtype, spare_bytes) for record in (DeviceRow, Line, Node, DriveRow)
        )
        self.numbers = Pool(np.dtype(np.float64))
        self._ordered: list[DeviceTables] = []  # For each row.
        self._commands: Floats | None = None

    @property
    def tables(self) -> dict[str, Any]:
        """By their names in `Tables`."""
        return {
            "devices": self._devices.rows,
            "device_data": self.numbers.rows,
            "lines": self._lines.rows,
            "nodes": self._nodes.rows,
            "drives": self._drives.rows,
        }

    def add(
        self,
        bodies: Sequence[BodyTables],
        each_body: Sequence[Sequence[DeviceTables]],
        first_body: int,
        commands: Floats,
    ) -> Table[DeviceRow]:
        """Return the new rows, and tell the bodies' rows where their devices are."""
        first, ordered = len(self._ordered), list[DeviceTables]()
        for index, (body, own) in enumerate(zip(bodies, each_body, strict=True), start=first_body):
            row = body.row[0]
            row["first_device"], row["devices"] = first + len(ordered), len(own)
            row["has_lines"] = any(each.role == LINE for each in own)
            row["has_drives"] = any(isinstance(each, DrivetrainTables) for each in own)
            ordered += _in_order(own)
            for tables in own:
                near = [k for k, plan in enumerate(body.plans[: body.stepped]) if tables.link in plan.members]
                tables.row["body"], tables.row["part"] = index, near[0] if near else min(body.stepped, 1) - 1
        self._devices.extend([each.row for each in ordered])
        self._ordered += ordered
        devices = self._devices.rows[first:]
        for index, tables in enumerate(ordered):
            tables.row = devices[index : index + 1].view(tables.record.dtype)
        devices["table"] = self.numbers.starts_of([each.numbers for each in ordered])
        devices["entries"] = [each.numbers.shape[1] for each in ordered]
        since = first if commands is self._commands else 0  # Commands move up when others go.
        self._devices.rows["command"][since:] = [each.first_slot for each in self._ordered[since:]]
        self._commands = commands
        if ordered:
            self._add_lines(each_body, {tables: index for index, tables in enumerate(ordered, start=first)})
            self._add_drives(each_body)
        return devices

    def remove(self, own: Sequence[DeviceTables], first: int) -> None:
        """Empty one body's rows. Its lines and drives are reached only through those."""
        for tables in own:
            tables.detach()
        self._devices.rows[first : first + len(own)].view(np.uint8)[:] = 0

    def _add_lines(
        self, each_body: Sequence[Sequence[DeviceTables]], places: dict[DeviceTables, int]
    ) -> None:
        """Tell the lines and their ends of each other."""
        holders = [each for each in places if isinstance(each, LineTables)]
        first = self._lines.extend([each.line for each in holders])
        start = self._nodes.extend([each.nodes for each in holders])
        joining = {end for each in holders if each.far_end is not None for end in (each, each.far_end)}
        for index, each in enumerate(holders, start=first):
            each.line = self._lines.rows[index : index + 1]
            each.nodes = self._nodes.rows[start : start + len(each.nodes)]
            each.line["first_node"], each.line["near_row"], each.line["far_row"] = start, places[each], -1
            each.row["line"], start = index, start + len(each.nodes)
            if each.far_end is not None:
                each.line["far_row"], each.far_end.row["line"] = places[each.far_end], index
        for device_tables in each_body if joining else ():
            ends = joining.intersection(device_tables)
            for end in ends:
                end.row["crowd"] = len(ends)

    def _add_drives(self, each_body: Sequence[Sequence[DeviceTables]]) -> None:
        found = [(each, own) for own in each_body for each in own if isinstance(each, DrivetrainTables)]
        start = self._drives.extend([each.network.rows for each, _ in found])
        for tables, own in found:
            network, ordered = tables.network, _in_order(own)
            tables.row["first_drive"], tables.row["drives"] = start, len(network.rows)
            network.rows = self._drives.rows[start : (start := start + len(network.rows))]
            for name, screw in tables.screws.items():
                network.rows["target"][network.places[name]] = ordered.index(screw)


def _in_order(devices: Sequence[DeviceTables]) -> list[DeviceTables]:
    """Sort by role and then by kind, so that the order in which they were mounted matters little."""
    return sorted(devices, key=lambda each: (each.role, each.kind))
