"""The waves' velocity, pressure and acceleration, as one field. docs/theory/waves.md derives it.

At depth it is a potential flow with Bernoulli's pressure, which moves a neutral body just as it moves the
water. Toward the surface it is stretched, so that the pressure there is zero.
"""

import math
from typing import TypeAlias

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.elementary import rough_sin_cos_turns
from pybullet_hydro.core.simd.lanes import LANES, Lanes, Lanes3, any_lane, highest, splat, splat3, total3
from pybullet_hydro.core.vectors import ZERO, add_scaled, dot, get3, put3, scale, sub
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.waves.direct_sum import grown_share, linear_sums
from pybullet_hydro.fluids.waves.series_evaluation import Arm, arm_to, near_velocity_change, series_sums
from pybullet_hydro.fluids.waves.stretching import cover_of, shifted_share, stretched, stretching_under
from pybullet_hydro.fluids.waves.terms import DIED_AWAY, Sums, component, depth_profiles, offset, phase

_LN2 = math.log(2.0)

Flow: TypeAlias = tuple[Lanes3, Lanes, Lanes3]  # The velocity, the pressure head, and minus its gradient.


@inline
def point_flow(fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes) -> Flow:
    """Return the flow at lone points, each stretched by its own depth."""
    stretching = stretching_under(fluid, cover_of(fluid, point[2], height))
    velocity, head, acceleration = _linear_flow(fluid, data, time, point, height, stretching)
    if any_lane(stretching < 1.0):
        weight = (1.0 - stretching) * (1.0 / fluid.gravity)
        place = _drifting(fluid, time, point, stretched(fluid, point[2], height, stretching)[0])
        head = head - 0.5 * weight * dot(velocity, velocity)
        acceleration = add_scaled(acceleration, weight, _velocity_change(fluid, data, time, place, velocity))
    return velocity, head, acceleration


@inline
def hull_flow(fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes) -> Flow:
    """Return the flow on the hull that `focus_flow` last saw.

    All its points are stretched alike, so that the fading of the stretching adds no force.
    """
    block = data[offset(fluid.surface_start) :]
    flow = _linear_flow(fluid, data, time, point, height, splat(block[layout.FOCUS_STRETCHING]))
    return _with_bernoulli(fluid, block, flow)


@inline
def is_all_in_series(fluid: Fluid, data: Floats, time: float) -> bool:
    """Return whether the fluid has waves, and `series_flow` gives all of them."""
    start = offset(fluid.surface_start)
    return (
        fluid.surface == layout.WAVES
        and data[start + layout.FOCUS_TIME] == time
        and data[start + layout.FOCUS_IS_WHOLE] > 0.0
    )


@inline
def hull_arm(fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes) -> Lanes3:
    """Return where points of that hull lie in the series' unit ball."""
    block = data[offset(fluid.surface_start) :]
    zeta = stretched(fluid, point[2], height, splat(block[layout.FOCUS_STRETCHING]))[0]
    return arm_to(block, _drifting(fluid, time, point, zeta))


@inline
def series_flow(fluid: Fluid, data: Floats, arm: Arm, z: Lanes, height: Lanes) -> Flow:
    """Return `hull_flow` from the series alone, at points within its reach, given their `hull_arm`."""
    block = data[offset(fluid.surface_start) :]
    stretching = splat(block[layout.FOCUS_STRETCHING])
    zeta, stretch = stretched(fluid, z, height, stretching)
    sums = series_sums(
        block, arm, shifted_share(fluid, zeta, stretching), block[layout.FOCUS_STRETCHING] > 0.0
    )
    return _with_bernoulli(fluid, block, _stretched_flow(fluid, sums, height, (zeta, stretch), stretching))


@inline
def _with_bernoulli(fluid: Fluid, block: Floats, flow: Flow) -> Flow:
    (velocity, head, acceleration), stretching = flow, block[layout.FOCUS_STRETCHING]
    if stretching < 1.0:
        weight, spread = (
            (1.0 - stretching) / fluid.gravity,
            sub(velocity, get3(block[layout.FOCUS_VELOCITY :])),
        )
        head = head - 0.5 * weight * (
            dot(velocity, velocity) - block[layout.FOCUS_SMALLNESS] * dot(spread, spread)
        )
        acceleration = add_scaled(acceleration, weight, splat3(get3(block[layout.FOCUS_CONVECTION :])))
    return velocity, head, acceleration


