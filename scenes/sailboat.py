"""A 6 m keelboat beats to windward. Its sail, keel and rudder are three foils."""

import math
import sys

import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.vehicles import sail_mesh, sailboat_mesh

SECONDS = 90
CAMERA_DISTANCE, CAMERA_ELEVATION = 23, 0.2
CAMERA_DISTANCE, CAMERA_AZIMUTH, CAMERA_ELEVATION, CAMERA_AIM = 16, 0.1, 0.1, (0, 0, 2.7)
WIND = 7.0  # m/s, from +x.
CLOSE_HAULED, ATTACK = math.radians(50), math.radians(14)  # The bow off the wind; the sail off its own.
LEG = 30  # Seconds on each tack.
CENTER_OF_MASS, MAST = (-0.2, 0, -0.3), (1.2, 0, 0.3)  # The mast is given from the centre of mass.
SAIL = hydro.Foil(position=(0.4, 0, 4.2), chord=2.2, span=6.3, max_angle=math.pi / 2, rate=1.0)
RUDDER = hydro.Foil(position=(-2.6, 0, -0.5), chord=0.35, span=1.0, max_angle=0.5, rate=1.0)
KEEL = hydro.Foil(position=(0.1, 0, -0.83), chord=0.7, span=1.25, max_angle=0)
scenery = {}


def build(wave_height=0.3, wave_period=3.0, seed=0):
    p.setGravity(0, 0, -9.81)
    boat = hydro.spawn(
        sailboat_mesh(),
        visual=sailboat_mesh(painted=True),
        mass=1080,
        center_of_mass=CENTER_OF_MASS,
        inertia=(1100, 2600, 1900),
        orientation=p.getQuaternionFromEuler((0, 0, CLOSE_HAULED)),
    )
    # A foil is not drawn. This body shows the sail: it has no mass, touches nothing, and is moved by hand.
    scenery["sail"] = hydro.spawn(sailboat_mesh(), visual=sail_mesh(), mass=1, center_of_mass=(0, 0, 0))
    p.changeDynamics(scenery["sail"], -1, mass=0)
    p.setCollisionFilterGroupMask(scenery["sail"], -1, 0, 0)

    sea = hydro.Waves.jonswap(wave_height, wave_period, direction=math.pi, ramp=wave_period, seed=seed)
    sim = hydro.attach(hydro.Water(sea, density=1025), air=hydro.Air(wind=(-WIND, 0, 0)))
    for name, foil in {"sail": SAIL, "rudder": RUDDER, "keel": KEEL}.items():
        sim.mount(boat, foil, name=name)
    return sim, {"sailboat": boat}


def control(sim, bodies):
    sail, rudder, _ = sim.mounts
    pose = p.getBasePositionAndOrientation(bodies["sailboat"])
    (vx, vy, _), (_, _, turn_rate) = p.getBaseVelocity(bodies["sailboat"])
    heading = p.getEulerFromQuaternion(pose[1])[2]

    course = CLOSE_HAULED if sim.time // LEG % 2 == 0 else -CLOSE_HAULED
    rudder.command = 1.5 * math.remainder(heading - course, math.tau) + turn_rate
    apparent = math.remainder(math.atan2(vy, vx + WIND) - heading, math.tau)  # Off the bow, to port.
    sail.command = math.copysign(max(abs(apparent) - ATTACK, 0), apparent)

    swing = p.getQuaternionFromEuler((0, 0, sail.angle))
    p.resetBasePositionAndOrientation(scenery["sail"], *p.multiplyTransforms(*pose, MAST, swing))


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
