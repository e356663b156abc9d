"""A coloured mesh as one visual shape.

PyBullet gives a link one colour, and links cost time in each step. So the colours go into a small texture,
and each face points at its own patch of it.
"""

import hashlib
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.api.mesh_lists import lent_indices, lent_rows
from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.checks import finite_array
from pybullet_hydro.core.errors import InputError

if TYPE_CHECKING:
    from trimesh import Trimesh

_CREASE = np.cos(np.radians(35.0))  # Faces that meet more sharply than this keep their edge.
_PATCHES, _PATCH_PIXELS = 32, 8  # A side of the texture; a patch is wide so that filtering does not blur it.
# A mesh in memory must fit one message to PyBullet.
_MAX_CORNERS, _MAX_TRIANGLES = (8_000, 10_000) if sys.platform == "darwin" else (80_000, 100_000)


@dataclass(frozen=True, eq=False)
class Painting:
    vertices: Floats
    faces: Ints
    colors: Ints  # Red, green and blue of each face, 0 to 255.

    @classmethod
    def of(cls, mesh: "Trimesh") -> "Painting":
        if not all(hasattr(mesh, name) for name in ("vertices", "faces", "visual")) or not len(mesh.faces):
            raise InputError(f"spawn's visual must be a trimesh.Trimesh with faces, not {mesh!r:.80}.")
        look = mesh.visual.to_color() if mesh.visual.kind == "texture" else mesh.visual
        faces = np.asarray(mesh.faces, np.int64)
        colors = look.vertex_colors[faces[:, 0]] if look.kind == "vertex" else look.face_colors
        return cls(finite_array("spawn's visual", mesh.vertices), faces, np.array(colors[:, :3], np.int64))

    @property
    def key(self) -> str:
        return hashlib.sha1(
            self.vertices.tobytes() + self.faces.tobytes() + self.colors.tobytes()
        ).hexdigest()

    def load(self, client: int) -> tuple[int, int]:
        """Return a new visual shape, and the texture to give each body that has it."""
        palette, patch_of_face = _palette(self.colors)
        row, column = np.divmod(np.repeat(patch_of_face, 3), _PATCHES)
        uvs = np.column_stack([column + 0.5, _PATCHES - row - 0.5]) / _PATCHES
        corners = np.hstack([self.vertices[self.faces.ravel()], self.corner_normals().round(3), uvs])
        corners, indices = np.unique(corners, axis=0, return_inverse=True)
        if len(corners) > _MAX_CORNERS or len(self.faces) > _MAX_TRIANGLES:
            raise InputError(
                f"spawn's visual has {len(self.faces):,} triangles with {len(corners):,} corners, and "
                f"PyBullet takes {_MAX_TRIANGLES:,} with {_MAX_CORNERS:,}. Reduce it, or load it from a URDF."
            )
        shape = original("createVisualShape")(
            p.GEOM_MESH,
            vertices=lent_rows("vertices", corners[:, :3]),
            indices=lent_indices(indices),
            normals=lent_rows("normals", corners[:, 3:6]),
            uvs=lent_rows("uvs", corners[:, 6:]),
            rgbaColor=(1.0, 1.0, 1.0, 1.0),
            specularColor=(0.2, 0.2, 0.2),
            physicsClientId=client,
        )
        return shape, _texture(client, palette)

    def corner_normals(self) -> Floats:
        """Return, for each corner, the mean normal of the faces there that meet its face without a crease."""
        from scipy import sparse

        a, b, c = self.vertices[self.faces].transpose(1, 0, 2)
        own = np.repeat(_unit(np.cross(b - a, c - a)), 3, axis=0)
        count = len(own)
        at_vertex = sparse.csr_matrix((np.ones(count), (np.arange(count), self.faces.ravel())))
        pairs = (at_vertex @ at_vertex.T).tocoo()
        pairs.data = 1.0 * (np.einsum("ni,ni->n", own[pairs.row], own[pairs.col]) > _CREASE)
        return _unit(pairs @ own)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-300)


def _palette(colors: Ints) -> tuple[Ints, Ints]:
    """Return the distinct colours, made coarser until they fit the texture, and each face's index."""
    for step in (1, 4, 8, 16, 32):
        palette, which = np.unique(colors // step * step + step // 2, axis=0, return_inverse=True)
        if len(palette) <= _PATCHES**2:
            break
    return palette, which.ravel()


def _texture(client: int, palette: Ints) -> int:
    from PIL import Image

    patches = np.resize(palette, (_PATCHES, _PATCHES, 3)).astype(np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "palette.png")
        Image.fromarray(patches.repeat(_PATCH_PIXELS, axis=0).repeat(_PATCH_PIXELS, axis=1)).save(path)
        return p.loadTexture(path, physicsClientId=client)
