"""Gives each `Radiation` on a body its table, and a new one when the body's loading or its water changes."""

import functools
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.matrices import twist_transform
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.engine.packing.hull_groups import PartPlan
from pybullet_hydro.engine.packing.hull_mesh import HullSurface
from pybullet_hydro.forces.radiation.dataset import Dataset
from pybullet_hydro.forces.radiation.settings import Radiation
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.transform import Transform
from pybullet_hydro.radiation.equilibrium import Situation, Surface, free_twists, rounded, surface_at_rest
from pybullet_hydro.radiation.from_dataset import adopted
from pybullet_hydro.radiation.influences import Unsolvable
from pybullet_hydro.radiation.probe import Probe
from pybullet_hydro.radiation.solution import Waterline, level_with, solved
from pybullet_hydro.radiation.tables import Mounting, write_table
from pybullet_hydro.statics.immersion import Slicer

_MINOR = 0.03  # A hull with less of the body's waterplane, such as a rudder, is not worth a solve.


def radiators(tables: BodyTables) -> dict[int, tuple[int, Radiation]]:
    """Return the part and the model for each row of `tables.models` that is a `Radiation`."""
    return {
        int(tables.parts["first_model"][index]) + k: (index, model)
        for index, plan in enumerate(tables.plans[: tables.stepped])
        for k, model in enumerate(plan.settings.models)
        if isinstance(model, Radiation)
    }


class _Cut(NamedTuple):
    """A hull that pierces the surface."""

    plan: PartPlan
    model: Radiation
    pose: Transform  # The hull's frame in the world.
    link_frame: Transform  # In the world, the link frame in which the user gives a waterline or a data set.
    waterline: Waterline


def prepare(tables: BodyTables, situation: Situation, name: str) -> dict[int, Floats]:
    """Return a table for those rows of the models whose hulls pierce the surface. `name` is the body's."""
    models = radiators(tables)
    cuts = {
        row: cut for row, (index, model) in models.items() if (cut := _cut(tables, index, model, situation))
    }
    if not cuts and any(model.waterline is not None for _, model in models.values()):
        raise InputError(
            f"{name}: Radiation's waterline does not cut the hull. It is a z in the link frame, between the "
            "keel and the deck; leave it out to use the equilibrium."
        )
    areas = {row: _waterplane(cut.plan.surface, cut.waterline) for row, cut in cuts.items()}
    # A data set describes one hull, which is taken to be the largest.
    return {
        row: _table_for(tables, cut, situation)
        for row, cut in cuts.items()
        if areas[row] >= (_MINOR * sum(areas.values()) if cut.model._dataset is None else max(areas.values()))
    }


def _cut(tables: BodyTables, index: int, model: Radiation, situation: Situation) -> _Cut | None:
    plan = tables.plans[index]
    pose = situation.poses[plan.link].after(Transform(plan.surface.axes, plan.surface.hull.centroid))
    owner = 0 if plan.settings.is_for_body else plan.link
    link_frame = situation.poses[owner].after(tables.tree.links[owner].inertial.inverse())
    if model.waterline is not None:
        surface: Surface | None = Surface(np.eye(3)[2], model.waterline).seen_from(link_frame.inverse())
    else:
        surface = surface_at_rest(tables, plan.link, situation)
    if surface is None:
        raise Unsolvable("cannot float, and so has no waterline")
    waterline = rounded(_own_hull(plan.surface), surface.seen_from(pose), situation.depth)
    return waterline and _Cut(plan, model, pose, link_frame, waterline)


def _table_for(tables: BodyTables, cut: _Cut, situation: Situation) -> Floats:
    link, surface, data = cut.plan.link, cut.plan.surface, cut.model._dataset
    mass, center, tensor = tables.tree.group_inertia(link)
    free = (
        np.eye(6)
        if all(situation.free)
        else twist_transform(*cut.pose) @ free_twists(tables, link, situation)
    )
    mounting = (
        _key(surface.axes.T @ (center - surface.hull.centroid)),
        _key(surface.axes.T @ tensor @ surface.axes / (mass or 1.0)),
        _key(free),
    )
    given = data and (data, _key(np.append(*cut.pose.inverse().after(cut.link_frame))))
    return _table(surface, cut.waterline, given, mounting, situation.gravity, tables.tree.can_move(link))


def _key(array: Floats) -> tuple[float, ...]:
    return tuple((array.round(9) + 0.0).ravel().tolist())


@functools.lru_cache(maxsize=256)
def _own_hull(surface: HullSurface) -> Solid:
    return surface.in_own_frame(surface.hull)


@functools.lru_cache(maxsize=256)
def _waterplane(surface: HullSurface, waterline: Waterline) -> float:
    frame = level_with(np.array(waterline.up), 0.0)
    return Slicer(_own_hull(surface)).at_level(frame.rotation.T, waterline.level).waterplane_area


@functools.lru_cache(maxsize=32)
def _table(
    surface: HullSurface,
    waterline: Waterline,
    given: tuple[Dataset, tuple[float, ...]] | None,
    mounting: tuple[tuple[float, ...], ...],
    gravity: float,
    moves: bool,
) -> Floats:
    """Return the radiation table. It is cached, so that equal bodies share one."""
    center, gyration, free = map(np.array, mounting)
    if given is None:
        solution = solved(_own_hull(surface), waterline)
    else:
        link_frame = Transform(np.reshape(given[1][:9], (3, 3)), np.array(given[1][9:]))
        solution = adopted(given[0], surface, waterline, link_frame, center)
    mounted = Mounting(center, gyration.reshape(3, 3), free.reshape(6, -1), moves)
    return write_table(solution, Probe(surface, solution.frame), mounted, gravity)
