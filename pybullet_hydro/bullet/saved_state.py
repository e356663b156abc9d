"""The water's state: saved, restored or forgotten."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.errors import InputError

_VERSION = 1
_CLOCK = ("time", "last_step")


@dataclass(frozen=True, eq=False)
class SavedState:
    """What `Controller.save` returns. It can be pickled, and restored any number of times."""

    version: int
    _clock: dict[str, float] = field(repr=False)
    _bodies: dict[int, dict[str, Any]] = field(repr=False)


SavedState.__module__ = "pybullet_hydro"  # A pickle holds this name, so it must be the public one.


def save(world: World) -> SavedState:
    """The world must be refreshed."""
    world.exchange.reader.read()
    bodies = {}
    for body in world.members:
        tracked = world.registry.bodies[body]
        assert tracked.tables is not None
        motors = world.exchange.motor_readings(tracked).copy()
        motors[:] = world.motor_forces.get(tracked, motors)
        bodies[body] = tracked.tables.saved() | {"motors": motors, "devices": world.mounts.saved(tracked)}
    return SavedState(_VERSION, {name: float(world.clock[name][0]) for name in _CLOCK}, bodies)


def checked_state(state: Any) -> SavedState:
    if not isinstance(state, SavedState):
        raise InputError(
            f"restore takes what save() returned, not {state!r:.80}. PyBullet's own state id goes to "
            "pybullet.restoreState."
        )
    if state.version != _VERSION:
        raise InputError(f"This state has format {state.version}; upgrade pybullet-hydro to read it.")
    return state


def restore(world: World, state: SavedState) -> None:
    """The world must be refreshed. A body that the state lacks, or holds built otherwise, starts afresh."""
    for body, tracked in world.registry.bodies.items():
        if body not in state._bodies or body not in world.members:
            forget(world, [tracked])
        elif tracked.tables is not None:
            tracked.tables.restore(state._bodies[body])
            world.mounts.restore(tracked, state._bodies[body]["devices"])
            motors = state._bodies[body]["motors"]
            fits = np.shape(motors) == world.exchange.motor_readings(tracked).shape
            world.motor_forces[tracked] = motors if fits else 0.0
    for name in _CLOCK:
        world.clock[name] = state._clock[name]


def forget(world: World, tracked_bodies: Iterable[TrackedBody]) -> None:
    for tracked in tracked_bodies:
        world.mounts.restore(tracked, [])
        if tracked.tables is not None:
            tracked.tables.restore(None)
            world.motor_forces[tracked] = 0.0
