"""Many vehicles in one PyBullet world, each in an episode of its own. Both environments wrap a fleet."""

import weakref
from collections.abc import Mapping
from dataclasses import fields

import numpy as np
import pybullet as p
from gymnasium import spaces
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Ints
from pybullet_hydro.core.errors import HydroError, InputError, warn
from pybullet_hydro.envs.controls import Controls
from pybullet_hydro.envs.member import Episode, Member
from pybullet_hydro.envs.observer import BOUND, Observer
from pybullet_hydro.envs.placement import EXTENT, origins_of
from pybullet_hydro.envs.setup import Setup, disconnect
from pybullet_hydro.envs.state import Floats32
from pybullet_hydro.envs.task import Verdict
from pybullet_hydro.sensors.rays import bed_of
from pybullet_hydro.sensors.state import Rows, State, overwrite


class Fleet:
    """It owns a client, which `close` disconnects.

    Attributes:
        state, goals: The true state and the task's goal, with a row for each vehicle.
        costs: Of each vehicle's effort in the last step. Its reward is the task's, less this.
    """

    def __init__(self, setup: Setup, count: int) -> None:
        self.setup, self.task, self._has_scenery = setup, setup.task, setup.has_scenery
        self._is_begun, self._physics_steps = False, tuple(range(setup.steps_per_action))
        if (client := p.connect(p.DIRECT)) < 0:
            raise HydroError("PyBullet has no client left. Close some environments, or use a vector one.")
        try:
            self.sim = setup.attach(client)
            self._client = client
            self._launch(count)
            self._try_out()
        except BaseException:
            p.disconnect(client)
            raise
        self.close = weakref.finalize(self, disconnect, self.sim)

    def _launch(self, count: int) -> None:
        shapes, origins = dict[object, tuple[int, int]](), origins_of(count, has_scenery=self._has_scenery)
        self.members = [Member(self.setup, self.sim, origins[0], shapes)]
        first = self.members[0].vehicle
        self.task.check_vehicle(first)
        self.sim.report(first.body)  # Warns of a design that cannot float or turn.
        self.members += [Member(self.setup, self.sim, origin, shapes) for origin in origins[1:]]
        if any(
            (each.vehicle.action_names, each.vehicle.joints) != (first.action_names, first.joints)
            for each in self.members
        ):
            raise InputError("The vehicle function must give every vehicle the same actuators and joints.")
        self._controls, self._observer = (
            Controls(self.setup, self.members),
            Observer(self.setup, self.members),
        )
        self._sizes = _sizes_of(self.members[0].draw(np.random.default_rng(0)))
        self.goals, self.costs = np.zeros((count, self._sizes[0])), self._controls.costs
        self._count, self._starts = 0, np.zeros(count, np.int64)  # Of all steps; that at each one's reset.
        motion = self._observer._motion
        self.state, self._seen = motion.read(None, 0.0), motion.read(None, 0.0)
        self.action_names, self.observation_names = first.action_names, self._observer.names
        self.action_space = spaces.Box(-1.0, 1.0, (len(self.action_names),), np.float32)
        self.observation_space = spaces.Box(-BOUND, BOUND, (len(self.observation_names),), np.float32)

    def _try_out(self) -> None:
        """So that a faulty task shows now, and all is compiled before any worker process starts."""
        self.begin({0: np.random.default_rng(0)})
        self._check_depth()
        count = min(len(self.members), 2)
        self._controls.take(self._controls.actions, self._controls.actions.shape)
        self._controls.send(0)
        # Two rows, where there can be more than one, show arrays whose axes are swapped.
        state = State(
            **{name: each[[0] * count] if len(each) else each for name, each in vars(self.state).items()}
        )
        verdict = self.task.judge(state, state, self.goals[[0] * count], self.setup.seconds)
        name = f"{type(self.task).__name__}.judge"
        if not isinstance(verdict, Verdict):
            raise InputError(f"{name} must return a Verdict, not {verdict!r:.80}.")
        for field in fields(Verdict):
            values, is_flag = getattr(verdict, field.name), field.name in ("terminated", "is_success")
            if (
                not isinstance(values, np.ndarray)
                or values.shape != (count,)
                or (is_flag and values.dtype != bool)
            ):
                raise InputError(
                    f"In the Verdict of {name}, {field.name} must be an array with one "
                    f"{'boolean' if is_flag else 'number'} for each vehicle, not {values!r:.80}."
                )
        self._is_begun = False

    def _check_depth(self) -> None:
        episode = self.members[0].episode
        loose = (each.position[2] for each in episode.props if each.mass)
        if (lowest := min([self.state.position[0, 2], *loose])) < (bed := bed_of(episode.water)):
            warn(
                f"The vehicle or a loose prop starts {-lowest:.3g} m deep, under its sea's bed, which is "
                f"{-bed:g} m deep. Waves and sensors will be wrong there. Give sea=Sea(depth=...) to match."
            )

    @property
    def steps(self) -> Ints:
        """For each vehicle, how many actions its episode has had."""
        return self._count - self._starts

    def begin(self, generators: Mapping[int, np.random.Generator]) -> Floats32:
        """Start new episodes for the vehicles with these indices, and return their observations."""
        self._require_open()
        if self._has_scenery and len(generators) == len(self.members):
            self.sim.reset()  # The world's clock decides in which steps a crowd of contacts is read.
        for index, random in generators.items():
            episode = self.members[index].draw(random)
            if (sizes := _sizes_of(episode)) != self._sizes:
                raise InputError(
                    "Every episode's goal must have as many numbers, and its scenery as many loose props. "
                    "One "
                    f"had {self._sizes[0]} and {self._sizes[1]}, and another {sizes[0]} and {sizes[1]}."
                )
            self.members[index].begin(episode)
            self.goals[index], self._starts[index] = episode.goal, self._count
            self._controls.restart(index, episode.delay)
            self._observer.restart(index)
        rows = np.fromiter(generators, np.int64)
        fresh = self._observer.truth(rows)
        seen = self._measure(fresh, rows)
        overwrite(self.state, rows, fresh)
        overwrite(self._seen, rows, seen)
        self._is_begun = True
        return self._observer.observe(seen, self.goals[rows], self._controls.actions[rows])

    def step(self, actions: ArrayLike, shape: tuple[int, ...]) -> tuple[Floats32, Verdict]:
        """Return observations and the task's verdict. `shape` is what the caller was to give."""
        if not (self._is_begun and self.sim._is_attached):
            self.require_begun()
        controls, observer, client = self._controls, self._observer, self._client
        controls.take(actions, shape)
        for step in self._physics_steps:
            if step == 0 or controls.is_delayed:
                controls.send(step)
            p.stepSimulation(client)
            if self._has_scenery:
                observer.note_contacts()
        self._count += 1
        before, self.state = self.state, observer.truth(None)
        verdict = self.task.judge(before, self.state, self.goals, self.setup.seconds)
        if (
            self._has_scenery
            and (has_left := (np.abs(self.state.position[:, :2]) > EXTENT).any(axis=1)).any()
        ):
            verdict = Verdict(
                verdict.reward, verdict.terminated | has_left, verdict.is_success & ~has_left, verdict.error
            )
        self._seen = self._measure(self.state, slice(None)) if observer.bank.sensors else self.state
        return observer.observe(self._seen, self.goals, controls.actions), verdict

    def baseline(self) -> Floats32:
        self.require_begun()
        actions = self.task.steer_all([each.vehicle for each in self.members], self._seen, self.goals)
        if np.shape(actions) != self._controls.actions.shape:
            raise InputError(
                f"{type(self.task).__name__}'s baseline must give each vehicle an action for each of "
                f"{self.action_names}, not shape {np.shape(actions)[1:]}."
            )
        return np.clip(actions, -1.0, 1.0).astype(np.float32)

    def require_begun(self) -> None:
        self._require_open()
        if not self._is_begun:
            raise HydroError("No episode has begun. Call reset() first.")

    def _require_open(self) -> None:
        if not self.sim._is_attached:
            raise HydroError("This environment is closed. Make a new one.")

    def _measure(self, truth: State, rows: Rows) -> State:
        bank, seconds = self._observer.bank, self.setup.seconds
        return (
            bank.read(truth, rows, np.multiply(self.steps[rows], seconds), seconds) if bank.sensors else truth
        )


def _sizes_of(episode: Episode) -> tuple[int, int]:
    return len(episode.goal), sum(each.mass > 0.0 for each in episode.props)
