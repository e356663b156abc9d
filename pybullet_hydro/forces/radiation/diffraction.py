"""`Radiation` in the step: what scattered waves add to the forces of the motion relative to the water."""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.matrices import as_lanes, as_six
from pybullet_hydro.core.simd.elementary import rough_sin_cos_turns
from pybullet_hydro.core.simd.lanes import LANES, Lanes, lane, load, splat
from pybullet_hydro.core.vectors import (
    TINY,
    Vec,
    add,
    cross,
    get3,
    rotate,
    scale,
    unrotate,
    wrench_from,
)
from pybullet_hydro.fluids import layout as sea
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.waves.terms import component, offset, phase
from pybullet_hydro.forces.radiation import layout
from pybullet_hydro.forces.sea import first_train, rates_of, sea_index, train_at
from pybullet_hydro.wetting.layout import HullState
from pybullet_hydro.wetting.part import Part


@kernel
def wave_forces(
    table: Floats, part: Part, hull: HullState, headway: Vec, fluids: Table[Fluid], data: Floats
) -> Lanes:
    """Return the wrench of diffraction and drift, for unit density. `headway` is in the hull's frame."""
    index = sea_index(fluids, hull.origin, part.radius)
    return _sum_components(table, hull, headway, fluids[index], data) if index >= 0 else splat(0.0)


@inline
def _sum_components(table: Floats, hull: HullState, headway: Vec, fluid: Fluid, data: Floats) -> Lanes:
    origin, up = get3(table[layout.ORIGIN :]), hull.axes[2]
    x, y, _ = add(hull.origin, rotate(hull.axes, origin))
    x, y = x - fluid.current[0] * hull.time, y - fluid.current[1] * hull.time
    bow_x, bow_y, _ = rotate(hull.axes, get3(table[layout.AHEAD :]))
    yaw, speed = math.atan2(bow_y, bow_x), rotate(hull.axes, headway)
    wrench, drift_real, drift_imaginary, real, imaginary = splat(0.0), splat(0.0), splat(0.0), 0.0, 0.0
    train, last_x, last_y, turn = first_train(fluid), 0.0, 0.0, 0.0
    for _ in range(fluid.trains):
        count, grown = train_at(data, train, hull.time)
        for n in range(count):
            at = component(train, n)
            along_x, along_y, hertz = rates_of(data, at)
            sines, cosines = rough_sin_cos_turns(phase(data, at, hull.time, splat(x), splat(y)))
            amplitude = grown * data[at + sea.AMPLITUDE]
            sine, cosine = amplitude * lane(sines, 0), amplitude * lane(cosines, 0)
            real, imaginary = real + cosine, imaginary + sine
            root = math.sqrt(hertz * table[layout.PER_HERTZ])
            place = (root - layout.LOWEST_ROOT) * ((layout.FREQUENCIES - 1) / (1.0 - layout.LOWEST_ROOT))
            if not place > 0.0:
                continue
            if not abs(along_y * last_x - along_x * last_y) < 1e-9 * (along_x * last_x + along_y * last_y):
                last_x, last_y, turn = along_x, along_y, (math.atan2(along_y, along_x) - yaw) / math.tau
            encounter = 1.0 - (along_x * speed[0] + along_y * speed[1]) / hertz
            in_phase, across, drift = _look_up(table, place, turn, encounter)
            wrench = wrench + (cosine * in_phase - sine * across)
            drift_real, drift_imaginary = drift_real + cosine * drift, drift_imaginary + sine * drift
        train = component(train, count)
    # Newman's approximation: the drift of each pair of waves is the mean of their own.
    (ahead, abeam, twisting), _ = as_six(real * drift_real + imaginary * drift_imaginary)
    level = scale(1.0 / (math.sqrt(bow_x * bow_x + bow_y * bow_y) + TINY), (bow_x, bow_y, 0.0))
    push = unrotate(hull.axes, add(scale(ahead, level), scale(abeam, (-level[1], level[0], 0.0))))
    moment = cross(headway, scale(lane(wrench, layout.MOMENTUM), up))
    return as_lanes(as_six(wrench)) + as_lanes(wrench_from((push, add(scale(twisting, up), moment)), origin))


@inline
def _split(place: float, last: int) -> tuple[int, float]:
    """Return the cell of a place among nodes 0 to `last`, and the share of it. A NaN must not be an index."""
    place = min(place, float(last)) if place > 0.0 else 0.0
    cell = min(int(place), last - 1)
    return cell, place - cell


@inline
def _look_up(table: Floats, place: float, turn: float, encounter: float) -> tuple[Lanes, Lanes, Lanes]:
    """Return the real and imaginary wave force, and the drift, for a heading in turns."""
    i, higher = _split(place, layout.FREQUENCIES - 1)
    j, turned = _split((turn - math.floor(turn)) * layout.HEADINGS, layout.HEADINGS)
    k, faster = _split(encounter * layout.PER_ENCOUNTER, layout.ENCOUNTERS - 1)
    real, imaginary, drift = splat(0.0), splat(0.0), splat(0.0)
    for corner in range(4):
        heading = j + (corner & 1)
        node = (i + (corner >> 1)) * layout.HEADINGS + (heading if heading < layout.HEADINGS else 0)
        weight = (higher if corner >> 1 else 1.0 - higher) * (turned if corner & 1 else 1.0 - turned)
        row = offset(layout.WAVE_FORCES // LANES + 2 * (node * layout.ENCOUNTERS + k))
        slow, fast = weight * (1.0 - faster), weight * faster
        real = real + slow * load(table, row) + fast * load(table, row + 2)
        imaginary = imaginary + slow * load(table, row + 1) + fast * load(table, row + 3)
        drift = drift + weight * load(table, offset(layout.DRIFT // LANES + node))
    return real, imaginary, drift
