"""Many vehicles in one PyBullet world, each in an episode of its own. Both environments wrap a fleet.

All start over the origin and pass through one another. So a vehicle meets the very same numbers, whichever
its place in the fleet.
"""

import contextlib
import math
import struct
import weakref
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pybullet as p
from gymnasium import spaces
from numpy.typing import ArrayLike

import pybullet_hydro as hydro
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite_array, named_options, positive, whole_number
from pybullet_hydro.core.errors import HydroError, InputError
from pybullet_hydro.envs.conditions import Sea, Variation
from pybullet_hydro.envs.member import Episode, Launch, Member, launched
from pybullet_hydro.envs.sensors import Instruments, Sensor
from pybullet_hydro.envs.state import GRAVITY, NAMES, Floats32, Rows, State, arrays_of, observed, times
from pybullet_hydro.envs.task import Task, Verdict, check_fields, drawn

TIME_STEP, STEPS_PER_ACTION = 1.0 / 32.0, 4  # With a power of two, every clock counts exactly.
ACTION_SECONDS = TIME_STEP * STEPS_PER_ACTION
BOUND = 100.0  # On observations. PyBullet limits velocities to the same.
_EFFORT = 0.05  # The cost of a second at full actions: a twentieth of what a task pays in one, or less.
_WEIGHT = np.array([0.0, 0.0, GRAVITY])


@named_options
@dataclass(frozen=True, kw_only=True)
class Setup:
    """The keywords that both environments take; see `MarineEnv`."""

    vehicle: Launch
    task: Task
    sea: Callable[[np.random.Generator], tuple[hydro.Water, hydro.Air | None]] = field(default_factory=Sea)
    variation: Variation | None = None
    sensors: Sensor | Iterable[Sensor] = ()
    time_step: float = TIME_STEP
    steps_per_action: Any = None  # A whole number, once built.

    def __post_init__(self) -> None:
        for name, is_right, what in (
            ("vehicle", callable(self.vehicle), "a function from sim to a Vehicle, such as vehicles.otter"),
            ("task", isinstance(self.task, Task), "a Task, such as Waypoint()"),
            ("sea", callable(self.sea), "a Sea(...), or a function from a generator to (water, air)"),
            ("variation", isinstance(self.variation, Variation | None), "a Variation(...), or None"),
        ):
            if not is_right:
                raise InputError(f"An environment's {name} must be {what}; not {getattr(self, name)!r:.80}.")
        check_fields(self, positive, "time_step")
        if self.steps_per_action is None:  # An action, and so an episode, lasts as long at any step.
            steps = max(math.ceil(ACTION_SECONDS / self.time_step - 1e-6), 1)
            object.__setattr__(self, "steps_per_action", steps)
            object.__setattr__(self, "time_step", ACTION_SECONDS / steps)
        check_fields(self, whole_number, "steps_per_action", minimum=1)

    @property
    def seconds(self) -> float:
        """That an action lasts."""
        return self.time_step * self.steps_per_action

    def fluids(self, random: np.random.Generator) -> tuple[hydro.Water, hydro.Air | None]:
        fluids = self.sea(random)
        if not (isinstance(fluids, tuple) and len(fluids) == 2 and isinstance(fluids[0], hydro.Water)):
            raise InputError(f"The sea function must return (water, air or None), not {fluids!r:.80}.")
        return fluids

    def attach(self, client: int) -> hydro.Controller:
        """Return still water as dense as the sea's, for vehicles to be launched and trimmed in."""
        p.setGravity(0.0, 0.0, -GRAVITY, client)
        p.setTimeStep(self.time_step, client)
        return hydro.attach(
            hydro.Water(density=self.fluids(np.random.default_rng(0))[0].density), client=client
        )


