"""The one compiled call: a step of every body, a thread's share of that, or the report of one body."""

import math

from pybullet_hydro.core.compiler.gil import acquire_gil, release_gil
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.simd.prefetch import prefetch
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
from pybullet_hydro.forces.wave_resistance.flow.course import follow_courses, lacks_flow, start_courses

# Tasks: a whole step; or its opening checks and commands, and then a thread's share of its bodies.
# A body's index asks for its report.
STEP, OPEN, SHARE = -1, -2, -3
LACKS_FLOW = -(2**62)  # A result: nothing was done. Supply the hulls' flows, and call again.

_PREFETCHED = 96  # Cache lines of each table: a rigid body's. The processor itself foresees a longer run.
_PREFETCHED_MODELS, _MODEL_HEAD = 8, 5  # Most models use only the first few lines of their rows.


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
    first, last = (task, task + 1) if is_report else (0, len(tables.bodies))
    models = tables.models[_models_before(tables, first) : _models_before(tables, last)]
    if lacks_flow(models):
        return LACKS_FLOW
    clock.is_confirmed = clock.is_confirmed and is_report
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
    return LACKS_FLOW if is_report and count >= 0 and start_courses(models) else count


@inline
def _models_before(tables: Tables, body: int) -> int:
    return tables.bodies[body].first_model if body < len(tables.bodies) else len(tables.models)


@inline
def _prefetch_body(tables: Tables, index: int) -> None:
    """The rows of a hundred bodies outgrow a core's own caches, so each is fetched during the one before."""
    body = body_at(tables, index)
    prefetch(body.links, _PREFETCHED)
    prefetch(body.dofs, _PREFETCHED)
    prefetch(body.parts, _PREFETCHED)
    first = _models_before(tables, index)
    for model in range(first, min(_models_before(tables, index + 1), first + _PREFETCHED_MODELS)):
        prefetch(tables.models[model:], _MODEL_HEAD)


@kernel
def _advance_each(tables: Tables, first: int, last: int, only_report: bool) -> int:
    count = 0
    for index in range(first, last):
        row = tables.bodies[index]
        is_stepped = row.moves or row.devices > 0 or row.is_coupled or row.phase != DRY
        if is_stepped or row.sensed_sets > 0 or only_report:
            body, before = body_at(tables, index), count
            drop_foci(tables, body)
            if index + 1 < last and tables.bodies[index + 1].phase != DRY:
                _prefetch_body(tables, index + 1)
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
                follow_courses(tables.models[row.first_model :], body.parts, tables.clock[0].step)
        if not only_report:
            row.own_time += tables.clock[0].step
    return count
