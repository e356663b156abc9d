"""The lines that are drawn besides the water: moorings, waterlines, centres and an arrow for each force."""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Protocol, cast

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.drawing.subject import Subject, bounding_box, center_of_mass, waters_of
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.mounts import world_point
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.device import Device
from pybullet_hydro.fluids.axes import to_fluid, to_world
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.subdivide import subdivide
from pybullet_hydro.geometry.transform import Transform
from pybullet_hydro.render.strokes import Color, Stroke

_ROPE, _WATERLINE, _MASS, _BUOYANCY = (1.0, 0.9, 0.45), (1.0, 1.0, 1.0), (0.85, 0.1, 0.1), (0.1, 0.95, 0.95)
_NAMED: dict[str, Color] = {
    "weight": _MASS,
    "buoyancy": _BUOYANCY,
    "wave_pressure": (0.35, 0.5, 1.0),
    "added_mass": (0.75, 0.45, 1.0),
    "friction": (1.0, 0.95, 0.2),
    "pressure_suction": (1.0, 0.55, 0.0),
    "slamming": (1.0, 0.2, 0.8),
    "wave_damping": (0.6, 0.35, 0.15),
    "wave_resistance": (1.0, 0.7, 0.7),
}
_OTHERS = (
    (0.2, 0.95, 0.2),
    (0.0, 0.6, 0.3),
    (0.75, 1.0, 0.6),
    (0.6, 0.7, 0.0),
    (0.1, 0.1, 0.1),
    (0.7, 0.7, 0.7),
)
_LEAST_FORCE = 1e-3  # As a fraction of the weight. A smaller force would get an arrow too short to read.
# A hull is subdivided so that its waterline can follow a wave: edges along its length, and most triangles.
_WATERLINE_PIECES, _WATERLINE_TRIANGLES = 12, 3000


