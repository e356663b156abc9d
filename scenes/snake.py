"""A snake robot swims with its joint motors alone."""

import math
import sys

import pybullet as p
import trimesh

import pybullet_hydro as hydro

SECONDS = 20
CAMERA_DISTANCE, CAMERA_ELEVATION = 2.1, 0.6
JOINTS, PITCH, RADIUS = 9, 0.18, 0.045
DENSITY = 850
SWING, LAG = 0.45, 0.7  # Of each joint, and behind the one before it [rad].


def build(wave_height=0.0, wave_period=2.0, seed=0):
    p.setGravity(0, 0, -9.81)
    # The head is the base. Each segment lies behind its joint, and is ballasted so as not to roll over.
    length, center = PITCH - 2 * RADIUS, (-PITCH / 2, 0, -RADIUS / 2)
    mass = DENSITY * math.pi * RADIUS**2 * (length + 4 / 3 * RADIUS)
    segment = p.createCollisionShape(
        p.GEOM_CAPSULE,
        radius=RADIUS,
        height=length,
        collisionFramePosition=(-PITCH / 2, 0, 0),
        collisionFrameOrientation=p.getQuaternionFromEuler((0, math.pi / 2, 0)),
    )
    skin = trimesh.creation.capsule(PITCH - RADIUS, RADIUS, count=(12, 12))  # The looks alone: they overlap.
    look = p.createVisualShape(
        p.GEOM_MESH,
        vertices=(skin.vertices[:, [2, 0, 1]] - (PITCH / 2, 0, 0)).tolist(),
        normals=skin.vertex_normals[:, [2, 0, 1]].tolist(),
        indices=skin.faces.ravel().tolist(),
    )
    snake = p.createMultiBody(
        mass,
        segment,
        look,
        baseInertialFramePosition=center,
        linkMasses=[mass] * JOINTS,
        linkCollisionShapeIndices=[segment] * JOINTS,
        linkVisualShapeIndices=[look] * JOINTS,
        linkPositions=[(-PITCH, 0, 0)] * JOINTS,
        linkOrientations=[(0, 0, 0, 1)] * JOINTS,
        linkInertialFramePositions=[center] * JOINTS,
        linkInertialFrameOrientations=[(0, 0, 0, 1)] * JOINTS,
        linkParentIndices=list(range(JOINTS)),
        linkJointTypes=[p.JOINT_REVOLUTE] * JOINTS,
        linkJointAxis=[(0, 0, 1)] * JOINTS,
    )
    for link in range(-1, JOINTS):
        p.changeVisualShape(snake, link, rgbaColor=(1, 0.75, 0.1, 1) if link % 2 else (0.85, 0.25, 0.1, 1))
    sea = hydro.Waves.jonswap(wave_height, wave_period, direction=math.pi, ramp=wave_period, seed=seed)
    return hydro.attach(hydro.Water(sea)), {"snake": snake}


def control(sim, bodies, frequency=0.8):
    """Send a wave of bending from head to tail, `frequency` times a second."""
    phase = 2 * math.pi * frequency * sim.time
    swing = SWING * min(1, frequency * sim.time)  # A sudden start would throw it off course.
    angles = [swing * math.sin(phase - LAG * joint) for joint in range(JOINTS)]
    p.setJointMotorControlArray(
        bodies["snake"], range(JOINTS), p.POSITION_CONTROL, angles, forces=[20] * JOINTS
    )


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
