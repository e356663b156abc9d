"""The height and the linear fields of a sum of waves, component by component."""

import math
from typing import TypeAlias

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.simd.elementary import cos_turns, rough_exp2, rough_sin_cos_turns
from pybullet_hydro.core.simd.lanes import Lanes, Lanes3, any_lane, highest, splat
from pybullet_hydro.core.vectors import add_scaled
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.waves.series_evaluation import near_elevation, near_sums
from pybullet_hydro.fluids.waves.stretching import shifted_share
from pybullet_hydro.fluids.waves.terms import (
    DIED_AWAY,
    Sums,
    component,
    depth_profiles,
    phase,
    pressure_phase,
)

Span: TypeAlias = tuple[int, int, int]  # A train, and the first and the end of some of its components.
# A train's factor on the steady velocity; the `lead` of `pressure_phase` at 1 Hz; and whether there is any.
Weights: TypeAlias = tuple[Lanes, Lanes, bool]

_LEAST_SHARE = 1e-12  # Below this, the ramp's share is rounding error.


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
def series_share(fluid: Fluid, data: Floats, time: float) -> float:
    """Return the factor that makes `near_elevation` the whole elevation, or 0 if it leaves waves out."""
    if fluid.surface != layout.WAVES or fluid.trains > 1:
        return 0.0
    train = fluid.surface_start + layout.FOCUS_SIZE
    is_whole = data[fluid.surface_start + layout.FOCUS_HEIGHT_COUNT] == data[train + layout.TRAIN_COUNT]
    return grown_share(data[train + layout.TRAIN_RAMP], time) if is_whole else 0.0


@inline
def linear_sums(fluid: Fluid, data: Floats, time: float, place: Lanes3, stretching: Lanes) -> Sums:
    """Return the fields at a stretched place, in the frame that drifts with the current."""
    share, train = shifted_share(fluid, place[2], stretching), fluid.surface_start + layout.FOCUS_SIZE
    done, sums = near_sums(fluid, data, time, place, share)
    if done < data[train + layout.TRAIN_COUNT] or fluid.trains > 1:
        sums = _add_sums(sums, 1.0, _direct_sums(fluid, data, time, place, (share, stretching), done))
    return sums


@kernel
def _direct_sums(
    fluid: Fluid, data: Floats, time: float, place: Lanes3, shares: tuple[Lanes, Lanes], done: int
) -> Sums:
    """Sum all components but the first train's first `done`."""
    train, zero, (share, stretching) = fluid.surface_start + layout.FOCUS_SIZE, splat(0.0), shares
    sums = (zero, zero, zero), (zero, zero, zero), (zero, zero, zero), zero
    for _ in range(fluid.trains):
        count, shoal = int(data[train + layout.TRAIN_COUNT]), int(data[train + layout.TRAIN_SHOAL])
        ramp = data[train + layout.TRAIN_RAMP]
        grown, growth = (
            grown_share(ramp, time),
            growth_rate(ramp, time) if any_lane(stretching < 1.0) else 0.0,
        )
        steady, end = 0.5 * grown * share, count if growth > 0.0 else shoal
        if done < end:
            weights = steady, (1.0 - stretching) * (growth / math.tau), growth > 0.0
            sums = _add_sums(
                sums, grown, _general_sums(data, (train, done, end), time, place, weights, fluid)
            )
        sums = _add_sums(sums, grown, _deep_sums(data, (train, max(done, end), count), time, place, steady))
        train, done = component(train, count), 0
    return sums


@inline
def _add_sums(a: Sums, s: float, b: Sums) -> Sums:
    return add_scaled(a[0], s, b[0]), add_scaled(a[1], s, b[1]), add_scaled(a[2], s, b[2]), a[3] + s * b[3]


@inline
def _deep_sums(data: Floats, span: Span, time: float, place: Lanes3, steady: Lanes) -> Sums:
    """Sum components that feel no bed and no growth. `steady` scales the steady velocity."""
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
def _general_sums(
    data: Floats, span: Span, time: float, place: Lanes3, weights: Weights, fluid: Fluid
) -> Sums:
    (train, first, end), (x, y, zeta), top = span, place, highest(place[2])
    steady, lead, grows = weights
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
        u = u + data[at + layout.SPEED_X] * along
        v = v + data[at + layout.SPEED_Y] * along
        w = w + data[at + layout.SPEED] * (sinh * sin)
        if grows:
            sin, cos = pressure_phase(sin, cos, lead * (1.0 / data[at + layout.HERTZ]))
        head = head + data[at + layout.AMPLITUDE] * (cosh * cos)
        rise = rise + data[at + layout.STEEPNESS] * (sinh * cos)
        bend = bend + data[at + layout.CURVATURE] * (cosh * cos)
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


@inline
def growth_rate(ramp: float, time: float) -> float:
    """Return the rate of `grown_share` over the share itself [1/s]."""
    if time <= 0.0 or time >= ramp:
        return 0.0
    return (1.0 - math.cos(math.tau * time / ramp)) / (ramp * max(grown_share(ramp, time), _LEAST_SHARE))
