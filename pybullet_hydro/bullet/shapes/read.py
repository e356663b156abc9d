"""The solid of each link of a PyBullet body, whatever it was loaded from."""

import functools
import os
from collections.abc import Collection, Mapping
from types import MappingProxyType

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.api import origins
from pybullet_hydro.bullet.shapes.colliders import BODY_TYPE, SOFT_BODY, Collider, read_visuals
from pybullet_hydro.bullet.shapes.inertial_frames import inertial_frame, require_link
from pybullet_hydro.bullet.shapes.link_poses import Joint, read_joints
from pybullet_hydro.bullet.shapes.link_solids import LinkSolid, link_solid, shared
from pybullet_hydro.bullet.shapes.model_registry import loaded_model
from pybullet_hydro.bullet.shapes.overlaps import resolve_overlaps
from pybullet_hydro.bullet.shapes.probing import Prober
from pybullet_hydro.bullet.shapes.spawn_registry import spawned_solid
from pybullet_hydro.core.cache.memory import Memo
from pybullet_hydro.core.errors import warn
from pybullet_hydro.geometry.collision_shapes import Source
from pybullet_hydro.geometry.link_shape import LinkShape
from pybullet_hydro.geometry.scaling import Scaling
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.transform import IDENTITY, Transform

__all__ = ["LinkShape", "read_shapes"]

# A link with no shape and more than this fraction of the body's mass sinks the body visibly, and gets a
# warning. A lighter one is taken for a reference frame.
_REAL_SHARE = 0.05
_LINKS_NAMED = 12
_NO_COLLIDER = "it has no collision shape"

_bodies: Memo[dict[int, LinkShape]] = Memo(
    lambda shapes: 2 * sum(len(s.solid.faces) for s in shapes.values())
)
_moved: Memo[Source] = Memo(lambda source: len(source.solid.faces))


def read_shapes(
    client: int,
    body: int,
    *,
    max_triangles: int | None = 2000,
    given: Mapping[int, Solid] = MappingProxyType({}),
    checked: Collection[int] | None = None,
) -> dict[int, LinkShape]:
    """Return the shape of each link that has one (-1 is the base), and warn of those that should have.

    Reading changes nothing in the world, and equal bodies get the very same objects.

    Args:
        max_triangles: The limit for each link. Given and spawned solids are exempt. None keeps all.
        given: Solids that replace their links' own, in the link frame.
        checked: The links to warn of; by default all.
    """
    for link in (-1, *given):
        require_link(client, body, link)
    if p.getDynamicsInfo(body, -1, client)[BODY_TYPE] == SOFT_BODY:
        return {}
    if -1 not in given and (spawned := spawned_solid(client, body)) is not None:
        given = {**given, -1: spawned}
    joints = read_joints(client, body)
    # A scaled robot is read at the size of its file, so that all its scales share one preparation.
    origin = None if given or loaded_model(client, body) else origins.urdf_of(client, body)
    scale = origin.scale if origin else None
    found = _read_links(client, body, joints, max_triangles, given, scale)
    joints = tuple(joint.unscaled(scale) for joint in joints)
    solids = {link: own.solid for link, own in found.items() if own.solid is not None}
    _warn_of_gaps(client, body, found, found if checked is None else checked)
    whole = tuple(sorted(given))
    sources = {link: found[link].sources for link in solids}
    shapes = tuple((link, solid.key, *(each.key for each in sources[link])) for link, solid in solids.items())
    key = (shapes, joints, whole, max_triangles)
    resolved = _bodies.get(
        key,
        lambda: resolve_overlaps(
            solids, joints, sources=sources, kept_whole=whole, max_triangles=max_triangles
        ),
    )
    if scale is None or scale == 1.0:
        return dict(resolved)
    scaled = Scaling(scale).link_shape
    return dict(_bodies.get((key, scale), lambda: {link: scaled(each) for link, each in resolved.items()}))


def _read_links(
    client: int,
    body: int,
    joints: tuple[Joint, ...],
    max_triangles: int | None,
    given: Mapping[int, Solid],
    scale: float | None,
) -> dict[int, LinkSolid]:
    """Return each link's own solid. Planes and heightfields are left out."""
    found = {}
    visuals, loaded = read_visuals(client, body), loaded_model(client, body)
    with Prober(client, body, joints) as prober:
        for link in range(-1, len(joints)):
            if link in given:
                source = _in_com_frame(given[link], inertial_frame(client, body, link))
                found[link] = LinkSolid(source.solid, sources=(source,))
                continue
            if loaded is not None:
                found[link] = loaded.link_solids(max_triangles)[link]
                continue
            collider = Collider(prober, link, visuals.get(link, ()), scale)
            if not collider.is_unbounded:
                found[link] = link_solid(collider, max_triangles)
    return found


def _in_com_frame(solid: Solid, frame: tuple[tuple[float, ...], tuple[float, ...]]) -> Source:
    def move() -> Source:
        to_com = Transform.of(*frame).inverse()
        return Source(shared(to_com.solid(solid)), to_com.rotation)

    return _moved.get((solid.key, frame), move)


def _warn_of_gaps(client: int, body: int, found: Mapping[int, LinkSolid], checked: Collection[int]) -> None:
    causes = {link: "; ".join(own.problems) for link, own in found.items() if own.problems}
    bare = [link for link, own in found.items() if own.solid is None and not own.problems]
    # If no checked link has a shape, then even the light ones are not just reference frames.
    if all(found[link].solid is None for link in checked if link in found):
        causes |= dict.fromkeys(bare, _NO_COLLIDER)
    elif bare:
        masses = {link: p.getDynamicsInfo(body, link, client)[0] for link in found}
        total = sum(masses.values())
        for link in bare:
            if masses[link] > _REAL_SHARE * total:
                causes[link] = f"{_NO_COLLIDER}, yet {masses[link]:.3g} kg of the body's {total:.3g} kg"
    links = sorted(causes.keys() & checked)
    if not links:
        return
    lines = [f"{_label(client, body, link)}: {causes[link]}" for link in links[:_LINKS_NAMED]]
    if links[_LINKS_NAMED:]:
        lines.append("likewise links " + ", ".join(map(str, links[_LINKS_NAMED:])))
    name = os.fsdecode(p.getBodyInfo(body, client)[1])
    missing = any(found[link].solid is None for link in links)
    warn(
        f"Body {body}"
        + (f' ("{name}")' if name else "")
        + (
            " has links with no usable shape, which feel no water:"
            if missing
            else " may not float by its true shape:"
        )
        + "".join(f"\n  {line}" for line in lines)
        + f"\nGive a link its shape with sim.add({body}, {links[0]}, mesh=...)."
    )


def _label(client: int, body: int, link: int) -> str:
    name = p.getBodyInfo(body, client)[0] if link == -1 else p.getJointInfo(body, link, client)[12]
    return f'link {link} ("{os.fsdecode(name)}")' if name else f"link {link} (the base)"


def shape_alone(client: int, body: int, solid: Solid, link: int = -1) -> LinkShape:
    """Return a link's shape when `solid`, in its link frame, has no neighbours to reckon with."""
    return _alone(_in_com_frame(solid, inertial_frame(client, body, link)))


@functools.lru_cache(maxsize=64)
def _alone(source: Source) -> LinkShape:
    return LinkShape(source.solid, np.ones(len(source.solid.faces)), source.solid, *IDENTITY, (source,))
