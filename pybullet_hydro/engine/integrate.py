"""Integrates one body over a step, in as many substeps as it needs. Added mass and damping are implicit."""

import math
from typing import NamedTuple

from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate
from pybullet_hydro.core.simd.lanes import load
from pybullet_hydro.engine.coupling.bullet_limits import limit_speed
from pybullet_hydro.engine.devices.carriage import add_carriage_reaction
from pybullet_hydro.engine.devices.dispatch import apply_devices
from pybullet_hydro.engine.devices.drivetrains import drive_joints, turn_drives
from pybullet_hydro.engine.devices.moorings import advance_lines, pull_lines
from pybullet_hydro.engine.dynamics.equations import assemble, keep_part_history, update_bias_at_midpoint
from pybullet_hydro.engine.dynamics.kinematics import fastest_spin
from pybullet_hydro.engine.dynamics.motor_solve import solve_with_motors
from pybullet_hydro.engine.dynamics.motors import greatest_motor_change
from pybullet_hydro.engine.loads.hull import evaluate_loads
from pybullet_hydro.engine.sensors import share_moving_loads
from pybullet_hydro.engine.stability.energy_limiter import limit_energy
from pybullet_hydro.engine.stability.energy_projection import move_keeping_energy, undo_work_of_lift
from pybullet_hydro.engine.stability.step_size import (
    MOST_OVERRUN,
    MOST_SUBSTEPS,
    device_rate,
    spinning_rate,
    turning_rate,
)
from pybullet_hydro.engine.tables.guards import SUBSTEPS, TURNING, note
from pybullet_hydro.engine.tables.records import (
    POSE_MATCHED,
    Body,
    Clock,
    Substep,
    Tables,
    has_carriage,
    time_of,
)

_MIDPOINT_TURN = 2e-3  # In a substep [rad]. Below it, first order errs by under 1% of the momentum in a turn.
_ROUGH_TURN = 0.1  # Of the greatest turn allowed in a substep. Below it, energy errors are 100 times less.
# One refinement multiplies the number of substeps by at most this: too long a substep overstates its spin.
_MOST_REFINING = 4
# The energy limiter runs for this many steps after a poorly resolved one. Each restart of it lets one
# substep's error through, so restarts must be rare.
LIMITER_STEPS = 16
# Steps for which the pose goes on being matched. With `numSubSteps` at 10, the oscillation of PyBullet's
# velocity falls to 4% in that time.
_SETTLING = 16


class Outcome(NamedTuple):
    is_wet: bool  # In any substep.
    is_loaded: bool  # It is wet, has devices, or is in a group with a body that is loaded.
    matches_pose: bool  # There were substeps, so PyBullet must be taken to our final pose.
    last_substep: float  # [s]


@unit
def integrate(tables: Tables, body: Body, has_history: bool) -> Outcome:
    """Advance the body's poses and velocities by one step. A dry body with no devices is left where it is."""
    clock, row = tables.clock[0], body.row[0]
    start, interval = time_of(body, clock), row.last_substep if has_history else clock.step
    remaining, substeps, is_wet, matches_pose = clock.step, 0, False, False
    while remaining > 0.0:
        elapsed = clock.step - remaining
        rate, is_wet_now = evaluate_loads(tables, body, start + elapsed, interval, has_history, remaining)
        is_wet = is_wet or is_wet_now
        is_loaded = is_wet or row.devices > 0

        # Rates are in substeps a second. The end of a fall through the air may be divided very finely, since
        # a light body's draft can be microns.
        turning = turning_rate(body) if is_loaded else 0.0
        if row.devices > 0:
            rate = max(rate, device_rate(body, clock.gravity))
        most = MOST_SUBSTEPS if is_wet_now or substeps >= MOST_SUBSTEPS else MOST_SUBSTEPS**2
        pieces = count_pieces(remaining, max(rate, turning), most / clock.step)
        if substeps == 0 and pieces == 1 and not is_loaded and row.phase != POSE_MATCHED:
            break
        note(body, SUBSTEPS, is_wet_now and rate * clock.step > most)

        while True:  # Repeat with shorter substeps while the solve ends in too fast a spin.
            duration, matches_pose = remaining / pieces, substeps > 0 or pieces > 1
            if clock.bullet_substeps > 1:
                matches_pose = _keep_matching_pose(body, is_loaded and matches_pose) or matches_pose
            row.bias_share = 1.0 / max(turning * duration, 1.0)
            substep = Substep(start + elapsed, elapsed, duration, interval, has_history, matches_pose)
            solve_substep(tables, body, substep)
            asked, (pieces, turning) = pieces, _refined(body, clock, remaining, pieces, turning, is_loaded)
            if pieces == asked:
                break
        note(body, TURNING, turning * clock.step > most)
        if matches_pose or clock.bullet_substeps > 1 or row.is_moored or turning * duration > _ROUGH_TURN:
            row.limiter_steps_left = LIMITER_STEPS

        refine_substep(tables, body, substep)
        take_substep(tables, body, substep)
        remaining, substeps = (remaining - duration if pieces > 1 else 0.0), substeps + 1
        interval, has_history = duration, True
    return Outcome(is_wet, is_wet or row.devices > 0, matches_pose, interval)


