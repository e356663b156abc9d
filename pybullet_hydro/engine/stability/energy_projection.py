"""Keeps the velocity-product terms from making or losing energy.

Gyroscopic, Coriolis and Munk terms do no work, but taken explicitly they do some in each step. That error
is measured across the move to the new pose, and scaled out of the motion.
"""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.matrices import accumulate, as_lanes, as_six, times
from pybullet_hydro.core.simd.lanes import load, store, total
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Vec,
    add_scaled,
    dot,
    get3,
    get6,
    scale,
    sub,
)
from pybullet_hydro.engine.dynamics.equations import to_part
from pybullet_hydro.engine.dynamics.kinematics import center_twist, fastest_spin, move, propagate_velocities
from pybullet_hydro.engine.dynamics.motors import commanded_work
from pybullet_hydro.engine.stability.energy import jacobi_integral
from pybullet_hydro.engine.tables.guards import ENERGY, NOTICEABLE, note
from pybullet_hydro.engine.tables.records import Body

_SLIGHT_TURN = 1e-4  # [rad]. The error goes as its square, and is then under 1e-8 of the energy.


@kernel
def move_keeping_energy(body: Body, duration: float, is_only: bool) -> None:
    """Advance the poses by a solved substep, and scale out the energy error of the velocity-product terms.

    If it is the step's only substep, the new poses serve just to measure that error.
    """
    if fastest_spin(body) * duration < _SLIGHT_TURN:
        if not is_only:
            move(body, duration)
        return
    frame, pivot = _reference_velocities(body)
    error = duration * bias_power(body, frame) - jacobi_integral(body, frame, pivot)[0]
    move(body, duration)
    energy, slope = jacobi_integral(body, frame, pivot)
    error += energy
    # A motor that sets its joint's velocity does whatever work that takes, so that much is no error.
    error = math.copysign(max(abs(error) - commanded_work(body), 0.0), error)
    _remove_energy(body, error, (energy, slope), frame, pivot)


@kernel
def remember_energy(body: Body) -> None:
    """Store the energy at the end of our substeps, for `undo_gain_of_pose_miss`."""
    frame, pivot = _reference_velocities(body)
    body.row[0].final_energy = jacobi_integral(body, frame, pivot)[0]


@kernel
def undo_gain_of_pose_miss(body: Body) -> None:
    """Remove any energy that the body gained because PyBullet missed our final pose.

    PyBullet limits the rotation in a step. A plate that should be edge-on may then meet the flow broadside.
    """
    propagate_velocities(body)
    frame, pivot = _reference_velocities(body)
    found = jacobi_integral(body, frame, pivot)
    if found[0] > body.row[0].final_energy:
        _remove_energy(body, found[0] - body.row[0].final_energy, found, frame, pivot)


@kernel
def _remove_energy(body: Body, error: float, found: tuple[float, float], frame: Vec, pivot: Vec) -> None:
    """Scale the velocities to take `error` [J] out of the energy. `found` is from `jacobi_integral`."""
    energy, slope = found
    note(body, ENERGY, abs(error) > NOTICEABLE * energy)
    if slope > 4.0 * abs(error):
        _scale_motion(body, pivot, math.sqrt(1.0 - 2.0 * error / slope))
    elif 0.0 < error < math.inf:
        _scale_motion(body, frame, math.sqrt(max(1.0 - error / (abs(energy) + TINY), 0.0)))


@kernel
def undo_work_of_lift(body: Body, duration: float) -> None:
    """Scale out the work that lift did in the substep.

    Lift only turns the velocity, but a finite step at right angles to it also lengthens it.
    """
    work, flow = 0.0, ZERO
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.has_lift and part.is_active and part.is_wet:
            change = to_part(part, load(body.links[part.link].change, 0))
            own = 0.5 * duration * total(change * (load(part.lift, 0) - times(part.lift_slope, change)))
            work, flow = work + own, get6(part.fluid_twist)[0]
    if work <= 0.0:
        return
    # A fixed base is not slowed to the water's speed, and the flow past it counts as motion.
    frame = flow if body.row[0].floats_free else as_six(load(body.links[0].twist, 0))[0]
    passing = 0.5 * body.row[0].mass * dot(sub(flow, frame), sub(flow, frame))
    after = jacobi_integral(body, frame, frame)[0] - duration * bias_power(body, frame)
    for index in range(len(body.links)):
        accumulate(body.links[index].twist, -load(body.links[index].change, 0))
    # Drag may already have taken much of that work, so it is a share of the most that the body had.
    most = max(after, jacobi_integral(body, frame, frame)[0] + work) + passing
    factor = math.sqrt(1.0 - work / max(most, work))
    note(body, ENERGY, work > NOTICEABLE * most)
    slow_down(body, frame, factor)


@kernel
def slow_down(body: Body, frame: Vec, factor: float) -> None:
    """Scale the velocities, relative to `frame`, of a substep that is solved but has not moved the body."""
    _scale_motion(body, frame, factor)
    for index in range(len(body.links)):  # The velocity-product terms' work shrinks with the energy.
        for column in (body.links[index].change, body.links[index].bias_wrench):
            store(column, 0, factor * load(column, 0))


@kernel
def bias_power(body: Body, frame: Vec) -> float:
    """Return the mean power of the velocity-product terms in the substep just solved."""
    power = 0.0
    for index in range(len(body.links)):
        link = body.links[index]
        midway = load(link.twist, 0) - 0.5 * load(link.change, 0) - as_lanes((frame, ZERO))
        power += total(load(link.bias_wrench, 0) * midway)
    return power


@inline
def _reference_velocities(body: Body) -> tuple[Vec, Vec]:
    """Return the water's mean velocity, and the translation that scaling leaves unchanged.

    With no added mass the second is the body's own mean velocity, so its momentum is conserved.
    """
    if not body.row[0].floats_free:
        velocity = as_six(load(body.links[0].twist, 0))[0]
        return velocity, velocity
    added, flow, momentum = TINY, ZERO, ZERO
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and part.was_wet:
            mass = (
                part.previous_added_mass[0, 0]
                + part.previous_added_mass[1, 1]
                + part.previous_added_mass[2, 2]
            ) / 3.0
            added, flow = added + mass, add_scaled(flow, mass, get6(part.fluid_twist)[0])
    for index in range(len(body.links)):
        momentum = add_scaled(momentum, body.links[index].mass, center_twist(body.links[index])[0])
    kept = scale(1.0 / (body.row[0].mass + added), add_scaled(momentum, 1.0, flow))
    for k in range(3):
        if body.dofs[k].is_fixed:  # By a carriage, so no scaling moves the base that way.
            along = get3(body.dofs[k].direction)
            kept = add_scaled(kept, body.dofs[k].velocity - dot(kept, along), along)
    return scale(1.0 / added, flow), kept


@kernel
def _scale_motion(body: Body, kept: Vec, factor: float) -> None:
    """Scale every free dof's velocity by `factor`, relative to the translation `kept`."""
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        if not dof.is_fixed:
            steady = dot(kept, get3(dof.direction)) if k < 3 else 0.0
            dof.velocity = steady + factor * (dof.velocity - steady)
    propagate_velocities(body)
