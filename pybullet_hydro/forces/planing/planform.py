"""A hull's waterplane seen along its level motion, which tells cheaply whether it may be planing."""

import math
from typing import NamedTuple

from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.matrices import as_six
from pybullet_hydro.core.simd.lanes import load
from pybullet_hydro.core.vectors import TINY, ZERO, Vec, add_scaled, dot, get6, rotate, scale
from pybullet_hydro.forces.smoothstep import smoothstep
from pybullet_hydro.wetting.layout import HullState, Layer
from pybullet_hydro.wetting.part import Part
from pybullet_hydro.wetting.waterplane import Waterplane

# Froude numbers on the wet length. Past the first a hull outruns its bow wave and its transom runs dry;
# by the second that wave is four lengths long, and gravity hardly shapes the flow under the hull.
_SLOW, _FAST = 0.45, 0.8
# Mean draft over mean beam. Water goes under a shallow hull, and round one as deep as a half-sunk ball.
_SHALLOW, _DEEP = 0.25, 0.35


class Planform(NamedTuple):
    """The waterplane, seen along the hull's level motion."""

    speed_share: float  # From 0 to 1: how far the hull is fast enough to plane. It is 0 for a deep one.
    speed: float
    ahead: Vec
    middle: float  # The station of its centre,
    deviation: float  # and the standard deviation about that.
    draft: float  # The bottom's mean depth,
    rake: float  # and its gain with the station.
    depth_ratio: float  # That depth over the mean beam.


@inline
def planform_of(part: Part, layer: Layer, hull: HullState) -> Planform:
    """Return the hull's planform. The part's sums must so far hold this layer alone."""
    (area, first_x, first_y), (xx, yy, xy) = get6(part.waterplane)
    x, y, _ = rotate(hull.axes, layer.velocity)
    squared, per_area = x * x + y * y, 1.0 / (max(area, 0.0) + TINY)
    # These two are scaled by the speed and its square, so that a slow hull needs no square root.
    middle = (x * first_x + y * first_y) * per_area
    variance = (x * x * xx + y * y * yy + 2.0 * x * y * xy) * per_area - middle * middle
    if area <= 0.0 or variance <= 0.0 or squared**3 <= 12.0 * variance * (_SLOW**2 * hull.gravity) ** 2:
        return Planform(0.0, 0.0, ZERO, 0.0, 0.0, 0.0, 0.0, 0.0)
    speed, draft = math.sqrt(squared), part.displaced_mass * per_area
    deviation = math.sqrt(variance) / speed
    length = math.sqrt(12.0) * deviation
    ratio = draft * length * layer.density * per_area
    speed_share = (
        smoothstep(speed / (math.sqrt(hull.gravity * length) + TINY), _SLOW, _FAST) if ratio < _DEEP else 0.0
    )
    moment = (x * part.displaced_moment[0] + y * part.displaced_moment[1]) * per_area
    rake = (moment - middle * draft) * speed / variance
    ahead = add_scaled(scale(x / speed, hull.axes[0]), y / speed, hull.axes[1])
    return Planform(speed_share, speed, ahead, middle / speed, deviation, draft, rake, ratio)


@inline
def outrunning(part: Part, plane: Waterplane, up: Vec, gravity: float) -> float:
    """Return from 0 to 1 how far a hull outruns its own waves, whether or not its shape planes."""
    velocity = as_six(load(part.relative_twist, 0))[0]
    squared = max(dot(velocity, velocity) - dot(velocity, up) ** 2, 0.0)
    if squared * squared <= 12.0 * plane.variances[0] * (_SLOW**2 * gravity) ** 2:
        return 0.0
    return smoothstep(
        math.sqrt(squared / (gravity * math.sqrt(12.0 * plane.variances[0]) + TINY)), _SLOW, _FAST
    )


@inline
def shallowness(depth_ratio: float) -> float:
    return 1.0 - smoothstep(depth_ratio, _SHALLOW, _DEEP)