@inline
def solve_substep(tables: Tables, body: Body, substep: Substep) -> None:
    """Find the change of every velocity. No state changes, so it can be repeated with another duration."""
    clock, row = tables.clock[0], body.row[0]
    assemble(body, tables.scratch[0], clock, substep)
    row.is_moored = False
    if row.devices > 0:
        apply_devices(tables, body, substep.time, substep.duration)
    if row.has_lines:
        for index in range(len(body.links)):  # A line must know of the contacts and constraints found so far.
            accumulate(body.links[index].impulse, load(body.links[index].row_impulse, 0))
        pull_lines(tables, body, substep)
    if row.has_drives:
        drive_joints(tables, body)
    solve_with_motors(body, substep.duration, clock.step)


@inline
def refine_substep(tables: Tables, body: Body, substep: Substep) -> bool:
    """Solve again with the terms that depend on the first solve. Return whether there are any."""
    row, duration, step = body.row[0], substep.duration, tables.clock[0].step
    if row.has_drives:
        turn_drives(tables, body, duration)
        solve_with_motors(body, duration, step)
    is_abrupt = greatest_motor_change(body) * duration > _MIDPOINT_TURN
    if is_abrupt or fastest_spin(body) * duration > _MIDPOINT_TURN or _is_in_waves(body):
        update_bias_at_midpoint(body, duration, is_abrupt)
        solve_with_motors(body, duration, step)
        return True
    return row.has_drives


@inline
def take_substep(tables: Tables, body: Body, substep: Substep) -> None:
    """Advance the velocities and then the poses."""
    clock, row, duration = tables.clock[0], body.row[0], substep.duration
    if has_carriage(body):
        add_carriage_reaction(body, clock)
    if row.sensed_sets > 0:
        share_moving_loads(tables, body, substep)
    if row.has_lines:
        advance_lines(tables, body, substep)
    keep_part_history(body, substep, clock.step)
    _advance_velocities(body, clock.step)
    undo_work_of_lift(body, duration)
    if row.limiter_steps_left > 0:
        limit_energy(tables, body, duration)
        limit_speed(body)
    for k in range(len(body.dofs)):
        body.dofs[k].travel += duration * body.dofs[k].velocity
    move_keeping_energy(body, duration, not substep.matches_pose)


@inline
def _advance_velocities(body: Body, step: float) -> None:
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        dof.velocity += dof.change
        dof.assumed_motor_force += dof.motor_impulse / step
    for index in range(len(body.links)):
        link = body.links[index]
        accumulate(link.twist, load(link.change, 0))
        if index > 0:
            accumulate(link.joint_impulse, load(link.reaction, 0))


@inline
def count_pieces(remaining: float, rate: float, most: float) -> int:
    return max(math.ceil(remaining * min(rate, most) - 1e-9), 1)


@inline
def _refined(
    body: Body, clock: Clock, remaining: float, pieces: int, turning: float, is_loaded: bool
) -> tuple[int, float]:
    """Return the number of substeps left and the turning rate, raised if the solve ended in too fast a spin.

    A snapping line or an impact can spin up a light link within one substep, which must then be shorter.
    """
    duration, spun = remaining / pieces, spinning_rate(body) if is_loaded else 0.0
    if not spun * duration > MOST_OVERRUN:
        return pieces, turning
    turning = max(turning, spun)
    finer = min(count_pieces(remaining, turning, MOST_SUBSTEPS / clock.step), _MOST_REFINING * pieces)
    if finer > pieces:
        return finer, min(turning, finer / remaining)
    body.row[0].bias_share = 1.0 / max(turning * duration, 1.0)
    return pieces, turning


@inline
def _is_in_waves(body: Body) -> bool:
    """Return whether the water at any wet part accelerates vertically.

    There even slight velocity-product terms, if taken half a step early, make a light float drift.
    """
    found = False
    for index in range(len(body.parts)):
        part = body.parts[index]
        found = found or (part.is_active and part.is_wet and part.fluid_acceleration[2] != 0.0)
    return found


@inline
def _keep_matching_pose(body: Body, has_substeps: bool) -> bool:
    """Return whether PyBullet's own substeps are to end at our pose, rather than at our velocity.

    Matching the pose leaves PyBullet's velocity oscillating about ours, and to stop that at once would miss a
    pose. A carriage would do work to correct such a miss, so with one the pose is always matched.
    """
    if has_substeps or has_carriage(body):
        body.row[0].pose_matching_steps_left = _SETTLING
    return body.row[0].pose_matching_steps_left > 0
