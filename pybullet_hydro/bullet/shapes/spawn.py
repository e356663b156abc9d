"""Making a PyBullet body of a hull."""

import sys
from typing import TYPE_CHECKING

import numpy as np
import pybullet as p
from numpy.typing import ArrayLike

from pybullet_hydro.bullet.api.clients import Client, client_id
from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.api.mesh_lists import lent_indices, lent_rows
from pybullet_hydro.bullet.shapes.primitives import nearest_to_identity
from pybullet_hydro.bullet.shapes.probing import directions
from pybullet_hydro.bullet.shapes.spawn_registry import Mould, find_mould, record_body
from pybullet_hydro.bullet.shapes.stored_files import stored_hulls
from pybullet_hydro.bullet.shapes.visual_mesh import Painting
from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite_array, named_options, positive, vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.geometry.booleans import convex_hull
from pybullet_hydro.geometry.decimate.reduce import reduce
from pybullet_hydro.geometry.hull import HullLike, as_hull
from pybullet_hydro.geometry.open_top import around_well
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.transform import quaternion_of

if TYPE_CHECKING:
    from trimesh.parent import Geometry

_MAX_COLLIDER_POINTS = 2048  # PyBullet scans them all at each step of each contact query.
_MAX_WELL_POINTS = 40  # An open boat has about as many convex pieces, each of which costs time in a contact.
# A mesh in memory must fit one message to PyBullet, which is eight times smaller on macOS.
_MAX_FACETED_TRIANGLES, _MAX_SMOOTH_TRIANGLES = (
    (2_700, 10_000) if sys.platform == "darwin" else (40_000, 160_000)
)
_ROUNDING = 0.01  # The fraction by which a flat body's rounded moments may break the triangle inequality.
_COLOR = (0.9, 0.55, 0.15, 1.0)


@named_options
def spawn(
    hull: HullLike,
    *,
    mass: float,
    center_of_mass: ArrayLike | None = None,
    inertia: ArrayLike | None = None,
    position: ArrayLike = (0.0, 0.0, 0.0),
    orientation: ArrayLike = (0.0, 0.0, 0.0, 1.0),
    visual: "Geometry | None" = None,
    client: Client = 0,
) -> int:
    """Make a PyBullet body that the water knows by its true shape, and return its id.

    It is drawn as the mesh is, and collides as the mesh's convex hull. An open boat's is hollow, so that
    cargo stands on its floor.

    Args:
        hull: A `Hull`, a mesh file or a `trimesh.Trimesh`.
        mass: In kg.
        center_of_mass: In the mesh's frame [m]. By default the solid's centroid.
        inertia: About the centre of mass, in the mesh's axes [kg m^2]: three moments, or a 3 x 3 tensor,
            whose principal axes then become PyBullet's base axes. By default the uniform solid's moments.
        position: Where the mesh's origin goes [m].
        orientation: Of the mesh's axes, as a quaternion (x, y, z, w).
        visual: A `trimesh.Trimesh` to draw in place of the hull, with its face or vertex colours.
        client: A client id or a `BulletClient`.
    """
    number = client_id(client)
    mass = positive("spawn's mass", mass)
    position = vector("spawn's position", position)
    orientation = unit_quaternion("spawn's orientation", orientation)
    center = None if center_of_mass is None else vector("spawn's center_of_mass", center_of_mass)
    principal = None if inertia is None else _principal_inertia(inertia)
    painting = None if visual is None else Painting.of(visual)
    solid = as_hull(hull, max_triangles=2000)._solid
    if center is not None:
        offset = np.linalg.norm(solid.centroid - center) / np.ptp(solid.vertices, axis=0).max()
        limits.CENTER_OFFSET.check("The distance of the centre of mass from the hull", float(offset))
    moments, axes = principal or (mass * (np.trace(solid.covariance) - np.diag(solid.covariance)), np.eye(3))

    look = "" if painting is None else painting.key
    if (mould := find_mould(number, solid, look)) is None:
        shape, texture = (_visual(number, solid), -1) if painting is None else painting.load(number)
        mould = Mould(solid, number, _collider(number, solid), shape, look, texture, painting)
    body: int = p.createMultiBody(
        mass,
        mould.collision_shape,
        mould.visual_shape,
        position,
        orientation,
        baseInertialFramePosition=center or solid.centroid.tolist(),
        baseInertialFrameOrientation=quaternion_of(axes).tolist(),
        physicsClientId=number,
    )
    p.changeDynamics(body, -1, localInertiaDiagonal=moments.tolist(), physicsClientId=number)
    if mould.texture >= 0:
        p.changeVisualShape(body, -1, textureUniqueId=mould.texture, physicsClientId=number)
    record_body(mould, body)
    return body


