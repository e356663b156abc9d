"""Noisy sensors for any body in a world with z up. `Instruments` reads them; so do the environments."""

from pybullet_hydro.sensors.instruments import Instruments, Reading
from pybullet_hydro.sensors.navigation import DepthSensor, Dvl, Gnss, Imu
from pybullet_hydro.sensors.ranging import Altimeter, RangeFan

__all__ = ["Altimeter", "DepthSensor", "Dvl", "Gnss", "Imu", "Instruments", "RangeFan", "Reading"]
