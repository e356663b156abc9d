"""Keeps a node in the browser's scene for each link of each body."""

import math
from dataclasses import dataclass, field

import pybullet as p
import viser

from pybullet_hydro.bullet.drawing.subject import waters_of
from pybullet_hydro.bullet.drawing.visual_bodies import is_prop
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.viewer.looks import Visual, link_models, visuals_of

_Pose = tuple[tuple[float, ...], tuple[float, ...]]  # A position, and a quaternion in PyBullet's order.


@dataclass
class _Shown:
    visuals: list[Visual]
    nodes: dict[int, viser.GlbHandle] = field(default_factory=dict)  # By link.
    poses: dict[int, _Pose] = field(default_factory=dict)


class Bodies:
    """Nodes are named by numbers alone, so that no name from a model's file becomes part of a path."""

    def __init__(self, scene: viser.SceneApi, world: World) -> None:
        self._scene, self._world = scene, world
        self._shown: dict[TrackedBody, _Shown] = {}
        self._turn = 0

    def draw(self, subject: TrackedBody | None) -> None:
        present = dict.fromkeys(self._beside(subject))
        stale = [each for each in self._shown if each not in present]
        if self._shown:  # Colours can change unheard. To ask costs too much for more than one body a frame.
            self._turn = (self._turn + 1) % len(self._shown)
            tracked = list(self._shown)[self._turn]
            if tracked in present and self._visuals(tracked) != self._shown[tracked].visuals:
                stale.append(tracked)
        for tracked in stale:
            for node in self._shown.pop(tracked).nodes.values():
                node.remove()
        for tracked in present:
            if tracked not in self._shown:
                self._shown[tracked] = self._add(tracked)
            self._move(tracked, self._shown[tracked])

    def _beside(self, subject: TrackedBody | None) -> list[TrackedBody]:
        """Leave out bodies in another sea of their own, as are the other vehicles of an environment."""
        world = self._world
        sea = waters_of(world, subject)
        return [
            each
            for each in world.registry.bodies.values()
            if subject is None
            or None in (subject.config.waters, each.config.waters)
            or waters_of(world, each) == sea
        ]

    def _visuals(self, tracked: TrackedBody) -> list[Visual]:
        return visuals_of(tracked.client, tracked.body)

    def _add(self, tracked: TrackedBody) -> _Shown:
        shown, client, body = _Shown(self._visuals(tracked)), tracked.client, tracked.body
        if not is_prop(client, body):
            for link, model in link_models(client, body, shown.visuals, self._world.up).items():
                shown.nodes[link] = self._scene.add_glb(f"/world/bodies/{body}_{link + 1}", model)
        return shown

    def _move(self, tracked: TrackedBody, shown: _Shown) -> None:
        for link, node in shown.nodes.items():
            if link < 0:
                pose = p.getBasePositionAndOrientation(tracked.body, tracked.client)
            else:
                pose = p.getLinkState(tracked.body, link, 0, 1, tracked.client)[:2]
            if pose != shown.poses.get(link) and math.isfinite(sum(pose[0]) + sum(pose[1])):
                shown.poses[link], (x, y, z, w) = pose, pose[1]
                node.position, node.wxyz = pose[0], (w, x, y, z)
