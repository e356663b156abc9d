"""Gymnasium environments for marine robots. Importing this registers them."""

from pybullet_hydro.core.extras import install_hint

try:
    import gymnasium
except ImportError:
    raise ImportError(f"The environments need Gymnasium. {install_hint('rl')}") from None

from pybullet_hydro.envs.conditions import Sea, Variation
from pybullet_hydro.envs.obstacle_task import Obstacles
from pybullet_hydro.envs.presets import PRESETS
from pybullet_hydro.envs.retrieval_task import Retrieval
from pybullet_hydro.envs.scenery import Prop
from pybullet_hydro.envs.single import MarineEnv
from pybullet_hydro.envs.state import State
from pybullet_hydro.envs.surface_tasks import StationKeeping, Waypoint
from pybullet_hydro.envs.swimming_task import Swimming
from pybullet_hydro.envs.task import Mark, Start, Task, Verdict
from pybullet_hydro.envs.underwater_tasks import Docking, PathFollowing
from pybullet_hydro.envs.vector import MarineVectorEnv
from pybullet_hydro.sensors import Altimeter, DepthSensor, Dvl, Gnss, Imu, RangeFan

__all__ = [
    "Altimeter",
    "DepthSensor",
    "Docking",
    "Dvl",
    "Gnss",
    "Imu",
    "MarineEnv",
    "MarineVectorEnv",
    "Mark",
    "Obstacles",
    "PathFollowing",
    "Prop",
    "RangeFan",
    "Retrieval",
    "Sea",
    "Start",
    "State",
    "StationKeeping",
    "Swimming",
    "Task",
    "Variation",
    "Verdict",
    "Waypoint",
]


# A spec holds only text and numbers, so that it can be kept as JSON.
for _name, (_seconds, _) in PRESETS.items():
    gymnasium.register(
        f"pybullet_hydro/{_name}",
        entry_point="pybullet_hydro.envs:MarineEnv",
        vector_entry_point="pybullet_hydro.envs:MarineVectorEnv",
        max_episode_steps=_seconds * MarineEnv.metadata["render_fps"],
        kwargs={"preset": _name},
    )
