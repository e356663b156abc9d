"""A BlueROV2 Heavy grips a light panel, lifts it off its stand and sets it down on the seabed."""

import sys
import warnings

import numpy as np
import pybullet as p

import pybullet_hydro as hydro

SECONDS = 45
CAMERA_DISTANCE, CAMERA_ELEVATION = 2.6, 0.15
SEABED, STAND = -4.0, 0.4  # m
PANEL = (
    0.3,
    0.3,
    0.005,
)  # Half its sides [m]. It weighs 6 N in water, but its added mass is 30 times its own.
REACH = 0.15  # From the ROV's origin down to the gripper [m].
GRIP, LET_GO = 8.0, 36.0  # s
# The gripper's course: a time, then x and a height above the seabed.
COURSE = np.array(
    [
        (0, 0, 1),
        (5, 0, STAND),
        (GRIP, 0, STAND),
        (15, 0, 1),
        (23, 1.5, 1),
        (33, 1.5, -0.03),
        (LET_GO, 1.5, -0.03),
        (41, 1.5, 0.8),
    ]
)
crew = {}


def add_box(mass, half_extents, position, color):
    body = p.createMultiBody(mass, p.createCollisionShape(p.GEOM_BOX, halfExtents=half_extents), -1, position)
    p.changeVisualShape(body, -1, rgbaColor=color)
    return body


def build():
    p.setGravity(0, 0, -9.81)
    sim = hydro.attach(hydro.Water(density=1025))
    add_box(0, (15, 15, 0.1), (0, 0, SEABED - 0.1), (0.76, 0.7, 0.5, 1))
    add_box(0, (0.15, 0.15, STAND / 2), (0, 0, SEABED + STAND / 2), (0.4, 0.4, 0.42, 1))
    panel = add_box(1200 * 8 * np.prod(PANEL), PANEL, (0, 0, SEABED + STAND + PANEL[2]), (0.95, 0.45, 0.1, 1))
    warnings.filterwarnings("ignore", ".* will sink", hydro.HydroWarning)  # The panel is meant to.
    crew.update(rov=hydro.vehicles.bluerov2(sim, position=(0, 0, SEABED + 1 + REACH)), grip=None)
    return sim, {"rov": crew["rov"].body, "panel": panel}


def control(sim, bodies):
    """Follow the course. The grip is a fixed constraint, made where the two bodies then are."""
    x, height = (np.interp(sim.time, COURSE[:, 0], COURSE[:, k]) for k in (1, 2))
    crew["rov"].keep_station((x, 0, SEABED + height + REACH), heading=0)
    if GRIP <= sim.time < LET_GO and crew["grip"] is None:
        rov, panel = (p.getBasePositionAndOrientation(bodies[name]) for name in ("rov", "panel"))
        place, turn = p.multiplyTransforms(*p.invertTransform(*rov), *panel)
        ends = bodies["rov"], -1, bodies["panel"], -1
        crew["grip"] = p.createConstraint(*ends, p.JOINT_FIXED, (0, 0, 0), place, (0, 0, 0), turn)
    elif sim.time >= LET_GO and crew["grip"] is not None:
        crew["grip"] = p.removeConstraint(crew["grip"])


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
