"""A water in PyBullet's window: a heightfield around the subject, and flat water beyond or a pool's sides."""

import math
import tempfile
from pathlib import Path

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.api.mesh_lists import lent_indices, lent_rows
from pybullet_hydro.bullet.drawing.visual_bodies import Prop
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.fluids.axes import to_world
from pybullet_hydro.fluids.mesh_surface import MeshSurface
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves
from pybullet_hydro.render.surface import heights, upward_triangles

_COLOR = (0.1, 0.45, 0.68, 0.72)
_CELLS = 96  # Along each side.
_CELLS_PER_WAVE = 20  # Straight lines then stay within 1% of the wave's height.
_TILE, _PIXELS = 4, 8  # Cells in a period of the texture, and its pixels in a cell.
_GREY, _GRAIN = 235.0, 9.0  # The texture's mean, and the height of each of its two waves.
_CALM_WIDTH, _LEAST_WIDTH = 16.0, 4.0  # The heightfield's width, in sizes of the subject.
_FADE = 10  # Cells at an open edge, over which the waves die down to meet the flat water.
_SKIRT = 30.0  # How far the flat water reaches, in widths of the heightfield.
_TURNS = {"z": (0.0, 0.0, 0.0, 1.0), "y": (-0.5, -0.5, -0.5, 0.5)}  # From fluid axes to the world's.


class Sheet:
    def __init__(self, client: int, water: Water) -> None:
        self.client, self.water = client, water
        self._props: list[Prop] = []
        self._shape, self._reach = -1, 0.0
        self._cell, self._relief = np.zeros(2), np.zeros(0)
        low, high = water._box()
        self._is_open = not np.isfinite([low[:2], high[:2]]).any() and not _is_sloped(water)

    def draw(self, focus: Floats, size: float, time: float) -> None:
        exists, turn = bool(self._props) and self._props[0].exists, _TURNS[self.water.up]
        if isinstance(self.water.surface, MeshSurface):
            if not exists:
                corners = upward_triangles(self.water)
                is_wet = np.isfinite(self.water.height(to_world(corners.mean(axis=1), self.water.up)))
                self._props = [self._mesh(corners[is_wet])]
                self._props[0].place((0.0, 0.0, 0.0), turn)
            return
        if not exists:
            self._cell = self._cell_size(size)
        middle, relief = self._sample(focus[:2], time)
        if not exists or np.abs(relief).max() > self._reach:
            self.erase()
            self._make(relief, middle)
        if not np.array_equal(relief, self._relief):
            self._set_heights(relief, replaceHeightfieldIndex=self._shape)
        for prop in self._props:
            prop.place(to_world(middle, self.water.up), turn)

    def erase(self) -> None:
        while self._props:
            self._props.pop().erase()

    def _cell_size(self, size: float) -> Floats:
        width, waves = _CALM_WIDTH * size, self.water.surface
        if isinstance(waves, Waves) and waves.amplitudes.any():
            length = np.average(waves.wavelengths, weights=waves.amplitudes**2)
            width = max(length * _CELLS / _CELLS_PER_WAVE, _LEAST_WIDTH * size)
        low, high = self.water._box()
        sides = (high - low)[:2]
        return np.where(sides < 3.0 * width, sides, width) / _CELLS  # A pool that nearly fits is shown whole.

    def _sample(self, focus: Floats, time: float) -> tuple[Floats, Floats]:
        """Return the heightfield's centre in fluid axes, and the heights above it, x varying fastest."""
        (low, high), half = self.water._box(), 0.5 * _CELLS * self._cell
        # The heightfield moves by whole texture tiles, so that its nodes and texture stay fixed in the world.
        tile = _TILE * self._cell
        center = np.clip(np.round(focus / tile) * tile, low[:2] + half, high[:2] - half)
        x, y = np.linspace(center - half, center + half, _CELLS + 1).T
        levels = np.maximum(heights(self.water, np.stack(np.meshgrid(x, y), axis=-1), time), low[2])
        waves = self.water.surface
        level = waves.level if isinstance(waves, Waves) else float(levels.mean())
        fade = np.minimum(np.minimum(np.arange(_CELLS + 1), np.arange(_CELLS, -1, -1)) / _FADE, 1.0)
        relief = (levels - level) * (np.outer(fade, fade) if self._is_open else 1.0)
        return np.append(center, level), relief.ravel().astype(np.float32)

    def _make(self, relief: Floats, middle: Floats) -> None:
        """PyBullet fixes a heightfield's range of heights at creation, and centres the shape on it."""
        waves, half = self.water.surface, 0.5 * _CELLS * self._cell
        self._reach = 2.0 * float(np.abs(relief).max()) + float(self._cell.min())
        self._reach += float(waves.amplitudes.sum()) if isinstance(waves, Waves) else 0.0
        extremes = np.zeros_like(relief)
        extremes[:2] = -self._reach, self._reach
        self._shape = self._set_heights(extremes)
        self._props = [Prop(self.client, baseCollisionShapeIndex=self._shape)]
        self._props[0].color_in_window(_COLOR, textureUniqueId=_ripples(self.client))
        rim = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * np.append(half, 0.0)
        low, high = self.water._box()
        if self._is_open:
            self._props.append(self._mesh(_band(2.0 * _SKIRT * rim, rim)))
        elif np.isfinite(low).all() and np.allclose((high - low)[:2], 2.0 * half):
            self._props.append(self._mesh(_band(rim + np.array([0.0, 0.0, low[2] - middle[2]]), rim)))

    def _set_heights(self, relief: Floats, **options: int) -> int:
        self._relief, side = relief, math.isqrt(len(relief))
        return p.createCollisionShape(
            p.GEOM_HEIGHTFIELD,
            meshScale=(*self._cell.tolist(), 1.0),
            heightfieldData=relief.tolist(),
            numHeightfieldRows=side,
            numHeightfieldColumns=side,
            physicsClientId=self.client,
            **options,
        )

    def _mesh(self, corners: Floats) -> Prop:
        vertices, indices = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
        shape = p.createVisualShape(
            p.GEOM_MESH,
            vertices=lent_rows("vertices", vertices),
            indices=lent_indices(indices),
            normals=[(0.0, 0.0, 1.0)] * len(vertices),
            physicsClientId=self.client,
        )
        prop = Prop(self.client, baseVisualShapeIndex=shape)
        prop.color_in_window((*(each * _GREY / 255.0 for each in _COLOR[:3]), _COLOR[3]))
        return prop


def _is_sloped(water: Water) -> bool:
    return not math.isfinite(water._packed(water.up)[0]["lowest"][0])


def _band(outer: Floats, inner: Floats) -> Floats:
    """Return the triangles between two loops."""
    next_outer, next_inner = np.roll(outer, -1, axis=0), np.roll(inner, -1, axis=0)
    return np.vstack([np.stack([outer, next_outer, next_inner], 1), np.stack([outer, next_inner, inner], 1)])


def _ripples(client: int) -> int:
    """Return a faint texture that shows motion over the water. PyBullet's default can turn it black."""
    from PIL import Image

    angles = np.arange(_CELLS * _PIXELS) * math.tau / (_TILE * _PIXELS)
    pattern = np.sin(2.0 * angles + 1.5 * np.sin(angles[:, None])) + np.sin(angles + angles[:, None])
    fade = np.minimum(np.minimum(angles, angles[::-1]) * _TILE / (math.tau * 2 * _FADE), 1.0)
    pixels = (_GREY + _GRAIN * pattern * np.outer(fade, fade)).astype(np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ripples.png"
        Image.fromarray(pixels).convert("RGB").save(path)
        return p.loadTexture(str(path), client)
