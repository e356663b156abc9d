"""The collision shapes that a solid was made from, for coefficients that are given in their axes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.sampling import face_samples
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.subdivide import subdivide
from pybullet_hydro.geometry.transform import IDENTITY, Transform

# Which of three coefficients serves each axis of a shape.
EACH_AXIS, ROUND_ABOUT_Z, ROUND = (0, 1, 2), (0, 0, 2), (0, 0, 0)

_SAMPLES = 8000  # A union merges flush faces, so one triangle may span two shapes.
_PIECES = 600  # Each shape is split into so many, and a point's nearest is sought
_CANDIDATES = 8  # among this many with the nearest centres.


@dataclass(frozen=True, eq=False)
class Source:
    """One collision shape."""

    solid: Solid
    axes: Floats  # The shape's own, as columns, in the solid's frame.
    symmetry: tuple[int, int, int] = EACH_AXIS
    placement: Transform = IDENTITY  # Of the solid's frame. Few need the solid, so it is moved only for them.

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for equal shapes that are not yet placed."""
        return self.solid.key, self.axes.tobytes(), self.symmetry

    def tensor(self, coefficients: Sequence[float]) -> Floats:
        """Return M, for which e . M e is the coefficient along a unit vector e."""
        axes = self.placement.rotation @ self.axes
        return (axes * np.take(coefficients, self.symmetry)) @ axes.T


def placed_sources(placement: Transform, sources: Sequence[Source]) -> tuple[Source, ...]:
    return tuple(replace(source, placement=placement.after(source.placement)) for source in sources)


def source_shares(triangles: Floats, sources: Sequence[Source]) -> Floats:
    """Return, for each triangle, the share of it that lies nearest to each source's surface."""
    points, owners = face_samples(triangles, _SAMPLES)
    distances = [_distances(each.solid, each.placement.inverse().points(points)) for each in sources]
    # Where surfaces coincide they share a point, so that rounding does not decide.
    is_nearest = distances <= np.min(distances, axis=0) + 1e-6 * np.ptp(points, axis=0).max()
    counts = np.column_stack([np.bincount(owners, each) for each in is_nearest / is_nearest.sum(axis=0)])
    return counts / counts.sum(axis=1, keepdims=True)


def _distances(solid: Solid, points: Floats) -> Floats:
    from scipy.spatial import KDTree
    from trimesh.triangles import closest_point

    size = np.ptp(solid.vertices, axis=0).max()  # trimesh's tolerances suit a size of one.
    pieces, points = subdivide(solid, 0.0, len(solid.faces) + _PIECES)[0].triangles / size, points / size
    near = KDTree(pieces.mean(axis=1)).query(points, _CANDIDATES)[1]
    repeated = np.repeat(points, _CANDIDATES, axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):  # A piece may have no area.
        gaps = np.linalg.norm(closest_point(pieces[near.ravel()], repeated) - repeated, axis=1)
    return size * np.nan_to_num(gaps, nan=np.inf).reshape(near.shape).min(axis=1)
