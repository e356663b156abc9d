"""A robot fish swims a circuit by its two joints alone. Its thrust and its steering come from its shape."""

import math
import sys

import numpy as np
import pybullet as p
import trimesh

import pybullet_hydro as hydro

SECONDS = 40
CAMERA_DISTANCE, CAMERA_ELEVATION, CAMERA_AZIMUTH = 0.75, 0.12, 0.9
DEPTH, KEEL = 0.25, 0.01  # Its centre of mass lies `KEEL` under its axis, which keeps it upright [m].
DENSITY = 999.7  # Just under the water's, so that it barely rises [kg/m^3].
SWINGS, LAG = (0.22, 0.4), 1.3  # Of each joint, and of the tail's behind the body's [rad].
MOST_BEND = 0.35  # That steering adds to each joint [rad].
CIRCUIT = (2.0, 0.0), (2.0, 2.0), (0.0, 2.0), (0.0, 0.0)
orders = {}


def lofted(*sections):
    """Return the convex solid through upright ellipses, each an x, a half width and a half height."""
    turn = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    rings = [np.c_[np.full(16, x), y * np.cos(turn), z * np.sin(turn)] for x, y, z in sections]
    return trimesh.convex.convex_hull(np.vstack(rings))


def plate(*corners):
    """Return an upright fin, 4 mm thick, from the x and z of its corners."""
    return trimesh.convex.convex_hull([(x, y, z) for x, z in corners for y in (-0.002, 0.002)])


def link(mesh, color):
    """Return a link's mass, collision shape, visual shape and centre of mass."""
    shape = p.createCollisionShape(p.GEOM_MESH, vertices=mesh.vertices.tolist())
    skin = mesh.smooth_shaded
    look = p.createVisualShape(
        p.GEOM_MESH,
        vertices=skin.vertices.tolist(),
        normals=skin.vertex_normals.tolist(),
        indices=skin.faces.ravel().tolist(),
        rgbaColor=color,
    )
    return DENSITY * mesh.volume, shape, look, (mesh.center_mass[0], 0, -KEEL)


def build(wave_height=0.0, wave_period=2.0, seed=0):
    p.setGravity(0, 0, -9.81)
    # Each link's origin is the joint ahead of it, and the head's is the first joint.
    nose = (0.24, 0.004, 0.006), (0.225, 0.017, 0.024), (0.19, 0.03, 0.043), (0.14, 0.038, 0.056)
    mass, shape, look, center = link(lofted(*nose, (0.07, 0.04, 0.06), (0, 0.036, 0.055)), (1, 0.45, 0.1, 1))
    trunk = link(lofted((0, 0.036, 0.055), (-0.07, 0.025, 0.041), (-0.15, 0.006, 0.018)), (1, 0.95, 0.85, 1))
    tail = link(plate((0, 0.018), (0, -0.018), (-0.1, 0.075), (-0.1, -0.075)), (1, 0.3, 0.05, 1))
    masses, shapes, looks, centers = zip(trunk, tail, strict=True)
    fish = p.createMultiBody(
        mass,
        shape,
        look,
        basePosition=(0, 0, -DEPTH),
        baseInertialFramePosition=center,
        linkMasses=masses,
        linkCollisionShapeIndices=shapes,
        linkVisualShapeIndices=looks,
        linkPositions=[(0, 0, 0), (-0.15, 0, 0)],
        linkOrientations=[(0, 0, 0, 1)] * 2,
        linkInertialFramePositions=centers,
        linkInertialFrameOrientations=[(0, 0, 0, 1)] * 2,
        linkParentIndices=[0, 1],
        linkJointTypes=[p.JOINT_REVOLUTE] * 2,
        linkJointAxis=[(0, 0, 1)] * 2,
    )
    sea = hydro.Waves.jonswap(wave_height, wave_period, ramp=wave_period, seed=seed)
    orders.update(mark=0, bend=0.0, time=0.0)
    return hydro.attach(hydro.Water(sea)), {"fish": fish}


def control(sim, bodies, frequency=1.5):
    """Beat the tail `frequency` times a second, and bend the whole body toward the next mark."""
    (x, y, _), orientation = p.getBasePositionAndOrientation(bodies["fish"])
    east, north = np.subtract(CIRCUIT[orders["mark"] % len(CIRCUIT)], (x, y))
    orders["mark"] += math.hypot(east, north) < 0.4
    error = math.remainder(math.atan2(north, east) - p.getEulerFromQuaternion(orientation)[2], math.tau)
    # The head wags with each beat, so the bend follows the error over about a beat.
    follows, orders["time"] = min(frequency * (sim.time - orders["time"]), 1), sim.time
    orders["bend"] += follows * (max(-MOST_BEND, min(MOST_BEND, -0.4 * error)) - orders["bend"])

    phase, ramp = math.tau * frequency * sim.time, min(1, frequency * sim.time)
    angles = [orders["bend"] + ramp * swing * math.sin(phase - LAG * k) for k, swing in enumerate(SWINGS)]
    p.setJointMotorControlArray(
        bodies["fish"], (0, 1), p.POSITION_CONTROL, angles, forces=(2, 2), positionGains=(0.7, 0.7)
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
