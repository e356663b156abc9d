"""The outline and the area of a solid's shadow."""

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.solid import Solid


def projected_area(solid: Solid, direction: Floats) -> float:
    """Return the area of the silhouette along `direction` [m^2]. Parts that hide each other count once."""
    along = np.asarray(direction, np.float64) / np.linalg.norm(direction)
    across = np.cross(along, np.eye(3)[np.abs(along).argmin()])
    across /= np.linalg.norm(across)
    flat = solid.vertices @ np.column_stack([across, np.cross(along, across)])
    loops = silhouette(solid, flat - flat.min(axis=0), along)
    return sum(0.5 * float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) for x, y in (loop.T for loop in loops))


def silhouette(solid: Solid, flat: Floats, along: Floats) -> list[Floats]:
    """Return the outlines of a solid whose vertices, seen from the tip of `along`, lie at `flat`."""
    from manifold3d import CrossSection

    low, spans = flat.min(axis=0), np.ptp(flat, axis=0)
    if not spans.all():
        return []
    flat = (flat - low) / spans  # The polygon library works on a fixed grid.
    loops = _outline(solid.faces[solid.area_vectors @ along > 0.0], len(flat))
    shadow = CrossSection([flat[loop] for loop in loops])  # It fills wherever the winding is positive.
    return [low + spans * loop for loop in shadow.to_polygons()]


def _outline(faces: Ints, vertex_count: int) -> list[Ints]:
    """Return the loops of vertices that bound a set of faces. They wind once round each layer of it."""
    starts, ends = faces.ravel(), faces[:, [1, 2, 0]].ravel()
    codes, edge = np.unique(
        np.minimum(starts, ends) * vertex_count + np.maximum(starts, ends), return_inverse=True
    )
    surplus = np.bincount(edge, np.sign(ends - starts)).astype(np.int64)
    low, high = np.divmod(np.repeat(codes, np.abs(surplus)), vertex_count)
    rising = np.repeat(surplus > 0, np.abs(surplus))
    starts, ends = np.where(rising, low, high), np.where(rising, high, low)
    # As many edges leave a vertex as reach it, and any pairing of them gives the same winding.
    following = dict(zip(np.argsort(ends).tolist(), np.argsort(starts).tolist(), strict=True))
    loops = []
    while following:
        loop = [following.popitem()[1]]
        while loop[-1] in following:
            loop.append(following.pop(loop[-1]))
        loops.append(starts[loop])
    return loops
