"""What force models may read about one hull: the first fields of the engine's table of parts.

Vectors and matrices are in the hull's frame, about its origin, unless they say otherwise.
"""

import math
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.compiler.jit import Row, kernel
from pybullet_hydro.core.matrices import COLUMN, MATRIX, as_lanes
from pybullet_hydro.core.simd.lanes import Lanes
from pybullet_hydro.core.vectors import TINY, ZERO, Rotation, Vec, force_at, get6, unrotate

_VECTOR = (np.float64, (3,))

SHAPE_FIELDS = (
    ("volume", np.float64),
    ("centroid", *_VECTOR),
    ("area", np.float64),  # Exposed.
    ("radius", np.float64),  # Of the sphere about the origin that holds it.
    ("diameter", np.float64),  # Of a sphere of its volume.
    ("ends", np.float64, (2, 3)),  # Its least and greatest coordinate on each axis.
    ("gyration", *_VECTOR),  # The mean square distance of its surface from each axis.
    ("patch_reach", np.float64),  # No triangle has an edge farther from its centre.
)

# Cleared and summed anew at each evaluation. Masses and moments weight each fluid by its density.
IMMERSION_FIELDS = (
    ("mesh_mass", *MATRIX),  # The added mass of the wet part, from its shape.
    ("damping", *MATRIX),  # Minus the force's slope against velocity, which the solve takes implicitly.
    ("lift_slope", *MATRIX),  # The share of that which steadies `Lift`,
    ("lift", *COLUMN),  # and its wrench.
    ("relative", *COLUMN),  # The twist through the fluids.
    ("wetting", *COLUMN),  # The momentum that the water takes up as area gets wet, in `HullState.look`,
    ("drying", *COLUMN),  # and that which it keeps as area dries.
    ("planing_wrench", *COLUMN),  # Of the pressure under a planing bottom.
    ("displaced_mass", np.float64),
    ("displaced_moment", *_VECTOR),  # World axes.
    ("waterplane", np.float64, (6,)),  # See `Displacement`.
    ("wet_volume", np.float64),  # In the waters alone, and not weighted.
    ("wet_moment", *_VECTOR),
    ("wet_area", np.float64),
    ("deepest", np.float64),  # How far its lowest point is under water; negative when clear.
    ("wave_damping", *_VECTOR),  # Already applied on each of the waterplane's three modes.
    ("pile_up", np.float64),  # Multiplies the momentum that an abrupt entry loses.
    ("planing", np.float64),  # From 0 to 1. The next six have a meaning only above 0.
    ("ahead", *_VECTOR),  # The way of its level motion.
    ("underside", np.float64),  # The plan area of its wet underside, times the density.
    ("ridden", np.float64),  # The bottom's share of the wet area seen from ahead,
    ("bottom_shares", *_VECTOR),  # and of that which faces along each axis.
    ("rubbed", np.float64),  # The area that water rubs, over that below the still surface.
    ("transom_slope", np.float64),  # The drag of its dry transom, over its speed.
)

SETTING_FIELDS = (
    ("solidity", np.float64),  # The share of its volume that displaces water: under 1 for a flooded frame.
    ("body_mass", np.float64),
    ("has_lift", np.bool_),
    ("share", np.float64),  # Of the user's own damping and added mass that acts now.
    ("waived_lift", *_VECTOR),  # The share of the hull's lift along each axis that `Radiation` replaces.
    ("wake", np.float64, (6,)),  # World axes: the direction of recent motion, at most a unit vector.
    ("relative_before", *COLUMN),  # `relative` a moment ago.
)


class Waterplane(NamedTuple):
    """The waterplane's principal modes: heave of its centre, tilt of its long axis, tilt of its short one."""

    area: float  # Times the step in density across the surface [kg/m].
    variances: tuple[float, float]  # Along its long and short axes [m^2].
    directions: tuple[Vec, Vec]  # Those axes, in the hull's frame.
    modes: tuple[Lanes, Lanes, Lanes]  # A mode's velocity is its product with a twist.


@kernel
def waterplane_of(part: Row, axes: Rotation, normal: Vec) -> Waterplane:
    """`normal` is the surface's, along which the hull heaves."""
    (area, first_x, first_y), (xx, yy, xy) = get6(part.waterplane)
    # Rounding leaves a trace of a waterplane on a closed surface.
    if area * part.radius <= 1e-12 * abs(part.displaced_mass):
        area, first_x, first_y, xx, yy, xy = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    # Where a wall or an edge cuts the hull, moments may outlast the area. They stay within its reach.
    least = (abs(first_x) + abs(first_y) + (abs(xx) + abs(yy) + abs(xy)) / part.radius) / part.radius
    per_area = 1.0 / (max(area, 0.2 * least) + TINY)
    x, y = first_x * per_area, first_y * per_area
    xx, yy, xy = xx * per_area - x * x, yy * per_area - y * y, xy * per_area - x * y
    mean, gap = 0.5 * (xx + yy), math.sqrt(0.25 * (xx - yy) ** 2 + xy * xy)
    along_x, along_y = (0.5 * (xx - yy) + gap + 1e-100, xy) if xx >= yy else (xy, 0.5 * (yy - xx) + gap)
    length = math.sqrt(along_x * along_x + along_y * along_y) + TINY
    long = unrotate(axes, (along_x / length, along_y / length, 0.0))
    short = unrotate(axes, (-along_y / length, along_x / length, 0.0))
    heave = force_at(normal, unrotate(axes, (x, y, 0.0)))
    limit = part.radius * part.radius
    return Waterplane(
        area,
        (min(max(mean + gap, 0.0), limit), min(max(mean - gap, 0.0), limit)),
        (long, short),
        (as_lanes(heave), as_lanes((ZERO, short)), as_lanes((ZERO, long))),
    )
