"""The one compiled call: a step of every body, or the report of one."""

import math
from typing import Any

from pybullet_hydro.core.checks import Floats
from pybullet_hydro.core.jit import Row, entry, inline, kernel
from pybullet_hydro.core.lanes import load, splat, store
from pybullet_hydro.core.matrices import accumulate
from pybullet_hydro.core.vectors import (
    ZERO6,
    add6,
    get3,
    get6,
    get33,
    put6,
    rotate6,
    scale,
    scale6,
    sub6,
    wrench_from,
)
from pybullet_hydro.engine.assemble import assemble, forget_water, remember_parts, retake_turning
from pybullet_hydro.engine.carriage import bear, is_carried, let_go, take_hold
from pybullet_hydro.engine.devices import apply_devices, command_devices
from pybullet_hydro.engine.directory import world_at
from pybullet_hydro.engine.drives import turn_drives
from pybullet_hydro.engine.energy import (
    move_keeping_energy,
    remember_energy,
    undo_gain_of_landing,
    undo_work_of_lift,
)
from pybullet_hydro.engine.guards import SUBSTEPS, TURNING, note
from pybullet_hydro.engine.history import (
    has_run_away,
    merge_unseen,
    read_motors,
    remember_poses,
    start_afresh,
    was_reset,
)
from pybullet_hydro.engine.kinematics import center_twist, fastest_spin, read_state, spread_rates
from pybullet_hydro.engine.landing import aim_at_orientation, land
from pybullet_hydro.engine.layout import READINGS_PER_LINK, STEP, Body, World
from pybullet_hydro.engine.lines import pull_lines
from pybullet_hydro.engine.loads import evaluate
from pybullet_hydro.engine.readout import write_report
from pybullet_hydro.engine.solve import solve_with_motors
from pybullet_hydro.engine.substeps import MOST_SUBSTEPS, substep_rate, tank_rate, turning_rate
from pybullet_hydro.engine.up_axis import six_in

_BRISK_TURN = 2e-3  # In a substep [rad]. Below it, first order errs by under 1% of the momentum in a turn.


@entry
def run(task: int, handle: Any) -> int:
    """Return the number of rows written to `output`; or, if body i is not finite, -1 - i.

    If command k is a NaN, i is k beyond the last body. `handle` is that of a world's `Directory`.
    """
    return _run(task, world_at(handle))


@inline
def _run(task: int, world: World) -> int:
    clock, count = world.clock[0], 0
    first, last = (0, len(world.bodies)) if task == STEP else (task, task + 1)
    for index in range(first, last):
        if not _is_finite(world.readings, world.bodies[index]):
            return -1 - index
    if len(world.devices) > 0:
        for slot in range(len(world.commands)):
            if math.isnan(world.commands[slot]):
                return -1 - len(world.bodies) - slot
        start, end = world.bodies[first], world.bodies[last - 1]
        own = world.devices[start.first_device : end.first_device + end.devices]
        command_devices(world, own, clock.step if task == STEP else 0.0)
    for index in range(first, last):
        row = world.bodies[index]
        if row.moves or row.devices > 0 or task != STEP:
            body = Body(
                world.bodies[index : index + 1],
                world.links[row.first_link : row.first_link + row.links],
                world.axes[row.first_axis : row.first_axis + row.axes],
                world.parts[row.first_part : row.first_part + row.parts],
                world.devices[row.first_device : row.first_device + row.devices],
            )
            count = _advance(world, body, task != STEP, count)
            if count < 0:
                return -1 - index
        if task == STEP:
            row.own_time += clock.step
    if task == STEP:
        clock.time += clock.step
        clock.last_step = clock.step
    return count


@inline
def _is_finite(readings: Floats, row: Row) -> bool:
    size = 0.0
    for index in range(row.first_reading, row.first_reading + READINGS_PER_LINK * row.links):
        size += abs(readings[index])
    return size < math.inf


