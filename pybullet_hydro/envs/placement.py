"""Where each vehicle of a fleet has its origin, and its sea moved there.

PyBullet's broad phase visits every pair of bodies that overlap, even if they cannot collide. So a fleet is
spread out, and each vehicle meets a moved copy of the sea that it would meet alone.
"""

import math
from dataclasses import replace

import numpy as np

import pybullet_hydro as hydro
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.sensors.rays import MOST_RANGE

EXTENT = 500.0  # With scenery, all of it and the vehicle stay this near their origin [m].
# So neither a vehicle nor its rays, from a mount at its far end, can reach a neighbour's scenery.
_SPACING = 2.0 * (EXTENT + MOST_RANGE)
# This many vehicles without scenery share the world's origin, where their paths have the very bits of lone
# ones. Their overlap costs under a tenth of a step.
_SHARING = 64


def origins_of(count: int, *, has_scenery: bool) -> Floats:
    places = np.maximum(np.arange(count) - (0 if has_scenery else _SHARING - 1), 0)
    side = math.isqrt(int(places[-1])) + 1
    return _SPACING * np.column_stack([places % side, places // side, np.zeros(count)])


def moved(water: hydro.Water, origin: Floats) -> hydro.Water:
    """Return the water that is at `origin` as this one is at the world's."""
    if not origin.any():
        return water
    bounds = None if water.bounds is None else np.add(water.bounds, origin)
    surface, current = _moved(water.surface, origin), _moved(water.current, origin)
    return replace(water, surface=surface, current=current, bounds=bounds)


def _moved(part: object, origin: Floats) -> object:
    if isinstance(part, hydro.Waves):
        along = origin[0] * np.cos(part.directions) + origin[1] * np.sin(part.directions)
        return replace(part, phases=part.phases - math.tau * (along / part.wavelengths % 1.0))
    if isinstance(part, hydro.Heightfield | hydro.CurrentGrid):
        return replace(part, origin=part.origin + origin[: len(part.origin)])
    if isinstance(part, hydro.Plane):
        return replace(part, point=part.point + origin)
    if isinstance(part, hydro.MeshSurface):
        corners = part._triangles.reshape(-1, 3) + origin
        return hydro.MeshSurface((corners, np.arange(len(corners)).reshape(-1, 3)))
    if callable(part):
        return lambda points, time: part(points - origin, time)
    return part  # A level, or a current that is the same all over the sea.
