"""The water's state: saved, restored or forgotten.

A state holds plain Python and NumPy values, under names that belong to the format: those that `state(...)`
gives the records' fields. Version 2 is

    _clock     {"time": ..., "last_step": ...}
    _bodies    {id: {"history": {"body.time": array, "links.twist": array, ...},
                     "motors": array,
                     "damping": [is taken away, steps until it is given back],  (may be missing)
                     "is_bystander": it feels no water,                         (may be missing)
                     "devices": [{"kind": "thruster", "commands": array,
                                  "structure": {...}, "state": {...}}]}}
    _contacts  {"links": array, "points": array, ...}, a row for each that the next step counts on; or None

A force's history is named "forces.HULL.NAME.N.FIELD", for the Nth force of that name on that hull.

To add, drop or reshape a stored field, raise `VERSION` and add a migration.
"""

import math
import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.bullet.coupling.coupler import Coupler
from pybullet_hydro.bullet.coupling.pairs import Key
from pybullet_hydro.bullet.state_migrations import MIGRATIONS, Forces
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.compiler.records import Table, stored_columns, table
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.engine.tables.guards import GUARDS
from pybullet_hydro.engine.tables.records import DRY, POSE_MATCHED
from pybullet_hydro.engine.tables.rows import Contact

VERSION = 2
_CLOCK = ("time", "last_step")
_FADING = re.compile(r"forces\.\d+\.(wave_resistance|wave_damping)\.")
_LARGEST = sys.float_info.max
# The least and the greatest value of a field. Any that is not named here must be finite.
_RANGES: dict[str, tuple[float, float]] = {
    "last_step": (0.0, _LARGEST),
    "body.last_substep": (0.0, _LARGEST),
    "body.phase": (DRY, POSE_MATCHED),
    "body.guards": (0, 2 ** len(GUARDS) - 1),
    "body.limiter_steps_left": (0, _LARGEST),
    "body.pose_matching_steps_left": (0, _LARGEST),
    "body.final_energy": (-_LARGEST, math.inf),
    "body.energy_limit": (-math.inf, math.inf),
    "body.line_energy": (-math.inf, math.inf),
    "tension": (-_LARGEST, math.inf),
    "line.shares": (0.0, 1.0),
    "line.length": (math.ulp(0.0), _LARGEST),
    "commands": (-math.inf, math.inf),
}
_Writes: TypeAlias = list[tuple[np.ndarray, np.ndarray]]  # Each is a view of a table, and its new values.


@dataclass(frozen=True, eq=False)
class SavedState:
    """What `Controller.save` returns. It can be pickled, and restored any number of times."""

    version: int
    _clock: dict[str, float] = field(repr=False)
    _bodies: dict[int, dict[str, Any]] = field(repr=False)
    _contacts: dict[str, np.ndarray] | None = field(default=None, repr=False)


SavedState.__module__ = "pybullet_hydro"  # A pickle holds this name, so it must be the public one.


class _Misfit(Exception):
    """Part of a state has no place in the world."""


def save(world: World, coupler: Coupler) -> SavedState:
    """The world must be refreshed, and its readings be those that the next step would take."""
    bodies, (keys, contacts) = {}, coupler.forecast()
    for body in sorted(world.members):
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
        bodies[body] |= {"damping": world.damping.state(body), "is_bystander": not tracked.config.settings}
    forecast = {"links": np.array(keys, np.int64).reshape(-1, 4)} | _copied(stored_columns(contacts, Contact))
    return SavedState(VERSION, {name: float(world.clock[name][0]) for name in _CLOCK}, bodies, forecast)


def checked_state(state: object) -> SavedState:
    if not isinstance(state, SavedState):
        raise InputError(
            f"restore takes what save() returned, not {state!r:.80}. PyBullet's own state id goes to "
            "pybullet.restoreState."
        )
    version = getattr(state, "version", None)
    if type(version) is not int or version < min(MIGRATIONS):
        raise _damaged(f"no release has the format {version!r:.80}")
    if version > VERSION:
        raise InputError(f"This state has format {version}; upgrade pybullet-hydro to read it.")
    return state


