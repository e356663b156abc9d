"""Decides which parts stand for a body's links.

Links that are fixed together and touch become one part, and hulls that lie apart become several. So a
body moves alike however its shape is divided among links.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.cache.memory import Memo
from pybullet_hydro.core.vectors import ZERO, Vec, get3
from pybullet_hydro.engine.packing.hull_mesh import HullSurface
from pybullet_hydro.engine.packing.scaled_hulls import ScaledSurface
from pybullet_hydro.engine.packing.settings import Settings
from pybullet_hydro.engine.packing.tree import Tree
from pybullet_hydro.geometry.clusters import clusters, nearest_cluster, shells, with_faces, without_specks
from pybullet_hydro.geometry.collision_shapes import Source, placed_sources
from pybullet_hydro.geometry.link_shape import LinkShape
from pybullet_hydro.geometry.scaling import Scaling, unscaled
from pybullet_hydro.geometry.solid import Opening, Solid
from pybullet_hydro.geometry.transform import Transform

# Of a body's area. Even where the rest is streamlined, a bluff shape so small has under 0.1% of the drag.
TOKEN_AREA = 1e-5


@dataclass(frozen=True)
class PartPlan:
    link: int  # The link that carries it.
    members: frozenset[int]  # The links whose surface it holds.
    surface: HullSurface
    settings: Settings
    has_surface: bool = True  # False if it only holds the values that the user gave for a whole body.
    solidity: float = 1.0  # Its share of a volume that was given for a whole body, over its own.
    shift: Vec = ZERO  # Of its centre of buoyancy, toward one that was so given; in its link's COM frame.
    overlaps: bool = False  # It may lie in other hulls of its body, and they in it.
    has_given_buoyancy: bool = False  # The user's volume or centre holds, however its links overlap.

    def is_tuning_of(self, other: "PartPlan") -> bool:
        """Whether the two differ in nothing but their models' coefficients."""
        is_alike = vars(self) | {"settings": other.settings} == vars(other)
        return is_alike and self.settings.is_tuning_of(other.settings)


class _Member(NamedTuple):
    link: int
    shape: LinkShape


_Cluster = tuple[int, frozenset[int], HullSurface]  # The carrying link, the links held, and the surface.
_GRIDS = 4000  # The memory of a surface's distances and voxels, in triangles. Only a jointed body's have any.


def _triangles(surface: HullSurface) -> int:
    return len(surface.solid.faces) + len(surface.hull.faces) + _GRIDS * (surface.assembly is not None)


_wholes: Memo[HullSurface] = Memo(_triangles)
_groups: Memo[list[_Cluster]] = Memo(lambda found: sum(_triangles(surface) for _, _, surface in found))


def plan_parts(
    tree: Tree, shapes: Mapping[int, LinkShape], settings: Mapping[int, Settings], only: int | None = None
) -> list[PartPlan]:
    """Return the parts for the links in `settings`; with `only`, parts that hold just that link.

    Links with the very same `Settings` were set together, as a whole body.
    """
    plans = []
    for shared in dict.fromkeys(settings.values()):
        members = tuple(
            _Member(link, shapes[link]) for link in settings if settings[link] is shared and link in shapes
        )
        each, solidity, shifts = shared, 1.0, {}
        overlaps = all(member.shape.assembly is not None for member in members)
        is_given = shared.displaced_volume is not None or shared.buoyancy_center is not None
        plan = functools.partial(PartPlan, overlaps=overlaps, has_given_buoyancy=is_given)
        if members and shared.describes_whole:
            carrier = 0 if shared.is_for_body else members[0].link
            tokens = _jointed_tokens(tree, members, carrier)
            solids = tuple(member for member in members if member not in tokens)
            is_rigid = all(tree.groups[member.link] == tree.groups[carrier] for member in solids)
            whole = _whole_surface(tree, solids, carrier, is_rigid)
            links = frozenset(member.link for member in solids)
            each, once = shared.divided()
            solidity = (shared.displaced_volume or whole.solid.volume) / whole.solid.volume
            if is_rigid and (only is None or links == {carrier}):
                of_whole, members = plan(carrier, links | {carrier}, whole, shared), tokens
            else:
                of_whole = PartPlan(carrier, frozenset({carrier}), whole, once, has_surface=False)
                shifts = _buoyancy_shifts(tree, solids, carrier, whole.solid, shared)
            if only in (None, carrier):
                plans.append(of_whole)
        members = tuple(member for member in members if only in (None, member.link))
        for group in dict.fromkeys(tree.groups[member.link] for member in members):
            together = tuple(member for member in members if tree.groups[member.link] == group)
            surfaces = _group_surfaces(together, any(model._joins_hulls for model in each.models))
            for link, links, surface in surfaces:
                shift = get3(shifts[link].tolist()) if link in shifts else ZERO
                plans.append(plan(link, links, surface, each, solidity=solidity, shift=shift))
    return plans


