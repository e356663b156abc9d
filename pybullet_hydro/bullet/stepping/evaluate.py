"""Evaluates a body where it is now, for a report or for the user's own forces. Nothing changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.records import Table, table
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.engine.report import PART_COMPONENTS, TOTALS
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK, Sample


@dataclass(frozen=True)
class Inspection:
    """A body's loads, in world axes. Wrenches are about the centre of mass of the link that was asked for."""

    volume: float
    wetted_area: float
    center_of_buoyancy: Floats
    relative_velocity: Floats
    wrenches: dict[str, Floats]
    samples: Table[Sample]
    guards: int


def link_reading(world: World, tracked: TrackedBody, link: int) -> Floats:
    assert tracked.tables is not None
    first = int(tracked.tables.row["first_reading"][0]) + READINGS_PER_LINK * link
    return world.packed.tables.readings[first : first + READINGS_PER_LINK].copy()


def refresh_far_ends(world: World, tracked: TrackedBody) -> None:
    """Bring its boats and the bodies at its lines' far ends up to date. That may pack the world anew."""
    for boat in _boats(world, tracked):
        world.refresh(boat)
    for each in world.mounts.on(tracked):
        if each.other_end is not None:
            world.refresh(each.other_end.tracked.body)


def read_present(world: World, tracked: TrackedBody) -> None:
    """Read a body, its boats and those at the far ends of its lines. A refresh has dropped removed bodies."""
    ends = [each.other_end.tracked for each in world.mounts.on(tracked) if each.other_end is not None]
    for body in dict.fromkeys([tracked, *ends, *(world.registry.bodies[k] for k in _boats(world, tracked))]):
        world.exchange.read_alone(body)
    world.packed.sample_currents(world.members[tracked.body])


def _boats(world: World, tracked: TrackedBody) -> list[int]:
    """Return the open boats whose cargo the body may be."""
    return world.packed.boats_for(world.members[tracked.body]) if len(world.packed.tables.inner_hulls) else []


def evaluate_devices(world: World, tracked: TrackedBody) -> None:
    """Bring the wrenches and read-outs in the rows of a body's devices up to the present."""
    refresh_far_ends(world, tracked)
    read_present(world, tracked)
    _evaluate(world, tracked, 0, ())


def inspect(
    world: World, tracked: TrackedBody, link: int, parts: Sequence[int], *, sampled: bool = False
) -> Inspection:
    """Return the loads on these parts, and evaluate the body's devices. Its readings must be current."""
    found, tables = _evaluate(world, tracked, link, parts, sampled=sampled), tracked.tables
    assert tables is not None
    if sampled or tracked.floats_free or tables.row["is_reset"][0]:
        return found
    # The step skips a jointed body's fixed base, so its parts have no history: their wake is fully grown.
    fixed = [part for part in parts if not tracked.tree.can_move(tables.plans[part].link)]
    wrenches = _evaluate(world, tracked, link, [part for part in parts if part not in fixed]).wrenches
    tables.row["is_reset"] = True
    try:
        for name, wrench in _evaluate(world, tracked, link, fixed).wrenches.items():
            wrenches[name] = wrenches.get(name, 0.0) + wrench
    finally:
        tables.row["is_reset"] = False
    return replace(found, wrenches=wrenches)


def _evaluate(
    world: World, tracked: TrackedBody, link: int, parts: Sequence[int], *, sampled: bool = False
) -> Inspection:
    tables, arrays, index = tracked.tables, world.packed.tables, world.members[tracked.body]
    assert tables is not None
    touched = [each.view(np.uint8) for each in (tables.parts, tables.dofs, tables.links, tables.models)]
    kept = [raw.copy() for raw in touched]
    active = tables.parts["is_active"]
    active[:] = False
    active[list(parts)] = True
    world.clock["report_link"] = link
    try:
        capacity = int(tables.parts["faces"].sum()) * LANES if sampled else 0
        while True:  # A triangle that lies in several fluids gives several patches.
            world.clock["samples"] = 0
            samples = table(capacity, Sample) if capacity else arrays.samples
            count = world.packed.evaluate(index, samples if capacity else None)
            if not 0 < capacity == world.clock["samples"][0]:
                break
            capacity *= 2
    finally:
        for raw, saved in zip(touched, kept, strict=True):
            raw[:] = saved
    if count < 0:
        raise world.exchange.not_finite(-1 - count)
    rows = arrays.output["wrench"][:count].copy()
    wrenches, each_row = {name: np.zeros(6) for name in PART_COMPONENTS}, iter(rows[TOTALS:])
    for part in sorted(parts):
        settings = tables.plans[part].settings
        for name in (*PART_COMPONENTS, *settings.names[: len(settings.models)]):
            wrenches[name] = wrenches[name] + next(each_row) if name in wrenches else next(each_row)
    samples = samples[: world.clock["samples"][0]]
    return Inspection(
        float(rows[0, 0]), float(rows[0, 1]), rows[1, :3], rows[1, 3:], wrenches, samples, int(rows[0, 3])
    )
