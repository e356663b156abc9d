"""Which devices a client's bodies carry, and their commands."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.world.body import Floater
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.device import Device
from pybullet_hydro.devices.drivetrain.device import Drivetrain
from pybullet_hydro.devices.drivetrain.parts import Joint, Screw
from pybullet_hydro.devices.drivetrain.tables import Network
from pybullet_hydro.devices.layout import CARRIAGE, LINE_END
from pybullet_hydro.devices.mooring import MOST_STRETCH, Mooring
from pybullet_hydro.engine.packing.device_rows import DriveFitting, Fitting
from pybullet_hydro.geometry.transform import Placement


@dataclass(eq=False)
class Mounted:
    """A fitting on a body. A line between bodies has one at each end."""

    floater: Floater
    fitting: Fitting
    name: str
    other_end: "Mounted | None" = None
    handle: Any = None  # What the user holds.
    is_mounted: bool = True

    @property
    def fittings(self) -> list[Fitting]:
        """Its own, and those of a drivetrain's propellers."""
        return [
            self.fitting,
            *(self.fitting.screws.values() if isinstance(self.fitting, DriveFitting) else ()),
        ]


class Mounts:
    def __init__(self) -> None:
        self.all: list[Mounted] = []  # In the order of mounting.
        self.commands: Floats = np.zeros(0)
        self._by_body: dict[Floater, list[Mounted]] = {}

    def on(self, floater: Floater) -> list[Mounted]:
        return self._by_body.get(floater, [])

    def mount(self, floater: Floater, link: int, device: Device, name: str) -> Mounted:
        fitting = _fitting(floater, link, device._kind, device._fields())
        fitting.numbers, fitting.slots = device._table(), device._slots()
        return self._add(floater, fitting, name)

    def power(self, floater: Floater, link: int, drivetrain: Drivetrain, name: str) -> Mounted:
        """Mount a drivetrain, and release the brakes that PyBullet puts on the joints that it turns."""
        links, screws, joints = floater.tree.links, {}, []
        for key, part in drivetrain.parts.items():
            if isinstance(part, Screw):
                fields = part.propeller._fields() | {"is_driven": True}
                screws[key] = _fitting(floater, link, part.propeller._kind, fields)
                screws[key].numbers = part.propeller._table()
            elif isinstance(part, Joint):
                hinges = [k for k, each in enumerate(links[1:]) if [a.slides for a in each.axes] == [False]]
                if part.index not in hinges:
                    raise InputError(
                        f"The drivetrain's {key!r} turns joint {part.index}, but body {floater.body} has no "
                        f"such revolute joint. It has: {', '.join(map(str, hinges)) or 'none'}."
                    )
                joints.append(part.index)
        for joint in joints:
            p.setJointMotorControl2(
                floater.body, joint, p.VELOCITY_CONTROL, force=0, physicsClientId=floater.client
            )
        fitting = DriveFitting(link, links[link].inertial, Network(drivetrain.parts), screws)
        fitting.slots = drivetrain._slots()
        return self._add(floater, fitting, name)

    def moor(
        self, floater: Floater, link: int, line: Mooring, name: str, up: str, to: Floater | None
    ) -> Mounted:
        """`to` is the body that holds the anchor."""
        near, fields = world_point(floater, link, line.fairlead), line._fields()
        far = np.array(line.anchor) if to is None else world_point(to, line.anchor_link + 1, line.anchor)
        if not (distance := float(np.linalg.norm(near - far))) <= MOST_STRETCH * line.length:
            raise InputError(
                f"{name}: the anchor is {distance:.4g} m from the fairlead, far beyond the stretch of a line "
                f"of length {line.length:g} m. Lengthen the line, or move the anchor or the body first."
            )
        is_under = (near - far)["xyz".index(up)] >= 0.0
        fields["has_seabed"] = bool(line.seabed and to is None and line.weight > 0.0 and is_under)
        mounted = self._add(floater, _fitting(floater, link, line._kind, fields), name)
        if to is not None:
            end = _fitting(to, line.anchor_link + 1, LINE_END, fields | {"position": line.anchor})
            mounted.other_end = other = self._add(to, end, name)
            other.other_end, end.partner, mounted.fitting.partner = mounted, mounted.fitting, end
        return mounted

    def hold(self, floater: Floater, fields: dict[str, Any]) -> Mounted:
        self.drop(each for each in self.on(floater) if each.fitting.kind == CARRIAGE)
        return self._add(floater, _fitting(floater, 0, CARRIAGE, fields), "")

    def drop(self, dropped: Iterable[Mounted]) -> None:
        gone = {end for each in dropped for end in (each, each.other_end) if end is not None}
        for each in gone:
            each.is_mounted = False
            self._by_body[each.floater].remove(each)
            if not self._by_body[each.floater]:
                del self._by_body[each.floater]
        self.all = [each for each in self.all if each.is_mounted]
        if any(each.fitting.slots for each in gone):
            self._replace_commands(
                [np.zeros(0), *(self.commands[each.fitting.commands] for each in self.all)]
            )
            starts = itertools.accumulate((len(each.fitting.slots) for each in self.all), initial=0)
            for each, start in zip(self.all, starts, strict=False):
                each.fitting.first_slot = start

    def drop_orphans(self, floaters: Mapping[int, Floater]) -> None:
        lost = [floater for floater in self._by_body if floaters.get(floater.body) is not floater]
        if lost:
            self.drop([each for floater in lost for each in self.on(floater)])

    def owner_of(self, slot: int) -> Mounted:
        return next(each for each in self.all if slot < each.fitting.commands.stop and each.fitting.slots)

    def saved(self, floater: Floater) -> list[dict[str, Any]]:
        return [
            {"kind": fitting.kind, "commands": self.commands[fitting.commands].copy(), "row": fitting.saved()}
            for fitting in (each.fitting for each in self.on(floater))
        ]

    def restore(self, floater: Floater, states: list[dict[str, Any]]) -> None:
        """Devices are matched by their order. One that the state lacks is as it was when mounted."""
        for each, state in zip(
            self.on(floater), itertools.chain(states, itertools.repeat(None)), strict=False
        ):
            fitting = each.fitting
            if state and state["kind"] == fitting.kind and len(state["commands"]) == len(fitting.slots):
                self.commands[fitting.commands] = state["commands"]
                fitting.restore(state["row"])
            else:
                self.commands[fitting.commands] = [slot.initial for slot in fitting.slots]
                fitting.restore(None)

    def _add(self, floater: Floater, fitting: Fitting, name: str) -> Mounted:
        mounted = Mounted(floater, fitting, unused_name(name, {each.name for each in self.on(floater)}))
        fitting.first_slot, floater.is_asked_for = len(self.commands), True
        if fitting.slots:
            self._replace_commands([self.commands, np.array([slot.initial for slot in fitting.slots])])
        self.all.append(mounted)
        self._by_body.setdefault(floater, []).append(mounted)
        return mounted

    def _replace_commands(self, pieces: list[Floats]) -> None:
        """A script that still holds the old array must not write to it in vain."""
        old, self.commands = self.commands, np.concatenate(pieces)
        old.flags.writeable = False


def unused_name(name: str, taken: Iterable[str]) -> str:
    names, known = itertools.chain([name], (f"{name}_{k}" for k in itertools.count(2))), set(taken)
    return next(each for each in names if each not in known)


def _fitting(floater: Floater, link: int, kind: int, fields: dict[str, Any]) -> Fitting:
    return Fitting(kind, link, floater.tree.links[link].inertial, fields)


def world_point(floater: Floater, link: int, point: Any) -> Floats:
    if link == 0:
        pose = p.getBasePositionAndOrientation(floater.body, floater.client)
    else:
        pose = p.getLinkState(floater.body, link - 1, 0, 1, floater.client)[:2]
    return Placement.of(*pose).after(floater.tree.links[link].inertial.inverse()).points(np.array(point))
