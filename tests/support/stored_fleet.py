"""A world with every kind of stored state. It uses only public names, so that any release can run it.

`python tests/support/stored_fleet.py FILE` stores its state, and the way it goes on from there. Do that
once for each format, with the release that brings it in. A released format's file then stays as it is.
"""

import pickle
import sys

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro import drivetrain as dt

BEFORE, AFTER = 90, 30  # Steps.


def box(extents, mass, position, **links):
    shape = p.createCollisionShape(p.GEOM_BOX, halfExtents=np.divide(extents, 2))
    body = p.createMultiBody(mass, shape, -1, position, **links)
    p.changeDynamics(body, -1, linearDamping=0, angularDamping=0)
    return body


def build():
    """Return the controller of client 0, and its bodies."""
    p.setGravity(0, 0, -9.81)
    p.setTimeStep(1 / 60)
    sim = hydro.attach(hydro.Water(hydro.Waves.jonswap(0.3, 4, components=16, seed=1)))
    tug, barge, held = (
        box((2, 1, 0.5), 400, (0, 0, 0)),
        box((2, 1, 0.5), 500, (-5, 0, 0)),
        box((1, 1, 1), 600, (0, 9, 0)),
    )
    upright, zero = [(0, 0, 0, 1)], [(0, 0, 0)]
    tail = p.createCollisionShape(p.GEOM_BOX, halfExtents=(0.2, 0.025, 0.1))
    fish = box(
        (0.6, 0.2, 0.2), 24, (0, -9, -2),
        linkMasses=[2], linkCollisionShapeIndices=[tail],
        linkVisualShapeIndices=[-1], linkPositions=[(-0.55, 0, 0)], linkOrientations=upright,
        linkInertialFramePositions=zero, linkInertialFrameOrientations=upright, linkParentIndices=[0],
        linkJointTypes=[p.JOINT_REVOLUTE], linkJointAxis=[(0, 0, 1)],
    )  # fmt: skip
    p.setJointMotorControl2(fish, 0, p.VELOCITY_CONTROL, targetVelocity=0.5, force=20)
    sim.add(barge, forces=hydro.TANK_FORCES)

    screw = {"direction": (1, 0, 0), "diameter": 0.2, "pitch_ratio": 1.0, "area_ratio": 0.7, "blades": 4}
    parts = {
        "motor": dt.Motor("input", stall_torque=5, free_speed=300, inertia=0.02),
        "clutch": dt.Clutch("input", "shaft", max_torque=3),
        "screw": dt.Screw("shaft", hydro.Propeller(position=(-1.1, 0.3, -0.4), **screw)),
    }
    for device in (
        hydro.Foil(position=(-1.4, -0.3, -0.4), chord=0.2, span=0.3, rate=0.1),
        hydro.Thruster(
            position=(0.8, 0, -0.4),
            direction=(1, 0, 0),
            max_thrust=200,
            lag=1,
            max_angle=1,
            steering_rate=0.2,
        ),
        hydro.Propeller(position=(-1.1, -0.3, -0.4), lag=1, **screw),
        hydro.Drivetrain(parts),
        hydro.Ballast(position=(0, 0, 0), volume=0.1, rate=0.01),
        hydro.Mooring(
            anchor=(1, 0, 0), anchor_body=barge, fairlead=(-1, 0, 0), length=3.01, weight=2, stiffness=2e4
        ),
    ):
        sim.mount(tug, device)
    sim.mount(barge, hydro.Mooring(anchor=(-15, 0, -5), length=11.5, weight=20, stiffness=1e6, diameter=0.02))
    sim.hold(held, free=["heave", "pitch"], velocity=(0.5, 0, 0))
    return sim, (tug, barge, held, fish)


def motion(bodies):
    """Return all that PyBullet knows of them."""
    bases = [(*p.getBasePositionAndOrientation(body), *p.getBaseVelocity(body)) for body in bodies]
    return bases, p.getJointState(bodies[-1], 0)[:2]


def put_back(bodies, stored):
    for body, (position, orientation, velocity, spin) in zip(bodies, stored[0], strict=True):
        p.resetBasePositionAndOrientation(body, position, orientation)
        p.resetBaseVelocity(body, velocity, spin)
    p.resetJointState(bodies[-1], 0, *stored[1])


def go_on(sim, bodies):
    """Return the bodies' motion and the devices' read-outs after some more steps, as one row."""
    for _ in range(AFTER):
        p.stepSimulation()
    bases, joint = motion(bodies)
    readouts = [value for handle in sim.mounts for value in handle.readouts.values()]
    return np.concatenate([*(np.concatenate(each) for each in bases), joint, readouts, [sim.time]])


if __name__ == "__main__":
    p.connect(p.DIRECT)
    sim, bodies = build()
    sim.commands = 0.4, 1, 0.5, 15, 1, 1, 1
    for _ in range(BEFORE):
        p.stepSimulation()
    stored = {"water": sim.save(), "bullet": motion(bodies)}
    stored["later"] = go_on(sim, bodies).tolist()
    with open(sys.argv[1], "wb") as file:
        pickle.dump(stored, file, protocol=4)