def restore(world: World, coupler: Coupler, state: SavedState) -> None:
    """Take on all of a state, or else nothing. The world must be refreshed.

    Bodies and devices that the state lacks start afresh.
    """
    try:
        writes = _matched({name: world.clock[name].reshape(()) for name in _CLOCK}, state._clock, "its clock")
        motors, damping = {}, {}
        keys, contacts = _contacts_of(state)
        if absent := [body for body, saved in state._bodies.items() if _is_bystander(world, body, saved)]:
            world.admit(absent)
        for body, saved in state._bodies.items():
            for version in range(state.version, VERSION):
                saved = MIGRATIONS[version](saved, _forces_of(world, body))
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
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise _damaged(f"{type(error).__name__}: {error}") from None
    forget(world, coupler, world.registry.bodies.values())
    coupler.set_forecast(keys, contacts)
    for column, values in writes:
        column[...] = values
    world.motor_forces.update(motors)
    world.damping.restore(damping, float(world.clock["time"][0]))
    for mounted in world.mounts.all:
        mounted.tables.update_derived()


def forget(world: World, coupler: Coupler, tracked_bodies: Collection[TrackedBody]) -> None:
    coupler.forget({tracked.body for tracked in tracked_bodies})
    for tracked in tracked_bodies:
        world.damping.restart([tracked.body])
        for mounted in world.mounts.on(tracked):
            world.mounts.reset(mounted)
        if tracked.tables is not None:
            tracked.tables.reset()
            world.motor_forces[tracked] = 0.0


def _damaged(cause: str) -> InputError:
    return InputError(
        f"This state is damaged ({cause}), so nothing was changed. Use another that save() returned, or call "
        "reset() to start afresh."
    )


def _contacts_of(state: SavedState) -> tuple[list[Key], Table[Contact]]:
    if state._contacts is None:
        return [], table(0, Contact)
    links = np.zeros((len(state._contacts["links"]), 4), np.int64)
    contacts = table(len(links), Contact)
    for column, values in _matched(
        {"links": links} | stored_columns(contacts, Contact), state._contacts, "a contact"
    ):
        column[...] = values
    return [(a, b, link_a, link_b) for a, b, link_a, link_b in links.tolist()], contacts


def _is_bystander(world: World, body: int, saved: Mapping[str, Any]) -> bool:
    """Whether a body that feels no water, and has no rows, had them for touching one that does."""
    tracked = world.registry.bodies.get(body)
    return tracked is not None and body not in world.members and bool(saved.get("is_bystander"))


def _forces_of(world: World, body: int) -> Forces:
    tables = world.registry.bodies[body].tables if body in world.members else None
    return [(hull, model._name) for hull, model in tables.stepped_models()] if tables else []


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
    # Those of the default forces fade within seconds, so may go with their force.
    history = {name: each for name, each in history.items() if name in columns or not _FADING.match(name)}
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
    writes = [(column, _checked(saved[name], column.dtype, name, owner)) for name, column in columns.items()]
    for name, (column, values) in zip(columns, writes, strict=True):
        if column.shape != values.shape:
            raise _Misfit(
                f"{owner} is built otherwise: {name!r} has shape {column.shape}, not {values.shape}"
            )
    return writes


def _checked(saved: ArrayLike, dtype: np.dtype, name: str, owner: str) -> np.ndarray:
    """Return the values as that type, if the engine could have stored them. NaN is in no range."""
    values, (low, high) = np.asarray(saved), _RANGES.get(name, (-_LARGEST, _LARGEST))
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{name!r} of {owner} is not made of real numbers")
    with np.errstate(invalid="ignore"):
        converted = values.astype(dtype)
    if not (is_valid := (values >= low) & (values <= high) & (converted == values)).all():
        raise ValueError(f"{name!r} of {owner} cannot be {values[~is_valid][0]}")
    return converted


def _copied(columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: column.copy() for name, column in columns.items()}
