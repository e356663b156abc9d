"""The rows of a world's hulls that may lie in others: links in their own body, and cargo in open boats."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pybullet_hydro.core.compiler.records import Table, concatenated, table
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.engine.tables.overlaps import InnerHull, OuterHull, VoxelBlock
from pybullet_hydro.wetting.part import Part

_SMALLER = 0.99  # Cargo has less volume than its boat. Like boats that pass through each other are no cargo.


def pack_overlaps(bodies: Sequence[BodyTables], parts: Table[Part]) -> dict[str, Any]:
    """Return the world's tables, by their names."""
    boats, lists = np.flatnonzero(parts["rim_points"]), {}
    if not len(boats) and not any(any(body.outer_hulls) for body in bodies):
        return _rows(bodies, {})
    owners = np.repeat(np.arange(len(bodies)), [len(body.parts) for body in bodies])
    firsts = np.searchsorted(owners, np.arange(len(bodies)))
    is_hull = [k < body.stepped and plan.has_surface for body in bodies for k, plan in enumerate(body.plans)]
    volumes = np.array([plan.surface.hull.volume for body in bodies for plan in body.plans])
    boats = boats[np.array(is_hull)[boats]]
    for index, (body, first) in enumerate(zip(bodies, firsts.tolist(), strict=True)):
        for part, own in enumerate(body.outer_hulls, start=first):
            carriers = boats[(owners[boats] != index) & (volumes[part] < _SMALLER * volumes[boats])]
            if own or len(carriers):
                lists[part] = np.append(first + np.array(own, np.int64), carriers)
    return _rows(bodies, lists)


def _rows(bodies: Sequence[BodyTables], lists: dict[int, np.ndarray]) -> dict[str, Any]:
    """`lists` has, for each inner part, the parts in which it may lie."""
    listed = [(k, body, n) for k, body in enumerate(bodies) for n in range(len(body.parts))] if lists else []
    used, places = np.unique(np.concatenate([np.zeros(0, np.int64), *lists.values()]), return_inverse=True)
    inner, outer = table(len(lists), InnerHull), table(len(used), OuterHull)
    blocks, grids = _Pool(table(0, VoxelBlock)), _Pool(np.zeros(0, np.float32))
    for row, part in zip(outer, used.tolist(), strict=True):
        index, body, own = listed[part]
        low, high, nodes = body.plans[own].surface.distances
        row["body"], row["part"], row["first_node"] = index, part, grids.start_of(nodes)
        row["nodes"], row["low"], row["high"] = nodes.shape[:3], low, high
        row["per_spacing"] = (row["nodes"] - 1) / (high - low)
        row["radius"] = np.linalg.norm(np.maximum(-low, high))
    first = 0
    for each, (part, outers) in zip(inner, lists.items(), strict=True):
        index, body, own = listed[part]
        voxels, others = body.plans[own].surface.voxel_blocks, body.outer_hulls[own]
        each["body"], each["part"], each["first_outer"], each["outers"] = index, part, first, len(outers)
        each["first_block"], each["blocks"] = blocks.start_of(voxels), len(voxels)
        each["keeps_volume"] = any(body.plans[k].has_given_buoyancy for k in (own, *others))
        first += len(outers)
    return {
        "inner_hulls": inner,
        "outer_hulls": outer,
        "outer_lists": places.astype(np.int64),
        "voxels": concatenated(blocks.arrays),
        "distances": np.concatenate(grids.arrays),
    }


class _Pool:
    """Arrays to be laid end to end, each once however many rows share it."""

    def __init__(self, empty: np.ndarray) -> None:
        self.arrays, self._size = [empty], 0
        self._starts: dict[int, int] = {}

    def start_of(self, array: np.ndarray) -> int:
        if id(array) not in self._starts:
            self._starts[id(array)], self._size = self._size, self._size + array.size
            self.arrays.append(array.ravel())
        return self._starts[id(array)]
