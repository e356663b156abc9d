"""The own axes of each collision shape, in its link's COM frame. Coefficients per axis refer to them."""

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.shapes.colliders import Collider
from pybullet_hydro.bullet.shapes.inertial_frames import collider_frame
from pybullet_hydro.bullet.shapes.primitives import Part, nearest_to_identity
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.collision_shapes import ROUND, ROUND_ABOUT_Z, Source
from pybullet_hydro.geometry.solid import Solid

_SAME = 1e-4  # Relative to a box's size: single-precision rounding, with a margin.


def primitive_source(collider: Collider, part: Part, solid: Solid) -> Source:
    if part.kind != p.GEOM_BOX:
        return Source(solid, part.placement.rotation, ROUND if part.kind == p.GEOM_SPHERE else ROUND_ABOUT_Z)
    return Source(
        solid, _probed_box_axes(collider, part) if collider.listed is None else part.placement.rotation
    )


def _probed_box_axes(collider: Collider, box: Part) -> Floats:
    """Return the axes of a box that was found by probing, which cannot tell which edge is x.

    They are those of a matching visual box, or else the edges that lie nearest to the link's axes.
    """
    to_com = collider_frame(collider).inverse()
    for visual in collider.visuals:
        rotation, position = to_com.after(visual.placement)
        edges = np.abs(rotation.T @ box.placement.rotation) @ box.size
        errors = np.append(edges - visual.size, position - box.position)
        if visual.kind == p.GEOM_BOX and np.abs(errors).max() < _SAME * max(box.size):
            return rotation
    return to_com.rotation @ nearest_to_identity(to_com.rotation.T @ box.placement.rotation)


def unnamed_mesh_axes(collider: Collider, hull: int | None = None) -> Floats:
    """Return the axes of a mesh with no file to go by: one of the collider's hulls, or its concave mesh."""
    meshes = [part for part in collider.listed or () if part.kind == p.GEOM_MESH]
    if hull is not None and len(meshes) == len(collider.hulls):
        return meshes[hull].placement.rotation
    if len({part.orientation for part in meshes}) == 1:
        return meshes[0].placement.rotation
    return collider_frame(collider).rotation.T
