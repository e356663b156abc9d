"""What each link of a PyBullet body looks like, as a binary glTF file in the link's COM frame."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pybullet as p
import trimesh
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from pybullet_hydro.bullet.api import origins
from pybullet_hydro.bullet.shapes.colliders import Collider
from pybullet_hydro.bullet.shapes.inertial_frames import inertial_frame
from pybullet_hydro.bullet.shapes.link_poses import read_joints
from pybullet_hydro.bullet.shapes.mesh_files import MeshFile
from pybullet_hydro.bullet.shapes.primitives import PRIMITIVES, Part, primitive_solid
from pybullet_hydro.bullet.shapes.probing import Prober
from pybullet_hydro.bullet.shapes.spawn_registry import spawned_mould
from pybullet_hydro.bullet.shapes.visual_mesh import Painting
from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.cache.memory import Memo, digest
from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.booleans import convex_hull
from pybullet_hydro.geometry.transform import Transform
from pybullet_hydro.viewer.terrain import heightfield_triangles, plane_triangles

_ROUGHNESS = 0.55
GAMMA = 2.2  # PyBullet's colours are as a screen shows them, and the browser wants them linear.
_WHITE = (255, 255, 255)

_meshes: Memo[trimesh.Trimesh] = Memo(lambda mesh: len(mesh.faces))


class Visual(NamedTuple):
    """One entry of `getVisualShapeData`."""

    link: int
    part: Part
    color: tuple[float, ...]  # Red, green, blue and opacity, 0 to 1.


def visuals_of(client: int, body: int) -> list[Visual]:
    """Return a body's visual shapes. A link that was given none has its collision shapes here."""
    try:
        entries = p.getVisualShapeData(body, 0, client)
    except p.error:  # A body with no shape at all.
        return []
    return [Visual(each[1], Part(*each[2:7]), each[7]) for each in entries]


def link_models(client: int, body: int, visuals: list[Visual], up: str) -> dict[int, bytes]:
    """Return a file for each link that can be seen; -1 is the base."""
    models = {}
    with Prober(client, body, read_joints(client, body)) as prober:
        for link in {-1, *(each.link for each in visuals)}:
            own = [each for each in visuals if each.link == link]
            if meshes := [each for each in _link_meshes(prober, link, own, up) if each is not None]:
                models[link] = trimesh.Scene(meshes).export(file_type="glb", include_normals=True)
    return models


def _link_meshes(
    prober: Prober, link: int, visuals: list[Visual], up: str
) -> Iterator[trimesh.Trimesh | None]:
    client, body = prober.client, prober.body
    to_com = Transform.of(*inertial_frame(client, body, link)).inverse()
    if link == -1 and visuals and (mould := spawned_mould(client, body)) is not None:
        shape = mould.painting or mould.solid
        colors = _WHITE if mould.painting is None else mould.painting.colors
        yield _mesh(to_com.points(shape.vertices)[shape.faces], visuals[0].color, colors)
        return
    collider, unknown = Collider(prober, link, [each.part for each in visuals]), None
    for _, part, color in visuals:
        if part.kind in PRIMITIVES:
            if (solid := primitive_solid(part)) is not None:
                yield _mesh(to_com.points(solid.vertices)[solid.faces], color)
        elif part.kind == p.GEOM_PLANE:
            yield _mesh(plane_triangles((collider.listed or (part,))[0]), color)
        elif part.names_file and (meshes := _file_meshes(MeshFile.of(part, to_com), color)) is not None:
            yield from meshes
        elif part.kind == p.GEOM_MESH and (made := origins.link_visual(client, body, link)) is not None:
            scale, _, position, turn = made.placed
            yield _mesh(
                to_com.after(Transform.of(position, turn)).points(made.vertices * scale)[made.faces], color
            )
        else:
            unknown = color
    # PyBullet does not give back a mesh that was made in memory. If that was missed, draw its collider.
    if unknown is not None or not visuals:
        if any(part.kind == p.GEOM_HEIGHTFIELD for part in (*collider.visuals, *(collider.listed or ()))):
            yield _mesh(heightfield_triangles(client, body, link, up), unknown or (1.0,) * 4)
        elif unknown is not None:
            yield _mesh(_collider_triangles(collider), unknown)


