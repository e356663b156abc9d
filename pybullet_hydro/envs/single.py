"""One vehicle, as a `gymnasium.Env`."""

from typing import Any

import gymnasium
from gymnasium.utils import EzPickle
from numpy.typing import ArrayLike

import pybullet_hydro as hydro
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.envs.fleet import Fleet
from pybullet_hydro.envs.member import Episode
from pybullet_hydro.envs.presets import parts_of
from pybullet_hydro.envs.setup import ACTION_SECONDS, Setup
from pybullet_hydro.envs.stage import RENDER_MODES, Stage
from pybullet_hydro.envs.state import Floats32
from pybullet_hydro.vehicles import Vehicle


class MarineEnv(gymnasium.Env[Any, Any], EzPickle):
    """A vehicle at a task in a sea. As is usual in Gymnasium, `make` adds the time limit.

    Args:
        preset: Such as "BoatWaypoint-v0": that environment's parts, for those that are not given.
        vehicle: A function that takes a controller, makes one body in its client, and returns a `Vehicle`.
            Or a file for `hydro.load`, whose devices are then actions, and so are its joints that have
            stops and an effort limit.
        task: Such as `Waypoint()`.
        sea: A `Sea`, or any function from a NumPy generator to (water, air or None).
        variation: A `Variation`, or None for the vehicle as designed.
        sensors: One or none of each kind in `hydro.sensors`. What none measures is observed truly.
        scenery: Besides the task's: up to 1,000 of `Prop`, or a function from a NumPy generator to them.
        time_step: PyBullet's step [s]. Given alone, it is shortened until whole steps fill an action's 1/8 s.
        steps_per_action: For actions of another length. A time limit counts actions, whatever their length.
        render_mode: "rgb_array", "human" or None.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": round(1.0 / ACTION_SECONDS),
    }

    def __init__(self, *, preset: str | None = None, render_mode: str | None = None, **parts: Any) -> None:
        EzPickle.__init__(self, preset=preset, render_mode=render_mode, **parts)
        setup = Setup(**parts_of(preset) | parts)
        self._stage, self._fleet = Stage(setup, render_mode), Fleet(setup, 1)
        self.render_mode, self.metadata = render_mode, self.metadata | self._stage.metadata
        self.action_space, self.observation_space = self._fleet.action_space, self._fleet.observation_space
        self.action_names, self.observation_names = self._fleet.action_names, self._fleet.observation_names

    @property
    def sim(self) -> hydro.Controller:
        return self._fleet.sim

    @property
    def vehicle(self) -> Vehicle:
        return self._fleet.members[0].vehicle

    @property
    def episode(self) -> Episode:
        """What the last reset drew."""
        self._fleet.require_begun()
        return self._fleet.members[0].episode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats32, dict[str, Any]]:
        refuse_options(options)
        super().reset(seed=seed)
        observations = self._fleet.begin({0: self.np_random})
        self._stage.follow(self._fleet)
        return observations[0], {"is_success": False}

    def step(self, action: ArrayLike) -> tuple[Floats32, float, bool, bool, dict[str, Any]]:
        observations, verdict = self._fleet.step(action, (len(self.action_names),))
        if self.render_mode:
            self._stage.follow(self._fleet)
        info = {"is_success": verdict.is_success.item(), "error": float(verdict.error.item())}
        reward = verdict.reward.item() - self._fleet.costs.item()
        return observations[0], reward, verdict.terminated.item(), False, info

    def baseline(self) -> Floats32:
        """Return the scripted controller's action. Call it once in each step."""
        return self._fleet.baseline()[0]

    def render(self) -> Any:
        return self._stage.picture(self._fleet, 0)

    def close(self) -> None:
        self._stage.close()
        self._fleet.close()


def refuse_options(options: dict[str, Any] | None) -> None:
    if options:
        raise InputError(f"reset has no option {next(iter(options))!r}. Give task= or sea= when making it.")
