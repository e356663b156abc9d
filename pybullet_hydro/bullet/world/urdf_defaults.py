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

StatedMasses = dict[str, float | None]  # By the link's name; None for one with no <inertial>.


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
        if not (suspects or (origin and origin.merges_links)):
            return []
        models = self._models(tracked)
        if models is None:  # With no file to go by, only a bare frame is beyond doubt.
            return [name for name, inertia in suspects.items() if max(inertia) < _NO_SHAPE]
        # A link that has gone was merged into its parent, 1 kg and all. PyBullet gives "world" no mass.
        weighed = _link_names(tracked) - suspects.keys() | {"world"}
        names = [name for name in next(iter(models), ()) if name not in weighed]
        return [name for name in names if all(masses.get(name, 0.0) is None for masses in models)]

    def pinned_root(self, tracked: TrackedBody) -> str | None:
        """Return the name of a root link that is only a frame, but whose mass of zero holds the body still.

        Scenery has a shape, a gantry has joints that move, and a root named "world" is meant to stay.
        """
        client, body = tracked.client, tracked.body
        if tracked.floats_free or len(tracked.links) == 1:
            return None
        origin, name = origins.urdf_of(client, body), _link_name(tracked, -1)
        if name == "world" or (origin and origin.is_fixed):
            return None
        welded = {-1}
        for index, _, kind, *_, parent in (
            p.getJointInfo(body, each - 1, client) for each in tracked.links[1:]
        ):
            if kind == p.JOINT_FIXED and parent in welded:
                welded.add(index)
        if not any(tracked.masses[link + 1][0] for link in welded):
            return None
        models = self._models(tracked)
        if models is not None and not any(masses[name] == 0.0 for masses in models):
            return None
        with Prober(client, body) as prober:
            return name if Collider(prober, -1, read_visuals(client, body).get(-1, ())).listed == () else None

    def _models(self, tracked: TrackedBody) -> list[StatedMasses] | None:
        """Return each URDF that the body may come from; None if that may be one which cannot be read."""
        client, body = tracked.client, tracked.body
        names = p.getBodyInfo(body, client)
        if set(names) == {b"link0", b""}:  # As `createMultiBody` names it.
            return []
        origin, links = origins.urdf_of(client, body), _link_names(tracked)
        robots = [_read(file, stamp(file)) for file in ([origin.file] if origin else self._files(client))]
        found = [
            masses
            for robot, masses in filter(None, robots)
            if robot == os.fsdecode(names[1]) and links <= masses.keys()
        ]
        return found if found or all(robots) else None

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


def _has_default_frame(client: int, body: int, link: int) -> bool:
    dynamics = p.getDynamicsInfo(body, link, client)  # It does not tell a rigid body's frame.
    return bool(dynamics[BODY_TYPE] == RIGID_BODY or dynamics[3:5] == _DEFAULT_FRAME)


def _link_names(tracked: TrackedBody) -> set[str]:
    return {_link_name(tracked, link - 1) for link in tracked.links}


def _link_name(tracked: TrackedBody, link: int) -> str:
    if link == -1:
        return os.fsdecode(p.getBodyInfo(tracked.body, tracked.client)[0])
    return os.fsdecode(p.getJointInfo(tracked.body, link, tracked.client)[12])


@functools.lru_cache(maxsize=256)
def _read(file: str, _stamp: tuple[int, ...]) -> tuple[str, StatedMasses] | None:
    """Return a URDF's robot name and its links' masses; None if it cannot be read."""
    from xml.etree import ElementTree

    masses: StatedMasses = {}
    try:
        robot = ElementTree.fromstring(Path(file).read_bytes().strip())
        for link in robot.iterfind("{*}link"):
            mass = link.find("{*}inertial/{*}mass")
            masses[link.get("name", "")] = None if mass is None else float(mass.get("value", ""))
    except (OSError, ValueError, ElementTree.ParseError):
        return None
    return robot.get("name", ""), masses
