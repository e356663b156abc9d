"""Plays through PyBullet's own substeps (`numSubSteps`), and corrects the wrenches until they end as meant.

A wrench keeps its direction through those substeps while the links turn under it. On a slender link a
torque across it then becomes one about it, and what PyBullet gains so would pass for a contact's blow.
"""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import as_six, assign
from pybullet_hydro.core.simd.lanes import load, store
from pybullet_hydro.core.vectors import (
    TINY,
    add_scaled6,
    dot,
    get3,
    get6,
    norm,
    put6,
    scale,
    twist_at,
)
from pybullet_hydro.engine.coupling.bullet_limits import (
    MOST_TURN,
    cap_of,
    first_of_free_turn,
    reach_of,
    share_turned,
)
from pybullet_hydro.engine.dynamics.articulated_body import at_origin, inertia_times, solve
from pybullet_hydro.engine.dynamics.equations import known_wrench, rigid_bias_wrench, set_own_inertia
from pybullet_hydro.engine.dynamics.kinematics import (
    fastest_spin,
    find_bias_accelerations,
    move,
    net_turn,
    propagate_changes,
    propagate_velocities,
    read_state,
)
from pybullet_hydro.engine.tables.records import Body, Clock

_TRIES = 6  # Where the corrections converge at all, each gains about a digit.
_CLOSE, _NEAR = 1e-4, 0.3  # Misses, as shares of the motion: one not worth correcting, and one to settle for.


@unit(when=Feature.BULLET_SUBSTEPS)
def shoot(body: Body, clock: Clock, readings: Floats, to_pose: bool) -> bool:
    """Correct each link's `applied_wrench` until PyBullet makes each dof's `travel`, or `target_velocity`.

    Set `predicted_velocity` to the velocity at which it then ends, and return whether that will do. The links
    must be as PyBullet has them now.
    """
    reach, is_tame = reach_of(clock.bullet_substeps), False
    for index in range(len(body.links)):
        assign(body.links[index].saved_inertia, 1.0, body.links[index].effective_inertia)
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        dof.saved_velocity, dof.change = dof.velocity, dof.target_velocity
    size, least, gain = _size_of_change(body), math.inf, 1.0
    for _ in range(_TRIES):
        _simulate(body, clock)
        for k in range(len(body.dofs)):
            dof = body.dofs[k]
            is_steered = to_pose and not (dof.is_motor_held or dof.is_fixed)
            lack = (
                reach * (dof.travel - dof.shot_travel) / clock.step
                if is_steered
                else dof.target_velocity - dof.velocity
            )
            dof.change = 0.0 if dof.is_fixed else lack
        miss = _size_of_change(body)
        if miss < least or least == math.inf:
            least = miss if miss < math.inf else 1.0 / TINY
            is_tame = not to_pose or fastest_spin(body) * clock.step < MOST_TURN * clock.bullet_substeps
            _keep_as_best(body, clock.step)
        else:
            gain *= 0.5
        read_state(body, readings, clock.y_up)
        if least <= _CLOSE * size:
            break
        for index in range(len(body.links)):
            link = body.links[index]
            put6(link.applied_wrench, add_scaled6(get6(link.best_wrench), gain, get6(link.correction)))
    for index in range(len(body.links)):
        link = body.links[index]
        assign(link.effective_inertia, 1.0, link.saved_inertia)
        put6(link.applied_wrench, get6(link.best_wrench))
    for k in range(len(body.dofs)):
        body.dofs[k].velocity = body.dofs[k].saved_velocity
    return is_tame and least <= _NEAR * size


@kernel
def _size_of_change(body: Body) -> float:
    """Weigh a spin by the link's greatest moment, since it is that about the least which runs away."""
    propagate_changes(body)
    squared = 0.0
    for index in range(len(body.links)):
        link = body.links[index]
        linear, angular = twist_at(as_six(load(link.change, 0)), get3(link.arm))
        moment = max(link.inertia[0], link.inertia[1], link.inertia[2])
        squared += link.mass * dot(linear, linear) + moment * dot(angular, angular)
    return math.sqrt(squared)


@inline
def _keep_as_best(body: Body, step: float) -> None:
    """The correction is the momentum that each link lacks at the end, spread over the step."""
    for index in range(len(body.links)):
        link = body.links[index]
        linear, angular = twist_at(as_six(load(link.change, 0)), get3(link.arm))
        put6(link.best_wrench, get6(link.applied_wrench))
        put6(
            link.correction,
            (scale(link.mass / step, linear), scale(1.0 / step, inertia_times(link, angular))),
        )
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        dof.predicted_velocity, dof.best_travel = dof.velocity, dof.shot_travel
        dof.velocity_spread = abs(dof.shot_travel / step - dof.velocity)


@kernel
def _simulate(body: Body, clock: Clock) -> None:
    """Leave the links and the dofs' velocities as PyBullet's step would, if nothing touches the body."""
    duration = clock.step / clock.bullet_substeps
    for k in range(len(body.dofs)):
        body.dofs[k].velocity, body.dofs[k].shot_travel = body.dofs[k].measured_velocity, 0.0
    for _ in range(clock.bullet_substeps):
        find_bias_accelerations(body)
        for index in range(len(body.links)):
            link = body.links[index]
            set_own_inertia(link)
            wrench = (
                rigid_bias_wrench(link)
                + known_wrench(link, clock.gravity)
                + at_origin(link, get6(link.applied_wrench))
            )
            store(link.impulse, 0, duration * wrench)
        for k in range(len(body.dofs)):
            dof = body.dofs[k]
            force = (
                dof.disturbance_estimate
                + dof.external_force / dof.axis_scale
                + dof.assumed_motor_force
                - dof.withheld_force
            )
            dof.impulse, dof.is_locked = duration * force, dof.is_fixed or dof.is_motor_held
            dof.change = dof.target_velocity - dof.velocity if dof.is_motor_held else 0.0
        solve(body)
        for k in range(len(body.dofs)):
            dof = body.dofs[k]
            most = cap_of(dof)
            dof.velocity = dof.change = min(max(dof.velocity + dof.change, -most), most)
        _cut_turns_short(body, duration)
        move(body, duration)
        for k in range(len(body.dofs)):
            dof = body.dofs[k]
            dof.shot_travel, dof.velocity = dof.shot_travel + duration * dof.velocity, dof.change
        propagate_velocities(body)
    x, y, z = body.dofs[3], body.dofs[4], body.dofs[5]
    x.shot_travel, y.shot_travel, z.shot_travel = net_turn(
        body, (x.shot_travel, y.shot_travel, z.shot_travel)
    )


@inline
def _cut_turns_short(body: Body, duration: float) -> None:
    for index in range(len(body.links)):
        first = first_of_free_turn(body, index)
        if first >= 0:
            x, y, z = body.dofs[first], body.dofs[first + 1], body.dofs[first + 2]
            share = share_turned(duration * norm((x.velocity, y.velocity, z.velocity)))
            x.velocity, y.velocity, z.velocity = share * x.velocity, share * y.velocity, share * z.velocity
