"""The added mass of a box, a cylinder or a capsule, interpolated between finer solves than a load can afford.

`scripts/tabulate_added_mass.py` writes the tables. The logarithm of each term is smooth in the `place` of
each proportion, so a polynomial through a few nodes follows it.
"""

import functools
import json
from pathlib import Path

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.solid import Solid, crossed

TABLES = Path(__file__).with_name("tables.json")
ROUND = {"cylinder": primitives.cylinder, "capsule": primitives.capsule}
_EXACT = 1e-6  # Of a radius or a length. It passes the rounding of a single-precision file.
_FULL = 1e-5  # A box fills its bounds but for this share, likewise.


def tabulated_added_mass(solid: Solid) -> Floats | None:
    """Return what `added_mass` does, or None if no table holds this shape and these proportions."""
    found = _of_box(solid) or _of_round(solid)
    if found is None:
        return None
    axes, diagonal = found
    matrix = np.zeros((6, 6))
    matrix[:3, :3], matrix[3:, 3:] = (axes * diagonal[:3]) @ axes.T, (axes * diagonal[3:]) @ axes.T
    return 0.5 * (matrix + matrix.T)


def place(ratios: Floats) -> Floats:
    """Spread out the ratios near one, where a shape is nearly round and its terms of rotation dip sharply."""
    return np.arcsinh(2.0 * np.log(ratios))


def _of_box(solid: Solid) -> tuple[Floats, Floats] | None:
    """Return its axes as columns, and the diagonal in those. A box is known however it is meshed."""
    vectors = solid.area_vectors
    first = _longest(vectors)
    second = _longest(vectors - np.outer(vectors @ first, first))
    axes = np.column_stack([first, second, crossed(first[None], second[None])[0]])
    sides = np.ptp(solid.vertices @ axes, axis=0)
    if not abs(sides.prod() - solid.volume) < _FULL * solid.volume:
        return None
    order = np.argsort(-sides)
    length, width, thickness = sides[order].tolist()
    diagonal = _interpolated("box", (length / width, width / thickness), width)
    return None if diagonal is None else (axes[:, order], diagonal)


def _of_round(solid: Solid) -> tuple[Floats, Floats] | None:
    """Likewise for one of our own cylinders or capsules, whose poles are its last two vertices."""
    for kind, make in ROUND.items():
        unit = _unit(kind)
        if unit.vertices.shape != solid.vertices.shape or not np.array_equal(unit.faces, solid.faces):
            continue
        arms = solid.vertices - solid.centroid
        along = _longest(arms[-1:] - arms[-2])
        outward = _longest(arms[:1] - (arms[0] @ along) * along)
        axes = np.column_stack([outward, np.cross(along, outward), along])
        points = arms @ axes
        radius = points[0, 0] / unit.vertices[0, 0]
        length = 2.0 * points[-1, 2] - radius * (2.0 * unit.vertices[-1, 2] - 1.0)
        diagonal = _interpolated(kind, (0.5 * length / radius,), 2.0 * radius) if length > 0.0 else None
        if diagonal is not None:
            errors = np.abs(points - make(radius, length).vertices)
            if (errors < _EXACT * np.ptp(points, axis=0)).all():
                return axes, diagonal
    return None


def _longest(vectors: Floats) -> Floats:
    """Return the direction of the longest."""
    lengths = np.linalg.norm(vectors, axis=1)
    return vectors[lengths.argmax()] / (lengths.max() + 1e-300)


def _interpolated(kind: str, ratios: tuple[float, ...], width: float) -> Floats | None:
    each_axis, values = _tables()[kind]
    for nodes, at in zip(each_axis, place(np.array(ratios)), strict=True):
        if not nodes[0] <= at <= nodes[-1]:
            return None
        is_own = np.eye(len(nodes), dtype=bool)
        factors = np.where(is_own, 1.0, (at - nodes) / (nodes[:, None] - nodes + is_own))
        values = np.tensordot(factors.prod(axis=1), values, 1)  # Lagrange's polynomial.
    return np.exp(values) * width ** np.repeat([3.0, 5.0], 3)


@functools.cache
def _unit(kind: str) -> Solid:
    return ROUND[kind](1.0, 1.0)


@functools.cache
def _tables() -> dict[str, tuple[list[Floats], Floats]]:
    """Return for each kind the places of its ratios, and the logarithms of the diagonal at unit width."""
    return {
        kind: (
            [place(np.array(each)) for each in stored["ratios"]],
            np.log(stored["diagonals"]).reshape(*map(len, stored["ratios"]), 6),
        )
        for kind, stored in json.loads(TABLES.read_text(encoding="utf-8")).items()
    }
