"""A hull's waterplane, and the three motions that it resists."""

import math
from typing import NamedTuple

from pybullet_hydro.core.compiler.jit import kernel
from pybullet_hydro.core.matrices import as_lanes
from pybullet_hydro.core.simd.lanes import Lanes
from pybullet_hydro.core.vectors import TINY, ZERO, Rotation, Vec, force_at, get6, unrotate
from pybullet_hydro.wetting.part import Part


class Waterplane(NamedTuple):
    """The waterplane's principal modes: heave of its centre, tilt of its long axis, tilt of its short one."""

    area: float  # Times the step in density across the surface [kg/m].
    variances: tuple[float, float]  # Along its long and short axes [m^2].
    directions: tuple[Vec, Vec]  # Those axes, in the hull's frame.
    modes: tuple[Lanes, Lanes, Lanes]  # A mode's velocity is its product with a twist.


@kernel
def waterplane_of(part: Part, axes: Rotation, normal: Vec) -> Waterplane:
    """Return the part's waterplane in its principal axes. The hull heaves along `normal`, the surface's."""
    (area, first_x, first_y), (xx, yy, xy) = get6(part.waterplane)
    # Rounding leaves a trace of a waterplane on a closed surface.
    if area * part.radius <= 1e-12 * abs(part.displaced_mass):
        area, first_x, first_y, xx, yy, xy = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    # Where a wall or an edge cuts the hull, the area may vanish before its moments. Bound them by its radius.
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
