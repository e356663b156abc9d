"""A 6 m launch with a propeller and a rudder drives into a sea. The arrow keys steer it."""

import math
import sys

import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.vehicles import boat_mesh

SECONDS = 60
CAMERA_DISTANCE, CAMERA_ELEVATION = 9, 0.2
CRUISE, FULL_AHEAD = 16, 22  # Revolutions a second.
FULL_HELM = math.radians(35)
PROPELLER = hydro.Propeller(
    position=(-3.08, 0, 0.22),
    direction=(1, 0, 0),
    diameter=0.42,
    pitch_ratio=0.8,
    area_ratio=0.5,
    blades=3,
    wake_fraction=0.1,
    max_rate=FULL_AHEAD,
    lag=0.5,
)
RUDDER = hydro.Foil(position=(-3.3, 0, 0.22), chord=0.2, span=0.36, max_angle=FULL_HELM, rate=1.0)
orders = {}


def build(wave_height=0.6, wave_period=4.0, seed=0):
    p.setGravity(0, 0, -9.81)
    boat = hydro.spawn(
        boat_mesh(),
        visual=boat_mesh(painted=True),
        mass=2200,
        center_of_mass=(-0.35, 0, 0.5),
        position=(0, 0, -0.59),
    )
    sea = hydro.Waves.jonswap(
        wave_height, wave_period, direction=math.pi, spreading=10, ramp=wave_period, seed=seed
    )
    sim = hydro.attach(hydro.Water(sea, density=1025))
    sim.mount(boat, PROPELLER).command = CRUISE
    sim.mount(boat, RUDDER, name="rudder")
    orders["course"] = 0.0
    return sim, {"boat": boat}


def control(sim, bodies):
    """Left and right put the helm over, up and down move the throttle. Left alone, it holds its course."""
    propeller, rudder = sim.mounts
    held = {key for key, state in p.getKeyboardEvents().items() if state & p.KEY_IS_DOWN}
    if throttle := (p.B3G_UP_ARROW in held) - (p.B3G_DOWN_ARROW in held):
        propeller.command = max(-FULL_AHEAD, min(FULL_AHEAD, propeller.command + 0.04 * throttle))

    heading = p.getEulerFromQuaternion(p.getBasePositionAndOrientation(bodies["boat"])[1])[2]
    turn_rate = p.getBaseVelocity(bodies["boat"])[1][2]
    if helm := (p.B3G_RIGHT_ARROW in held) - (p.B3G_LEFT_ARROW in held):
        rudder.command = helm * FULL_HELM  # A positive angle turns the boat to starboard.
        orders["course"] = heading + turn_rate  # Where it will point in a second.
    else:
        rudder.command = 2 * math.remainder(heading - orders["course"], math.tau) + turn_rate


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
