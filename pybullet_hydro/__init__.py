"""Water for PyBullet: `attach()` makes every body float, drag, slam and settle, with nothing to tune."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pybullet_hydro import drivetrain as drivetrain
    from pybullet_hydro import sensors as sensors
    from pybullet_hydro import tank as tank
    from pybullet_hydro import vehicles as vehicles
    from pybullet_hydro.bullet.saved_state import SavedState as SavedState
    from pybullet_hydro.bullet.shapes.spawn import spawn as spawn
    from pybullet_hydro.control.controller import Controller as Controller
    from pybullet_hydro.control.controller import attach as attach
    from pybullet_hydro.control.loading import load as load
    from pybullet_hydro.control.report import Report as Report
    from pybullet_hydro.core.errors import HydroError as HydroError
    from pybullet_hydro.core.errors import HydroWarning as HydroWarning
    from pybullet_hydro.core.errors import MeshError as MeshError
    from pybullet_hydro.devices.allocator import Allocator as Allocator
    from pybullet_hydro.devices.ballast import Ballast as Ballast
    from pybullet_hydro.devices.drivetrain.device import Drivetrain as Drivetrain
    from pybullet_hydro.devices.foil import Foil as Foil
    from pybullet_hydro.devices.mooring import Mooring as Mooring
    from pybullet_hydro.devices.propeller import Propeller as Propeller
    from pybullet_hydro.devices.thruster import Thruster as Thruster
    from pybullet_hydro.fluids.air import Air as Air
    from pybullet_hydro.fluids.currents import CurrentGrid as CurrentGrid
    from pybullet_hydro.fluids.currents import CurrentProfile as CurrentProfile
    from pybullet_hydro.fluids.heightfield import Heightfield as Heightfield
    from pybullet_hydro.fluids.mesh_surface import MeshSurface as MeshSurface
    from pybullet_hydro.fluids.plane import Plane as Plane
    from pybullet_hydro.fluids.water import Water as Water
    from pybullet_hydro.fluids.waves.waves import Waves as Waves
    from pybullet_hydro.forces.coefficients import from_table as from_table
    from pybullet_hydro.forces.damping import Damping as Damping
    from pybullet_hydro.forces.defaults import DEFAULT_FORCES as DEFAULT_FORCES
    from pybullet_hydro.forces.defaults import TANK_FORCES as TANK_FORCES
    from pybullet_hydro.forces.friction import Friction as Friction
    from pybullet_hydro.forces.pressure_suction import PressureSuction as PressureSuction
    from pybullet_hydro.forces.radiation.settings import Radiation as Radiation
    from pybullet_hydro.forces.silhouette.drag import Drag as Drag
    from pybullet_hydro.forces.silhouette.lift import Lift as Lift
    from pybullet_hydro.forces.slamming import Slamming as Slamming
    from pybullet_hydro.forces.wave_damping.force import WaveDamping as WaveDamping
    from pybullet_hydro.forces.wave_resistance.force import WaveResistance as WaveResistance
    from pybullet_hydro.geometry.hull import Hull as Hull
    from pybullet_hydro.pictures.camera import Camera as Camera
    from pybullet_hydro.recorder.recorder import Recorder as Recorder
    from pybullet_hydro.statics.hydrostatics import hydrostatics as hydrostatics
    from pybullet_hydro.statics.righting import gz_curve as gz_curve
    from pybullet_hydro.sweeps.sweep import sweep as sweep
    from pybullet_hydro.viewer.viewer import Viewer as Viewer

__version__ = "0.1.0"

# Each name is imported at its first use, so that geometry and statics need not load PyBullet.
_HOMES = {
    "attach": "control.controller",
    "Controller": "control.controller",
    "Report": "control.report",
    "SavedState": "bullet.saved_state",
    "Camera": "pictures.camera",
    "Viewer": "viewer.viewer",
    "Recorder": "recorder.recorder",
    "spawn": "bullet.shapes.spawn",
    "load": "control.loading",
    "Hull": "geometry.hull",
    "hydrostatics": "statics.hydrostatics",
    "gz_curve": "statics.righting",
    "sweep": "sweeps.sweep",
    "Water": "fluids.water",
    "Air": "fluids.air",
    "Waves": "fluids.waves.waves",
    "Plane": "fluids.plane",
    "Heightfield": "fluids.heightfield",
    "MeshSurface": "fluids.mesh_surface",
    "CurrentProfile": "fluids.currents",
    "CurrentGrid": "fluids.currents",
    "DEFAULT_FORCES": "forces.defaults",
    "Friction": "forces.friction",
    "PressureSuction": "forces.pressure_suction",
    "Slamming": "forces.slamming",
    "Radiation": "forces.radiation.settings",
    "TANK_FORCES": "forces.defaults",
    "WaveDamping": "forces.wave_damping.force",
    "WaveResistance": "forces.wave_resistance.force",
    "Damping": "forces.damping",
    "Drag": "forces.silhouette.drag",
    "Lift": "forces.silhouette.lift",
    "from_table": "forces.coefficients",
    "Thruster": "devices.thruster",
    "Propeller": "devices.propeller",
    "Drivetrain": "devices.drivetrain.device",
    "Foil": "devices.foil",
    "Ballast": "devices.ballast",
    "Mooring": "devices.mooring",
    "Allocator": "devices.allocator",
    "HydroError": "core.errors",
    "MeshError": "core.errors",
    "HydroWarning": "core.errors",
}
_PACKAGES = ("drivetrain", "sensors", "tank", "vehicles")
__all__ = [*_HOMES, *_PACKAGES]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _PACKAGES:
            return importlib.import_module(f"{__name__}.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
