"""How far a hull's wake has grown, which scales the form drag of a round shape."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.matrices import as_six
from pybullet_hydro.core.simd.lanes import load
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
from pybullet_hydro.wetting.part import Part

# Behind a round shape the wake needs about two diameters of travel to form.
_WAKE_DIAMETERS = 2.0
_NEAR_SPEED = 0.1  # A change by this share of a speed turns the course by under 6 degrees.
_SLOW = 0.01  # A Froude number at which a hull leaves no wake or wave worth remembering.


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


@kernel
def is_near_speed(change: float, speed: float, size: float, gravity: float) -> bool:
    """Return whether a hull of this size keeps its wake when its velocity changes by so much [m/s]."""
    return change <= _NEAR_SPEED * speed + _SLOW * math.sqrt(gravity * size)
