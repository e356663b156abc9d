"""Specks adrift in the water, which show a camera in it that it moves."""

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.fluids.axes import to_fluid, to_world
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.render.strokes import Stroke

_COUNT, _BOX = 900, 3.0  # In a cube of so many visibilities a side, which repeats without end.
_COLOR = (0.55, 0.75, 0.8)


def specks(water: Water, time: float, eye: Floats, visibility: float) -> list[Stroke]:
    """Return nothing for an eye that is not in this water."""
    if not water._box()[0][2] <= eye[2] < water.height(to_world(eye, water.up), time):
        return []
    side = _BOX * visibility
    points = side * np.random.default_rng(0).random((_COUNT, 3)) + drift(water, time)
    points = eye + (points - eye + 0.5 * side) % side - 0.5 * side
    points = points[points[:, 2] < water.height(to_world(points, water.up), time)]
    return [Stroke(np.stack([points, points], axis=1), _COLOR)]


def drift(water: Water, time: float) -> Floats:
    """Return how far a uniform current has carried the water, in fluid axes."""
    return time * to_fluid(water.current, water.up) if isinstance(water.current, tuple) else np.zeros(3)
