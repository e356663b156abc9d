"""The force models that a body has unless it is given others, and those of a tank test."""

from pybullet_hydro.forces.base import Force
from pybullet_hydro.forces.friction import Friction
from pybullet_hydro.forces.pressure_suction import PressureSuction
from pybullet_hydro.forces.radiation.settings import Radiation
from pybullet_hydro.forces.slamming import Slamming
from pybullet_hydro.forces.wave_damping.force import WaveDamping
from pybullet_hydro.forces.wave_resistance.force import WaveResistance

DEFAULT_FORCES: tuple[Force, ...] = (
    Friction(),
    PressureSuction(),
    Slamming(),
    WaveDamping(),
    WaveResistance(),
)
TANK_FORCES: tuple[Force, ...] = tuple(
    Radiation() if isinstance(model, WaveDamping) else model for model in DEFAULT_FORCES
)