def _jointed_tokens(tree: Tree, members: tuple[_Member, ...], carrier: int) -> tuple[_Member, ...]:
    """Return the members on joints that are too small to keep the body from being one rigid part."""
    areas = [np.linalg.norm(member.shape.solid.area_vectors, axis=1).sum() for member in members]
    return tuple(
        member
        for member, area in zip(members, areas, strict=True)
        if area < TOKEN_AREA * sum(areas) and tree.groups[member.link] != tree.groups[carrier]
    )


def _buoyancy_shifts(
    tree: Tree, members: tuple[_Member, ...], carrier: int, whole: Solid, settings: Settings
) -> dict[int, Floats]:
    """Return how far each link's centre of buoyancy must move for the body's, at rest, to be the given one.

    The floats that set a vehicle's trim are on its frame, so an arm keeps the centre of its own shape. But
    the frame's centre moves no farther than the frame reaches, and all links share what is then left.
    """
    if settings.buoyancy_center is None:
        return {}
    offset = (
        tree.links[carrier].inertial.inverse().points(np.array(settings.buoyancy_center)) - whole.centroid
    )
    frame = {link: shape for link, shape in members if tree.groups[link] == tree.groups[carrier]}
    of_all, of_frame = offset, np.zeros(3)
    if frame and offset.any():
        solid = _joined([tree.relative(carrier, link).solid(shape.solid) for link, shape in frame.items()])
        needed = offset * whole.volume / solid.volume
        reach = np.linalg.norm(solid.vertices - solid.centroid, axis=1).max()
        share = min(1.0, float(reach / np.linalg.norm(needed)))
        of_all, of_frame = (1.0 - share) * offset, share * needed
    return {
        link: tree.relative(link, carrier).rotation @ (of_all + of_frame * (link in frame))
        for link, _ in members
    }


def hull_sets(plans: Sequence[PartPlan]) -> list[frozenset[int]]:
    """Return the links of these parts, in the least sets such that no part holds links of two."""
    sets: list[frozenset[int]] = []
    for plan in plans:
        joined = plan.members.union(*(each for each in sets if each & plan.members))
        sets = [*(each for each in sets if not each & joined), joined]
    return sets


def _whole_surface(tree: Tree, members: tuple[_Member, ...], carrier: int, is_rigid: bool) -> HullSurface:
    frames = [tree.relative(carrier, member.link) for member in members]
    originals, scale = _originals(members)
    placed = [Transform(each.rotation, np.array(unscaled(each.offset.tolist(), scale))) for each in frames]
    key = originals, tuple(np.append(*frame).tobytes() for frame in placed), is_rigid
    whole = _wholes.get(key, lambda: _joined_surface(originals, placed, is_rigid))
    return (
        whole
        if scale == 1.0
        else _wholes.get((whole, scale), lambda: ScaledSurface.of(whole, Scaling(scale)))
    )


def _originals(members: tuple[_Member, ...]) -> tuple[tuple[_Member, ...], float]:
    """Return the members as they were before all were scaled alike, and that scale."""
    if len({shape.scale for _, shape in members}) > 1:
        return members, 1.0
    return tuple(_Member(link, shape.original or shape) for link, shape in members), members[0].shape.scale


