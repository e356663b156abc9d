"""`Hull`: a mesh, from a file or from trimesh, as a closed solid."""

import os
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite_array, named_options, positive, vector, whole_number
from pybullet_hydro.core.errors import InputError, MeshError
from pybullet_hydro.geometry.formats.common import Contents, Unreadable
from pybullet_hydro.geometry.formats.load import read_file, turn_to_z
from pybullet_hydro.geometry.prepare import prepare

if TYPE_CHECKING:
    from trimesh import Trimesh
    from trimesh.parent import Geometry

# `Geometry` is the base class of `trimesh.Trimesh` and `trimesh.Scene`, and what `trimesh.load` returns.
MeshLike: TypeAlias = Union[str, os.PathLike[str], "Geometry"]


@named_options
class Hull:
    """A mesh as a closed solid: repaired, reduced once, in metres and with z up.

    Args:
        mesh: The path of an STL, OBJ, PLY, OFF, DAE, glTF, GLB, 3MF, GDF or STEP file, which may be gzipped;
            or a `trimesh.Trimesh`.
        scale: One factor, or one for each of the file's axes; 0.001 for millimetres. Negative mirrors.
        up: The file's upward axis, "x", "y" or "z". By default the format's own, else z.
        open_top: An open boat: it displaces all that lies below its rim, until the rim goes under.
        max_triangles: The most to keep, at least 4. None keeps all.

    Attributes:
        changes: What repair and reduction did, in order. Empty for a clean mesh within the limit.
    """

    def __init__(
        self,
        mesh: MeshLike,
        *,
        scale: ArrayLike = 1.0,
        up: str | None = None,
        open_top: bool = False,
        max_triangles: int | None = 2000,
    ) -> None:
        factors = _scale_factors(scale)
        turn = None if up is None else turn_to_z(up)
        if not isinstance(open_top, bool | np.bool_):
            raise InputError(f"open_top must be True or False, not {open_top!r}.")
        if max_triangles is not None:
            max_triangles = whole_number("max_triangles", max_triangles, 4)

        contents, name = _contents(mesh)
        if turn is None:
            turn = turn_to_z(contents.up)
        faces = contents.faces if np.sign(factors).prod() > 0.0 else contents.faces[..., ::-1]
        with np.errstate(invalid="ignore", over="ignore"):  # What is not finite is refused by name below.
            vertices = (contents.vertices * factors) @ turn.T
        self._solid, self.changes = prepare(
            vertices, faces, name=name, open_top=bool(open_top), max_triangles=max_triangles
        )

    def __repr__(self) -> str:
        extents = " x ".join(f"{extent:.4g}" for extent in np.ptp(self._solid.vertices, axis=0))
        return f"<Hull: {extents} m, {self.volume:.4g} m^3, {len(self._solid.faces):,} triangles>"

    @property
    def volume(self) -> float:
        """The volume displaced when wholly under water [m^3]."""
        return self._solid.volume

    @property
    def mesh(self) -> "Trimesh":
        """The solid as a new `trimesh.Trimesh`; editing it leaves the hull as it is."""
        import trimesh

        return trimesh.Trimesh(self._solid.vertices.copy(), self._solid.faces.copy(), process=False)

    def projected_area(self, direction: ArrayLike) -> float:
        """Return the area of the hull's shadow along `direction` [m^2]."""
        from pybullet_hydro.geometry.silhouette import projected_area

        along = np.array(vector("direction", direction))
        if not along.any():
            raise InputError("direction must not be zero; pass the way to look along, such as (1, 0, 0).")
        along /= np.abs(along).max()
        return projected_area(self._solid, along / np.linalg.norm(along))

    @named_options
    def added_mass(self, *, density: float = 1000.0, about: ArrayLike | None = None) -> Floats:
        """Return the 6 x 6 added mass deep under water, in the hull's axes [kg, kg m, kg m^2].

        Args:
            density: The water's [kg/m^3].
            about: The point whose velocity and moments the matrix relates; by default the centroid.
        """
        from pybullet_hydro.geometry.bem.added_mass import added_mass

        density = positive("density", density)
        arm = np.zeros(3) if about is None else self._solid.centroid - vector("about", about)
        # The centroid moves at v + w x arm.
        to_centroid = np.eye(6)
        to_centroid[:3, 3:] = np.cross(np.eye(3), arm).T
        return density * to_centroid.T @ added_mass(self._solid) @ to_centroid


HullLike: TypeAlias = Hull | MeshLike


def as_hull(source: HullLike, *, max_triangles: int | None) -> Hull:
    """Return a `Hull` as it is, or make one of a path or a `trimesh.Trimesh`."""
    return source if isinstance(source, Hull) else Hull(source, max_triangles=max_triangles)


def _scale_factors(scale: ArrayLike) -> Floats:
    factors = finite_array("scale", scale)
    if factors.shape not in ((), (3,)) or not factors.all():
        raise InputError(f"scale must be one number or three, none of them zero, not {scale!r:.80}.")
    return factors * np.ones(3)


def _contents(mesh: MeshLike) -> tuple[Contents, str]:
    """Return the triangles, and the name that messages call them by."""
    if isinstance(mesh, str | os.PathLike):
        return read_file(mesh), f'"{mesh}"'
    if isinstance(mesh, Hull):
        raise InputError("mesh is a Hull already. Use it as it is, or pass its .mesh to make another.")
    if hasattr(mesh, "graph") and hasattr(mesh, "geometry"):  # What trimesh.load gives for many files.
        from pybullet_hydro.geometry.formats.scenes import scene_triangles

        try:
            return scene_triangles(mesh), "The scene"
        except Unreadable as problem:
            raise MeshError(f"The scene {problem}") from None
    if hasattr(mesh, "vertices") and hasattr(mesh, "faces"):
        return Contents(
            np.asarray(mesh.vertices, np.float64).reshape(-1, 3), np.asarray(mesh.faces)
        ), "The mesh"
    raise InputError(f"mesh must be the path of a mesh file or a trimesh.Trimesh, not {mesh!r:.80}.")
