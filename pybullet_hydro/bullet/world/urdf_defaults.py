"""Where `loadURDF` has put a default of PyBullet's in place of what the model means."""

import functools
import os
import re
import tempfile
from pathlib import Path

import pybullet as p

from pybullet_hydro.bullet.api import origins
from pybullet_hydro.bullet.shapes.colliders import BODY_TYPE, RIGID_BODY, Collider, read_visuals
from pybullet_hydro.bullet.shapes.mesh_files import stamp
from pybullet_hydro.bullet.shapes.probing import Prober
from pybullet_hydro.bullet.world.body import TrackedBody

_DEFAULT_MASS = 1.0  # [kg] Of a link with no <inertial>, whose centre of mass is then its origin.
_DEFAULT_FRAME = ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0))
_NO_SHAPE = 1e-6  # [kg m^2] The inertia that PyBullet works out for 1 kg with no collider is 2/3 of this.
_SAVED_URDF = re.compile(rb'p\.loadURDF\("(.*)", ')

Inertials = dict[str, bool]  # Whether each link, by name, has an <inertial>.


class UrdfDefaults:
    """Finds them for the bodies of one client."""

    def __init__(self) -> None:
        self._earlier_files: set[str] | None = None

    def unweighed_links(self, tracked: TrackedBody) -> list[str]:
        """Return the names of the links that weigh 1 kg because their URDF gives them no `<inertial>`."""
        client, body = tracked.client, tracked.body
        origin = origins.urdf_of(client, body)
        suspects = {
            _link_name(tracked, link - 1): inertia
            for link, (mass, inertia) in enumerate(tracked.masses)
            if mass == _DEFAULT_MASS and _has_default_frame(client, body, link - 1)
        }
        if not (suspects or (origin and origin.merges_links)) or not (robot := _robot_name(tracked)):
            return []
        kept = {_link_name(tracked, link - 1) for link in tracked.links}
        models = [_read(file, stamp(file)) for file in ([origin.file] if origin else self._files(client))]
        found = [model[1] for model in models if model and model[0] == robot and kept <= model[1].keys()]
        if found:
            # A link that has gone was merged into its parent, 1 kg and all. PyBullet knows "world".
            names = (name for name in found[0] if name != "world" and (name in suspects or name not in kept))
            return [name for name in names if all(links.get(name) is False for links in found)]
        if all(models):  # It comes from some other kind of file.
            return []
        # With no file to go by, only a bare frame is beyond doubt.
        return [name for name, inertia in suspects.items() if max(inertia) < _NO_SHAPE]

    def _files(self, client: int) -> set[str]:
        """Return the URDFs that were loaded unheard. Only the script that `saveWorld` writes names them."""
        if self._earlier_files is None:
            self._earlier_files = set()
            if p.getConnectionInfo(client)["connectionMethod"] in (p.DIRECT, p.GUI):
                with tempfile.TemporaryDirectory() as folder:
                    p.saveWorld(str(script := Path(folder, "world.py")), client)
                    names = set(_SAVED_URDF.findall(script.read_bytes()))
                self._earlier_files = {origins.find(os.fsdecode(name)) for name in names}
        return self._earlier_files


def pinned_root(tracked: TrackedBody) -> str | None:
    """Return the name of a root link that is only a frame, but whose mass of zero holds the body still.

    Scenery has a shape, a gantry has joints that move, and a root named "world" is meant to stay.
    """
    client, body = tracked.client, tracked.body
    if tracked.floats_free or len(tracked.links) == 1 or not _robot_name(tracked):
        return None
    origin, name = origins.urdf_of(client, body), _link_name(tracked, -1)
    if name == "world" or (origin and origin.is_fixed):
        return None
    joints = [p.getJointInfo(body, joint, client) for joint in range(len(tracked.links) - 1)]
    welded = {-1}
    for index, _, kind, *_, parent in joints:
        if kind == p.JOINT_FIXED and parent in welded:
            welded.add(index)
    if not any(tracked.masses[link + 1][0] for link in welded):
        return None
    with Prober(client, body) as prober:
        return name if Collider(prober, -1, read_visuals(client, body).get(-1, ())).listed == () else None


def _has_default_frame(client: int, body: int, link: int) -> bool:
    dynamics = p.getDynamicsInfo(body, link, client)  # It does not tell a rigid body's frame.
    return bool(dynamics[BODY_TYPE] == RIGID_BODY or dynamics[3:5] == _DEFAULT_FRAME)


def _robot_name(tracked: TrackedBody) -> str:
    """Return the name in its file; nothing for a body that `createMultiBody` made."""
    names = p.getBodyInfo(tracked.body, tracked.client)
    return "" if set(names) == {b"link0", b""} else os.fsdecode(names[1])


def _link_name(tracked: TrackedBody, link: int) -> str:
    if link == -1:
        return os.fsdecode(p.getBodyInfo(tracked.body, tracked.client)[0])
    return os.fsdecode(p.getJointInfo(tracked.body, link, tracked.client)[12])


@functools.lru_cache(maxsize=256)
def _read(file: str, _stamp: tuple[int, ...]) -> tuple[str, Inertials] | None:
    """Return a URDF's robot name and its links; None if it cannot be read."""
    from xml.etree import ElementTree

    try:
        robot = ElementTree.fromstring(Path(file).read_bytes().strip())
    except (OSError, ValueError, ElementTree.ParseError):
        return None
    links = {link.get("name", ""): link.find("{*}inertial") is not None for link in robot.iterfind("{*}link")}
    return robot.get("name", ""), links
