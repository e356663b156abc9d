"""An ROV works from a boat on a tether, which a winch pays out and hauls in, in a sea and a current."""

import math
import sys

import pybullet as p

import pybullet_hydro as hydro

SECONDS = 90
CAMERA_DISTANCE, CAMERA_AZIMUTH, CAMERA_ELEVATION, CAMERA_AIM = 11, -1.5, -0.05, (0.5, 0, 2.4)
DRUM = (-1.0, 0, 0.1)  # On the boat's stern.
START, SITE = (-2.0, 0, -1.0), (-4.0, 0, -5.0)  # The ROV goes out, and comes back.
SPARE, WINCH_SPEED = 1.3, 0.5  # The tether's length over the distance; m/s
fleet = {}


def build(wave_height=0.4, wave_period=4.0, seed=0):
    p.setGravity(0, 0, -9.81)
    sea = hydro.Waves.jonswap(wave_height, wave_period, direction=math.pi, ramp=wave_period, seed=seed)
    sim = hydro.attach(hydro.Water(sea, density=1025, current=(-0.3, 0, 0)))
    boat, rov = hydro.vehicles.otter(sim), hydro.vehicles.bluerov2(sim, position=START)
    cable = hydro.Mooring(
        anchor=DRUM,
        anchor_body=boat.body,
        fairlead=(-0.2, 0, 0.1),
        length=2.5,
        weight=0,
        stiffness=1e5,
        diameter=0.008,
    )
    fleet.update(boat=boat, rov=rov, tether=sim.mount(rov.body, cable, name="tether"), time=sim.time)
    return sim, {"rov": rov.body, "boat": boat.body}


def control(sim, bodies):
    """Both keep their stations, and the winch keeps some slack in the tether."""
    share = math.sin(math.pi * sim.time / SECONDS) ** 2
    fleet["boat"].keep_station((0, 0))
    fleet["rov"].keep_station([a + share * (b - a) for a, b in zip(START, SITE, strict=True)], heading=0)
    drum = p.multiplyTransforms(*p.getBasePositionAndOrientation(bodies["boat"]), DRUM, (0, 0, 0, 1))[0]
    wanted = 0.5 + SPARE * math.dist(drum, p.getBasePositionAndOrientation(bodies["rov"])[0])
    tether, elapsed, fleet["time"] = fleet["tether"], sim.time - fleet["time"], sim.time
    tether.length += elapsed * min(max(wanted - tether.length, -WINCH_SPEED), WINCH_SPEED)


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
    print(f"{fleet['tether'].length:.1f} m of tether are out, and pull with {fleet['tether'].tension:.1f} N")
