"""Vehicles that load in one call, `Vehicle` for your own, and meshes made by code."""

from pybullet_hydro.vehicles.buoy import buoy_mesh, moored_buoy
from pybullet_hydro.vehicles.catamarans import otter, wamv
from pybullet_hydro.vehicles.gripper import Gripper
from pybullet_hydro.vehicles.hulls import boat_mesh
from pybullet_hydro.vehicles.lofting import sheet
from pybullet_hydro.vehicles.motors import Motor
from pybullet_hydro.vehicles.submersibles import bluerov2, remus100
from pybullet_hydro.vehicles.vehicle import Vehicle
from pybullet_hydro.vehicles.winged import glider_mesh, sail_mesh, sailboat_mesh

__all__ = [
    "Gripper",
    "Motor",
    "Vehicle",
    "bluerov2",
    "boat_mesh",
    "buoy_mesh",
    "glider_mesh",
    "moored_buoy",
    "otter",
    "remus100",
    "sail_mesh",
    "sailboat_mesh",
    "sheet",
    "wamv",
]
