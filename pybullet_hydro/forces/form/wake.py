"""How far a hull's wake has grown. A young one gives a round shape less drag, and a plate more."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.matrices import as_lanes, as_six
from pybullet_hydro.core.simd.lanes import Lanes, load, maximum, minimum, sqrt, store, total, where
from pybullet_hydro.core.vectors import (
    TINY,
    Rotation,
    Six,
    add_scaled6,
    dot6,
    get6,
    put6,
    rotate6,
    scale,
    scale6,
    sub6,
)
from pybullet_hydro.wetting.part import Part, surface_inertia

# Behind a round shape the wake needs about two diameters of travel to form.
_WAKE_DIAMETERS = 2.0
_LONG = 1e6  # Stands for an infinite time, so that a rounding error in the velocity goes nowhere [s].
FAR = 1e6  # A travel after which any wake is steady [m].


@inline
def _course(part: Part, axes: Rotation, twist: Six) -> tuple[Six, float]:
    """Return the direction of a twist in world axes, spin counting at the hull's radius, and its size."""
    motion = rotate6(axes, (twist[0], scale(0.5 * part.diameter, twist[1])))
    speed = math.sqrt(dot6(motion, motion))
    return scale6(1.0 / (speed + TINY), motion), speed


@kernel
def wake_growth(part: Part, axes: Rotation, twist: Six) -> float:
    """Return how far the wake has grown behind the present motion, from 0 to 1."""
    return max(dot6(get6(part.wake), _course(part, axes, twist)[0]), 0.0)


@kernel
def grow_wake(part: Part, axes: Rotation, duration: float) -> None:
    """Turn the wake toward the present motion by the distance travelled; an infinite time grows it fully."""
    course, speed = _course(part, axes, as_six(load(part.relative_twist, 0)))
    wake = get6(part.wake)
    grown = 1.0 - 1.0 / (1.0 + (speed + TINY) * duration / (_WAKE_DIAMETERS * part.diameter))
    put6(part.wake, add_scaled6(wake, grown, sub6(course, wake)))

    twist = load(part.relative_twist, 0)
    travel = math.sqrt(total(surface_inertia(part) * twist * twist)) * min(duration, _LONG)
    strokes = minimum(_strokes(part, twist) + travel, FAR)
    store(part.stroke, 0, where(twist > 0.0, strokes, where(twist < 0.0, -strokes, 0.0)))


@inline
def _strokes(part: Part, twist: Lanes) -> Lanes:
    stroke = load(part.stroke, 0)
    return maximum(where(twist > 0.0, stroke, -stroke), 0.0)


@kernel
def stroke_length(part: Part, twist: Six, least: float) -> float:
    """Return `least` and the travel since the hull last turned back, as a mean over its present motions.

    The mean is of 1 / sqrt(travel), so a long drift does not hide a short, brisk oscillation.
    """
    motions = as_lanes(twist)
    weights = surface_inertia(part) * motions * motions
    root = (total(weights) + TINY) / (total(weights / sqrt(_strokes(part, motions) + least)) + TINY)
    return root * root
