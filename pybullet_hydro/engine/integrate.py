"""Takes one body through the substeps of a step."""

import math

from pybullet_hydro.core.compiler.jit import Row, inline, kernel
from pybullet_hydro.core.matrices import accumulate
from pybullet_hydro.core.simd.lanes import load
from pybullet_hydro.engine.coupling.inverse_dynamics import keep_aiming
from pybullet_hydro.engine.devices.carriage import bear, is_carried
from pybullet_hydro.engine.devices.dispatch import apply_devices
from pybullet_hydro.engine.devices.drivetrains import drive_joints, turn_drives
from pybullet_hydro.engine.devices.moorings import pull_lines
from pybullet_hydro.engine.dynamics.articulated_body import solve_with_motors
from pybullet_hydro.engine.dynamics.equations import assemble, remember_parts, retake_turning
from pybullet_hydro.engine.dynamics.kinematics import fastest_spin
from pybullet_hydro.engine.loads.hull import evaluate
from pybullet_hydro.engine.stability.energy_limiter import keep_to_budget, watch
from pybullet_hydro.engine.stability.energy_projection import (
    move_keeping_energy,
    undo_work_of_lift,
)
from pybullet_hydro.engine.stability.step_size import (
    MOST_HASTE,
    MOST_SUBSTEPS,
    device_rate,
    spinning_rate,
    substep_rate,
    turning_rate,
)
from pybullet_hydro.engine.tables.guards import SUBSTEPS, TURNING, note
from pybullet_hydro.engine.tables.records import Body, Tables

_BRISK_TURN = 2e-3  # In a substep [rad]. Below it, first order errs by under 1% of the momentum in a turn.
_ROUGH_TURN = 0.1  # Of the most turn in a substep. Below it, errors in energy are a hundredth as great.
_MOST_REFINING = 4  # At once. The spin that a substep too long gives is overstated.


@inline
def meet_water(tables: Tables, body: Body, time: float, look: float, remaining: float) -> tuple[float, bool]:
    """Find each part's loads. Return the substeps a second that they need, and whether any part is wet."""
    row, gravity, rate, is_wet = body.row[0], tables.clock[0].gravity, 0.0, False
    density = tables.fluids[row.first_fluid].density if row.fluids > 0 else 0.0
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active:
            evaluate(tables, body, part, time, look)
            rate = max(rate, substep_rate(part, body.links[part.link], density, gravity, remaining))
            is_wet = is_wet or part.is_wet
    return rate, is_wet


@inline
def march(tables: Tables, body: Body, time: float, look: float) -> tuple[bool, bool, float]:
    """Return whether it was wet, whether PyBullet must be aimed at its pose, and the last substep [s]."""
    clock, row = tables.clock[0], body.row[0]
    remaining, substeps, is_wet, is_aimed = clock.step, 0, False, False
    while remaining > 0.0:
        now = time + (clock.step - remaining)
        rate, is_wet_now = meet_water(tables, body, now, look, remaining)
        is_wet = is_wet or is_wet_now
        is_loaded = is_wet or row.devices > 0
        turning = turning_rate(body) if is_loaded else 0.0
        if row.devices > 0:
            rate = max(rate, device_rate(body, clock.gravity))
        # A fall through the air may end very finely, since a light body's draft can be microns.
        most = MOST_SUBSTEPS if is_wet_now or substeps >= MOST_SUBSTEPS else MOST_SUBSTEPS**2
        pieces = _pieces(remaining, max(rate, turning), most / clock.step)
        if substeps == 0 and pieces == 1 and not is_loaded and not row.is_owed:
            break
        note(body, SUBSTEPS, is_wet_now and rate * clock.step > most)
        while True:
            duration, is_aimed = remaining / pieces, substeps > 0 or pieces > 1
            if clock.host_substeps > 1:
                is_aimed = keep_aiming(body, is_loaded and is_aimed) or is_aimed
            row.turning_share = 1.0 / max(turning * duration, 1.0)
            _solve_substep(tables, body, now, clock.step - remaining, duration, look, is_aimed)
            asked, (pieces, turning) = pieces, _refined(body, clock, remaining, pieces, turning, is_loaded)
            if pieces == asked:
                break
        remaining, substeps = (remaining - duration if pieces > 1 else 0.0), substeps + 1
        note(body, TURNING, turning * clock.step > most)
        if is_aimed or clock.host_substeps > 1 or row.is_moored or turning * duration > _ROUGH_TURN:
            watch(body)
        _take_substep(tables, body, duration, look, is_aimed)
        look = -duration
    return is_wet, is_aimed, -look


