"""The rows of a world's hulls that may lie in others: links in their own body, and cargo in open boats."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pybullet_hydro.core.compiler.records import Table, concatenated, table
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.engine.packing.growing import MustRepack, Pool
from pybullet_hydro.engine.packing.hull_mesh import HullSurface
from pybullet_hydro.engine.tables.overlaps import InnerHull, OuterHull, VoxelBlock

_SMALLER = 0.99  # Cargo has less volume than its boat. Like boats that pass through each other are no cargo.


class _Hull(NamedTuple):
    bullet_id: int  # Boats are listed by this, so that no sum depends on where their rows lie.
    part: int  # In the world, as is the body.
    body: int
    surface: HullSurface


class OverlapRows:
    def __init__(self) -> None:
        self._inner, self._outer, self._lists = (
            table(0, InnerHull),
            table(0, OuterHull),
            np.zeros(0, np.int64),
        )
        self.voxels, self.distances = Pool(VoxelBlock.dtype), Pool(np.dtype(np.float32))
        self._boats: list[_Hull] = []
        self._smallest = math.inf  # No hull has had less volume.

    @property
    def tables(self) -> dict[str, Any]:
        """By their names in `Tables`."""
        return {
            "inner_hulls": self._inner,
            "outer_hulls": self._outer,
            "outer_lists": self._lists,
            "voxels": self.voxels.rows,
            "distances": self.distances.rows,
        }

    def add(self, bodies: Sequence[BodyTables], first_body: int) -> None:
        """The bodies' rows must be in the world's tables, from `first_body` on."""
        boats = [
            _hull(body, index, k)
            for index, body in enumerate(bodies, start=first_body)
            for k, plan in enumerate(body.plans[: body.stepped])
            if plan.has_surface and plan.surface.solid.opening is not None
        ]
        if any(self._smallest < _SMALLER * boat.surface.hull.volume for boat in boats):
            raise MustRepack  # It may carry what is already here.
        if boats:
            self._boats = sorted([*self._boats, *boats], key=lambda boat: boat[:2])
        holds = _SMALLER * np.array([boat.surface.hull.volume for boat in self._boats])
        largest, found = holds.max(initial=0.0), []
        for index, body in enumerate(bodies, start=first_body):
            for k, (plan, own) in enumerate(zip(body.plans, body.outer_hulls, strict=True)):
                volume = plan.surface.hull.volume
                self._smallest = min(self._smallest, volume)
                if own or volume < largest:
                    carriers = (self._boats[n] for n in np.flatnonzero(volume < holds).tolist())
                    outers = [_hull(body, index, n) for n in own] + [b for b in carriers if b.body != index]
                    keeps_volume = any(body.plans[n].has_given_buoyancy for n in (k, *own))
                    found += [(_hull(body, index, k), outers, keeps_volume)] if outers else []
        if found:
            self._append(*zip(*found, strict=True))

    def remove(self, bodies: Sequence[int]) -> None:
        self._boats = [boat for boat in self._boats if boat.body not in bodies]
        if not len(self._inner):
            return
        stays = ~np.isin(self._inner["body"], bodies)
        lists = self._lists[np.repeat(stays, self._inner["outers"])]
        if np.isin(self._outer["body"][lists], bodies).any():
            raise MustRepack  # It may have carried what stays.
        is_used = np.bincount(lists, minlength=len(self._outer)) > 0
        self._inner, self._outer = _chosen(self._inner, stays), _chosen(self._outer, is_used)
        self._inner["first_outer"] = np.cumsum(self._inner["outers"]) - self._inner["outers"]
        self._lists = (np.cumsum(is_used, dtype=np.int64) - 1)[lists]

    def _append(
        self, hulls: Sequence[_Hull], outers: Sequence[list[_Hull]], keeps_volume: Sequence[bool]
    ) -> None:
        places = {part: index for index, part in enumerate(self._outer["part"].tolist())}
        new = [
            hull for hull in dict.fromkeys(one for each in outers for one in each) if hull.part not in places
        ]
        outer = table(len(new), OuterHull)
        outer["first_node"] = self.distances.starts_of([hull.surface.distances.nodes for hull in new])
        for row, hull in zip(outer, new, strict=True):
            low, high, nodes = hull.surface.distances
            row["body"], row["part"], places[hull.part] = hull.body, hull.part, len(places)
            row["nodes"], row["low"], row["high"] = nodes.shape[:3], low, high
            row["per_spacing"] = (row["nodes"] - 1) / (high - low)
            row["radius"] = np.linalg.norm(np.maximum(-low, high))
        inner, voxels = table(len(hulls), InnerHull), [hull.surface.voxel_blocks for hull in hulls]
        inner["body"], inner["part"] = [hull.body for hull in hulls], [hull.part for hull in hulls]
        inner["first_block"], inner["blocks"] = self.voxels.starts_of(voxels), list(map(len, voxels))
        inner["outers"], inner["keeps_volume"] = list(map(len, outers)), keeps_volume
        inner["first_outer"] = len(self._lists) + np.cumsum(inner["outers"]) - inner["outers"]
        self._inner, self._outer = concatenated([self._inner, inner]), concatenated([self._outer, outer])
        self._lists = np.append(self._lists, [places[one.part] for each in outers for one in each])


def _hull(body: BodyTables, index: int, part: int) -> _Hull:
    bullet_id, first = int(body.links["bullet_id"][0, 0]), int(body.row["first_part"][0])
    return _Hull(bullet_id, first + part, index, body.plans[part].surface)


def _chosen(rows: Table[Any], mask: np.ndarray) -> Table[Any]:
    raw = rows.view(np.uint8).reshape(len(rows), rows.itemsize)
    return concatenated([raw[mask].ravel().view(rows.dtype)])
