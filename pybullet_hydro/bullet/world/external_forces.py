"""The forces that the user has applied for the coming step, so that they accelerate the added mass too."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.world.body import TrackedBody


class ExternalForces:
    def __init__(self) -> None:
        # By body and link: the twelve sums of a link's `external_sums`, then the forces on its joint's dofs.
        self.pending: dict[tuple[int, int], list[float]] = {}
        self.written: list[tuple[np.ndarray, int]] = []
        # The arguments of each, since PyBullet does not tell their torques.
        self.stable_pd_calls: list[dict[str, Any]] = []

    def add_force(
        self, body: int, link: int, force: Iterable[float], point: Iterable[float], frame: int
    ) -> None:
        (x, y, z), (px, py, pz) = map(float, force), map(float, point)
        wrench = x, y, z, py * z - pz * y, pz * x - px * z, px * y - py * x
        self._add(body, link, 6 * (frame == p.LINK_FRAME), wrench)

    def add_torque(self, body: int, link: int, torque: Iterable[float], frame: int) -> None:
        self._add(body, link, 3 + 6 * (frame == p.LINK_FRAME), map(float, torque))

    def add_joint_forces(self, body: int, joint: int, forces: Iterable[float]) -> None:
        self._add(body, joint, 12, forces)

    def add_stable_pd(self, body: int, call: dict[str, Any]) -> None:
        self._add(body, -1, 0, ())  # So that something is pending for as long as the call is.
        self.stable_pd_calls.append(call)

    def clear(self) -> None:
        self.pending.clear()
        self.stable_pd_calls.clear()

    def forget(self, body: int) -> None:
        for key in [key for key in self.pending if key[0] == body]:
            del self.pending[key]
        self.stable_pd_calls = [call for call in self.stable_pd_calls if call["bodyUniqueId"] != body]

    def copy(self) -> "ExternalForces":
        other = ExternalForces()
        other.pending = {key: sums.copy() for key, sums in self.pending.items()}
        return other

    def _add(self, body: int, link: int, start: int, values: Iterable[float]) -> None:
        sums = self.pending.setdefault((body, link), [0.0] * 15)
        for index, value in enumerate(values, start):
            sums[index] += value

    def write(self, tracked_bodies: Mapping[int, TrackedBody]) -> None:
        for (body, link), sums in self.pending.items():
            tables = tracked_bodies[body].tables if body in tracked_bodies else None
            if tables is not None and 0 <= link + 1 < len(tables.links) and math.isfinite(sum(sums)):
                external = tables.links["external_sums"]
                self.written.append((external, link + 1))  # First, so that Ctrl-C leaves none unlisted.
                external[link + 1] = sums[:12]
                if tracked_bodies[body].feels_twice:
                    external[link + 1] *= 2.0
                for axis, force in enumerate(sums[12:]):
                    if force and axis < len(tables.tree.links[link + 1].axes):
                        pushed, dof = tables.dofs["user_force"], tables.links["first_dof"][link + 1] + axis
                        self.written.append((pushed, dof))
                        pushed[dof] = force

    def erase(self) -> None:
        for column, index in self.written:
            column[index] = 0.0
        self.written.clear()