@inline
def set_hull_means(fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes) -> None:
    """Store what `hull_flow` needs for Bernoulli's term, from points that stand for the hull's volume.

    A hull that is small in the waves is to move as the water at its centre does. So it is spared the part of
    the term that comes from the velocity's spread over it.
    """
    block = data[offset(fluid.surface_start) :]
    stretching = splat(block[layout.FOCUS_STRETCHING])
    smallness = 1.0 / (1.0 + (math.tau * block[layout.FOCUS_RADIUS] / fluid.feature_length) ** 2)
    velocity = wave_velocity(fluid, data, time, point, height, stretching)
    mean = scale(1.0 / LANES, total3(velocity))
    place = _drifting(fluid, time, point, stretched(fluid, point[2], height, stretching)[0])
    change = _velocity_change(fluid, data, time, place, add_scaled(velocity, -smallness, sub(velocity, mean)))
    block[layout.FOCUS_SMALLNESS] = smallness
    put3(block[layout.FOCUS_VELOCITY :], mean)
    put3(block[layout.FOCUS_CONVECTION :], scale(1.0 / LANES, total3(change)))


@unit(when=Feature.WAVES)
def wave_velocity(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes, stretching: Lanes
) -> Lanes3:
    """Return the velocity alone."""
    place = _drifting(fluid, time, point, stretched(fluid, point[2], height, stretching)[0])
    return linear_sums(fluid, data, time, place, stretching)[1]


@inline
def _linear_flow(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes, stretching: Lanes
) -> Flow:
    """Return the flow without Bernoulli's term."""
    zeta, stretch = stretched(fluid, point[2], height, stretching)
    sums = linear_sums(fluid, data, time, _drifting(fluid, time, point, zeta), stretching)
    return _stretched_flow(fluid, sums, height, (zeta, stretch), stretching)


@inline
def _stretched_flow(
    fluid: Fluid, sums: Sums, height: Lanes, found: tuple[Lanes, Lanes], stretching: Lanes
) -> Flow:
    """Add the terms that stretching brings. `found` is the result of `stretched`."""
    elevation, per_depth, (zeta, stretch) = height - fluid.level, 1.0 / fluid.depth, found
    heads, velocity, (push_x, push_y, lift), strain = sums
    # The water at a depth has risen by less than stretching shifts it. Taking the excess back gives the
    # true second-order pressure at the frequency of wave groups and below.
    (head, rise, bend), excess = heads, stretching * (elevation * (1.0 + zeta * per_depth) - lift)
    upward = -stretch * (rise + excess * bend + stretching * (elevation * per_depth - strain) * rise)
    return velocity, head + excess * rise, (push_x, push_y, upward)


@inline
def _drifting(fluid: Fluid, time: float, point: Lanes3, zeta: Lanes) -> Lanes3:
    return point[0] - fluid.current[0] * time, point[1] - fluid.current[1] * time, zeta


@kernel
def _velocity_change(fluid: Fluid, data: Floats, time: float, place: Lanes3, along: Lanes3) -> Lanes3:
    """Return (along . grad) u: the convective acceleration, if `along` is the velocity."""
    (x, y, zeta), top, train = place, highest(place[2]), fluid.surface_start + layout.FOCUS_SIZE
    done, change = near_velocity_change(fluid, data, time, place, along)
    for _ in range(fluid.trains):
        count, (du, dv, dw) = int(data[train + layout.TRAIN_COUNT]), splat3(ZERO)
        for i in range(done, count):
            at = component(train, i)
            halvings = data[at + layout.HALVINGS]
            if halvings * top < 0.5 * DIED_AWAY:  # This term goes as the square of a wave.
                break
            sin, cos = rough_sin_cos_turns(phase(data, at, time, x, y))
            cosh, sinh = depth_profiles(halvings, data[at + layout.BED_SHARE], zeta, fluid.depth)
            ahead = math.tau * (data[at + layout.TURNS_X] * along[0] + data[at + layout.TURNS_Y] * along[1])
            up, even, odd = _LN2 * halvings * along[2], sinh * cos, cosh * sin
            level = even * up - odd * ahead
            du = du + data[at + layout.SPEED_X] * level
            dv = dv + data[at + layout.SPEED_Y] * level
            dw = dw + data[at + layout.SPEED] * (even * ahead + odd * up)
        change = add_scaled(change, grown_share(data[train + layout.TRAIN_RAMP], time), (du, dv, dw))
        train, done = component(train, count), 0
    return change
