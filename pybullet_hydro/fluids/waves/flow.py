"""The waves' velocity, pressure and acceleration, as one field. docs/theory/waves.md derives it.

At depth it is a potential flow with Bernoulli's pressure, which moves a neutral body just as it moves the
water. Toward the surface it is stretched, so that the pressure there is zero.
"""

import math
from typing import NamedTuple

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.elementary import rough_sin_cos_turns
from pybullet_hydro.core.simd.lanes import Lanes, Lanes3, any_lane, highest, splat, splat3
from pybullet_hydro.core.vectors import ZERO, Vec, add_scaled, dot, get3, sub
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.waves.direct_sum import grown_share, linear_sums
from pybullet_hydro.fluids.waves.series_evaluation import near_velocity_change
from pybullet_hydro.fluids.waves.stretching import cover_of, stretched, stretching_under
from pybullet_hydro.fluids.waves.terms import DIED_AWAY, component, depth_profiles, phase

_LN2 = math.log(2.0)


class Sampler(NamedTuple):
    """What the flow depends on of the hull, or the lone points, at which it is taken."""

    stretching: Lanes  # From 0 to 1. One hull has one value, so its fading adds no force.
    smallness: float  # 1 for a hull that is a speck in the waves, and 0 for one that spans them.
    velocity: Vec  # The waves', at the hull's centre.


@inline
def point_sampler(fluid: Fluid, z: Lanes, height: Lanes) -> Sampler:
    return Sampler(stretching_under(fluid, cover_of(fluid, z, height)), 0.0, ZERO)


@inline
def hull_sampler(fluid: Fluid, data: Floats) -> Sampler:
    """Return the sampler of the hull that `focus_flow` last saw."""
    block = data[fluid.surface_start :]
    stretching, smallness = block[layout.FOCUS_STRETCHING], block[layout.FOCUS_SMALLNESS]
    return Sampler(splat(stretching), smallness, get3(block[layout.FOCUS_VELOCITY :]))


@unit(when=Feature.WAVES)
def wave_velocity(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes, stretching: Lanes
) -> Lanes3:
    """Return the velocity of `wave_flow` alone."""
    place = _drifting(fluid, time, point, stretched(fluid, point[2], height, stretching)[0])
    return linear_sums(fluid, data, time, place, stretching)[1]


@inline
def wave_flow(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes, sampler: Sampler
) -> tuple[Lanes3, Lanes, Lanes3]:
    """Return the waves' velocity, their pressure head, and minus its gradient."""
    stretching, elevation, per_depth = sampler.stretching, height - fluid.level, 1.0 / fluid.depth
    zeta, stretch = stretched(fluid, point[2], height, stretching)
    place = _drifting(fluid, time, point, zeta)
    heads, velocity, (push_x, push_y, lift), strain = linear_sums(fluid, data, time, place, stretching)
    # The water at a depth has risen by less than stretching shifts it. Taking the excess back gives the
    # true second-order pressure at the frequency of wave groups and below.
    (head, rise, bend), excess = heads, stretching * (elevation * (1.0 + zeta * per_depth) - lift)
    upward = -stretch * (rise + excess * bend + stretching * (elevation * per_depth - strain) * rise)
    head, acceleration = head + excess * rise, (push_x, push_y, upward)
    if any_lane(stretching < 1.0):
        # Bernoulli's term. A small hull moves as the water at its centre does, so it is spared the part
        # that comes from the velocity's spread over it.
        weight, spread = (1.0 - stretching) * (1.0 / fluid.gravity), sub(velocity, splat3(sampler.velocity))
        head = head - 0.5 * weight * (dot(velocity, velocity) - sampler.smallness * dot(spread, spread))
        change = _velocity_change(fluid, data, time, place, add_scaled(velocity, -sampler.smallness, spread))
        acceleration = add_scaled(acceleration, weight, change)
    return velocity, head, acceleration


@inline
def _drifting(fluid: Fluid, time: float, point: Lanes3, zeta: Lanes) -> Lanes3:
    return point[0] - fluid.current[0] * time, point[1] - fluid.current[1] * time, zeta


@kernel
def _velocity_change(fluid: Fluid, data: Floats, time: float, place: Lanes3, along: Lanes3) -> Lanes3:
    """Return (along . grad) u: the convective acceleration, if `along` is the velocity."""
    (x, y, zeta), top, train = place, highest(place[2]), fluid.surface_start + layout.FOCUS_SIZE
    done, (du, dv, dw) = near_velocity_change(fluid, data, time, place, along)
    change = splat3(ZERO)
    for _ in range(fluid.trains):
        count = int(data[train + layout.TRAIN_COUNT])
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
        train, done, (du, dv, dw) = component(train, count), 0, splat3(ZERO)
    return change
