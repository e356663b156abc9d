"""A BlueROV2 Heavy spirals down a pile to inspect it, under waves and in a current."""

import math
import sys

import pybullet as p

import pybullet_hydro as hydro

SECONDS = 60
CAMERA_DISTANCE, CAMERA_ELEVATION = 2.2, 0.2
DEPTH, STAND_OFF, LAP = 4.0, 1.2, 40.0  # m, m from the pile's axis, s
fleet = {}


def add_fixture(kind, position, color, **size):
    body = p.createMultiBody(0, p.createCollisionShape(kind, **size), basePosition=position)
    p.changeVisualShape(body, -1, rgbaColor=color)


def build(wave_height=0.3, wave_period=3.5, seed=0):
    p.setGravity(0, 0, -9.81)
    add_fixture(p.GEOM_BOX, (0, 0, -DEPTH - 0.1), (0.76, 0.7, 0.5, 1), halfExtents=(15, 15, 0.1))
    add_fixture(p.GEOM_CYLINDER, (0, 0, 0.5 - DEPTH / 2), (0.5, 0.4, 0.3, 1), radius=0.25, height=DEPTH + 1)
    sea = hydro.Waves.jonswap(wave_height, wave_period, depth=DEPTH, ramp=wave_period, seed=seed)
    sim = hydro.attach(hydro.Water(sea, density=1025, current=(0, 0.15, 0)))
    fleet["rov"] = hydro.vehicles.bluerov2(sim, position=(-STAND_OFF, 0, -1))
    return sim, {"rov": fleet["rov"].body}


def control(sim, bodies):
    """Move the station round the pile and down it, with the camera toward the pile."""
    heading = math.tau * sim.time / LAP
    z = max(-1 - 0.04 * sim.time, 0.7 - DEPTH)
    station = (-STAND_OFF * math.cos(heading), -STAND_OFF * math.sin(heading), z)
    fleet["rov"].keep_station(station, heading=heading)


if __name__ == "__main__":
    gui = "--gui" in sys.argv
    p.connect(p.GUI if gui else p.DIRECT)
    sim, bodies = build()
    if gui:
        sim.show(speed=1)
    while sim.time < SECONDS:
        control(sim, bodies)
        p.stepSimulation()
    for name, body in bodies.items():
        print(name, "ends at", sim.report(body).position.round(2))