def _collider_triangles(collider: Collider) -> Floats:
    solids = [primitive_solid(part) for part in collider.primitives]
    for points in collider.hulls:
        try:
            solids.append(convex_hull(points))
        except MeshError:  # It is flat.
            continue
    loose = collider.triangles() if collider.triangle_count else np.zeros((0, 3, 3))
    # Those are wound at random, and faces are smoothed together only if they are wound alike.
    is_down = np.cross(loose[:, 1] - loose[:, 0], loose[:, 2] - loose[:, 0])[:, 2] < 0.0
    loose[is_down] = loose[is_down, ::-1]
    return np.vstack([loose, *(each.vertices[each.faces] for each in solids if each is not None)])


def _file_meshes(file: MeshFile, color: tuple[float, ...]) -> list[trimesh.Trimesh | None] | None:
    """Return None if the file cannot be read."""
    try:
        triangles = file.searched_for().triangles()
    except MeshError:
        return None
    painted = _painted_meshes(file, color) if color[3] > 0.0 else []
    return painted or [_mesh(triangles, color)]


def _painted_meshes(file: MeshFile, color: tuple[float, ...]) -> list[trimesh.Trimesh | None]:
    """Return an OBJ's pieces with their own materials, or nothing if it has just one plain colour."""
    path = Path(file.path)
    if path.suffix.lower() != ".obj" or not path.is_file() or b"mtllib" not in path.read_bytes():
        return []
    try:
        pieces = list(trimesh.load_scene(path, process=False).geometry.values())
        materials = [each.visual.material for each in pieces]
    except Exception:  # trimesh raises all kinds for a bad file. Our own reader has its triangles.
        return []
    if len(pieces) == 1 and not _has_texture(materials[0]):
        return []
    meshes: list[trimesh.Trimesh | None] = []
    for piece, material in zip(pieces, materials, strict=True):
        vertices = piece.vertices @ file.matrix.T + file.offset
        if not _has_texture(material) or piece.visual.uv is None:
            meshes.append(_mesh(vertices[piece.faces], (*material.main_color[:3] / 255.0, color[3])))
        else:
            look = TextureVisuals(piece.visual.uv, _material(color, baseColorTexture=material.image))
            meshes.append(trimesh.Trimesh(vertices, piece.faces, visual=look, process=False))
    return meshes


def _has_texture(material: object) -> bool:
    """For a material that is missing, trimesh makes up a grey image, which has no file's format."""
    return getattr(getattr(material, "image", None), "format", None) is not None


def _mesh(
    triangles: Floats, color: tuple[float, ...], face_colors: Ints | tuple[int, ...] = _WHITE
) -> trimesh.Trimesh | None:
    if not len(triangles) or color[3] <= 0.0 or not np.isfinite(triangles).all():
        return None
    key = digest(triangles.tobytes(), np.array(color).tobytes(), np.array(face_colors).tobytes())
    return _meshes.get(key, lambda: _smoothed(triangles, color, face_colors))


def _smoothed(
    triangles: Floats, color: tuple[float, ...], face_colors: Ints | tuple[int, ...]
) -> trimesh.Trimesh:
    """The browser averages normals at each vertex, so faces share one only if they meet without a crease."""
    snapped = (triangles.reshape(-1, 3) / (np.ptp(triangles) or 1.0)).round(7) + 0.0
    _, first, shared = np.unique(snapped, axis=0, return_index=True, return_inverse=True)
    colors = np.broadcast_to(face_colors, (len(triangles), 3))
    painting = Painting(triangles.reshape(-1, 3)[first], shared.reshape(-1, 3), colors)
    linear = 255.0 * (np.repeat(colors, 3, axis=0) / 255.0) ** GAMMA
    corners = np.column_stack([shared.ravel(), painting.corner_normals().round(1) + 0.0, linear.round()])
    corners, faces = np.unique(corners, axis=0, return_inverse=True)
    look = TextureVisuals(material=_material(color))
    look.vertex_attributes["color"] = np.column_stack([corners[:, 4:], [255] * len(corners)]).astype(np.uint8)
    vertices = painting.vertices[corners[:, 0].astype(int)]
    return trimesh.Trimesh(vertices, faces.reshape(-1, 3), visual=look, process=False)


def _material(color: tuple[float, ...], **texture: object) -> PBRMaterial:
    factor = np.clip(color, 0.0, 1.0) ** (GAMMA, GAMMA, GAMMA, 1.0)
    return PBRMaterial(
        baseColorFactor=np.round(255.0 * factor).astype(np.uint8),
        alphaMode="BLEND" if color[3] < 1.0 else "OPAQUE",
        metallicFactor=0.0,
        roughnessFactor=_ROUGHNESS,
        doubleSided=True,
        **texture,
    )
