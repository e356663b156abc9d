"""When a wing stalls, be it a `Foil` or a fin of a shape."""

import math

from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.vectors import TINY

_STALL_LIFT = 1.25  # A 15% section stalls about where its linear lift would reach this,
LATEST_STALL = math.radians(40.0)  # and even a square plate does by this angle.
STALL_BEGINS, STALL_ENDS = 0.8, 1.5  # Times the stall angle: separation creeps up from the trailing edge.


@inline
def stall_angle(slope: float) -> float:
    """Return the angle [rad] for a lift coefficient that has this slope."""
    return min(_STALL_LIFT / (slope + TINY), LATEST_STALL)
