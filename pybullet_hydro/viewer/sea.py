"""The waters as meshes around the subject, sampled from the very surfaces that the bodies feel."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import viser

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.fluids.mesh_surface import MeshSurface
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves
from pybullet_hydro.render.surface import grid_faces, heights, upward_triangles

_SPOKES, _RINGS = 72, 60  # A cell then spans about a tenth of its distance from the subject.
_REACH = 4.0  # In wavelengths. There a wave has under three cells, so it has been faded out by then.
_FADE = 0.5  # The share of that reach at which fading begins.
_HORIZON = 3000.0  # In reaches.
_SIDE = 64  # Points along a side of a pool.
_INSET = 2e-3  # Of a pool's size, so that its sides do not flicker against solid walls.
_COLOR = (20, 110, 150)  # Seen only if the page's own shaders fail.


class _Grid(NamedTuple):
    """Points (n, 2) about an origin, their faces, and the share of the waves' height that each shows."""

    plan: Floats
    faces: Ints
    shares: Floats


class Sea:
    def __init__(self, scene: viser.SceneApi) -> None:
        self._scene = scene
        self._sheets: list[_Sheet] = []

    def draw(self, waters: tuple[Water, ...], time: float, focus: Floats, size: float) -> None:
        """`focus` is the subject's centre in fluid axes, and `size` its length [m]."""
        if [(id(each.water), each.size) for each in self._sheets] != [(id(each), size) for each in waters]:
            old = self._sheets
            self._sheets = [_Sheet(self._scene, f"/world/sea/{k}", w, size) for k, w in enumerate(waters)]
            for sheet, heir in itertools.zip_longest(old, self._sheets[: len(old)]):
                sheet.give_way(heir)
        for sheet in self._sheets:
            sheet.draw(focus, time)


class _Sheet:
    def __init__(self, scene: viser.SceneApi, name: str, water: Water, size: float) -> None:
        self._scene, self._name, self.water, self.size = scene, name, water, size
        self._node: viser.MeshHandle | None = None
        length, (low, high) = _wavelength(water) or size, water._box()
        reach = _REACH * max(length, size)
        self._is_mesh = isinstance(water.surface, MeshSurface)
        self._is_pool = bool(((high - low)[:2] < 4.0 * reach).all())
        self._grid = _pool_grid(low, high) if self._is_pool else _ring_grid(0.2 * min(size, length), reach)

    def give_way(self, heir: "_Sheet | None") -> None:
        """Hand the node on if its faces fit, so that a sea that changes at every step costs little."""
        if heir is not None and heir._is_pool == self._is_pool and not (self._is_mesh or heir._is_mesh):
            heir._node = self._node
        elif self._node is not None:
            self._node.remove()

    def draw(self, focus: Floats, time: float) -> None:
        if not self._is_mesh:
            self._send(*self._sample(focus, time), self._grid.faces)
        elif self._node is None:
            points, faces = np.unique(
                upward_triangles(self.water).reshape(-1, 3), axis=0, return_inverse=True
            )
            self._send(np.zeros(3), points, faces.reshape(-1, 3))

    def _sample(self, focus: Floats, time: float) -> tuple[Floats, Floats]:
        """Return an origin, and the vertices about it."""
        water, (plan, _, shares), (low, high) = self.water, self._grid, self.water._box()
        center = 0.5 * (low[:2] + high[:2]) if self._is_pool else np.clip(focus[:2], low[:2], high[:2])
        if water.bounds is not None or not isinstance(water.surface, Waves):
            plan = np.clip(plan, low[:2] - center, high[:2] - center)
        levels = np.maximum(heights(water, plan + center, time), low[2])
        level = min(water.surface.level, high[2]) if isinstance(water.surface, Waves) else float(levels[0])
        relief = levels - level
        if isinstance(water.surface, Waves) and not self._is_pool:
            # Rounded to a 2000th of itself, a recording packs to half the size.
            relief = (relief * shares).astype(np.float16)
        if self._is_pool and math.isfinite(low[2]):
            relief[shares == 0.0] = low[2] - level
        return np.append(center, level), np.column_stack([plan, relief])

    def _send(self, origin: Floats, vertices: Floats, faces: Ints) -> None:
        if self._node is None:
            self._node = self._scene.add_mesh_simple(
                self._name, vertices, faces, color=_COLOR, opacity=0.7, side="double"
            )
        self._node.position, self._node.vertices = origin, vertices.astype(np.float32)


def _wavelength(water: Water) -> float:
    """Return that of the waves, weighted by their energy; or zero if there are none."""
    waves = water.surface
    if isinstance(waves, Waves) and waves.amplitudes.any():
        return float(np.average(waves.wavelengths, weights=waves.amplitudes**2))
    return 0.0


def _ring_grid(nearest: float, reach: float) -> _Grid:
    beyond = reach * np.geomspace(1.0, _HORIZON, 4)[1:]
    radii = np.concatenate([[0.0], np.geomspace(nearest, reach, _RINGS - 1 - len(beyond)), beyond])
    angles = np.arange(_SPOKES) * math.tau / _SPOKES
    plan = radii[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    ring, spoke = np.divmod(grid_faces(_RINGS, _SPOKES + 1), _SPOKES + 1)
    faces = np.where(ring > 0, ring * _SPOKES + spoke % _SPOKES, 0)  # Closed on itself, about one centre.
    shares = np.clip((1.0 - radii / reach) / (1.0 - _FADE), 0.0, 1.0)
    return _Grid(plan.reshape(-1, 2), faces, np.repeat(shares, _SPOKES))


def _pool_grid(low: Floats, high: Floats) -> _Grid:
    """The rim is there thrice: for the surface, for the top of the sides, and with share 0 for their foot."""
    half = 0.5 * (1.0 - _INSET) * (high[:2] - low[:2])
    x, y = np.pad(np.linspace(-half, half, _SIDE), ((2, 2), (0, 0)), "edge").T
    plan = np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1).reshape(-1, 2)
    return _Grid(plan, grid_faces(len(x), len(y)), np.pad(np.ones((_SIDE + 2,) * 2), 1).ravel())
