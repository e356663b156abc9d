"""A virtual tank: free decay, towing, waves and captive tests of a hull, and a vehicle's manoeuvres."""

from pybullet_hydro.tank.captive import Derivatives, derivatives
from pybullet_hydro.tank.free_decay import Decay, decay
from pybullet_hydro.tank.manoeuvres import TurningCircle, Zigzag, turning_circle, zigzag
from pybullet_hydro.tank.seakeeping import Response, waves
from pybullet_hydro.tank.towing import Resistance, tow

__all__ = [
    "Decay",
    "Derivatives",
    "Resistance",
    "Response",
    "TurningCircle",
    "Zigzag",
    "decay",
    "derivatives",
    "tow",
    "turning_circle",
    "waves",
    "zigzag",
]
