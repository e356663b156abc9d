"""Gives PyBullet the poses and velocities that the engine's correction has found."""

import pybullet as p

from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.vectors import Quaternion, Vec, add, compose, get3, norm, reverse, scale, turn_by
from pybullet_hydro.engine.coupling.bullet_limits import share_turned
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK


def write_back(world: World, tracked: TrackedBody) -> None:
    """The readings hold the base's new state, and each dof's `change` what PyBullet's velocity lacks."""
    assert tracked.tables is not None
    client, body, tables, step = (
        world.client,
        tracked.body,
        tracked.tables,
        float(world.clock["last_step"][0]),
    )
    changes = tables.dofs["change"].tolist()
    if any(changes[:6]):
        first = int(tables.row["first_reading"][0])
        state = world.packed.tables.readings[first : first + READINGS_PER_LINK].tolist()
        original("resetBasePositionAndOrientation")(body, state[:3], state[3:7], client)
        original("resetBaseVelocity")(body, state[7:10], state[10:], client)
    if not any(changes[6:]):
        return
    first = 6
    for joint, link in enumerate(tracked.tree.links[1:]):
        change, first = changes[first : first + len(link.axes)], first + len(link.axes)
        if len(change) == 1 and change[0]:
            (position, velocity), more = (
                p.getJointState(body, joint, client)[:2],
                change[0] / link.axes[0].axis_scale,
            )
            original("resetJointState")(body, joint, position + step * more, velocity + more, client)
        elif any(change):
            turn, spin = p.getJointStateMultiDof(body, joint, client)[:2]
            new_spin = add(spin, get3(change))
            start = compose(turn, reverse(_turn_in_step(spin, step)))
            original("resetJointStateMultiDof")(
                body, joint, compose(start, _turn_in_step(new_spin, step)), new_spin, client
            )


def _turn_in_step(spin: Vec, step: float) -> Quaternion:
    return turn_by(scale(step * share_turned(step * norm(spin)), spin))
