"""A towing carriage. During a step the base's six dofs lie along the carriage's axes, and some are locked.

It slides along rails that keep the body's heading at the time it was attached. Its gimbal turns in yaw, then
pitch, then roll, so a locked angle does not creep while the other two swing.
"""

import math

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import as_lanes, as_six, times
from pybullet_hydro.core.simd.lanes import load, splat, store, total
from pybullet_hydro.core.vectors import (
    ZERO,
    ZERO6,
    Rotation,
    Vec,
    add_scaled,
    add_scaled6,
    compose,
    cross,
    dot,
    get3,
    get4,
    get6,
    get33,
    norm,
    put3,
    put4,
    put6,
    reverse,
    rotate,
    rotation_of,
    scale,
    sub,
    turn_between,
    turn_by,
    unrotate,
)
from pybullet_hydro.devices.layout import CarriageRow, as_carriage
from pybullet_hydro.engine.dynamics.kinematics import propagate_velocities
from pybullet_hydro.engine.dynamics.up_axis import six_in, six_out
from pybullet_hydro.engine.tables.records import Body, Clock, Dof, Link

_RETURN = 0.1  # The share of a pose error, as from a contact, that is corrected in a step.
_WORLD = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


@unit(when=Feature.CARRIAGE)
def lock_carriage(body: Body, clock: Clock, has_history: bool) -> None:
    """Turn the base's dofs to the carriage's axes, and prescribe the velocities of those that it holds."""
    carriage, base = as_carriage(body.devices[0]), body.links[0]
    is_new = not (has_history and carriage.is_anchored)
    if is_new:
        _anchor(carriage, base)
    velocity, spin = six_in(clock.y_up, get6(carriage.twist))
    cosine, sine = carriage.heading[0], carriage.heading[1]
    rails = (cosine, sine, 0.0), (-sine, cosine, 0.0), _WORLD[2]
    gimbal, twist = _gimbal(carriage, base)
    slip = sub(get3(carriage.place), get3(base.position))
    _turn_dofs(body.dofs[:3], rails)
    _turn_dofs(body.dofs[3:6], gimbal)
    for k in range(6):
        dof = body.dofs[k]
        dof.was_fixed = dof.is_fixed
        if not (carriage.is_free[k] or dof.is_fixed):
            goal = (
                add_scaled(velocity, _RETURN / clock.step, slip)
                if k < 3
                else add_scaled(spin, _RETURN / clock.step, twist)
            )
            # A fixed dof follows `measured_velocity`, which is read again before the inverse dynamics.
            dof.is_fixed, dof.measured_velocity = True, dot(goal, get3(dof.direction))
            if is_new:
                dof.velocity = dof.measured_velocity
    propagate_velocities(body)
    put3(carriage.place, add_scaled(get3(carriage.place), clock.step, velocity))
    put4(carriage.frame, compose(turn_by(scale(clock.step, spin)), get4(carriage.frame)))
    put6(carriage.mean_wrench, ZERO6)


@unit(when=Feature.CARRIAGE)
def add_carriage_reaction(body: Body, clock: Clock) -> None:
    """Add the reaction of the locked dofs in the substep just solved to `mean_wrench`, and set its work."""
    carriage = as_carriage(body.devices[0])
    reaction, borne, work = splat(0.0), splat(0.0), 0.0
    for index in range(len(body.links)):
        link = body.links[index]
        reaction += times(link.effective_inertia, load(link.change, 0)) - load(link.impulse, 0)
    for k in range(6):
        dof, motion = body.dofs[k], load(body.dofs[k].motion, 0)
        if not carriage.is_free[k]:
            impulse = total(motion * reaction) - dof.impulse
            borne += impulse * motion
            work += max(impulse * (dof.velocity + dof.change), 0.0)
    carriage.work = work
    put6(
        carriage.mean_wrench,
        add_scaled6(get6(carriage.mean_wrench), 1.0 / clock.step, six_out(clock.y_up, as_six(borne))),
    )


@unit(when=Feature.CARRIAGE)
def unlock_carriage(body: Body) -> None:
    _turn_dofs(body.dofs[:3], _WORLD)
    _turn_dofs(body.dofs[3:6], _WORLD)
    for k in range(6):
        body.dofs[k].is_fixed = body.dofs[k].was_fixed


@inline
def _anchor(carriage: CarriageRow, base: Link) -> None:
    rotation = get33(base.rotation)
    bow = rotate(rotation, get3(carriage.direction))
    if math.hypot(bow[0], bow[1]) < 1e-6:  # It stands on end, so its side gives the heading.
        bow = cross(rotate(rotation, get3(carriage.axis)), _WORLD[2])
    heading = math.atan2(bow[1], bow[0])
    carriage.heading[0], carriage.heading[1], carriage.is_anchored = (
        math.cos(heading),
        math.sin(heading),
        True,
    )
    put3(carriage.place, get3(base.position))
    put4(carriage.frame, turn_by((0.0, 0.0, heading)))
    put4(carriage.grip, compose(reverse(get4(base.orientation)), get4(carriage.frame)))


@inline
def _gimbal(carriage: CarriageRow, base: Link) -> tuple[Rotation, Vec]:
    """Return the axes of roll, pitch and yaw, and the rotation that would undo the locked angles' errors."""
    held = compose(get4(base.orientation), get4(carriage.grip))
    own, fixed = rotation_of(reverse(held)), rotation_of(reverse(get4(carriage.frame)))  # Rows are axes.
    roll, pitch, yaw = carriage.is_free[3], carriage.is_free[4], carriage.is_free[5]
    count = int(roll) + int(pitch) + int(yaw)
    if count == 1:
        k = 0 if roll else 1 if pitch else 2
        return fixed, cross(own[k], fixed[k])
    if count != 2:
        return fixed, turn_between(held, get4(carriage.frame))
    outer, inner = fixed[2 if yaw else 1], own[0 if roll else 1]
    locked = cross(outer, inner)
    locked = scale(1.0 / norm(locked), locked)
    level, twist = cross(locked, outer), scale(dot(outer, inner), locked)
    if not yaw:
        return (level, outer, locked), twist
    return ((level, locked, outer) if roll else (locked, level, outer)), twist


@kernel
def _turn_dofs(dofs: Table[Dof], rows: Rotation) -> None:
    """Give three of the base's dofs new orthogonal directions, and express their motion along those."""
    old = get3(dofs[0].direction), get3(dofs[1].direction), get3(dofs[2].direction)
    velocity = rotate(rows, unrotate(old, (dofs[0].velocity, dofs[1].velocity, dofs[2].velocity)))
    measured = rotate(
        rows, unrotate(old, (dofs[0].measured_velocity, dofs[1].measured_velocity, dofs[2].measured_velocity))
    )
    disturbance = rotate(
        rows,
        unrotate(
            old, (dofs[0].disturbance_estimate, dofs[1].disturbance_estimate, dofs[2].disturbance_estimate)
        ),
    )
    travel = rotate(rows, unrotate(old, (dofs[0].travel, dofs[1].travel, dofs[2].travel)))
    for k in range(3):
        dof = dofs[k]
        dof.velocity, dof.measured_velocity, dof.disturbance_estimate, dof.travel = (
            velocity[k],
            measured[k],
            disturbance[k],
            travel[k],
        )
        put3(dof.direction, rows[k])
        store(dof.motion, 0, as_lanes((rows[k], ZERO) if dof.slides else (ZERO, rows[k])))
