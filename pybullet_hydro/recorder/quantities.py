"""What is recorded of a body, and under which names."""

import functools
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import pybullet as p

from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.control.arguments import tracked_body
from pybullet_hydro.control.controller import Controller, world_of
from pybullet_hydro.control.handles.carriage import Carriage
from pybullet_hydro.control.handles.mount import Mount
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.foil import Foil
from pybullet_hydro.fluids.axes import FLUID_AXES

_XYZ = ("x", "y", "z")
_RENAMED = {
    "torque": "shaft_torque"
}  # A device's `torque` in the record is the one that it puts on the body.

Target: TypeAlias = int | tuple[int, int]  # A body, or a (body, link) pair.
Targets: TypeAlias = Target | Sequence[Target] | Mapping[str, Target]


class Source(NamedTuple):
    name: str
    tracked: TrackedBody
    link: int | None


class Quantity(NamedTuple):
    """Attributes:
    owner: The body's name.
    part: The name of a force component or a device, or "" for the body itself.
    axes: The names of its components, if it has any.
    """

    owner: str
    part: str
    kind: str
    unit: str
    axes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return _joined(self.owner, self.part, self.kind)

    @property
    def width(self) -> int:
        return len(self.axes) or 1


@functools.lru_cache(maxsize=4096)
def _joined(*words: str) -> str:
    return ".".join(filter(None, words))


def sources(sim: Controller, bodies: Targets | None) -> list[Source]:
    if bodies is None:
        world = world_of(sim)
        world.sync_bodies()
        bodies = [each.body for each in world.registry.bodies.values() if each.floats_free]
    named: Iterable[tuple[str | None, Target]]
    if isinstance(bodies, Mapping):
        named = bodies.items()
    elif isinstance(bodies, Iterable) and not isinstance(bodies, str | tuple):
        named = [(None, each) for each in bodies]
    else:
        named = [(None, bodies)]
    found: dict[str, Source] = {}
    for name, which in named:
        if isinstance(which, tuple) and len(which) != 2:
            raise InputError(
                f"Recorder: a tuple is a (body, link) pair, not {which!r:.80}. List bodies in [ ]."
            )
        body, link = which if isinstance(which, tuple) else (which, None)
        tracked = tracked_body(world_of(sim), body, link)
        if name is None:
            name = _own_name(tracked, link)
            name = f"{name}_{body}" if name in found else name
        if not isinstance(name, str) or not name:
            raise InputError(f'Recorder: give each body a name, as in {{"boat": {body}}}, not {name!r:.80}.')
        found[name] = Source(name, tracked, int(link) if isinstance(link, numbers.Integral) else None)
    if not found:
        raise InputError("Recorder: there is no free body to record. Load the bodies first, or name some.")
    return list(found.values())


def _own_name(tracked: TrackedBody, link: int | None) -> str:
    body, client = tracked.body, tracked.client
    if link is not None and link >= 0:
        return p.getJointInfo(body, link, client)[12].decode(errors="replace") or f"link{link}"
    base, whole = (each.decode(errors="replace") for each in p.getBodyInfo(body, client))
    return (whole if link is None else base) or f"body{body}"


def measure(sim: Controller, source: Source) -> list[tuple[Quantity, Sequence[float]]]:
    """Return nothing for a body that has gone, even if another now has its id."""
    (name, tracked, link), world = source, world_of(sim)
    body, client = tracked.body, tracked.client
    world.sync_bodies(only=body)
    if world.registry.bodies.get(body) is not tracked:
        return []
    report = sim.report(body, link)
    if link is None or link < 0:
        velocity, spin = p.getBaseVelocity(body, client)
    else:
        velocity, spin = p.getLinkState(body, link, 1, 1, client)[6:8]
    orientation = report.orientation.tolist()
    angles = p.getEulerFromQuaternion([orientation[axis] for axis in (*FLUID_AXES[world.up], 3)])
    found: list[tuple[Quantity, Sequence[float]]] = [
        (Quantity(name, "", "position", "m", _XYZ), report.position.tolist()),
        (Quantity(name, "", "orientation", "-", (*_XYZ, "w")), orientation),
        (Quantity(name, "", "angles", "rad", ("roll", "pitch", "yaw")), angles),
        (Quantity(name, "", "velocity", "m/s", _XYZ), velocity),
        (Quantity(name, "", "angular_velocity", "rad/s", _XYZ), spin),
        (Quantity(name, "", "relative_velocity", "m/s", _XYZ), report.relative_velocity.tolist()),
        (Quantity(name, "", "volume", "m^3"), [report.volume]),
        (Quantity(name, "", "wetted_area", "m^2"), [report.wetted_area]),
    ]
    for part, (force, torque) in {"": (report.force, report.torque), **report.components}.items():
        found.append((Quantity(name, part, "force", "N", _XYZ), force.tolist()))
        found.append((Quantity(name, part, "torque", "N m", _XYZ), torque.tolist()))
    for handle in (each.handle for each in world.mounts.on(tracked)):
        if isinstance(handle, Mount) and link in (None, handle.link):
            found += _of_device(name, handle)
        elif isinstance(handle, Carriage) and link in (None, -1):
            found.append((Quantity(name, "carriage", "force", "N", _XYZ), handle.force.tolist()))
            found.append((Quantity(name, "carriage", "torque", "N m", _XYZ), handle.torque.tolist()))
    return found


def _of_device(owner: str, handle: Mount) -> list[tuple[Quantity, Sequence[float]]]:
    units = handle.units
    # A propeller is commanded by its rate, and a foil or a steerable thruster by its angle.
    is_foil = isinstance(handle.device, Foil)
    units |= {"command": units.get("rate", "rad" if is_foil else ""), "steering": "rad"}
    values = {slot: getattr(handle, slot) for slot in handle._slots} | handle.readouts
    return [
        (Quantity(owner, handle.name, _RENAMED.get(kind, kind), units.get(kind) or "-"), [value])
        for kind, value in values.items()
    ]
