"""Lays a solid's triangles and points out in blocks of eight."""

import functools

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.compiler.records import Table, table
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.wetting.layout import EXPOSED_ROWS, MOMENT_ROWS, SHADOW_ROWS, SHAPE_ROWS, Face, Points
from pybullet_hydro.wetting.sums import ATTACHED, SEPARATED

_PAIRS = [0, 1, 2, 1, 2, 0], [0, 1, 2, 2, 0, 1]  # Of axes, in a symmetric tensor's six numbers.


def face_blocks(solid: Solid, exposed: Floats) -> Table:
    """Return the `Face` table. Neighbours share a block, so most blocks are wholly wet or wholly dry."""
    order, used = in_blocks(solid.triangles.mean(axis=1))
    corners, area_vectors = solid.triangles[order], solid.area_vectors[order]
    areas = np.linalg.norm(area_vectors, axis=1)
    centers = corners.mean(axis=1)
    offsets = corners - centers[:, None]
    covariances = np.einsum("fki,fkj->fij", offsets, offsets) / 12.0
    columns = {
        "center": centers,
        "normal": area_vectors / np.where(areas > 0.0, areas, 1.0)[:, None],
        "area": areas * used,
        "exposed": areas * used * exposed[order],
        "spread": covariances[:, _PAIRS[0], _PAIRS[1]] * (areas * used)[:, None],
        "corners": corners,
        "vertex": solid.faces[order],
    }
    blocks = table(len(order) // LANES, Face)
    for name, values in columns.items():
        blocks[name] = values.reshape(len(blocks), LANES, -1).swapaxes(1, 2).reshape(blocks[name].shape)
    _add_sums(blocks)
    _add_boxes(blocks, corners)
    return blocks


def _add_sums(blocks: Table[Face]) -> None:
    center, normal, area = blocks["center"], blocks["normal"], blocks["area"][:, None]
    sums, exposed = blocks["sums"], blocks["exposed"][:, None]
    motion = np.concatenate([normal, np.cross(center, normal, axis=1)], axis=1)
    sums[:, SHAPE_ROWS:MOMENT_ROWS, :6] = (motion * exposed) @ motion.swapaxes(1, 2)
    first = np.concatenate([area, area * center], axis=1)
    second = blocks["spread"] + area * center[:, _PAIRS[0]] * center[:, _PAIRS[1]]
    sums[:, MOMENT_ROWS:SHADOW_ROWS:2, :4] = normal @ first.swapaxes(1, 2)
    sums[:, MOMENT_ROWS + 1 : SHADOW_ROWS : 2, :6] = normal @ second.swapaxes(1, 2)
    steep = np.clip((np.abs(normal) - ATTACHED) / (SEPARATED - ATTACHED), 0.0, 1.0)
    shadows = np.concatenate([normal * exposed, steep * normal * exposed], axis=1)
    sums[:, SHADOW_ROWS, :6], sums[:, SHADOW_ROWS + 1, :6] = np.abs(shadows).sum(axis=2), shadows.sum(axis=2)
    sums[:, EXPOSED_ROWS, :4] = np.concatenate([exposed, exposed * center], axis=1).sum(axis=2)
    sums[:, EXPOSED_ROWS + 1, :6] = (exposed * center[:, _PAIRS[0]] * center[:, _PAIRS[1]]).sum(axis=2)
    sums[:] = sums.cumsum(axis=0)


def _add_boxes(blocks: Table[Face], corners: Floats) -> None:
    corners = corners.reshape(len(blocks), -1, 3)
    low, high = corners.min(axis=1), corners.max(axis=1)
    # The margin leaves a face that lies in the surface, but for rounding, to the exact test.
    blocks["middle"], blocks["extent"] = 0.5 * (low + high), 0.5 * (high - low) + 1e-9 * np.abs(corners).max()


def by_face(blocks: Table[Face], name: str) -> Floats:
    """Return a field of a `Face` table with a row for each lane, the unused ones too."""
    return np.moveaxis(blocks[name], -1, 1).reshape(-1, *blocks[name].shape[1:-1])


def point_blocks(points: Floats) -> Table:
    blocks = table(-(-len(points) // LANES), Points)
    if len(points):
        blocks["position"] = points[_filled(np.arange(len(points)))].reshape(-1, LANES, 3).swapaxes(1, 2)
    return blocks


def in_blocks(points: Floats) -> tuple[Ints, np.ndarray]:
    """Return the point for each lane, with neighbours in one block, and which lanes are not mere filling."""
    order = _filled(_by_locality(points))
    return order, np.arange(len(order)) < len(points)


def _filled(order: Ints) -> Ints:
    """Repeat the last index up to a whole number of blocks."""
    return np.concatenate([order, np.full(-len(order) % LANES, order[-1])])


def _by_locality(points: Floats) -> Ints:
    """Return the order of the leaves of a k-d tree, which is split a whole level at a time."""
    order = each = np.arange(len(points))
    for starts, cell in _levels(len(points)):
        placed = points[order]
        widest = (np.maximum.reduceat(placed, starts) - np.minimum.reduceat(placed, starts)).argmax(axis=1)
        order = order[np.lexsort((placed[each, widest[cell]], cell))]
    return order


@functools.lru_cache(maxsize=8)
def _levels(count: int) -> list[tuple[Ints, Ints]]:
    """Return for each level of the tree where its cells start, and the cell of each place."""
    levels, starts = [], np.array([0])
    while (sizes := np.diff(starts, append=count)).max() > LANES:
        levels.append((starts, np.repeat(np.arange(len(starts)), sizes)))
        starts = np.union1d(starts, starts + -(-sizes // LANES) // 2 * LANES)
    return levels