@inline
def _advance(world: World, body: Body, only_report: bool, count: int) -> int:
    clock, row = world.clock[0], body.row[0]
    readings = world.readings[row.first_reading :]
    read_state(body, readings, clock.y_up)
    is_fresh = row.is_fresh or was_reset(body, clock)
    if not only_report:
        _begin(body, clock, readings, is_fresh)
        if is_carried(body):
            take_hold(body, clock, is_fresh)

    time = row.own_time if row.has_own_clock else clock.time
    look = clock.step if is_fresh else -row.last_substep
    remaining, substeps, is_wet, is_loaded = clock.step, 0, False, False
    while remaining > 0.0:
        rate, is_wet_now = 0.0, False
        for index in range(len(body.parts)):
            part = body.parts[index]
            if part.is_active:
                evaluate(world, body, part, time + (clock.step - remaining), look)
                density = world.fluids[row.first_fluid].density if row.fluids > 0 else 0.0
                rate = max(rate, substep_rate(part, body.links[part.link], density, clock.gravity, remaining))
                is_wet, is_wet_now = is_wet or part.is_wet, is_wet_now or part.is_wet
        if only_report:
            if row.devices > 0:
                apply_devices(world, body, time, 0.0)
            return write_report(world, body, is_fresh)
        is_loaded = is_wet or row.devices > 0
        turning = turning_rate(body) if is_loaded else 0.0
        if row.devices > 0:
            rate = max(rate, tank_rate(body, clock.gravity))
        # A fall through the air may end very finely, since a light body's draft can be microns.
        most = MOST_SUBSTEPS if is_wet_now or substeps >= MOST_SUBSTEPS else MOST_SUBSTEPS**2
        pieces = math.ceil(remaining * min(max(rate, turning), most / clock.step) - 1e-9)
        if substeps == 0 and pieces <= 1 and not is_loaded and not row.is_owed:
            break
        duration, late = remaining / pieces if pieces > 1 else remaining, clock.step - remaining
        remaining, substeps = (remaining - duration if pieces > 1 else 0.0), substeps + 1
        row.turning_share = 1.0 / max(turning * duration, 1.0)
        note(body, SUBSTEPS, is_wet_now and rate * clock.step > most)
        note(body, TURNING, turning * clock.step > most)
        is_whole_step = substeps == 1 and remaining == 0.0
        lag = 0.5 * duration * (1.0 - 1.0 / clock.host_substeps) if is_whole_step else 0.0
        assemble(body, world.scratch[0], clock.gravity, duration, look, lag)
        if row.devices > 0:
            apply_devices(world, body, time + late, duration)
            pull_lines(body, late, duration, clock.step)
            if row.has_drives:
                turn_drives(world, body, duration)
        _substep(body, clock, duration, look, is_whole_step)
        look = -duration

    if is_carried(body):
        let_go(body)
    row.is_fresh, row.is_engaged = False, is_loaded or row.is_owed
    row.is_owed, row.last_substep = is_loaded and substeps > 1, -look if row.is_engaged else clock.step
    if not row.is_engaged:
        _stay_dry(body)
        return count
    if is_wet and not row.has_been_wet:
        row.has_been_wet = True
        clock.newly_wet += 1
    _keep_accelerations(body, clock.step)
    if row.is_owed:
        aim_at_orientation(body)
        remember_energy(body)
    read_state(body, readings, clock.y_up)
    return land(body, clock, substeps if is_loaded else 1, world.output, count)


@kernel
def _begin(body: Body, clock: Row, readings: Floats, is_fresh: bool) -> None:
    row = body.row[0]
    row.guards = 0
    read_motors(body, readings, clock.host_substeps)
    is_continued = row.is_engaged and not is_fresh and not has_run_away(body)
    if is_continued:
        if row.is_owed:
            undo_gain_of_landing(body)
        merge_unseen(body, clock.last_step, clock.gravity)
    else:
        row.is_owed = row.is_owed and not has_run_away(body)
        start_afresh(body)
    remember_poses(body)
    spread_rates(body)
    for k in range(len(body.axes)):
        body.axes[k].travel = body.axes[k].motor_assumed = body.axes[k].driven = 0.0
    for index in range(len(body.parts)):
        store(body.parts[index].slam, 0, splat(0.0))
    for index in range(len(body.links)):
        link = body.links[index]
        if not is_continued:
            put6(link.motion, center_twist(link))
        store(link.joint_impulse, 0, splat(0.0))
        in_world = wrench_from(six_in(clock.y_up, get6(link.pushes)), scale(-1.0, get3(link.position)))
        put6(link.push, add6(in_world, rotate6(get33(link.rotation), get6(link.pushes[6:]))))


@kernel
def _substep(body: Body, clock: Row, duration: float, look: float, is_only: bool) -> None:
    solve_with_motors(body, duration, clock.step)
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
    for k in range(len(body.axes)):
        body.axes[k].travel += duration * body.axes[k].rate
    move_keeping_energy(body, duration, is_only)


@inline
def _is_in_waves(body: Body) -> bool:
    """There even slight velocity-product terms, if taken half a step early, drive a light float along."""
    found = False
    for index in range(len(body.parts)):
        part = body.parts[index]
        found = found or (part.is_active and part.is_wet and part.fluid_acceleration[2] != 0.0)
    return found


@inline
def _keep_accelerations(body: Body, step: float) -> None:
    for index in range(len(body.links)):
        link = body.links[index]
        put6(link.acceleration, scale6(1.0 / step, sub6(center_twist(link), get6(link.motion))))
        put6(link.motion, center_twist(link))


@inline
def _stay_dry(body: Body) -> None:
    for index in range(len(body.parts)):
        forget_water(body.parts[index])
    for index in range(len(body.links)):
        put6(body.links[index].acceleration, ZERO6)
    for k in range(len(body.axes)):
        body.axes[k].expected = body.axes[k].observed
