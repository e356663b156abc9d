"""The height, pressure, velocity and acceleration of a sum of linear waves. docs/fluids.md derives them."""

import math
from typing import TypeAlias

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.simd.elementary import cos_turns, rough_exp2, rough_sin_cos_turns
from pybullet_hydro.core.simd.lanes import Lanes, Lanes3, highest, splat
from pybullet_hydro.core.vectors import add_scaled, scale
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.waves.series_evaluation import near_elevation, near_sums
from pybullet_hydro.fluids.waves.terms import DIED_AWAY, Sums, component, depth_profiles, phase, stretched

Span: TypeAlias = tuple[int, int, int]  # A train, and the first and the end of some of its components.


@inline
def wave_elevation(fluid: Fluid, data: Floats, time: float, x: Lanes, y: Lanes) -> Lanes:
    """Return the surface's height above the still level."""
    x, y = x - fluid.current[0] * time, y - fluid.current[1] * time
    elevation, train = splat(0.0), fluid.surface_start + layout.FOCUS_SIZE
    done, part = near_elevation(fluid, data, time, x, y)
    for _ in range(fluid.trains):
        count = int(data[train + layout.TRAIN_COUNT])
        for i in range(done, count):
            at = component(train, i)
            part += data[at + layout.AMPLITUDE] * cos_turns(phase(data, at, time, x, y))
        elevation += grown_share(data[train + layout.TRAIN_RAMP], time) * part
        train, done, part = component(train, count), 0, splat(0.0)
    return elevation


@inline
def wave_flow(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes
) -> tuple[Lanes3, Lanes, Lanes3]:
    """Return the waves' velocity, their pressure head, and minus its gradient."""
    zeta, stretch = stretched(fluid, point[2], height)
    place = point[0] - fluid.current[0] * time, point[1] - fluid.current[1] * time, zeta
    elevation, per_depth = height - fluid.level, 1.0 / fluid.depth
    share = 1.0 + zeta * per_depth  # Of the elevation, by which stretching shifts this depth.
    train = fluid.surface_start + layout.FOCUS_SIZE
    grown = grown_share(data[train + layout.TRAIN_RAMP], time)
    done, near = near_sums(fluid, data, time, place, 0.5 * grown * share)
    sums = scale(grown, near[0]), scale(grown, near[1]), scale(grown, near[2]), grown * near[3]
    if done < data[train + layout.TRAIN_COUNT] or fluid.trains > 1:
        sums = _add_sums(sums, 1.0, _direct_sums(fluid, data, time, place, share, done))
    # The water at a depth has risen by less than stretching shifts it. Taking the excess back gives the
    # true second-order pressure at the frequency of wave groups and below.
    (head, rise, bend), velocity, (push_x, push_y, lift), strain = sums
    excess = elevation * share - lift
    upward = -stretch * (rise + excess * bend + (elevation * per_depth - strain) * rise)
    return velocity, head + excess * rise, (push_x, push_y, upward)


@kernel
def _direct_sums(fluid: Fluid, data: Floats, time: float, place: Lanes3, share: Lanes, done: int) -> Sums:
    """Sum all components but the first train's first `done`."""
    train, zero = fluid.surface_start + layout.FOCUS_SIZE, splat(0.0)
    sums = (zero, zero, zero), (zero, zero, zero), (zero, zero, zero), zero
    for _ in range(fluid.trains):
        count, shoal = int(data[train + layout.TRAIN_COUNT]), int(data[train + layout.TRAIN_SHOAL])
        grown = grown_share(data[train + layout.TRAIN_RAMP], time)
        steady = 0.5 * grown * share
        if done < shoal:
            sums = _add_sums(sums, grown, _shoal_sums(data, (train, done, shoal), time, place, steady, fluid))
        sums = _add_sums(sums, grown, _deep_sums(data, (train, max(done, shoal), count), time, place, steady))
        train, done = component(train, count), 0
    return sums


@inline
def _add_sums(a: Sums, s: float, b: Sums) -> Sums:
    return add_scaled(a[0], s, b[0]), add_scaled(a[1], s, b[1]), add_scaled(a[2], s, b[2]), a[3] + s * b[3]


@inline
def _deep_sums(data: Floats, span: Span, time: float, place: Lanes3, steady: Lanes) -> Sums:
    """Sum components that do not feel the bed. `steady` scales the steady velocity."""
    (train, first, end), (x, y, zeta), top = span, place, highest(place[2])
    # No += below: with the compiler off these are one array.
    head = rise = bend = u = v = w = push_x = push_y = splat(0.0)
    for i in range(first, end):
        at = component(train, i)
        if data[at + layout.HALVINGS] * top < DIED_AWAY:
            break
        sin, cos = rough_sin_cos_turns(phase(data, at, time, x, y))
        decay = rough_exp2(data[at + layout.HALVINGS] * zeta)
        even, odd, along = decay * cos, decay * sin, decay * (cos + data[at + layout.STEEPNESS] * steady)
        head = head + data[at + layout.AMPLITUDE] * even
        rise = rise + data[at + layout.STEEPNESS] * even
        bend = bend + data[at + layout.CURVATURE] * even
        u = u + data[at + layout.SPEED_X] * along
        v = v + data[at + layout.SPEED_Y] * along
        w = w + data[at + layout.SPEED] * odd
        push_x = push_x + data[at + layout.STEEPNESS_X] * odd
        push_y = push_y + data[at + layout.STEEPNESS_Y] * odd
    return (head, rise, bend), (u, v, w), (push_x, push_y, head), rise


@inline
def _shoal_sums(data: Floats, span: Span, time: float, place: Lanes3, steady: Lanes, fluid: Fluid) -> Sums:
    (train, first, end), (x, y, zeta), top = span, place, highest(place[2])
    head = rise = bend = u = v = w = push_x = push_y = lift = strain = splat(0.0)
    for i in range(first, end):
        at = component(train, i)
        if data[at + layout.HALVINGS] * top < DIED_AWAY:
            break
        sin, cos = rough_sin_cos_turns(phase(data, at, time, x, y))
        cosh, sinh = depth_profiles(
            data[at + layout.HALVINGS], data[at + layout.BED_SHARE], zeta, fluid.depth
        )
        along = cosh * cos + data[at + layout.STEEPNESS] * steady * sinh
        head = head + data[at + layout.AMPLITUDE] * (cosh * cos)
        rise = rise + data[at + layout.STEEPNESS] * (sinh * cos)
        bend = bend + data[at + layout.CURVATURE] * (cosh * cos)
        u = u + data[at + layout.SPEED_X] * along
        v = v + data[at + layout.SPEED_Y] * along
        w = w + data[at + layout.SPEED] * (sinh * sin)
        push_x = push_x + data[at + layout.STEEPNESS_X] * (cosh * sin)
        push_y = push_y + data[at + layout.STEEPNESS_Y] * (cosh * sin)
        lift = lift + data[at + layout.AMPLITUDE] * data[at + layout.COTH] * (sinh * cos)
        strain = strain + data[at + layout.STEEPNESS] * data[at + layout.COTH] * (cosh * cos)
    return (head, rise, bend), (u, v, w), (push_x, push_y, lift), strain


@inline
def grown_share(ramp: float, time: float) -> float:
    """Return the share of full amplitude. Its rate is a Hann window, which leaves the water least drift."""
    if ramp == 0.0 or time >= ramp:
        return 1.0
    share = max(time / ramp, 0.0)
    return share - math.sin(math.tau * share) / math.tau
