"""Which devices a client's bodies carry, and their commands."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pybullet as p
from numpy.typing import ArrayLike

from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.vectors import TINY
from pybullet_hydro.devices.carriage import CarriageSettings
from pybullet_hydro.devices.device import Device
from pybullet_hydro.devices.drivetrain.device import Drivetrain
from pybullet_hydro.devices.drivetrain.parts import Joint
from pybullet_hydro.devices.layout import CARRIAGE
from pybullet_hydro.devices.mooring import MOST_STRETCH, Mooring
from pybullet_hydro.engine.packing.device_rows import DeviceTables, DrivetrainTables, LineTables
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves
from pybullet_hydro.geometry.transform import Transform


@dataclass(eq=False)
class Mounted:
    """A device on a body. A line between bodies has one at each end."""

    tracked: TrackedBody
    tables: DeviceTables
    name: str
    other_end: "Mounted | None" = None
    handle: Any = None  # What the user holds.
    is_mounted: bool = True

    @property
    def device_tables(self) -> list[DeviceTables]:
        """Its own tables, and those of a drivetrain's propellers."""
        return [
            self.tables,
            *(self.tables.screws.values() if isinstance(self.tables, DrivetrainTables) else ()),
        ]


class Mounts:
    def __init__(self) -> None:
        self.all: list[Mounted] = []  # In the order of mounting.
        self.commands: Floats = np.zeros(0)
        self._by_body: dict[TrackedBody, list[Mounted]] = {}

    def on(self, tracked: TrackedBody) -> list[Mounted]:
        return self._by_body.get(tracked, [])

    def mount(self, tracked: TrackedBody, link: int, device: Device, name: str) -> Mounted:
        return self._add(tracked, _device_tables(tracked, link, device), name)

    def power(self, tracked: TrackedBody, link: int, drivetrain: Drivetrain, name: str) -> Mounted:
        """Mount a drivetrain, and release the brakes that PyBullet puts on the joints that it turns."""
        links, joints = tracked.tree.links, []
        for key, part in drivetrain.parts.items():
            if isinstance(part, Joint):
                hinges = [k for k, each in enumerate(links[1:]) if [a.slides for a in each.axes] == [False]]
                if part.index not in hinges:
                    raise InputError(
                        f"The drivetrain's {key!r} turns joint {part.index}, but body {tracked.body} has no "
                        f"such revolute joint. It has: {', '.join(map(str, hinges)) or 'none'}."
                    )
                joints.append(part.index)
        for joint in joints:
            p.setJointMotorControl2(
                tracked.body, joint, p.VELOCITY_CONTROL, force=0, physicsClientId=tracked.client
            )
        return self._add(tracked, DrivetrainTables(drivetrain, link, links[link].inertial), name)

    def moor(
        self,
        tracked: TrackedBody,
        link: int,
        line: Mooring,
        name: str,
        to: TrackedBody | None,
        waters: Sequence[Water],
    ) -> Mounted:
        """`to` is the body that holds the anchor. The last of the `waters` is the lightest."""
        water = waters[-1]
        near = world_point(tracked, link, line.fairlead)
        far = np.array(line.anchor) if to is None else world_point(to, line.anchor_link + 1, line.anchor)
        if not (distance := float(np.linalg.norm(near - far))) <= MOST_STRETCH * line.length:
            raise InputError(
                f"{name}: the anchor is {distance:.4g} m from the fairlead, far beyond the stretch of a line "
                f"of length {line.length:g} m. Lengthen the line, or move the anchor or the body first."
            )
        up = "xyz".index(water.up)
        height = float(near[up] - far[up])
        # An anchor that is out of the water, but within the line's reach of it, is on a quay.
        is_on_quay = 0.0 <= far[up] - max(map(_still_top, waters)) < line.length
        has_seabed = bool(
            line.seabed and to is None and line.weight > 0.0 and height >= 0.0 and not is_on_quay
        )
        fields = line._line_fields(water.density) | {"has_seabed": has_seabed}
        if to is None:
            scope = line.length / (height + TINY) if has_seabed else None
            return self._add(
                tracked, LineTables(line, link, tracked.tree.links[link].inertial, fields, scope), name
            )
        ends = [(tracked, link, line.fairlead), (to, line.anchor_link + 1, line.anchor)]
        # A line is solved with the body at its near end, so that had better be the one that moves.
        order = 1 if tracked.floats_free or tracked.tree.can_move(link) else -1
        (holder, index, point), (other, other_index, other_point) = ends[::order]
        held = LineTables(line, index, holder.tree.links[index].inertial, fields, position=point)
        held.far_end = _device_tables(other, other_index, line, position=other_point)
        own, end = [held, held.far_end][::order]
        end.kind = "mooring_end"
        mounted, anchored = self._add(tracked, own, name), self._add(to, end, name)
        mounted.other_end, anchored.other_end = anchored, mounted
        return mounted

    def hold(self, tracked: TrackedBody, carriage: CarriageSettings) -> Mounted:
        self.drop(each for each in self.on(tracked) if each.tables.role == CARRIAGE)
        return self._add(tracked, _device_tables(tracked, 0, carriage), "")

    def drop(self, dropped: Iterable[Mounted]) -> None:
        gone = {end for each in dropped for end in (each, each.other_end) if end is not None}
        for each in gone:
            each.is_mounted = False
            self._by_body[each.tracked].remove(each)
            if not self._by_body[each.tracked]:
                del self._by_body[each.tracked]
        self.all = [each for each in self.all if each.is_mounted]
        if any(each.tables.slots for each in gone):
            self._replace_commands([np.zeros(0), *(self.commands[each.tables.commands] for each in self.all)])
            starts = itertools.accumulate((len(each.tables.slots) for each in self.all), initial=0)
            for each, start in zip(self.all, starts, strict=False):
                each.tables.first_slot = start

    def drop_orphans(self, tracked_bodies: Mapping[int, TrackedBody]) -> None:
        lost = [tracked for tracked in self._by_body if tracked_bodies.get(tracked.body) is not tracked]
        if lost:
            self.drop([each for tracked in lost for each in self.on(tracked)])

    def owner_of(self, slot: int) -> Mounted:
        return next(each for each in self.all if slot < each.tables.commands.stop and each.tables.slots)

    def reset(self, mounted: Mounted) -> None:
        self.commands[mounted.tables.commands] = [slot.initial for slot in mounted.tables.slots]
        mounted.tables.reset()

    def _add(self, tracked: TrackedBody, tables: DeviceTables, name: str) -> Mounted:
        mounted = Mounted(tracked, tables, unused_name(name, {each.name for each in self.on(tracked)}))
        tables.first_slot, tracked.is_asked_for = len(self.commands), True
        if tables.slots:
            self._replace_commands([self.commands, np.array([slot.initial for slot in tables.slots])])
        self.all.append(mounted)
        self._by_body.setdefault(tracked, []).append(mounted)
        return mounted

    def _replace_commands(self, pieces: list[Floats]) -> None:
        """Make a new command array, and the old one read-only: a script's writes to that would be lost."""
        old, self.commands = self.commands, np.concatenate(pieces)
        old.flags.writeable = False


def unused_name(name: str, taken: Iterable[str]) -> str:
    names, known = itertools.chain([name], (f"{name}_{k}" for k in itertools.count(2))), set(taken)
    return next(each for each in names if each not in known)


def _device_tables(tracked: TrackedBody, link: int, device: Device, **fields: object) -> DeviceTables:
    return DeviceTables(device, link, tracked.tree.links[link].inertial, **fields)


def world_point(tracked: TrackedBody, link: int, point: ArrayLike) -> Floats:
    if link == 0:
        pose = p.getBasePositionAndOrientation(tracked.body, tracked.client)
    else:
        pose = p.getLinkState(tracked.body, link - 1, 0, 1, tracked.client)[:2]
    return Transform.of(*pose).after(tracked.tree.links[link].inertial.inverse()).points(np.array(point))


def _still_top(water: Water) -> float:
    """Return the greatest height of its surface, but for the waves."""
    row = water._packed(water.up)[0][0]
    return float(min(row["level" if isinstance(water.surface, Waves) else "highest"], row["high"][2]))
