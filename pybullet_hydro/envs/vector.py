"""Many vehicles in one world, as a `gymnasium.vector.VectorEnv`."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

import pybullet_hydro as hydro
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import whole_number
from pybullet_hydro.core.errors import HydroError, InputError
from pybullet_hydro.core.fields import count_between
from pybullet_hydro.envs.fleet import Fleet
from pybullet_hydro.envs.member import Episode
from pybullet_hydro.envs.presets import parts_of
from pybullet_hydro.envs.setup import Setup
from pybullet_hydro.envs.single import MarineEnv, refuse_options
from pybullet_hydro.envs.stage import Stage
from pybullet_hydro.envs.state import Bools, Floats32
from pybullet_hydro.envs.task import Verdict
from pybullet_hydro.vehicles import Vehicle

MOST_VEHICLES = 16_384


class MarineVectorEnv(VectorEnv[Any, Any, Any]):
    """It answers as `SyncVectorEnv` would over as many of `MarineEnv`, whose keywords it also takes.

    Args:
        num_envs: At most 16,384.
        max_episode_steps: After which an episode is truncated.
        autoreset_mode: One of Gymnasium's three.
    """

    metadata: dict[str, Any] = MarineEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        *,
        preset: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **parts: Any,
    ) -> None:
        self.num_envs = count_between("num_envs", num_envs, 1, MOST_VEHICLES)
        setup = Setup(**parts_of(preset) | parts)
        self._limit = (
            np.inf if max_episode_steps is None else whole_number("max_episode_steps", max_episode_steps, 1)
        )
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self._stage, self._fleet = Stage(setup, render_mode), Fleet(setup, self.num_envs)
        self.render_mode = render_mode
        self.metadata = self.metadata | self._stage.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_action_space = self._fleet.action_space
        self.single_observation_space = self._fleet.observation_space
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_names, self.observation_names = self._fleet.action_names, self._fleet.observation_names
        self._generators: dict[int, np.random.Generator] = {}
        self._observations = np.zeros((self.num_envs, len(self.observation_names)), np.float32)
        self._has_ended = np.zeros(self.num_envs, bool)

    @property
    def sim(self) -> hydro.Controller:
        return self._fleet.sim

    @property
    def vehicles(self) -> tuple[Vehicle, ...]:
        return tuple(each.vehicle for each in self._fleet.members)

    @property
    def episodes(self) -> tuple[Episode, ...]:
        """What each vehicle's last reset drew."""
        self._fleet.require_begun()
        return tuple(each.episode for each in self._fleet.members)

    def reset(
        self, *, seed: int | Iterable[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats32, dict[str, Any]]:
        """Vehicle i takes `seed + i`, or `seed[i]`. With `options={"reset_mask": ...}` only some reset."""
        options = dict(options or {})
        chosen = np.array(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        refuse_options(options)
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise InputError(f"reset_mask must be {self.num_envs} booleans, not {chosen!r:.80}.")
        if not chosen.all():
            self._fleet.require_begun()
        seeds = self._seeds(seed)
        if isinstance(seed, numbers.Integral):
            super().reset(seed=int(seed))
        for index in np.flatnonzero(chosen).tolist():
            if seeds[index] is not None or index not in self._generators:
                self._generators[index] = seeding.np_random(seeds[index])[0]
        self._begin(chosen)
        self._stage.follow(self._fleet)
        return self._observations.copy(), {"is_success": np.zeros(self.num_envs, bool), "_is_success": chosen}

    def step(self, actions: ArrayLike) -> tuple[Floats32, Floats, Bools, Bools, dict[str, Any]]:
        resting = self._has_ended
        if self.autoreset_mode == AutoresetMode.DISABLED and resting.any():
            raise HydroError(
                f"The episodes of vehicles {np.flatnonzero(resting).tolist()} have ended. Call "
                'reset(options={"reset_mask": terminated | truncated}) first.'
            )
        self._observations, verdict = self._fleet.step(actions, (self.num_envs, len(self.action_names)))
        rewards = verdict.reward - self._fleet.costs
        # A vehicle that is due for its reset has moved with the rest, but none of that counts.
        live = ~resting
        terminated, truncated = live & verdict.terminated, live & (self._fleet.steps >= self._limit)
        self._has_ended = terminated | truncated
        info = _info(verdict, live, np.ones(self.num_envs, bool))
        if self.autoreset_mode == AutoresetMode.SAME_STEP and (ended := self._has_ended.copy()).any():
            finals = np.full(self.num_envs, None)
            for index in np.flatnonzero(ended):
                finals[index] = self._observations[index].copy()
            info = _info(verdict, ~ended, info["_is_success"]) | {
                "final_obs": finals,
                "_final_obs": ended,
                "final_info": _info(verdict, ended.copy(), ended.copy()),
                "_final_info": ended.copy(),
            }
            resting = ended
        self._begin(resting)
        self._stage.follow(self._fleet)
        return self._observations.copy(), np.where(live, rewards, 0.0), terminated, truncated, info

    def baseline(self) -> Floats32:
        """Return the scripted controller's actions. Call it once in each step."""
        return self._fleet.baseline()

    def render(self) -> tuple[Any, ...] | None:
        """Return a picture of each vehicle. The window of "human" follows the first."""
        pictures = tuple(self._stage.picture(self._fleet, index) for index in range(self.num_envs))
        return pictures if self.render_mode == "rgb_array" else None

    def close_extras(self, **options: Any) -> None:
        if hasattr(self, "_fleet"):  # Older versions of Gymnasium also close one that failed to be made.
            self._stage.close()
            self._fleet.close()

    def _begin(self, chosen: Bools) -> None:
        if rows := np.flatnonzero(chosen).tolist():
            self._observations[rows] = self._fleet.begin({index: self._generators[index] for index in rows})
            self._has_ended[rows] = False

    def _seeds(self, seed: int | Iterable[int | None] | None) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, Iterable):
            return list(range(first := whole_number("seed", seed, 0), first + self.num_envs))
        seeds = [None if each is None else whole_number("A seed", each, 0) for each in seed]
        if len(seeds) != self.num_envs:
            raise InputError(f"Give one seed, or one for each of {self.num_envs} vehicles, not {len(seeds)}.")
        return seeds


def _info(verdict: Verdict, stepped: Bools, present: Bools) -> dict[str, Any]:
    """Return the batched info. Vehicles that are `present` but have not `stepped` get a reset's info."""
    return {
        "is_success": stepped & verdict.is_success,
        "_is_success": present,
        "error": np.where(stepped, verdict.error, 0.0),
        "_error": stepped,
    }


def _checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        names = ", ".join(repr(each.value) for each in AutoresetMode)
        raise InputError(
            f"autoreset_mode must be an AutoresetMode or one of {names}, not {mode!r:.80}."
        ) from None
