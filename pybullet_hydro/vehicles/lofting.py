"""Triangle meshes through grids of points."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.checks import finite_array
from pybullet_hydro.core.errors import InputError

if TYPE_CHECKING:
    from trimesh import Trimesh


def sheet(points: ArrayLike) -> "Trimesh":
    """Return the open `trimesh.Trimesh` through a grid of points, (n, m, 3).

    It faces up if the first index runs along x and the second along y.
    """
    import trimesh

    grid = finite_array("sheet's points", points)
    if grid.ndim != 3 or grid.shape[2] != 3 or min(grid.shape[:2]) < 2:
        raise InputError(f"sheet's points must have shape (n, m, 3), at least 2 x 2, not {grid.shape}.")
    numbers = np.arange(grid.size // 3).reshape(grid.shape[:2])
    return trimesh.Trimesh(grid.reshape(-1, 3), _triangles(numbers), process=False)


def mirrored_loft(half_sections: Floats) -> "Trimesh":
    """Return the closed `trimesh.Trimesh` whose port side runs through sections, (n, m, 3).

    The sections go from stern to bow, and each from keel to deck, starting and ending at y = 0. The end
    ones are closed by flat faces. Both sides get the same triangles, so that drag has no sideways bias.
    """
    import trimesh

    ends = half_sections[[0, -1]].mean(axis=1, keepdims=True) * (1.0, 0.0, 1.0)
    hubs = np.repeat(ends, half_sections.shape[1], axis=1)
    port = np.concatenate([hubs[:1], half_sections, hubs[1:]])
    faces = _triangles(np.arange(port.size // 3).reshape(port.shape[:2]))
    vertices = port.reshape(-1, 3)
    mesh = trimesh.Trimesh(
        np.vstack([vertices, vertices * (1.0, -1.0, 1.0)]), np.vstack([faces[:, ::-1], faces + len(vertices)])
    )
    mesh.update_faces(mesh.nondegenerate_faces())
    return mesh


def _triangles(numbers: Ints) -> Ints:
    a, b, c, d = numbers[:-1, :-1], numbers[1:, :-1], numbers[1:, 1:], numbers[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
