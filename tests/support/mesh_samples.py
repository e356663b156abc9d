"""Meshes built with trimesh and manifold3d alone, and measurements made with them."""

import manifold3d
import numpy as np
import trimesh


def mesh_of(vertices, faces):
    return trimesh.Trimesh(np.array(vertices, float), np.array(faces), process=False)


def cuboid(extents=(1, 1, 1), at=(0, 0, 0)):
    return trimesh.creation.box(extents).apply_translation(at)


def together(*meshes):
    return mesh_of(*trimesh.util.append_faces([m.vertices for m in meshes], [m.faces for m in meshes]))


def inside_out(mesh):
    return mesh_of(mesh.vertices, mesh.faces[:, ::-1])


def unshared(mesh):
    return mesh_of(mesh.triangles.reshape(-1, 3), np.arange(mesh.faces.size).reshape(-1, 3))


def deckless(mesh):
    return mesh_of(mesh.vertices, mesh.faces[mesh.face_normals[:, 2] < 0.99])


def as_manifold(mesh):
    return manifold3d.Manifold(manifold3d.Mesh64(np.array(mesh.vertices), np.array(mesh.faces, np.uint64)))


def as_trimesh(manifold):
    mesh = manifold.to_mesh64()
    return mesh_of(mesh.vert_properties, mesh.tri_verts)


def tub(wall=0.01):
    """The 2 x 1 x 0.5 m barge, hollowed out from above."""
    hollow = cuboid((2 - 2 * wall, 1 - 2 * wall, 0.5), (0, 0, wall))
    return as_trimesh(as_manifold(cuboid((2, 1, 0.5))) - as_manifold(hollow))


def below(mesh, level):
    """Return the part of a closed mesh under a waterline."""
    return as_trimesh(as_manifold(mesh).trim_by_plane((0, 0, -1), -level))


def random_pose(rng, reach=10.0):
    pose = trimesh.transformations.random_rotation_matrix(rng.random(3))
    pose[:3, 3] = rng.uniform(-reach, reach, 3)
    return pose
