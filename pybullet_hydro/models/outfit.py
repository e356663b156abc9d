"""How a model feels the water: the shapes of its links, their settings, and its devices."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, get_args

import numpy as np

from pybullet_hydro.core.errors import InputError, MeshError
from pybullet_hydro.devices.foil import Foil
from pybullet_hydro.engine.packing.dummies import SMALL
from pybullet_hydro.engine.packing.settings import Settings
from pybullet_hydro.forces.defaults import DEFAULT_FORCES
from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.booleans import union
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.models.description import Link, Model, Shape
from pybullet_hydro.models.meshes import mesh_triangles, solid_of
from pybullet_hydro.models.tags.plugins import read_tags
from pybullet_hydro.models.tags.stated import Fitting, Hold, Stated, Volume

Hydrodynamics = Literal["auto", "collision", "visual"]

_NO_VOLUME = 1e-12  # [m^3] For a link that has coefficients but no buoyancy.
_PROBE = 0.1  # [m] The side of a cube that tells when a link with no shape at all is under water.


class StatedHull(NamedTuple):
    """A link's settings from the tags, and the solid, in its frame, whose wet share scales them."""

    settings: Settings
    solid: Solid


@dataclass(eq=False)
class Outfit:
    """All by the names of links and joints."""

    model: Model  # Less the visuals that cannot be read.
    shapes: dict[str, tuple[Shape, ...]]  # What the water meets, unless there are `hulls`.
    hulls: dict[str, StatedHull] = field(default_factory=dict)
    fittings: list[Fitting] = field(default_factory=list)
    holds: dict[str, Hold] = field(default_factory=dict)
    density: float | None = None  # Of the water that the file was made for, if it says.
    unused: list[str] = field(default_factory=list)

    @property
    def hinged_fins(self) -> list[str]:
        """The links for which a foil stands, so that their shapes need give no lift or drag."""
        hinged = {joint.child for joint in self.model.joints if joint.kind == "revolute"}
        foils = (each for each in self.fittings if isinstance(each.device, Foil) and each.device.max_angle)
        return [each.link for each in foils if each.link in hinged]

    @property
    def dummy_propellers(self) -> list[str]:
        """The propellers' links that nothing would turn: the water meets no more than a speck of them."""
        shafts = (each.shaft for each in self.fittings if each.shaft and each.shaft.name not in self.holds)
        return [k.child for k in shafts if all(map(self._is_bare, self.model.rigid_group(k.child)))]

    def _is_bare(self, link: Link) -> bool:
        if self.hulls:
            solids = [self.hulls[link.name].solid] if link.name in self.hulls else []
        else:
            solids = usable_solids(self.shapes[link.name], [])
        return all(np.abs(solid.vertices).max() < SMALL for solid in solids)

    @property
    def warning(self) -> str | None:
        if not self.unused:
            return None
        lines = "".join(f"\n  {each}" for each in dict.fromkeys(self.unused))
        return f'"{self.model.file}" is loaded without:{lines}'


def fit_out(model: Model, hydrodynamics: Hydrodynamics = "auto") -> Outfit:
    if not isinstance(hydrodynamics, str) or hydrodynamics not in get_args(Hydrodynamics):
        raise InputError(f'hydrodynamics must be "auto", "collision" or "visual", not {hydrodynamics!r:.80}.')
    stated, unused = read_tags(model), list(model.unused)
    links = [replace(k, visuals=tuple(s for s in k.visuals if _is_readable(s, unused))) for k in model.links]
    shapes = {link.name: link.collisions for link in links}
    if hydrodynamics == "visual":
        if not any(link.visuals for link in links):
            raise InputError(
                f'"{model.file}" has no visual that can be read, so hydrodynamics="visual" has nothing to '
                f'work from. Use "collision". {" ".join(unused[len(model.unused) :][:1])}'.strip()
            )
        for link, given in zip(links, model.links, strict=True):
            if len(link.visuals) == len(given.visuals):
                shapes[link.name] = link.visuals
            else:
                unused.append(f'the visuals of "{link.name}" as its shape: its collision shapes stand in')
    hulls = _stated_hulls(stated) if hydrodynamics == "auto" and stated.describes_hull else {}
    for name in () if hulls else shapes:
        usable_solids(shapes[name], unused)  # So that a mesh's problems show now, and not at some step.
    unused += stated.unused
    return Outfit(
        replace(model, links=links), shapes, hulls, stated.fittings, stated.holds, stated.density, unused
    )


def _is_readable(shape: Shape, unused: list[str]) -> bool:
    try:
        return shape.kind != "mesh" or bool(np.abs(mesh_triangles(shape)[0]).max() < np.finfo(np.float32).max)
    except MeshError as error:
        unused.append(f"a visual: {error}")
        return False


def usable_solids(shapes: tuple[Shape, ...], unused: list[str]) -> list[Solid]:
    solids = []
    for shape in shapes:
        try:
            solids.append(solid_of(shape))
        except MeshError as error:
            unused.append(f"the volume of a shape: {error}")
    return solids


def _stated_hulls(stated: Stated) -> dict[str, StatedHull]:
    """Links that are fixed together float as one hull, on the first of them that has coefficients."""
    model, hulls = stated.model, {}
    for group in {links[0].name: links for k in model.links if (links := model.rigid_group(k.name))}.values():
        volumes = [each for link in group for each in _volumes(stated, link)]
        carriers = [k for k in group if k.name in stated.added_masses or k.name in stated.forces]
        for link in carriers or (group[:1] if volumes else []):
            hulls[link.name], volumes = _hull(stated, link, volumes), []
    return hulls


def _volumes(stated: Stated, link: Link) -> list[Volume]:
    """Unless a tag states the buoyancy, it is Gazebo's: the sum of the collision shapes, overlaps and all."""
    volumes = stated.volumes.get(link.name, [])
    if not volumes and (link.name in stated.buoyant if stated.buoyant is not None else not stated.volumes):
        solids = map(link.pose.solid, usable_solids(link.collisions, stated.unused))
        volumes = [Volume(solid.volume, solid.centroid, solid) for solid in solids]
    return [*volumes, *stated.bladders.get(link.name, ())]


def _hull(stated: Stated, link: Link, volumes: list[Volume]) -> StatedHull:
    """What no tag of the model states, be it drag or added mass, comes from the shape."""
    solids = [each.solid for each in volumes if each.solid is not None]
    for links in ([link], stated.model.rigid_group(link.name)):
        solids = solids or [
            k.pose.solid(each) for k in links for each in usable_solids(k.collisions, stated.unused)
        ]
    volume, to_link = sum(each.volume for each in volumes), link.pose.inverse()
    center = link.inertial.center
    if volume > _NO_VOLUME:
        center = to_link.points(np.sum([each.volume * each.center for each in volumes], axis=0) / volume)
    probe = primitives.box([max(np.cbrt(volume), _PROBE)] * 3).transformed(np.eye(3), center)
    added_mass = stated.added_masses.get(link.name) if stated.added_masses else "auto"
    settings = Settings.checked(
        stated.forces.get(link.name, ()) if stated.has_damping else DEFAULT_FORCES,
        None if isinstance(added_mass, np.ndarray) and not added_mass.any() else added_mass,
        max(volume, _NO_VOLUME),
        center,
    )
    return StatedHull(replace(settings, is_for_body=False), to_link.solid(union(solids)) if solids else probe)
