"""Wigley's parabolic hull."""

import numpy as np
import trimesh


def wigley(
    length: float, beam: float, draft: float, *, fullness: float = 0.0, freeboard: float | None = None
) -> trimesh.Trimesh:
    """Return a Wigley hull, wall-sided above its waterline at z = 0. A fullness of 0.2 is Journee's III."""
    u, z = np.linspace(-1, 1, 41), np.append(np.linspace(-draft, 0, 9), freeboard or draft)
    half = 0.5 * beam * np.outer((1 - u**2) * (1 + fullness * u**2), 1 - (np.minimum(z, 0) / draft) ** 2)
    x, z = np.meshgrid(0.5 * length * u, z, indexing="ij")
    vertices = np.vstack([np.column_stack([x.ravel(), side * half.ravel(), z.ravel()]) for side in (1, -1)])
    port = np.arange(half.size).reshape(half.shape)
    ring = np.hstack([port, port[:, ::-1] + half.size])
    a, b, c, d = ring[:-1, :-1], ring[:-1, 1:], ring[1:, 1:], ring[1:, :-1]
    # Diagonals are mirrored side to side and end to end, so that the mesh is as symmetric as the hull.
    mirrored = ((np.arange(a.shape[0]) >= 20)[:, None] ^ (np.arange(a.shape[1]) >= 9))[..., None]
    first = np.where(mirrored, np.stack([a, b, d], -1), np.stack([a, b, c], -1))
    second = np.where(mirrored, np.stack([b, c, d], -1), np.stack([a, c, d], -1))
    mesh = trimesh.Trimesh(vertices, np.vstack([first.reshape(-1, 3), second.reshape(-1, 3)]))
    mesh.update_faces(mesh.nondegenerate_faces() & (np.abs(mesh.triangles[:, :, 1]).max(axis=1) > 0))
    return mesh
