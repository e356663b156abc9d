"""The one compiled call: a step of every body, a thread's share of that, or the report of one body."""

import math

from pybullet_hydro.core.compiler.gil import acquire_gil, release_gil
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.engine.devices.dispatch import command_devices
from pybullet_hydro.engine.group_step import finish_coupled, integrate_groups
from pybullet_hydro.engine.loads.overlaps import find_overlaps
from pybullet_hydro.engine.report import report_body
from pybullet_hydro.engine.sensors import load_fixed_links
from pybullet_hydro.engine.step import step_body
from pybullet_hydro.engine.tables.records import (
    DRY,
    Tables,
    body_at,
    drop_foci,
    is_finite,
    tables_at,
)

# Tasks: a whole step; or its opening checks and commands, and then a thread's share of its bodies.
# A body's index asks for its report.
STEP, OPEN, SHARE = -1, -2, -3


@entry
def run(task: int, handle: int) -> int:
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
        if not is_finite(tables.readings, tables.bodies[index]):
            return -1 - index
    if len(tables.inner_hulls) > 0:
        find_overlaps(tables, first, last)
    if len(tables.devices) > 0:
        for slot in range(len(tables.commands)):
            if math.isnan(tables.commands[slot]):
                return -1 - len(tables.bodies) - slot
        start, end = tables.bodies[first], tables.bodies[last - 1]
        own = tables.devices[start.first_device : end.first_device + end.devices]
        command_devices(tables, own, 0.0 if is_report else clock.step)
    if tables.coupling[0].groups > 0 and not is_report:
        integrate_groups(tables)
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
        is_stepped = row.moves or row.devices > 0 or row.is_coupled or row.phase != DRY
        if is_stepped or row.sensed_sets > 0 or only_report:
            body, before = body_at(tables, index), count
            drop_foci(tables, body)
            if only_report:
                count = report_body(tables, body)
            elif row.is_coupled:
                count = finish_coupled(tables, body, count)
            elif is_stepped:
                count = step_body(tables, body, count)
            if row.sensed_sets > 0 and not (row.floats_free or only_report) and count >= 0:
                count = load_fixed_links(tables, body, before, count)
            if count < 0:
                return -1 - index
        if not only_report:
            row.own_time += tables.clock[0].step
    return count
