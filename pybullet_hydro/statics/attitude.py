"""How a floating body lies: heel, trim, waterline and draft."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import join
from pybullet_hydro.statics.immersion import Slicer

_ON_END = 1e-6  # Radians from a trim of 90 degrees, where heel is a turn about the vertical.


def heel_and_trim(rotation_matrix: ArrayLike) -> tuple[float, float]:
    """Return the roll and pitch [rad] of a rotation from a hull's axes to Z-up ones, whatever its heading.

    They are right-handed about +x and +y, as PyBullet's Euler angles are. Heel is in (-pi, pi].
    """
    x, y, z = np.reshape(rotation_matrix, (3, 3))[2]
    across = math.hypot(y, z)
    heel = math.atan2(y, z) if across > _ON_END else 0.0
    return (math.pi if heel < _ON_END - math.pi else heel + 0.0), math.atan2(-x, across) + 0.0


def rotation_for(heel: float, trim: float) -> Floats:
    """Return the rotation from a hull's axes to level ones, with no yaw."""
    (ch, ct), (sh, st) = np.cos([heel, trim]), np.sin([heel, trim])
    return np.array([[ct, st * sh, st * ch], [0.0, ch, -sh], [-st, ct * sh, ct * ch]])


def waterline_and_draft(
    solids: Iterable[Solid], rotation_matrix: ArrayLike, position: ArrayLike, level: float = 0.0
) -> tuple[float, float]:
    """Return where the water stands on a body, as `hydrostatics` defines it [m].

    The waterline is the z, in the body's frame, of the centre of flotation; or of the point of the surface
    over the centroid, if the body does not cut it. The draft is the depth of its lowest point.

    Args:
        solids: The body's parts, all in its own frame.
        rotation_matrix: From that frame's axes to the Z-up world's.
        position: That frame's origin, in the world.
        level: The world z of the surface.
    """
    slicer, rotation = Slicer(join(list(solids))), np.reshape(rotation_matrix, (3, 3))
    over_centroid = level - np.asarray(position)[2] - rotation[2] @ slicer.solid.centroid
    immersion = slicer.at_level(rotation, float(over_centroid))
    waterline = slicer.to_mesh(immersion, immersion.center_of_flotation)[2]
    return float(waterline), immersion.level - immersion.lowest
