"""A navigation buoy rides a sea and a current, on a chain to the seabed."""

import sys

import pybullet as p

import pybullet_hydro as hydro

SECONDS = 60
CAMERA_DISTANCE, CAMERA_ELEVATION, CAMERA_AIM = 11, 0.2, (0, 0, -0.5)
DEPTH = 12  # m
SCOPE = 1.5  # The chain's length over the depth: short, so that a storm snatches it taut.


def build(wave_height=1.0, wave_period=5.0, seed=0):
    p.setGravity(0, 0, -9.81)
    sea = hydro.Waves.jonswap(wave_height, wave_period, spreading=10, ramp=wave_period, seed=seed)
    sim = hydro.attach(hydro.Water(sea, density=1025, current=(0.5, 0, 0)))
    buoy = hydro.vehicles.moored_buoy(sim, depth=DEPTH, scope=SCOPE)
    return sim, {"buoy": buoy.body}


if __name__ == "__main__":
    gui = "--gui" in sys.argv
    p.connect(p.GUI if gui else p.DIRECT)
    sim, bodies = build()
    if gui:
        sim.show(speed=1)
    while sim.time < SECONDS:
        p.stepSimulation()
    for name, body in bodies.items():
        print(name, "ends at", sim.report(body).position.round(2))
    print(f"The chain pulls with {sim.mounts[0].tension:.0f} N")
