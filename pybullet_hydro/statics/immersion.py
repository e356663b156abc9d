"""The part of a solid below a level surface, at any attitude. Every integral is exact."""

from dataclasses import dataclass

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.solid import Solid


@dataclass(frozen=True)
class Immersion:
    """A solid cut by the water. Points are in level axes, from the solid's centroid."""

    rotation: Floats  # From the mesh's axes to level ones.
    level: float
    lowest: float
    volume: float
    wetted_area: float
    center_of_buoyancy: Floats
    waterplane_area: float
    center_of_flotation: Floats  # With no waterplane, the point of the surface over the centre of buoyancy.
    waterplane_moments: Floats  # (2, 2): the integral of r r^T about the centre of flotation [m^4].
    waterline_extents: Floats  # Along x and y.


class Slicer:
    """Cuts one solid many times. Whole faces are summed from a table, so only the cut ones cost."""

    def __init__(self, solid: Solid) -> None:
        self.solid = solid
        self.size = float(np.ptp(solid.vertices, axis=0).max())
        self._vertices = solid.vertices - solid.centroid
        self._corners = np.ascontiguousarray(solid.faces.T)
        self._integrals = _face_integrals(*self._vertices[self._corners])

    def to_mesh(self, immersion: Immersion, point: Floats) -> Floats:
        return point @ immersion.rotation + self.solid.centroid

    def to_level(self, immersion: Immersion, points: Floats) -> Floats:
        return (points - self.solid.centroid) @ immersion.rotation.T

    def at_level(self, rotation: Floats, level: float) -> Immersion:
        """Cut at a height over the centroid. A face that lies in the surface is dry."""
        heights = self._vertices @ rotation[2] - level
        wet = (heights < 0.0)[self._corners]
        count = wet.sum(axis=0, dtype=np.int8)
        cut = np.flatnonzero((count == 1) | (count == 2))
        # A cut face is its lone wet corner's triangle, or the whole face less its lone dry corner's.
        tip_is_wet = count[cut] == 1
        tip = (wet[:, cut] == tip_is_wet).argmax(axis=0)
        a, b, c = (self._corners[(tip + k) % 3, cut] for k in range(3))
        start, end = self._crossing(heights, a, b), self._crossing(heights, a, c)
        signs = np.where(tip_is_wet, 1.0, -1.0)
        sums = (count >= 2) @ self._integrals + signs @ _face_integrals(self._vertices[a], start, end)

        start, end = start @ rotation[:2].T, end @ rotation[:2].T
        area, middle, moments = _waterplane(start, end, -signs)
        lid = area * level / 3.0  # The cone from the centroid to the waterplane closes the wet volume.
        volume, first = sums[1] + lid, rotation @ sums[2:] + 0.75 * lid * np.append(middle, level)
        center = first / volume if volume > 0.0 else np.append(middle, level)
        return Immersion(
            rotation=rotation,
            level=level,
            lowest=float(heights.min() + level),
            volume=max(float(volume), 0.0),
            wetted_area=float(sums[0]),
            center_of_buoyancy=center,
            waterplane_area=area,
            center_of_flotation=np.append(middle if area else center[:2], level),
            waterplane_moments=moments,
            waterline_extents=np.ptp(np.concatenate([start, end]), axis=0) if area else np.zeros(2),
        )

    def at_volume(self, rotation: Floats, volume: float, near: Immersion | None = None) -> Immersion:
        """Cut at the level that displaces `volume`, starting from a cut at a similar attitude if given."""
        heights = self._vertices @ rotation[2]
        low, high = float(heights.min()), float(heights.max())
        if volume >= self.solid.volume * (1.0 - 1e-12):
            return self.at_level(rotation, high + 1e-12 * self.size)
        level = low + (high - low) * volume / self.solid.volume
        if near is not None:  # A small turn about the centre of flotation keeps the volume.
            level = float(near.center_of_flotation @ near.rotation @ rotation[2])
        for _ in range(100):  # Newton's method, with bisection wherever it would leave the bracket.
            if not low < level < high:
                level = 0.5 * (low + high)
            immersion = self.at_level(rotation, level)
            excess = immersion.volume - volume
            low, high = (low, level) if excess > 0.0 else (level, high)
            step = excess / max(immersion.waterplane_area, 1e-30 * self.size**2)
            if min(abs(step), high - low) < 1e-14 * self.size:
                break
            level -= step
        return immersion

    def _crossing(self, heights: Floats, start: np.ndarray, end: np.ndarray) -> Floats:
        share = heights[start] / (heights[start] - heights[end])
        return self._vertices[start] + share[:, None] * (self._vertices[end] - self._vertices[start])


def _face_integrals(a: Floats, b: Floats, c: Floats) -> Floats:
    """Return each triangle's area, and the volume and first moment of its tetrahedron from the origin."""
    doubled = np.cross(b - a, c - a)
    volumes = np.einsum("ij,ij->i", a, doubled) / 6.0
    return np.column_stack(
        [0.5 * np.linalg.norm(doubled, axis=1), volumes, volumes[:, None] * (a + b + c) / 4.0]
    )


def _waterplane(start: Floats, end: Floats, signs: Floats) -> tuple[float, Floats, Floats]:
    """Return the area, centre and second moments inside segments that run anticlockwise where signs is 1."""
    origin = start.mean(axis=0) if len(start) else np.zeros(2)
    start, end = start - origin, end - origin
    areas = 0.5 * signs * (start[:, 0] * end[:, 1] - start[:, 1] * end[:, 0])
    area = float(areas.sum())
    if area <= 0.0:
        return 0.0, origin, np.zeros((2, 2))
    middle = areas @ (start + end) / (3.0 * area)
    second = sum((areas * points.T) @ points for points in (start, end, start + end)) / 12.0
    return area, origin + middle, second - area * np.outer(middle, middle)
