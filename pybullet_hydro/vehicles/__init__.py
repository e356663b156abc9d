"""Vehicles that load in one call, `Vehicle` for your own, and meshes made by code.

The water meets a mesh of a few hundred triangles, made by code from the published dimensions. A finer,
coloured one is drawn. Default positions assume sea water at z = 0.

With `published=True`, the source's `Damping` and added mass replace the shape's, and thrusters keep their
thrust at any speed, as in the source. With `published=False` the body has `DEFAULT_FORCES` and the mesh's
added mass, and thrust falls with inflow. Buoyancy and wave pressure always come from the mesh.

- Otter: Fossen's Python Vehicle Simulator. Where it departs from the source: The source leaves out the Munk
  moment. Here it acts, and two skegs of our own sizing balance it. No cross-flow drag is added to the
  published damping. The propellers' x, z and diameter are estimates.
- WAM-V 16: the VRX simulator. Where it departs from the source: The engines turn ±90°, not ±180°. The source
  has no added mass, so neither has this.
- BlueROV2 Heavy: von Benzon and others (2022), as transcribed in `bluerov2_dynamics`. Where it departs from
  the source: The thrusters' third-order filter is a lag of 0.03 s.
- REMUS 100: Fossen's Python Vehicle Simulator; cross-flow drag from Prestero's values in SCRIMMAGE. Where it
  departs from the source: The fins are foils of the published area, with about five times the source's lift,
  since they must balance a Munk moment that it leaves out. So it turns on a radius of 2.9 m, not 18.5. Hull
  lift is linear damping, right at 1.5 m/s. The propeller's whole torque acts, not a tenth, and heels it by
  10° at full speed.

**Actions**

An action of ±1 is full thrust, a propeller's `max_rate`, or a foil's or a steerable thruster's `max_angle`. A
ballast tank is empty at -1 and full at 1. A drivetrain has an action for each part that takes a command,
spanning that command's range: at -1 a throttle is closed, a clutch open and a gearbox in its first ratio.
Once the body is removed, its vehicle raises a `HydroError`.

**The autopilot**

Each motion's natural frequency is that at which an error of 0.3 rad, or half a length, takes all the
actuators' strength. It is at most 0.25 over the sum of half their lag and the time between calls. Only fixed
thrusters move a vehicle sideways, so use an `Allocator` to hold a pose on pods. The actuators' places are
read at the first call, so call `reset()` after moving a joint that carries one. Near top speed, the BlueROV2
needs 30 calls a second or more.
"""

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
