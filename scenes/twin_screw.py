"""A launch with one engine, a limited-slip differential and two screws rolls through a beam sea."""

import math
import sys

import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.drivetrain import Clutch, Differential, Engine, Gear, Screw
from pybullet_hydro.vehicles import boat_mesh

SECONDS = 60
CAMERA_DISTANCE, CAMERA_AZIMUTH, CAMERA_ELEVATION = 8, -2.65, 0.17
BIAS_RATIO = 4  # With 1 the differential is open, and a screw speeds up as it nears the surface.


def screw(shaft, side):
    propeller = hydro.Propeller(
        position=(-2.6, 0.6 * side, 0.28),
        direction=(1, 0, 0),
        diameter=0.35,
        pitch_ratio=0.9,
        area_ratio=0.5,
        blades=3,
        handedness=-side,
    )
    return Screw(shaft, propeller)


def build(wave_height=0.6, wave_period=3.5, seed=0):
    p.setGravity(0, 0, -9.81)
    looks = boat_mesh(painted=True, twin_screw=True)
    boat = hydro.spawn(
        boat_mesh(), visual=looks, mass=2200, center_of_mass=(-0.35, 0, 0.5), position=(0, 0, -0.5)
    )
    sea = hydro.Waves.jonswap(
        wave_height, wave_period, direction=math.pi / 2, spreading=10, ramp=wave_period, seed=seed
    )
    sim = hydro.attach(hydro.Water(sea, density=1025))
    parts = {
        "engine": Engine("crank", curve=([80, 200, 300], [22, 32, 28]), inertia=0.15),  # rad/s, N m
        "clutch": Clutch("crank", "input", max_torque=60),
        "gearbox": Gear("input", "carrier", ratio=(2.5, -2.5)),  # Ahead and astern.
        "differential": Differential("carrier", ("left", "right"), bias_ratio=BIAS_RATIO),
        "port": screw("left", 1),
        "starboard": screw("right", -1),
    }
    sim.mount(boat, hydro.Drivetrain(parts))
    sim.mount(boat, hydro.Foil(position=(-2.9, 0, 0.15), chord=0.35, span=0.5, max_angle=0.6), name="rudder")
    return sim, {"boat": boat}


def control(sim, bodies):
    """Open the throttle, let the clutch in over two seconds, and hold a course along +x."""
    drive, rudder = sim.mounts
    drive["engine"].command = 1
    drive["clutch"].command = sim.time / 2
    heading = p.getEulerFromQuaternion(p.getBasePositionAndOrientation(bodies["boat"])[1])[2]
    rudder.command = 2 * heading + p.getBaseVelocity(bodies["boat"])[1][2]


if __name__ == "__main__":
    gui = "--gui" in sys.argv
    p.connect(p.GUI if gui else p.DIRECT)
    sim, bodies = build()
    if gui:
        sim.show(speed=1)
    while sim.time < SECONDS:
        control(sim, bodies)
        p.stepSimulation()
    print("boat ends at", sim.report(bodies["boat"]).position.round(2))
    for name, value in sim.mounts[0].readouts.items():
        print(f"{name:28}{value:9.1f} {sim.mounts[0].units[name]}")
