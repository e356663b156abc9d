"""Tells from the bodies' motion whether PyBullet has stepped, for steps that no wrapper sees.

PyBullet has no clock to ask, and a stored reference to `stepSimulation` cannot be watched.
"""

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.coupling.constraints import constraint_ids
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.engine.tables.records import DRY, READINGS_PER_LINK

_STILL = 1e-9  # Slower than this [m/s], a step might leave every digit as it was.
_NUDGE = 1e-14  # A change of speed [m/s] that shows in a velocity near zero, and nowhere else.
_SLACK = 0.75  # Of a step's travel: substeps and contacts blur it by up to half.


class StepDetector:
    """A copy of the poses and velocities that the world has just read."""

    def __init__(self, world: World) -> None:
        self._world, self._members, self._arrays = world, world.members, world.packed.tables
        self._readings, self._loads = self._arrays.readings.copy(), _loads(world)

    def make_visible(self) -> None:
        """If the coming step would move nothing, have it change one velocity's last digits."""
        world = self._world
        if np.abs(self._arrays.dofs["predicted_velocity"]).max(initial=0.0) < _STILL and self._afloat():
            body, up = self._afloat()[0], "xyz".index(world.up)
            base, force = self._links(body)[0], [0.0, 0.0, 0.0]
            speed = -_NUDGE if base[7 + up] > 0.0 else _NUDGE
            force[up] = world.registry.bodies[body].tree.mass * speed / float(world.clock["step"][0])
            original("applyExternalForce")(body, -1, force, base[:3].tolist(), p.WORLD_FRAME, world.client)

    def is_like(self, before: "StepDetector") -> bool:
        return self._changes(before) == []

    def follows_step(self, before: "StepDetector", *, sees_steps: bool | None) -> bool:
        """Return whether a step lies between the two. `sees_steps` is whether the last one was seen."""
        changes = self._changes(before)
        if changes == [] and self._loads != before._loads:
            return True
        if not changes:  # With no free body in the water, a step need not show.
            return changes is None or (sees_steps is False and not self._afloat())
        if not sees_steps:
            return True
        return any(_travelled(old, new, float(self._world.clock["step"][0])) for old, new in changes)

    def _changes(self, before: "StepDetector") -> list[tuple[Floats, Floats]] | None:
        """Return the readings, old and new, of the bodies that differ; None if no body is in both."""
        if self._members is before._members and np.array_equal(self._readings, before._readings):
            return []
        pairs = [
            (before._links(body), self._links(body)) for body in self._members if body in before._members
        ]
        pairs = [(old, new) for old, new in pairs if old.shape == new.shape]
        return [(old, new) for old, new in pairs if (old != new).any()] if pairs else None

    def _links(self, body: int) -> Floats:
        row = self._arrays.bodies[self._members[body]]
        own = self._readings[row["first_reading"] :][: READINGS_PER_LINK * row["links"]]
        return own.reshape(-1, READINGS_PER_LINK)

    def _afloat(self) -> list[int]:
        """Return the wet bodies that no fixed base, contact or constraint can hold still."""
        held = self._world.exchange.reader.never_pass_over
        flags = (self._arrays.bodies["phase"] != DRY) & self._arrays.bodies["floats_free"]
        is_afloat = flags.tolist()
        return sorted(body for body, index in self._members.items() if is_afloat[index] and body not in held)


def _loads(world: World) -> list[object]:
    """Return the forces of constraints and contacts, which may be all that a step changes."""
    client = world.client
    if not world.has_groups:
        return []
    forces = [point[9] for point in p.getContactPoints(-1, -1, -2, -2, client)]
    return [*forces, *(p.getConstraintState(each, client) for each in constraint_ids(client))]


def _travelled(old: Floats, new: Floats, step: float) -> bool:
    """Whether the links went where their velocities say, which a reset pose or velocity does not."""
    travel = step * max(np.abs(old[:, 7:10]).max(), np.abs(new[:, 7:10]).max())
    miss = np.abs(new[:, :3] - old[:, :3] - step * new[:, 7:10]).max()
    return bool(new[:, 7:].any() and miss <= _SLACK * travel + step * _STILL)
