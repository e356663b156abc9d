"""An underwater glider with no propeller saws through the sea, by its ballast tank and its wings."""

import sys

import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.vehicles import glider_mesh

SECONDS = 180
CAMERA_DISTANCE, CAMERA_ELEVATION = 3, 0.3
DENSITY, TANK = 1025, 0.0008  # kg/m^3, m^3
TOP, BOTTOM = -3.0, -8.0  # Where it turns.


def build(wave_height=0.0, wave_period=5.0, seed=0):
    p.setGravity(0, 0, -9.81)
    # The tank is in the nose, so flooding it makes the glider both heavy and nose down.
    # Half full, the glider is neutral and level.
    hull, nose = glider_mesh(), 0.45
    mass = DENSITY * (hull.volume - TANK / 2)
    balance = DENSITY * (hull.volume * hull.center_mass[0] - TANK / 2 * nose) / mass
    glider = hydro.spawn(
        hull,
        visual=glider_mesh(painted=True),
        mass=mass,
        center_of_mass=(balance, 0, -0.008),
        position=(0, 0, -2),
    )
    sea = hydro.Waves.jonswap(wave_height, wave_period, ramp=wave_period, seed=seed)
    sim = hydro.attach(hydro.Water(sea, density=DENSITY))
    sim.mount(glider, hydro.Ballast(position=(nose, 0, 0), volume=TANK, rate=TANK / 8, flooded=0.5))
    for side in (1, -1):
        wing = hydro.Foil(
            position=(-0.15, 0.35 * side, 0),
            chord=0.14,
            span=0.5,
            span_axis=(0, 1, 0),
            aspect_ratio=7,
            max_angle=0,
        )
        sim.mount(glider, wing)
    sim.mount(glider, hydro.Foil(position=(-0.98, 0, 0.14), chord=0.16, span=0.28, max_angle=0))
    return sim, {"glider": glider}


def control(sim, bodies):
    tank, z = sim.mounts[0], p.getBasePositionAndOrientation(bodies["glider"])[0][2]
    if z > TOP:
        tank.command = 1
    elif z < BOTTOM:
        tank.command = 0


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
