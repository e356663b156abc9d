"""How far a link's shape is carried on by the links in line with it, as in a snake or a ribbon."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.transform import Transform

_ALIKE = 1.0 / 3.0  # Two sections are of one member if they share this much of their joint area.
_GAP = 0.25  # Of a link's length or of its section's size, whichever is less. Little flow passes such a slot.
_FLAT = 0.9  # The cosine within which a face looks along the chain: a fifth of a ball's silhouette does.
_BLUNT = 0.25, 0.6  # The flat share of an end's silhouette, between which it comes to close a joint.


@dataclass(frozen=True, eq=False)
class Assembly:
    """All the rigid groups of a jointed body, at rest."""

    points: Floats  # Their vertices, in the base's COM frame.
    starts: Ints  # Where each group's begin.
    placement: Transform  # Of the link that holds this, in that frame.

    @classmethod
    def of(cls, groups: Sequence[Solid], placement: Transform) -> "Assembly":
        counts = np.array([len(group.vertices) for group in groups])
        return cls(np.vstack([group.vertices for group in groups]), np.cumsum(counts) - counts, placement)

    def continuation(self, hull: Solid, axes: Floats) -> Floats:
        """Return the length that other links add to a hull, before and beyond it on each axis: (2, 3) [m].

        Zero marks a free end. The hull and its axes, which are columns, are in the link's COM frame.
        """
        rotation, offset = self.placement
        points, own = (self.points - offset) @ (rotation @ axes), hull.vertices @ axes
        lows, highs = np.minimum.reduceat(points, self.starts), np.maximum.reduceat(points, self.starts)
        low, high = own.min(axis=0), own.max(axis=0)
        size, sizes = high - low, highs - lows
        common = np.maximum(np.minimum(highs, high) - np.maximum(lows, low), 0.0)
        added = np.zeros((2, 3))
        for axis, (j, k) in enumerate(((1, 2), (2, 0), (0, 1))):
            section, shared = size[j] * size[k], common[:, j] * common[:, k]
            in_line = shared > _ALIKE * (section + sizes[:, j] * sizes[:, k] - shared)
            in_line &= common[:, axis] < 0.99 * size[axis]  # Which leaves out the hull's own group.
            if in_line.any():
                gap = _GAP * min(size[axis], np.sqrt(section))
                nears, fars = lows[in_line, axis], highs[in_line, axis]
                added[:, axis] = (
                    _reach(low[axis] - fars, low[axis] - nears, gap),
                    _reach(nears - high[axis], fars - high[axis], gap),
                )
        return added


def free_ends(solid: Solid, exposed: Floats, continuation: Floats) -> Floats:
    """Return how far each end of a link in its own axes is open to the water, from 0 to 1: (2, 3).

    An end that another link carries on is closed as far as it is flat or buried. Between two balls or
    capsules that only touch, the water passes.
    """
    if not continuation.any():
        return np.ones((2, 3))
    vectors = solid.area_vectors
    is_flat = np.abs(vectors) > _FLAT * np.linalg.norm(vectors, axis=1, keepdims=True)
    shadows = np.maximum([-vectors, vectors], 0.0)
    blunt = (shadows * np.where(is_flat, 1.0, 1.0 - exposed[:, None])).sum(axis=1) / shadows.sum(axis=1)
    return np.where(continuation > 0.0, np.interp(blunt, _BLUNT, (1.0, 0.0)), 1.0)


def _reach(nears: Floats, fars: Floats, gap: float) -> float:
    """Return how far beyond zero these intervals lead without a wider gap."""
    reach = 0.0
    for near, far in sorted(zip(nears.tolist(), fars.tolist(), strict=True)):
        if near > reach + gap:
            break
        reach = max(reach, far)
    return reach
