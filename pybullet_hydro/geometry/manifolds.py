"""Solids to and from manifold3d, in double precision."""

from typing import TYPE_CHECKING

import numpy as np

from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.solid import Solid

if TYPE_CHECKING:
    from manifold3d import Manifold


def to_manifold(solid: Solid, *, numbered: bool = False) -> "Manifold":
    """With `numbered`, a ray's hit tells the index of the solid's face."""
    import manifold3d

    mesh = manifold3d.Mesh64(
        np.array(solid.vertices, np.float64, order="C"),
        np.array(solid.faces, np.uint64, order="C"),
        face_id=np.arange(len(solid.faces), dtype=np.uint64) if numbered else None,
    )
    try:
        return manifold3d.Manifold(mesh)
    except manifold3d.ManifoldError as error:
        raise MeshError(
            f"A shape is not a closed surface ({error}). Pass it through Hull to repair it."
        ) from None


def from_manifold(manifold: "Manifold") -> Solid:
    mesh = manifold.to_mesh64()
    return Solid(np.array(mesh.vert_properties[:, :3], np.float64), np.array(mesh.tri_verts, np.int64))
