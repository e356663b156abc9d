"""Takes PyBullet's own substeps (`numSubSteps`) as steps, with the water in each.

No Python runs between those substeps, and PyBullet tells only of the last. That will do for a free hull, but
not for what PyBullet's solver decides anew in each, such as a servo's stroke.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.world.external_forces import ExternalForces
from pybullet_hydro.bullet.world.held_forces import HeldForces
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.engine.tables.records import DRY, READINGS_PER_LINK


def must_split(world: World) -> bool:
    """Return whether the coming step's substeps need the water in each. The world must be refreshed."""
    return world.bullet_substeps > 1 and _has_wet_joints(world)


def take_substeps(world: World, external: ExternalForces, take_one: Callable[[], Any]) -> Any:
    """Call `take_one` for each substep."""
    held = HeldForces(world.client, external)
    with _short_steps(world), world.in_substeps():
        for _ in range(world.bullet_substeps - 1):
            take_one()
            held.apply_again()
        return take_one()


def read_as_next_step(world: World) -> None:
    """PyBullet divides a motor's last impulse by the time step that is set when it is asked."""
    with _short_steps(world) if must_split(world) else contextlib.nullcontext():
        world.exchange.reader.read()


@contextlib.contextmanager
def _short_steps(world: World) -> Iterator[None]:
    """Set PyBullet to plain steps of a substep's length."""
    client, count, step = world.client, world.bullet_substeps, float(world.clock["step"][0])
    configure = original("setPhysicsEngineParameter")
    try:
        configure(fixedTimeStep=step / count, numSubSteps=0, physicsClientId=client)
        yield
    finally:
        configure(fixedTimeStep=step, numSubSteps=count, physicsClientId=client)


def _has_wet_joints(world: World) -> bool:
    """A body that has just been placed has no last step to go by, so it counts if it is near enough."""
    if not world.jointed:
        return False
    tables = world.packed.tables
    rows = tables.bodies
    is_jointed = rows["dofs"] > 6
    if (is_jointed & (rows["phase"] != DRY)).any():
        return True
    placed = np.flatnonzero(is_jointed & rows["is_reset"]).tolist()
    if not placed:
        return False
    world.exchange.reader.read()
    clear, up = world.packed.clear_heights(), "xyz".index(world.up)
    for index in placed:
        heights = tables.readings[rows["first_reading"][index] + up :: READINGS_PER_LINK]
        if heights[: rows["links"][index]].min() < clear[index]:
            return True
    return False
