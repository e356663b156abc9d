"""A solid's principal axes, which turn with it however it lies in its file."""

import functools

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.solid import Solid, crossed

_TIED = 0.02  # Moments this close are equal but for the meshing, and so do not fix the axes.


def principal_axes(solid: Solid) -> Floats:
    """Return a rotation whose columns are the axes, the longest first.

    Where moments tie, as for a cube or a square bar, the axes are turned to face the flats. A round shape
    has none and keeps the file's axes, since the eigenvectors would be those of rounding errors.
    """
    moments, axes = np.linalg.eigh(-solid.covariance)
    axes[:, 2] = crossed(axes.T[:1], axes.T[1:2])[0]
    tied = [(i, j) for i, j in ((0, 1), (1, 2), (0, 2)) if moments[j] - moments[i] <= _TIED * -moments[i]]
    if len(tied) > 1:
        axes = np.eye(3)
    elif tied:
        (i, j), plane = tied[0], axes[:, tied[0]]
        cosine, sine = plane[np.argmax(np.linalg.norm(plane, axis=1).round(6))]
        axes[:, [i, j]] = plane @ np.array([[cosine, -sine], [sine, cosine]]) / np.hypot(cosine, sine)
    vectors = solid.area_vectors
    areas = np.linalg.norm(vectors, axis=1)
    normals = vectors / np.where(areas > 0.0, areas, 1.0)[:, None]
    for i, j in tied * (8 if len(tied) > 1 else 1):
        # This angle makes the fourth powers of the normals' components greatest.
        squareness = areas @ (normals @ axes[:, i] + 1j * (normals @ axes[:, j])) ** 4
        angle = np.angle(squareness) / 4.0 if abs(squareness) > 1e-9 * areas.sum() else 0.0
        cosine, sine = np.cos(angle), np.sin(angle)
        axes[:, [i, j]] = axes[:, [i, j]] @ np.array([[cosine, -sine], [sine, cosine]])
    return axes


@functools.lru_cache(maxsize=2)  # Each table of a hull asks for the same.
def in_units_of(hull: Solid, solid: Solid) -> Solid:
    """Return a solid in diameters of a sphere of the hull's volume, rounded so that all scales agree."""
    size = (6.0 / np.pi * hull.volume) ** (1.0 / 3.0)
    return Solid(np.round(solid.vertices / size, 12) + 0.0, solid.faces)
