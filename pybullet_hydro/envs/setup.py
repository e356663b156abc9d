"""The parts of an environment, checked."""

import contextlib
import functools
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.core.checks import named_options, positive, whole_number
from pybullet_hydro.core.errors import HydroError, InputError
from pybullet_hydro.core.fields import check_fields
from pybullet_hydro.envs.conditions import Sea, Variation
from pybullet_hydro.envs.scenery import Prop, checked_props
from pybullet_hydro.envs.task import Task
from pybullet_hydro.sensors.base import Sensor, checked_sensors
from pybullet_hydro.sensors.state import GRAVITY
from pybullet_hydro.vehicles import Vehicle

TIME_STEP, STEPS_PER_ACTION = 1.0 / 32.0, 4  # With a power of two, every clock counts exactly.
ACTION_SECONDS = TIME_STEP * STEPS_PER_ACTION
_MOST_STEPS_PER_ACTION = 10_000

Launch = Callable[[hydro.Controller], Vehicle]


@named_options
@dataclass(frozen=True, kw_only=True)
class Setup:
    """The keywords that both environments take; see `MarineEnv`."""

    vehicle: Launch | str | os.PathLike[str]
    task: Task
    sea: Callable[[np.random.Generator], tuple[hydro.Water, hydro.Air | None]] = field(default_factory=Sea)
    variation: Variation | None = None
    sensors: Sensor | Iterable[Sensor] = ()
    scenery: Sequence[Prop] | Callable[[np.random.Generator], Sequence[Prop]] = ()
    time_step: float = TIME_STEP
    steps_per_action: Any = None  # A whole number, once built.

    def __post_init__(self) -> None:
        bases = {"task": Task, "sea": Sea, "variation": Variation, "sensors": Sensor, "scenery": Prop}
        for name, base in bases.items():
            object.__setattr__(self, name, _from_json(name, getattr(self, name), base))
        is_file = isinstance(self.vehicle, str | os.PathLike) and os.path.exists(self.vehicle)
        for name, is_right, what in (
            (
                "vehicle",
                callable(self.vehicle) or is_file,
                "a model's file that exists, or a function from sim to a Vehicle, such as vehicles.otter",
            ),
            ("task", isinstance(self.task, Task), "a Task, such as Waypoint()"),
            ("sea", _is_function(self.sea), "a Sea(...), or a function from a generator to (water, air)"),
            ("variation", isinstance(self.variation, Variation | None), "a Variation(...), or None"),
        ):
            if not is_right:
                raise InputError(f"An environment's {name} must be {what}; not {getattr(self, name)!r:.80}.")
        names = getattr(self.task, "observation_names", None)
        if (
            isinstance(names, str)
            or not isinstance(names, Sequence)
            or not all(isinstance(n, str) for n in names)
        ):
            raise InputError(
                f'{type(self.task).__name__} needs observation_names, such as ("distance",), '
                f"not {names!r:.80}."
            )
        object.__setattr__(self, "sensors", checked_sensors(self.sensors))
        if not _is_function(self.scenery):
            checked_props("An environment's scenery", self.scenery)
        check_fields(self, positive, "time_step")
        if self.steps_per_action is None:  # An action, and so an episode, lasts as long at any step.
            steps = max(math.ceil(ACTION_SECONDS / self.time_step - 1e-6), 1)
            object.__setattr__(self, "steps_per_action", steps)
            object.__setattr__(self, "time_step", ACTION_SECONDS / steps)
        check_fields(self, whole_number, "steps_per_action", minimum=1)
        if self.steps_per_action > _MOST_STEPS_PER_ACTION:
            raise InputError(
                f"An action would take {self.steps_per_action:,} physics steps, and can take "
                f"{_MOST_STEPS_PER_ACTION:,}. Lengthen time_step, or lessen steps_per_action."
            )

    @functools.cached_property
    def seconds(self) -> float:
        """That an action lasts."""
        return self.time_step * self.steps_per_action

    @property
    def has_scenery(self) -> bool:
        return bool(self.scenery) or type(self.task).props is not Task.props

    @property
    def all_sensors(self) -> tuple[Sensor, ...]:
        """One that is given takes the place of the task's own of its kind."""
        listed = *checked_sensors(self.task.own_sensors()), *checked_sensors(self.sensors)
        return tuple({type(each): each for each in listed}.values())

    def launch(self, sim: hydro.Controller) -> Vehicle:
        if callable(self.vehicle):
            return self.vehicle(sim)
        return Vehicle(sim, hydro.load(self.vehicle, client=sim.client), motors="auto")

    def fluids(self, random: np.random.Generator) -> tuple[hydro.Water, hydro.Air | None]:
        fluids = self.sea(random)
        if not (isinstance(fluids, tuple) and len(fluids) == 2 and isinstance(fluids[0], hydro.Water)):
            raise InputError(f"The sea function must return (water, air or None), not {fluids!r:.80}.")
        return fluids

    def props(self, goal: np.ndarray, random: np.random.Generator) -> list[Prop]:
        """The task's come first."""
        given = self.scenery(random) if callable(self.scenery) else self.scenery
        own = checked_props(f"What {type(self.task).__name__}.props returns", self.task.props(goal))
        return own + checked_props("What the scenery function returns", given)

    def attach(self, client: int) -> hydro.Controller:
        """Return still water as dense as the sea's, for vehicles to be launched and trimmed in."""
        p.setGravity(0.0, 0.0, -GRAVITY, client)
        p.setTimeStep(self.time_step, client)
        # Otherwise the order in which contacts are solved depends on earlier episodes.
        p.setPhysicsEngineParameter(deterministicOverlappingPairs=1, physicsClientId=client)
        return hydro.attach(
            hydro.Water(density=self.fluids(np.random.default_rng(0))[0].density), client=client
        )


def _is_function(value: object) -> bool:
    """`Sea` and `Prop` can be called too, but given as classes they lack their brackets."""
    return callable(value) and not isinstance(value, type)


def _from_json(name: str, value: object, base: type) -> object:
    """`EnvSpec.to_json` writes a dataclass as its fields alone. They tell which class it was."""
    if isinstance(value, list | tuple):
        return [_from_json(name, each, base) for each in value]
    if not isinstance(value, Mapping):
        return value
    kinds = [each for each in _family(base) if is_dataclass(each)]
    known = {each: {one.name for one in fields(each) if one.init} for each in kinds}
    matches = [each for each in kinds if known[each] == set(value)] or [
        each for each in kinds if known[each] >= set(value)
    ]
    if len(matches) != 1 and len(kinds) > 1:
        fits = " and ".join(each.__name__ for each in matches) or f"no {base.__name__}"
        raise InputError(
            f"An environment's {name} has the keys {list(value)}, which fit {fits}. Give the object."
        )
    return (matches or kinds)[0](**value)


def _family(base: type) -> list[type]:
    children: list[type] = base.__subclasses__()
    return list(dict.fromkeys([base, *(each for child in children for each in _family(child))]))


def disconnect(sim: hydro.Controller) -> None:
    """If the user has closed the client, its id may be another's by now; the controller then refuses."""
    with contextlib.suppress(HydroError):
        sim.reset()
        p.disconnect(sim.client)
