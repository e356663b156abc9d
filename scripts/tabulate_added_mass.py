"""Write the tables of a box's, a cylinder's and a capsule's added mass.

Each entry is a solve by the package's panel method, on 1,200 to 5,000 panels that crowd toward the edges.
A box's ratios are length over width and width over thickness; a round shape's is length over diameter.
It takes about a minute.
"""

import itertools
import json

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.bem.potential_flow import panel_added_mass
from pybullet_hydro.geometry.bem.tabulated import ROUND, TABLES, place
from pybullet_hydro.geometry.solid import Solid

FINENESS = 5  # Strips from a cube's edge to the middle of its face.
# The least and the greatest of each ratio, and the number of nodes.
RANGES = {
    "box": [(1.0, 256.0, 9), (1.0, 1024.0, 10)],
    "cylinder": [(1.0 / 1024.0, 256.0, 25)],
    "capsule": [(1.0 / 32.0, 256.0, 13)],
}


def from_edge(reach: float, thickness: float, fineness: int) -> Floats:
    """Return shares of `reach` that grow as squares within a thickness of the edge, then geometrically."""
    span = np.arcsinh(np.sqrt(reach / thickness))
    count = round(fineness * max(span / np.arcsinh(np.sqrt(0.5)), 1.0) ** 0.6)
    return (np.sinh(np.linspace(0.0, span, count + 1)) / np.sinh(span)) ** 2


def triangles(grid: Ints) -> Ints:
    """Diagonals alternate like a chequerboard, which keeps the mirrors."""
    quads = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=-1)
    is_odd = np.indices(quads.shape[:2]).sum(axis=0) % 2 == 1
    quads[is_odd] = np.roll(quads[is_odd], 1, axis=1)
    return quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def box_panels(sides: Floats, fineness: int) -> Solid:
    halves = [0.5 * side * (from_edge(0.5 * side, sides.min(), fineness) - 1.0) for side in sides]
    lines = [np.append(half, -half[-2::-1]) for half in halves]
    points = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1)
    numbers = np.arange(points.size // 3).reshape(points.shape[:3])
    turned = [numbers.transpose(np.roll([0, 1, 2], -axis)) for axis in range(3)]
    faces = [triangles(grid) for each in turned for grid in (each[0].T, each[-1])]
    return Solid(points.reshape(-1, 3), np.vstack(faces))


def round_panels(solid: Solid, fineness: int) -> Solid:
    """Keep the primitive's facets, and add rings on either side of where its ends meet its side."""
    rings, pole = solid.vertices[:-2], solid.vertices[-2]
    sides = np.count_nonzero(rings[:, 2] == rings[0, 2])
    rings = rings.reshape(-1, sides, 3)
    *cap, shoulder, middle = [np.tile(pole, (sides, 1)), *rings[: len(rings) // 2 + 1]]
    thickness = np.ptp(solid.vertices, axis=0).min()

    def toward(ring: Floats) -> Floats:
        shares = from_edge(float(np.linalg.norm(ring[0] - shoulder[0])), thickness, fineness)
        return shoulder + shares[:, None, None] * (ring - shoulder)

    half = np.array([*cap[:-1], *toward(cap[-1])[:0:-1], *toward(middle)])
    points = np.concatenate([half, half[-2::-1] * (1.0, 1.0, -1.0)])
    numbers = np.arange(points.size // 3).reshape(-1, sides)
    numbers[[0, -1]] = numbers[[0, -1], :1]
    return Solid(points.reshape(-1, 3), triangles(np.column_stack([numbers, numbers[:, 0]]).T))


def solved(kind: str, ratios: tuple[float, ...], fineness: int = FINENESS) -> Floats:
    """Return the diagonal at unit width. Equal sides get equal terms."""
    if kind == "box":
        sides = np.array([ratios[0], 1.0, 1.0 / ratios[1]])
        panels, is_alike = box_panels(sides, fineness), sides[:, None] == sides
    else:
        panels = round_panels(ROUND[kind](0.5, ratios[0]), fineness + 2)
        is_alike = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]])
    return (panel_added_mass(panels).diagonal().reshape(2, 3) @ is_alike / is_alike.sum(axis=0)).ravel()


def rounded(values: Floats) -> list[float]:
    return [float(f"{each:.5g}") for each in values]


def nodes(least: float, greatest: float, count: int) -> list[float]:
    """Return ratios at Chebyshev's places, so that the polynomial does not swing between them."""
    low, high = place(np.array([least, greatest]))
    places = low + (high - low) * np.sin(np.linspace(0.0, 0.5 * np.pi, count)) ** 2
    return rounded(np.exp(0.5 * np.sinh(places)))


def main() -> None:
    entries = []
    for kind, ranges in RANGES.items():
        ratios = [nodes(*each) for each in ranges]
        rows = ",\n".join(f"  {rounded(solved(kind, each))}" for each in itertools.product(*ratios))
        entries.append(f'"{kind}": {{"ratios": {json.dumps(ratios)}, "diagonals": [\n{rows}]}}')
    TABLES.write_text("{" + ",\n".join(entries) + "}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
