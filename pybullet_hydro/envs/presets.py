"""The registered environments: how long each lasts, and its parts."""

from typing import Any

from pybullet_hydro.core.errors import InputError
from pybullet_hydro.envs import craft
from pybullet_hydro.envs.conditions import Sea, Variation
from pybullet_hydro.envs.obstacle_task import Obstacles
from pybullet_hydro.envs.retrieval_task import Retrieval
from pybullet_hydro.envs.surface_tasks import StationKeeping, Waypoint
from pybullet_hydro.envs.swimming_task import Swimming
from pybullet_hydro.envs.underwater_tasks import Docking, PathFollowing

_BOAT = {"vehicle": craft.boat, "sea": Sea(), "variation": Variation()}
_SUBMERGED = {
    "sea": Sea(significant_height=(0.3, 0.8), peak_period=(5.0, 8.0), current=(0.0, 0.25), wind=0.0),
    "variation": Variation(mass=(0.99, 1.01), drag=(0.8, 1.2)),  # It is ballasted before each dive.
}
_FISH = {
    "vehicle": craft.fish,
    "sea": Sea(significant_height=0.0, current=(0.1, 0.4), wind=0.0, components=1),
    # It cannot steer up or down, so it is trimmed to be neutral.
    "variation": Variation(mass=1.0, drag=(0.8, 1.2), added_mass=(0.9, 1.1)),
}
_CHANNEL = {
    "vehicle": craft.boat,
    "sea": Sea(current=(0.1, 0.4), wind=0.0, components=8),
    "variation": Variation(drag=(0.8, 1.2), lag=(0.5, 2.0), delay=(0.0, 0.125)),
}
_SEABED = {
    "vehicle": craft.tethered_rov,
    "sea": Sea(
        significant_height=(0.1, 0.4), current=(0.1, 0.5), wind=0.0, components=4, depth=Retrieval.seabed
    ),
    "variation": Variation(mass=(0.99, 1.01), drag=(0.8, 1.2), added_mass=(0.8, 1.2), center_of_mass=0.002),
}
PRESETS: dict[str, tuple[int, dict[str, Any]]] = {  # Seconds, and parts.
    "BoatWaypoint-v0": (60, {**_BOAT, "task": Waypoint()}),
    "BoatStationKeeping-v0": (60, {**_BOAT, "task": StationKeeping(), "sea": Sea(current=(0.2, 0.5))}),
    "RovDocking-v0": (45, {**_SUBMERGED, "vehicle": craft.rov, "task": Docking()}),
    "AuvPathFollowing-v0": (90, {**_SUBMERGED, "vehicle": craft.auv, "task": PathFollowing()}),
    "FishWaypoint-v0": (10, {**_FISH, "task": Swimming()}),
    "BoatObstacles-v0": (40, {**_CHANNEL, "task": Obstacles()}),
    "RovRetrieve-v0": (25, {**_SEABED, "task": Retrieval()}),
}


def parts_of(preset: str | None) -> dict[str, Any]:
    if preset is None:
        return {}
    if not isinstance(preset, str) or preset not in PRESETS:
        raise InputError(f"An environment's preset must be one of {', '.join(PRESETS)}, not {preset!r:.80}.")
    return PRESETS[preset][1]
