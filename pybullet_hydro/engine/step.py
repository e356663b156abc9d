"""The one compiled call: a step of every body, or the report of one."""

import math
from typing import Any

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.gil import acquire_gil, release_gil
from pybullet_hydro.core.compiler.jit import Row, entry, inline, kernel
from pybullet_hydro.core.simd.lanes import splat, store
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
from pybullet_hydro.engine.coupling.inverse_dynamics import aim_at_orientation, land
from pybullet_hydro.engine.coupling.observer import (
    go_on_from_limit,
    has_run_away,
    merge_unseen,
    remember_poses,
    start_afresh,
    was_reset,
)
from pybullet_hydro.engine.devices.carriage import is_carried, let_go, take_hold
from pybullet_hydro.engine.devices.dispatch import apply_devices, command_devices
from pybullet_hydro.engine.dynamics.equations import forget_water
from pybullet_hydro.engine.dynamics.kinematics import center_twist, read_state, spread_rates
from pybullet_hydro.engine.dynamics.motors import read_motors
from pybullet_hydro.engine.dynamics.up_axis import six_in
from pybullet_hydro.engine.integrate import march, meet_water
from pybullet_hydro.engine.report import write_report
from pybullet_hydro.engine.stability.energy_projection import (
    remember_energy,
    undo_gain_of_landing,
)
from pybullet_hydro.engine.tables.pointer import tables_at
from pybullet_hydro.engine.tables.records import OPEN, READINGS_PER_LINK, SHARE, STEP, Body, Tables
from pybullet_hydro.fluids.waves.local_expansion import drop_focus


@entry
def run(task: int, handle: Any) -> int:
    """Return the number of rows written to `output`; or, if body i is not finite, -1 - i.

    If command k is a NaN, i is k beyond the last body. `handle` is that of a world's `TablePointer`.
    """
    return _run(task, tables_at(handle))


@inline
def _run(task: int, tables: Tables) -> int:
    clock, is_report = tables.clock[0], task >= 0
    if task == SHARE:
        state = release_gil()
        count = _advance_each(tables, tables.scratch[0].first_body, tables.scratch[0].end_body, is_report)
        acquire_gil(state)
        return count
    clock.is_confirmed = clock.is_confirmed and is_report
    first, last = (task, task + 1) if is_report else (0, len(tables.bodies))
    for index in range(first, last):
        if not _is_finite(tables.readings, tables.bodies[index]):
            return -1 - index
    if len(tables.devices) > 0:
        for slot in range(len(tables.commands)):
            if math.isnan(tables.commands[slot]):
                return -1 - len(tables.bodies) - slot
        start, end = tables.bodies[first], tables.bodies[last - 1]
        own = tables.devices[start.first_device : end.first_device + end.devices]
        command_devices(tables, own, 0.0 if is_report else clock.step)
    count = 0 if task == OPEN else _advance_each(tables, first, last, is_report)
    if task == STEP and count >= 0:
        clock.time += clock.step
        clock.last_step = clock.step
    return count


@kernel
def _advance_each(tables: Tables, first: int, last: int, only_report: bool) -> int:
    count = 0
    for index in range(first, last):
        row = tables.bodies[index]
        if row.moves or row.devices > 0 or only_report:
            body = Body(
                tables.bodies[index : index + 1],
                tables.links[row.first_link : row.first_link + row.links],
                tables.axes[row.first_axis : row.first_axis + row.axes],
                tables.parts[row.first_part : row.first_part + row.parts],
                tables.devices[row.first_device : row.first_device + row.devices],
            )
            for k in range(row.fluids if row.devices > 0 else 0):  # Else they might use another body's.
                drop_focus(tables.fluids[row.first_fluid + k], tables.data)
            count = _advance(tables, body, only_report, count)
            if count < 0:
                return -1 - index
        if not only_report:
            row.own_time += tables.clock[0].step
    return count


@inline
def _is_finite(readings: Floats, row: Row) -> bool:
    size = 0.0
    for index in range(row.first_reading, row.first_reading + READINGS_PER_LINK * row.links):
        size += abs(readings[index])
    return size < math.inf


@inline
def _advance(tables: Tables, body: Body, only_report: bool, count: int) -> int:
    clock, row = tables.clock[0], body.row[0]
    readings = tables.readings[row.first_reading :]
    read_state(body, readings, clock.y_up)
    is_fresh = row.is_fresh or was_reset(body, clock)
    time = row.own_time if row.has_own_clock else clock.time
    look = clock.step if is_fresh else -row.last_substep
    if only_report:
        meet_water(tables, body, time, look, clock.step)
        if row.devices > 0:
            apply_devices(tables, body, time, 0.0)
        return write_report(tables, body, is_fresh)
    _begin(body, clock, readings, is_fresh)
    if is_carried(body):
        take_hold(body, clock, is_fresh)
    is_wet, is_aimed, last_substep = march(tables, body, time, look)
    if is_carried(body):
        let_go(body)
    is_loaded = is_wet or row.devices > 0
    row.is_fresh, row.is_engaged = False, is_loaded or row.is_owed
    row.is_owed, row.last_substep = is_loaded and is_aimed, last_substep if row.is_engaged else clock.step
    if not row.is_engaged:
        _stay_dry(body)
        return count
    if is_wet and not row.has_been_wet:
        row.has_been_wet = True
        clock.newly_wet = 1
    _keep_accelerations(body, clock.step)
    if row.is_owed:
        aim_at_orientation(body)
        remember_energy(body)
    read_state(body, readings, clock.y_up)
    return land(body, clock, readings, tables.output, count)


@kernel
def _begin(body: Body, clock: Row, readings: Floats, is_fresh: bool) -> None:
    row = body.row[0]
    row.guards = 0
    read_motors(body, readings, clock.host_substeps)
    row.watch, row.aiming = max(row.watch - 1, 0), 0 if is_fresh else max(row.aiming - 1, 0)
    row.has_budget = row.has_budget and row.watch > 0 and row.is_engaged and not is_fresh
    is_continued = row.is_engaged and not is_fresh and not has_run_away(body)
    if is_continued:
        if row.is_owed:
            undo_gain_of_landing(body)
        merge_unseen(body, clock, readings)
    elif row.is_engaged and not is_fresh:
        go_on_from_limit(body)
    else:
        row.is_owed = row.is_owed and not has_run_away(body)
        start_afresh(body)
    remember_poses(body, clock.host_substeps)
    spread_rates(body)
    for k in range(len(body.axes)):
        body.axes[k].travel = body.axes[k].motor_assumed = body.axes[k].withheld = body.axes[k].driven = 0.0
    for index in range(len(body.parts)):
        store(body.parts[index].slam, 0, splat(0.0))
    for index in range(len(body.links)):
        link = body.links[index]
        if not is_continued:
            put6(link.motion, center_twist(link))
        store(link.joint_impulse, 0, splat(0.0))
        in_world = wrench_from(six_in(clock.y_up, get6(link.pushes)), scale(-1.0, get3(link.position)))
        put6(link.push, add6(in_world, rotate6(get33(link.rotation), get6(link.pushes[6:]))))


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
