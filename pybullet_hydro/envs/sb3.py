"""The vector environment, as Stable-Baselines3 wants one."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from pybullet_hydro.core.errors import HydroError
from pybullet_hydro.core.extras import install_hint
from pybullet_hydro.envs.single import refuse_options
from pybullet_hydro.envs.state import Floats32

try:
    from stable_baselines3.common.vec_env import VecEnv, VecMonitor
    from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn
except ImportError:
    raise ImportError(f"This needs Stable-Baselines3. {install_hint('train')}") from None

__all__ = ["make_vec_env"]


def make_vec_env(name: str, num_envs: int, **parts: Any) -> VecEnv:
    """Return `num_envs` vehicles of a registered environment in one world, with their episodes monitored."""
    fleet = gymnasium.make_vec(
        name, num_envs, "vector_entry_point", autoreset_mode=AutoresetMode.SAME_STEP.value, **parts
    )
    return VecMonitor(_Adapter(fleet))


class _Adapter(VecEnv):
    def __init__(self, fleet: VectorEnv) -> None:
        self._fleet = fleet
        super().__init__(fleet.num_envs, fleet.single_observation_space, fleet.single_action_space)
        self.metadata = fleet.metadata

    def reset(self) -> Floats32:
        refuse_options(next(filter(None, self._options), None))
        observations, _ = self._fleet.reset(seed=self._seeds)
        self._reset_seeds()
        return observations

    def step_async(self, actions: Floats32) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self._fleet.step(self._actions)
        ended, infos = terminated | truncated, list[dict[str, Any]]()
        for index in range(self.num_envs):
            told = info["final_info"] if ended[index] else info
            infos.append(
                {"is_success": bool(told["is_success"][index]), "error": float(told["error"][index])}
            )
            infos[index]["TimeLimit.truncated"] = bool(truncated[index] and not terminated[index])
            if ended[index]:
                infos[index]["terminal_observation"] = info["final_obs"][index]
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self._fleet.close()

    def get_images(self) -> Any:
        return self._fleet.render()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._fleet, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise HydroError("The vehicles share one environment, so none has attributes of its own to set.")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **options: Any
    ) -> list[Any]:
        if method_name == "render":  # Which `VecEnv.render` calls for a window.
            pictures: Any = self._fleet.render()
            return [pictures and pictures[index] for index in self._get_indices(indices)]
        raise HydroError("The vehicles share one environment, so none has methods of its own to call.")

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