def unit_quaternion(name: str, orientation: ArrayLike) -> list[float]:
    quaternion = np.array(vector(f"{name}, a quaternion (x, y, z, w),", orientation, 4))
    length = np.linalg.norm(quaternion)
    if not 0.0 < length < np.inf:
        raise InputError(f"{name} {orientation!r} is no rotation; upright is (0, 0, 0, 1).")
    return (quaternion / length).tolist()


def _principal_inertia(inertia: ArrayLike) -> tuple[Floats, Floats]:
    """Return the principal moments, and their axes as columns, as near to the mesh's axes as can be."""
    given = finite_array("spawn's inertia", inertia)
    if given.shape not in ((3,), (3, 3)):
        raise InputError(f"spawn's inertia must be three moments or a 3 x 3 tensor, not {inertia!r:.80}.")
    tensor, axes = np.diag(given) if given.ndim == 1 else given, np.eye(3)
    rounding = 1e-9 * np.abs(tensor).max()
    if np.abs(tensor - tensor.T).max() > 1e3 * rounding:
        raise InputError(f"spawn's inertia tensor must be symmetric, and {tensor.tolist()} is not.")
    if np.abs(tensor - np.diag(np.diag(tensor))).max() > rounding:
        axes = nearest_to_identity(np.linalg.eigh(0.5 * (tensor + tensor.T))[1])
    moments = np.diag(axes.T @ tensor @ axes)
    if moments.min() <= 0.0 or moments.max() > (1.0 + _ROUNDING) * (moments.sum() - moments.max()):
        raise InputError(
            f"No body has the principal moments of inertia {moments.tolist()}: each must be above zero "
            "and no more than the other two together. "
            "Check spawn's inertia, or leave it out to get a uniform solid's."
        )
    return moments, axes


def _collider(client: int, solid: Solid) -> int:
    points = _extremes(solid.vertices, _MAX_COLLIDER_POINTS)
    if solid.opening is not None and solid.opening.well is not None:
        well = convex_hull(_extremes(solid.opening.well, _MAX_WELL_POINTS))
        if pieces := around_well(convex_hull(points), well):
            file = str(stored_hulls(pieces))
            return p.createCollisionShape(p.GEOM_MESH, fileName=file, physicsClientId=client)
    return p.createCollisionShape(p.GEOM_MESH, vertices=lent_rows("vertices", points), physicsClientId=client)


def _extremes(points: Floats, most: int) -> Floats:
    """Keep the extreme points of the cloud scaled to a cube, so that a slender hull keeps its sides."""
    if len(points) <= most:
        return points
    squeezed = points / np.ptp(points, axis=0)
    along = np.vstack([np.eye(3), -np.eye(3), directions(most - 6)])
    return points[np.unique([np.argmax(squeezed @ direction) for direction in along])]


def _visual(client: int, solid: Solid) -> int:
    solid = reduce(solid, _MAX_SMOOTH_TRIANGLES)
    vertices, indices, normals = solid.vertices, solid.faces.ravel(), np.repeat(solid.area_vectors, 3, axis=0)
    if (
        len(solid.faces) <= _MAX_FACETED_TRIANGLES
    ):  # Each face gets its own corners, so that edges stay sharp.
        vertices, indices = vertices[indices], np.arange(len(indices))
    else:
        normals = np.column_stack([np.bincount(indices, column, len(vertices)) for column in normals.T])
    normals = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
    # The mould has the mesh, so no copy need be noted for as long as the world lasts.
    return original("createVisualShape")(
        p.GEOM_MESH,
        vertices=lent_rows("vertices", vertices),
        indices=lent_indices(indices),
        normals=lent_rows("normals", normals),
        rgbaColor=_COLOR,
        physicsClientId=client,
    )
