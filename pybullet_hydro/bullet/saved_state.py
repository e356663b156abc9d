"""The water's state: saved, restored or forgotten.

A state holds plain Python and NumPy values, under names that belong to the format: those that `state(...)`
gives the records' fields. Version 2 is

    _clock     {"time": ..., "last_step": ...}
    _bodies    {id: {"history": {"body.time": array, "links.twist": array, ...},
                     "motors": array,
                     "damping": [is taken away, steps until it is given back],  (may be missing)
                     "devices": [{"kind": "thruster", "commands": array,
                                  "structure": {...}, "state": {...}}]}}

To add, drop or reshape a stored field of the engine, raise `VERSION` and add a migration.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.bullet.state_migrations import MIGRATIONS
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.errors import InputError

VERSION = 2
_CLOCK = ("time", "last_step")
_Writes: TypeAlias = list[tuple[np.ndarray, np.ndarray]]  # Each is a view of a table, and its new values.


@dataclass(frozen=True, eq=False)
class SavedState:
    """What `Controller.save` returns. It can be pickled, and restored any number of times."""

    version: int
    _clock: dict[str, float] = field(repr=False)
    _bodies: dict[int, dict[str, Any]] = field(repr=False)


SavedState.__module__ = "pybullet_hydro"  # A pickle holds this name, so it must be the public one.


class _Misfit(Exception):
    """Part of a state has no place in the world."""


def save(world: World) -> SavedState:
    """The world must be refreshed, and its readings be those that the next step would take."""
    bodies = {}
    for body in world.members:
        tracked = world.registry.bodies[body]
        assert tracked.tables is not None
        motors = world.exchange.motor_readings(tracked).copy()
        motors[:] = world.motor_forces.get(tracked, motors)
        devices = [
            {
                "kind": tables.kind,
                "commands": world.mounts.commands[tables.commands].copy(),
                "structure": _copied(tables.structure),
                "state": _copied(tables.state()),
            }
            for tables in (each.tables for each in world.mounts.on(tracked))
        ]
        bodies[body] = {"history": _copied(tracked.tables.state()), "motors": motors, "devices": devices}
        bodies[body]["damping"] = world.damping.state(body)
    return SavedState(VERSION, {name: float(world.clock[name][0]) for name in _CLOCK}, bodies)


def checked_state(state: object) -> SavedState:
    if not isinstance(state, SavedState):
        raise InputError(
            f"restore takes what save() returned, not {state!r:.80}. PyBullet's own state id goes to "
            "pybullet.restoreState."
        )
    if state.version not in (*MIGRATIONS, VERSION):
        raise InputError(f"This state has format {state.version}; upgrade pybullet-hydro to read it.")
    return state


def restore(world: World, state: SavedState) -> None:
    """Take on all of a state, or else nothing. The world must be refreshed.

    Bodies and devices that the state lacks start afresh.
    """
    try:
        writes = _matched({name: world.clock[name].reshape(()) for name in _CLOCK}, state._clock, "its clock")
        motors, damping = {}, {}
        for body, saved in state._bodies.items():
            for version in range(state.version, VERSION):
                saved = MIGRATIONS[version](saved)
            if found := _body_writes(world, body, saved):
                writes += found
                motors[world.registry.bodies[body]] = np.array(saved["motors"], float)
                # An older state does not say, so the next step finds out.
                is_taken, wait = saved.get("damping", (world.damping.state(body)[0], 0))
                damping[body] = int(is_taken), int(wait)
    except _Misfit as misfit:
        raise InputError(
            f"This state cannot be restored whole, so nothing was changed: {misfit}. First make the bodies, "
            "forces and devices as they were when it was saved; or call reset() to start afresh."
        ) from None
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"This state is damaged ({type(error).__name__}: {error}), so nothing was changed. Use another "
            "that save() returned, or call reset() to start afresh."
        ) from None
    forget(world, world.registry.bodies.values())
    for column, values in writes:
        column[...] = values
    world.motor_forces.update(motors)
    world.damping.restore(damping, float(world.clock["time"][0]))
    for mounted in world.mounts.all:
        mounted.tables.update_derived()


def forget(world: World, tracked_bodies: Iterable[TrackedBody]) -> None:
    for tracked in tracked_bodies:
        world.damping.restart([tracked.body])
        for mounted in world.mounts.on(tracked):
            world.mounts.reset(mounted)
        if tracked.tables is not None:
            tracked.tables.reset()
            world.motor_forces[tracked] = 0.0


def _body_writes(world: World, body: int, saved: Mapping[str, Any]) -> _Writes:
    history, subject = saved["history"], f"body {body}"
    if body not in world.members:
        # Such as a wall that was once reported on: it has never stepped, so nothing is lost.
        if history["body.is_reset"].all() and not (saved["devices"] or history["hulls.is_swamped"].any()):
            return []
        raise _Misfit(
            f"{subject} " + ("no longer feels the water" if body in world.registry.bodies else "is missing")
        )
    tracked = world.registry.bodies[body]
    assert tracked.tables is not None
    # A force that has been added since has no memory yet.
    columns = {
        name: each
        for name, each in tracked.tables.state().items()
        if name in history or not name.startswith("forces.")
    }
    writes = _matched(columns, history, subject)
    _matched({"motors": world.exchange.motor_readings(tracked)}, {"motors": saved["motors"]}, subject)
    unmatched = [each.tables for each in world.mounts.on(tracked)]
    for device in saved["devices"]:  # Those of one kind are matched in the order of mounting.
        if (tables := next((each for each in unmatched if each.kind == device["kind"]), None)) is None:
            raise _Misfit(f"{subject} lacks a {device['kind'].replace('_', ' ')} that it had")
        unmatched.remove(tables)
        owner = f"{subject}'s {tables.kind}"
        if not all(np.array_equal(*pair) for pair in _matched(tables.structure, device["structure"], owner)):
            raise _Misfit(f"{owner} is built otherwise")
        columns = tables.state() | {"commands": world.mounts.commands[tables.commands]}
        if "line.is_laid" not in device["state"]:  # Version 1 has no line's shape, so that is laid out anew.
            columns = {name: each for name, each in columns.items() if not name.startswith("line.")}
        writes += _matched(columns, device["state"] | {"commands": device["commands"]}, owner)
    return writes


def _matched(columns: Mapping[str, np.ndarray], saved: Mapping[str, ArrayLike], owner: str) -> _Writes:
    if extra := [name for name in saved if name not in columns]:
        raise _Misfit(f"{owner} has no place for {extra[0]!r}")
    writes = [(column, np.asarray(saved[name], column.dtype)) for name, column in columns.items()]
    for name, (column, values) in zip(columns, writes, strict=True):
        if column.shape != values.shape:
            raise _Misfit(
                f"{owner} is built otherwise: {name!r} has shape {column.shape}, not {values.shape}"
            )
    return writes


def _copied(columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: column.copy() for name, column in columns.items()}
