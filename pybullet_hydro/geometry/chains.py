"""How far a link's shape is carried on by the links in line with it, as in a snake or a ribbon."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.manifolds import from_manifold, to_manifold
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.transform import Transform

_ALIKE = 1.0 / 3.0  # Two sections are of one member if they share this much of their joint area.
_GAP = 0.25  # Of a link's length or of its width, whichever is less. Little flow passes such a slot.
_SLIGHT = 0.01  # Of a link's length. It is not worth cutting off less.
_WALL = 3.0  # A group with so many times a link's volume is a hull to it, and no fellow link.
_FLAT = 0.9  # The cosine within which a face looks along the chain: a fifth of a ball's silhouette does.
_BLUNT = 0.25, 0.6  # The flat share of an end's silhouette, between which it comes to close a joint.


class Continuation(NamedTuple):
    """What links in line do to a hull, before and beyond it on each axis. Each is (2, 3)."""

    lengths: Floats  # That they add [m]. Zero marks a free end.
    faced: Floats  # The share of its section that the next one faces across a slot.
    overlaps: Floats  # How far the next one reaches into it [m].


@dataclass(frozen=True, eq=False)
class Assembly:
    """All the rigid groups of a jointed body, at rest."""

    groups: tuple[Solid, ...]  # In the base's COM frame.
    points: Floats  # Their vertices.
    starts: Ints  # Where each group's begin.
    placement: Transform  # Of the link that holds this, in that frame.

    @classmethod
    def of(cls, groups: Sequence[Solid], placement: Transform) -> "Assembly":
        counts = np.array([len(group.vertices) for group in groups])
        points = np.vstack([group.vertices for group in groups])
        return cls(tuple(groups), points, np.cumsum(counts) - counts, placement)

    def walls(self, own: Solid) -> list[Solid]:
        """Return the groups that are much larger than the link's own, in its COM frame."""
        to_link = self.placement.inverse()
        return [to_link.solid(group) for group in self.groups if group.volume > _WALL * own.volume]

    def continuation(self, hull: Solid, axes: Floats) -> Continuation:
        """The hull and its axes, which are columns, are in the link's COM frame."""
        rotation, offset = self.placement
        points, own = (self.points - offset) @ (rotation @ axes), hull.vertices @ axes
        lows, highs = np.minimum.reduceat(points, self.starts), np.maximum.reduceat(points, self.starts)
        low, high = own.min(axis=0), own.max(axis=0)
        size, sizes = high - low, highs - lows
        common = np.maximum(np.minimum(highs, high) - np.maximum(lows, low), 0.0)
        added, faced, overlaps = np.zeros((3, 2, 3))
        for axis, (j, k) in enumerate(((1, 2), (2, 0), (0, 1))):
            section, shared = size[j] * size[k], common[:, j] * common[:, k]
            in_line = shared > _ALIKE * (section + sizes[:, j] * sizes[:, k] - shared)
            in_line &= common[:, axis] < 0.99 * size[axis]  # Which leaves out the hull's own group.
            if in_line.any():
                gap = _GAP * min(size[axis], max(size[j], size[k]))
                nears, fars = lows[in_line, axis], highs[in_line, axis]
                added[:, axis] = (
                    _reach(low[axis] - fars, low[axis] - nears, gap),
                    _reach(nears - high[axis], fars - high[axis], gap),
                )
                slots = np.array([low[axis] - fars, nears - high[axis]])
                faced[:, axis] = (((slots > 0.0) & (slots <= gap)) * shared[in_line]).max(axis=1) / section
                is_past = np.array([nears < low[axis], fars > high[axis]])
                overlaps[:, axis] = np.maximum(-slots * is_past, 0.0).max(axis=1)
        return Continuation(added, faced, overlaps)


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


def outside_slots(solid: Solid, exposed: Floats, ends: Floats, faced: Floats) -> Floats:
    """Return the exposed shares of a link's faces, less the flat ends that look into a slot.

    The flow passes over a narrow gap between two links as if they touched. `ends` are the hull's, (2, 3).
    """
    vectors, centers, kept = solid.area_vectors, solid.triangles.mean(axis=1), exposed.copy()
    areas = np.linalg.norm(vectors, axis=1)
    for end, axis in np.argwhere(faced > 0.0).tolist():
        is_end = (2 * end - 1) * vectors[:, axis] > _FLAT * areas
        is_end &= np.abs(centers[:, axis] - ends[end, axis]) < _GAP * (ends[1, axis] - ends[0, axis])
        left = max(1.0 - faced[end, axis], 0.0) * areas[is_end].sum()
        kept[is_end] *= min(left / (areas[is_end] @ exposed[is_end] + 1e-300), 1.0)
    return kept


def own_slice(hull: Solid, overlaps: Floats) -> Solid:
    """Return a link in its own axes, cut off halfway through what it shares with the next at each end."""
    sizes = np.ptp(hull.vertices, axis=0)
    cuts = np.minimum(0.5 * overlaps / sizes, 0.45).round(3)  # So that equal links share a solve.
    if cuts.max() < _SLIGHT:
        return hull
    manifold = to_manifold(hull)
    for end, axis in np.argwhere(cuts >= _SLIGHT).tolist():
        inward = (1 - 2 * end) * np.eye(3)[axis]
        offset = (hull.vertices @ inward).min() + cuts[end, axis] * sizes[axis]
        manifold = manifold.trim_by_plane(inward.tolist(), offset)
    return hull if manifold.is_empty() else from_manifold(manifold)


def _reach(nears: Floats, fars: Floats, gap: float) -> float:
    """Return how far beyond zero these intervals lead without a wider gap."""
    reach = 0.0
    for near, far in sorted(zip(nears.tolist(), fars.tolist(), strict=True)):
        if near > reach + gap:
            break
        reach = max(reach, far)
    return reach