class DeviceHandle(Protocol):
    """The part of a mounted device's handle that drawing reads."""

    @property
    def body(self) -> int: ...
    @property
    def link(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def device(self) -> Device: ...


class LineHandle(Protocol):
    def points(self) -> Floats: ...


class ForceReport(Protocol):
    """The part of a `Report` that drawing reads."""

    @property
    def center_of_buoyancy(self) -> Floats | None: ...
    @property
    def components(self) -> Mapping[str, tuple[Floats, Floats]]: ...


class Simulation(Protocol):
    """The part of a `Controller` that drawing uses. The class itself lies in a higher layer."""

    @property
    def mounts(self) -> Sequence[DeviceHandle]: ...
    def report(self, body: int) -> ForceReport: ...


@dataclass(frozen=True)
class Marks:
    waterline: bool = False
    centers: bool = False
    forces: bool = False

    def __post_init__(self) -> None:
        for each in fields(self):
            if not isinstance(value := getattr(self, each.name), bool | np.bool_):
                raise InputError(f"{each.name} must be True or False, not {value!r:.80}.")


def strokes(sim: Simulation, subject: Subject, marks: Marks, *, x_ray: bool = True) -> list[Stroke]:
    """Return all lines, in fluid axes.

    Without `x_ray`, lines will be hidden by bodies, so a centre's cross reaches out of its hull.
    """
    world, found = subject.world, []
    for handle in sim.mounts:
        if hasattr(type(handle), "points"):  # A handle itself takes long to say what it lacks.
            points = cast(LineHandle, handle).points()
            found.append(Stroke(np.stack([points[:-1], points[1:]], axis=1), _ROPE))
    if marks != Marks():
        free = [each for each in world.registry.bodies.values() if each.floats_free and each.is_wanted]
        for tracked in free if subject.body is None else filter(None, [subject.tracked]):
            found += _of_body(sim, world, tracked, marks, x_ray)
    return [each._replace(segments=to_fluid(each.segments, world.up)) for each in found]


def _of_body(sim: Simulation, world: World, tracked: TrackedBody, marks: Marks, x_ray: bool) -> list[Stroke]:
    report, center = sim.report(tracked.body), center_of_mass(tracked)
    assert tracked.tables is not None
    plans = tracked.tables.plans[: tracked.tables.stepped]
    hulls = [(_link_pose(tracked, plan.link), plan.surface.solid) for plan in plans if plan.has_surface]
    size = max((float(np.ptp(solid.vertices, axis=0).max()) for _, solid in hulls), default=1.0)
    found = []
    if marks.waterline:
        found += [Stroke(_waterline(world, tracked, *hull), _WATERLINE) for hull in hulls]
    if marks.forces:
        others = [name for name in report.components if name not in _NAMED]
        colors = _NAMED | dict(zip(others, itertools.cycle(_OTHERS), strict=False))
        for name, start, arrow in _arrows(sim, world, tracked, report, center, size):
            found.append(Stroke(_arrow(start, arrow, size), colors[name], name, on_top=True))
    if marks.centers:
        arms = 0.05 * size if x_ray else 0.7 * np.ptp(bounding_box(tracked), axis=0)
        centers = (
            ("center of mass", center, _MASS),
            ("center of buoyancy", report.center_of_buoyancy, _BUOYANCY),
        )
        for label, point, color in centers:
            if point is not None:
                cross = point + arms * np.stack([-np.eye(3), np.eye(3)], axis=1)
                found.append(Stroke(cross, color, label, on_top=True))
    return found


def _link_pose(tracked: TrackedBody, link: int) -> Transform:
    if link == 0:
        return Transform.of(*p.getBasePositionAndOrientation(tracked.body, tracked.client))
    return Transform.of(*p.getLinkState(tracked.body, link - 1, 0, 0, tracked.client)[:2])


@functools.lru_cache(maxsize=256)
def _refined(solid: Solid) -> Solid:
    longest = float(np.ptp(solid.vertices, axis=0).max()) / _WATERLINE_PIECES
    return subdivide(solid, longest, _WATERLINE_TRIANGLES)[0]


def _waterline(world: World, tracked: TrackedBody, pose: Transform, solid: Solid) -> Floats:
    solid, (waters, time) = _refined(solid), waters_of(world, tracked)
    vertices, segments = pose.points(solid.vertices), [np.zeros((0, 2, 3))]
    for water in waters:
        depths = (water.height(vertices, time) - to_fluid(vertices, world.up)[:, 2])[solid.faces]
        is_cut = np.isfinite(depths).all(axis=1) & (depths > 0.0).any(axis=1) & (depths <= 0.0).any(axis=1)
        starts, here = vertices[solid.faces[is_cut]], depths[is_cut]
        ends, there = np.roll(starts, 1, axis=1), np.roll(here, 1, axis=1)
        edges = (here > 0.0) != (there > 0.0)  # Two edges of each cut triangle cross the surface.
        shares = here[edges] / (here - there)[edges]
        segments.append((starts[edges] + shares[:, None] * (ends - starts)[edges]).reshape(-1, 2, 3))
    return np.concatenate(segments)


def _arrows(
    sim: Simulation, world: World, tracked: TrackedBody, report: ForceReport, center: Floats, size: float
) -> list[tuple[str, Floats, Floats]]:
    """Return each force's name, the point nearest to the centre of mass on its line of action, and its arrow.

    Length goes with the square root of the force, so that drag can be seen beside the weight.
    """
    weight = tracked.tree.mass * float(world.clock["gravity"][0])
    loads = {"weight": (to_world((0.0, 0.0, -weight), world.up), center)}
    base = _link_pose(tracked, 0).offset
    for name, (force, torque) in report.components.items():
        if (square := float(force @ force)) > 0.0:
            arm = np.cross(force, torque + np.cross(base - center, force)) / square
            loads[name] = force, center + arm * min(1.0, 0.5 * size / (np.linalg.norm(arm) or 1.0))
    if report.center_of_buoyancy is not None and "buoyancy" in loads:
        loads["buoyancy"] = loads["buoyancy"][0], report.center_of_buoyancy
    for handle in sim.mounts:
        if handle.body == tracked.body and handle.name in loads:
            point = getattr(handle.device, "position", getattr(handle.device, "fairlead", None))
            if point is not None:
                loads[handle.name] = loads[handle.name][0], world_point(tracked, handle.link + 1, point)
    strengths = {name: float(np.linalg.norm(force)) for name, (force, _) in loads.items()}
    unit = weight or max(strengths.values())
    return [
        (name, point, force * 0.5 * size / math.sqrt(strengths[name] * unit))
        for name, (force, point) in loads.items()
        if strengths[name] > _LEAST_FORCE * unit
    ]


def _arrow(start: Floats, arrow: Floats, size: float) -> Floats:
    """Return a shaft and four barbs, so that the head shows from any side."""
    length = float(np.linalg.norm(arrow))
    along = arrow / length
    across = np.cross(along, np.eye(3)[np.abs(along).argmin()])
    across /= np.linalg.norm(across)
    sides = np.array([across, -across, np.cross(along, across), np.cross(across, along)])
    barbs = start + arrow + min(0.04 * size, 0.4 * length) * (0.4 * sides - along)
    return np.stack([np.vstack([start, barbs]), np.tile(start + arrow, (5, 1))], axis=1)
