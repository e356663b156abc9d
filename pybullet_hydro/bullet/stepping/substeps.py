"""Takes PyBullet's own substeps (`numSubSteps`) as steps, with the water in each.

No Python runs between those substeps, and PyBullet tells only of the last. That will do for a free hull, but
not for what PyBullet's solver decides anew in each: a servo's stroke, a contact or a force sensor's load.
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.coupling.constraints import constraint_ids
from pybullet_hydro.bullet.world.external_forces import ExternalForces
from pybullet_hydro.bullet.world.held_forces import HeldForces
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.engine.tables.records import DRY, READINGS_PER_LINK


def must_split(world: World) -> bool:
    """Return whether the coming step's substeps need the water in each. The world must be refreshed."""
    return world.bullet_substeps > 1 and (world.has_groups or _has_wet_joints(world) or _may_meet_rows(world))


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
    if not world.packed.has_jointed:
        return False
    tables = world.packed.tables
    rows, is_jointed = tables.bodies, world.packed.is_jointed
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


def _may_meet_rows(world: World) -> bool:
    """Return whether a body that may be wet has a constraint, or is near enough to another to hit it."""
    client, tables = world.client, world.packed.tables
    infos = [p.getConstraintInfo(each, client) for each in constraint_ids(client)]
    if not (infos or world.may_touch):
        return False
    joined = {body for info in infos for body in (info[0], info[2])}
    world.exchange.reader.read()
    rows, step, up = tables.bodies, float(world.clock["step"][0]), "xyz".index(world.up)
    bases = tables.readings[rows["first_reading"][:, None] + np.arange(READINGS_PER_LINK)]
    # Two bodies may approach each other, each at the greatest speed and falling.
    reach = step * (2.0 * np.abs(bases[:, 7:10]).max(initial=0.0) + world.clock["gravity"][0] * step)
    is_wet = rows["phase"] != DRY
    if rows["is_reset"].any():
        is_wet |= rows["is_reset"] & (bases[:, up] < world.packed.clear_heights())
    spins = np.linalg.norm(bases[:, 10:], axis=1).tolist()
    for body, index in world.members.items():
        if is_wet[index] and (body in joined or _is_near_another(world, body, reach, step * spins[index])):
            return True
    return False


def _is_near_another(world: World, body: int, reach: float, turn: float) -> bool:
    for link in world.registry.bodies[body].links:
        (x, y, z), (far_x, far_y, far_z) = low, high = p.getAABB(body, link - 1, world.client)
        more = reach + turn * math.dist(low, high)
        box = (x - more, y - more, z - more), (far_x + more, far_y + more, far_z + more)
        if any(other != body for other, _ in p.getOverlappingObjects(*box, world.client) or ()):
            return True
    return False
