"""The water's state: saved, restored or forgotten."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pybullet_hydro.bullet.world.body import Floater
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
        floater = world.census.floaters[body]
        assert floater.tables is not None
        motors = world.exchange.motor_readings(floater).copy()
        motors[:] = world.motor_forces.get(floater, motors)
        bodies[body] = floater.tables.saved() | {"motors": motors, "devices": world.mounts.saved(floater)}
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
    for body, floater in world.census.floaters.items():
        if body not in state._bodies or body not in world.members:
            forget(world, [floater])
        elif floater.tables is not None:
            floater.tables.restore(state._bodies[body])
            world.mounts.restore(floater, state._bodies[body]["devices"])
            motors = state._bodies[body]["motors"]
            fits = np.shape(motors) == world.exchange.motor_readings(floater).shape
            world.motor_forces[floater] = motors if fits else 0.0
    for name in _CLOCK:
        world.clock[name] = state._clock[name]


def forget(world: World, floaters: Iterable[Floater]) -> None:
    for floater in floaters:
        world.mounts.restore(floater, [])
        if floater.tables is not None:
            floater.tables.restore(None)
            world.motor_forces[floater] = 0.0