def _joined_surface(members: tuple[_Member, ...], placed: list[Transform], is_rigid: bool) -> HullSurface:
    solid = _joined([frame.solid(member.shape.solid) for frame, member in zip(placed, members, strict=True)])
    first = members[0].shape
    hull = solid
    if is_rigid and first.group is not first.solid:
        hull = placed[0].after(_from_group(first)).solid(first.group)
    hull = without_specks(hull)
    return HullSurface(
        solid,
        np.concatenate([member.shape.exposed for member in members]),
        hull,
        hull,
        _sources(members, placed),
    )


def _group_surfaces(members: tuple[_Member, ...], as_one: bool) -> list[_Cluster]:
    """Return the clusters of one rigid group."""
    originals, scale = _originals(members)
    found = _groups.get((originals, as_one), lambda: _clusters_of(originals, as_one))
    if scale == 1.0:
        return found

    def scaled() -> list[_Cluster]:
        scaling, shapes = Scaling(scale), dict(members)
        return [(k, held, ScaledSurface.of(each, scaling, shapes[k].assembly)) for k, held, each in found]

    return _groups.get((members, as_one), scaled)


def _clusters_of(members: tuple[_Member, ...], as_one: bool) -> list[_Cluster]:
    group = without_specks(members[0].shape.group)
    hulls = clusters(group)
    hulls, joined = ([group], len(hulls)) if as_one else (hulls, 1)
    if len(hulls) == 1 and group is members[0].shape.solid:
        link, shape = members[0]
        surface = HullSurface(group, shape.exposed, group, group, shape.sources, joined, shape.assembly)
        return [(link, frozenset({link}), surface)]
    held: dict[int, list[tuple[_Member, Solid, np.ndarray]]] = {}
    for member in members:
        solid = _from_group(member.shape).inverse().solid(member.shape.solid)
        is_divided = len(hulls) > 1 and solid.opening is None
        for faces in shells(solid) if is_divided else [np.arange(len(solid.faces))]:
            piece = with_faces(solid, faces)
            index = nearest_cluster(hulls, piece.vertices) if len(hulls) > 1 else 0
            held.setdefault(index, []).append((member, piece, member.shape.exposed[faces]))
    surfaces = []
    for index, pieces in held.items():
        link, shape = max(pieces, key=lambda piece: piece[1].volume)[0]
        frame = _from_group(shape)
        solid = _joined([piece for _, piece, _ in pieces])
        exposed = np.concatenate([each for _, _, each in pieces])
        own = list(dict.fromkeys(member for member, _, _ in pieces))
        sources = _sources(own, [frame.after(_from_group(member.shape).inverse()) for member in own])
        surface = HullSurface(
            frame.solid(solid),
            exposed,
            frame.solid(hulls[index]),
            frame.solid(group),
            sources,
            joined,
            shape.assembly,
        )
        surfaces.append((link, frozenset(member.link for member, _, _ in pieces), surface))
    return surfaces


def _sources(members: Sequence[_Member], frames: Sequence[Transform]) -> tuple[Source, ...]:
    pairs = zip(frames, members, strict=True)
    return tuple(each for frame, member in pairs for each in placed_sources(frame, member.shape.sources))


def _from_group(shape: LinkShape) -> Transform:
    return Transform(shape.group_rotation, shape.group_offset)


def _joined(solids: list[Solid]) -> Solid:
    """Return the solids as one. Any rim swamps all the open boats among them; the rest stay whole."""
    if len(solids) == 1:
        return solids[0]
    starts = np.cumsum([0] + [len(solid.vertices) for solid in solids])
    faces = np.vstack([solid.faces + start for solid, start in zip(solids, starts, strict=False)])
    opening = None
    if rims := [solid.opening.rim for solid in solids if solid.opening]:
        volumes = np.array([s.opening.swamped_volume if s.opening else s.volume for s in solids])
        centers = np.array([s.opening.swamped_centroid if s.opening else s.centroid for s in solids])
        opening = Opening(np.vstack(rims), volumes.sum(), volumes @ centers / (volumes.sum() or 1.0))
    return Solid(np.vstack([solid.vertices for solid in solids]), faces, opening)