@inline
def _refined(
    body: Body, clock: Row, remaining: float, pieces: int, turning: float, is_loaded: bool
) -> tuple[int, float]:
    """A snap or a blow can spin a light link within the substep just solved, which must then be shorter."""
    duration, spun = remaining / pieces, spinning_rate(body) if is_loaded else 0.0
    if not spun * duration > MOST_HASTE:
        return pieces, turning
    turning = max(turning, spun)
    finer = min(_pieces(remaining, turning, MOST_SUBSTEPS / clock.step), _MOST_REFINING * pieces)
    if finer > pieces:
        return finer, min(turning, finer / remaining)
    body.row[0].turning_share = 1.0 / max(turning * duration, 1.0)
    return pieces, turning


@inline
def _take_substep(tables: Tables, body: Body, duration: float, look: float, is_aimed: bool) -> None:
    clock, row = tables.clock[0], body.row[0]
    if row.has_drives:
        turn_drives(tables, body, duration)
        solve_with_motors(body, duration, clock.step)
    _finish_substep(body, clock, duration, look)
    if row.watch > 0:
        keep_to_budget(tables, body, duration)
    for k in range(len(body.axes)):
        body.axes[k].travel += duration * body.axes[k].rate
    move_keeping_energy(body, duration, not is_aimed)


@inline
def _pieces(remaining: float, rate: float, most: float) -> int:
    return max(math.ceil(remaining * min(rate, most) - 1e-9), 1)


@inline
def _solve_substep(
    tables: Tables, body: Body, time: float, late: float, duration: float, look: float, is_aimed: bool
) -> None:
    """It begins `late` in the step. This changes no state, so it may be done again with another length."""
    clock, row = tables.clock[0], body.row[0]
    lag = 0.0 if is_aimed else 0.5 * duration * (1.0 - 1.0 / clock.host_substeps)
    assemble(body, tables.scratch[0], clock.gravity, duration, look, lag)
    row.is_moored = False
    if row.devices > 0:
        apply_devices(tables, body, time, duration)
        pull_lines(body, late, duration, clock.step, look > 0.0)
        if row.has_drives:
            drive_joints(tables, body)
    solve_with_motors(body, duration, clock.step)


@kernel
def _finish_substep(body: Body, clock: Row, duration: float, look: float) -> None:
    if fastest_spin(body) * duration > _BRISK_TURN or _is_in_waves(body):
        retake_turning(body, duration)
        solve_with_motors(body, duration, clock.step)
    if is_carried(body):
        bear(body, clock)
    remember_parts(body, duration, look, clock.step)
    for k in range(len(body.axes)):
        axis = body.axes[k]
        axis.rate += axis.change
        axis.motor_assumed += axis.supplied / clock.step
    for index in range(len(body.links)):
        link = body.links[index]
        accumulate(link.twist, load(link.change, 0))
        if index > 0:
            accumulate(link.joint_impulse, load(link.reaction, 0))
    undo_work_of_lift(body, duration)


@inline
def _is_in_waves(body: Body) -> bool:
    """There even slight velocity-product terms, if taken half a step early, drive a light float along."""
    found = False
    for index in range(len(body.parts)):
        part = body.parts[index]
        found = found or (part.is_active and part.is_wet and part.fluid_acceleration[2] != 0.0)
    return found