class Fleet:
    """It owns a client, which `close` disconnects.

    Attributes:
        state, goals: The true state and the task's goal, with a row for each vehicle.
        steps: For each vehicle, how many actions its episode has had.
    """

    def __init__(self, setup: Setup, count: int) -> None:
        self.setup, self.task = setup, setup.task
        self._instruments = Instruments(setup.sensors, count, setup.seconds)
        self._variation = setup.variation or Variation(mass=1.0, drag=1.0, thrust=1.0)
        if (client := p.connect(p.DIRECT)) < 0:
            raise HydroError("PyBullet has no client left. Close some environments, or use a vector one.")
        try:
            self.sim = setup.attach(client)
            self._launch(count)
        except BaseException:
            p.disconnect(client)
            raise
        self.close = weakref.finalize(self, disconnect, self.sim)

    def _launch(self, count: int) -> None:
        self.members = [Member(launched(self.setup.vehicle, self.sim)) for _ in range(count)]
        first = self.members[0]
        if any(each.vehicle.action_names != first.vehicle.action_names for each in self.members):
            raise InputError("The vehicle function must give every vehicle the same actuators.")
        first.require_known_settings()
        self._slots, self._middle, self._reach = map(
            np.array, zip(*map(Member.wiring, self.members), strict=True)
        )
        self._bodies = [each.vehicle.body for each in self.members]
        self._from_link = np.array([each.from_link for each in self.members])
        self._gains, self._actions = self._reach.copy(), np.zeros_like(self._reach)
        self.goals = np.zeros((count, len(self.task.draw(np.random.default_rng(0))[1])))
        self.steps = np.zeros(count, np.int64)
        self.state, self._velocities = self._read(slice(None), None)
        self.action_names = first.vehicle.action_names
        self.observation_names = (
            *self.task.observation_names,
            *NAMES,
            *(f"last_{n}" for n in self.action_names),
        )
        self.action_space = spaces.Box(-1.0, 1.0, (len(self.action_names),), np.float32)
        self.observation_space = spaces.Box(-BOUND, BOUND, (len(self.observation_names),), np.float32)
        # A trial, so that a faulty task shows now, and all is compiled before any worker process starts.
        self._is_begun = False
        self.begin({0: np.random.default_rng(0)})
        self._is_begun = False

    def begin(self, generators: Mapping[int, np.random.Generator]) -> Floats32:
        """Start new episodes for the vehicles with these indices, and return their observations."""
        self._require_open()
        for index, random in generators.items():
            member, spread = self.members[index], self._variation
            start, goal = self.task.draw(random)
            mass, drag, seed = drawn(random, spread.mass), drawn(random, spread.drag), random.integers(2**63)
            water, air = self.setup.fluids(random)
            thrust = np.where(member.is_thrust, [drawn(random, spread.thrust) for _ in member.is_thrust], 1.0)
            member.begin(Episode(water, air, start, finite_array("A task's goal", goal), mass, drag, thrust))
            self.goals[index], self._gains[index] = goal, thrust * self._reach[index]
            self._instruments.restart(index, int(seed))
        rows = np.fromiter(generators, np.int64)
        self.steps[rows], self._actions[rows] = 0, 0.0
        fresh, self._velocities[rows] = self._read(rows, None)
        for whole, part in zip(arrays_of(self.state), arrays_of(fresh), strict=True):
            whole[rows] = part
        self._is_begun = True
        return self._observe(fresh, rows)

    def step(self, actions: ArrayLike, shape: tuple[int, ...]) -> tuple[Floats32, Verdict]:
        """Return the observations and the task's verdict. `shape` is what the caller was to give."""
        self.require_begun()
        actions = finite_array("The action", actions)
        if actions.shape != shape:
            raise InputError(
                f"The action must have shape {shape}, for {self.action_names}, not {actions.shape}."
            )
        self._actions[:] = actions.clip(-1.0, 1.0)
        self.sim.commands[self._slots] = self._middle + self._gains * self._actions
        client, seconds = self.sim.client, self.setup.seconds
        for _ in range(self.setup.steps_per_action):
            p.stepSimulation(client)
        self.steps += 1
        before, (self.state, self._velocities) = self.state, self._read(slice(None), self._velocities)
        verdict = self.task.judge(before, self.state, self.goals, seconds)
        effort = _EFFORT * seconds / len(self.action_names) * (self._actions**2).sum(axis=1)
        return self._observe(self.state, slice(None)), replace(verdict, reward=verdict.reward - effort)

    def baseline(self) -> Floats32:
        self.require_begun()
        actions = [
            self.task.steer(each.vehicle, goal) for each, goal in zip(self.members, self.goals, strict=True)
        ]
        return np.clip(actions, -1.0, 1.0).astype(np.float32)

    def require_begun(self) -> None:
        self._require_open()
        if not self._is_begun:
            raise HydroError("No episode has begun. Call reset() first.")

    def _require_open(self) -> None:
        if "close" in vars(self) and not self.close.alive:
            raise HydroError("This environment is closed. Make a new one.")

    def _read(self, rows: Rows, earlier: Floats | None) -> tuple[State, Floats]:
        """Return some vehicles' state, and their velocities in world axes. `earlier` are an action old."""
        client, numbers = self.sim.client, list[float]()
        bodies = self._bodies[rows] if isinstance(rows, slice) else [self._bodies[index] for index in rows]
        for body in bodies:
            position, orientation = p.getBasePositionAndOrientation(body, client)
            linear, angular = p.getBaseVelocity(body, client)
            numbers += (*position, *linear, *angular, *linear, *p.getMatrixFromQuaternion(orientation))
        table = np.frombuffer(bytearray(struct.pack(f"{len(numbers)}d", *numbers))).reshape(-1, 7, 3)
        velocities, rotation = table[:, 1], times(table[:, 4:], self._from_link[rows])
        change = 0.0 if earlier is None else (velocities - earlier) / self.setup.seconds
        table[:, 3] = (change + _WEIGHT) / GRAVITY
        return State(table[:, 0], rotation, *times(table[:, 1:4], rotation).swapaxes(0, 1)), velocities

    def _observe(self, truth: State, rows: Rows) -> Floats32:
        seen = self._instruments.read(truth, rows, self.steps[rows])
        own = self.task.observe(seen, self.goals[rows])
        if np.shape(own) != (len(seen.position), len(self.task.observation_names)):
            raise InputError(
                f"{type(self.task).__name__}.observe must return a row for each vehicle and a column for "
                f"each of its observation_names, not shape {np.shape(own)}."
            )
        observations = np.concatenate([own, *observed(seen), self._actions[rows]], axis=1)
        return observations.clip(-BOUND, BOUND).astype(np.float32)


def disconnect(sim: hydro.Controller) -> None:
    """If the user has closed the client, its id may be another's by now; the controller then refuses."""
    with contextlib.suppress(HydroError):
        sim.reset()
        p.disconnect(sim.client)
