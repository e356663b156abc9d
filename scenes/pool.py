"""Floaters and sinkers fall into a pool. A ball beside it stays dry."""

import sys
import warnings

import pybullet as p
import trimesh

import pybullet_hydro as hydro

SECONDS = 20
CAMERA_DISTANCE, CAMERA_AZIMUTH, CAMERA_ELEVATION, CAMERA_AIM = 5.6, -1.35, 1.0, (0.4, 0, -0.3)
LENGTH, WIDTH, DEPTH, WALL = 4.0, 2.5, 1.0, 0.2
TILTED = p.getQuaternionFromEuler((0.3, 0.2, 0.5))
BALL, CUBE = trimesh.creation.icosphere(2, 0.2), trimesh.creation.box((0.35, 0.35, 0.35))
THINGS = {  # Mesh, density, where it falls from, colour.
    "cork ball": (BALL, 240, (0, 0, 1), (0.9, 0.7, 0.3, 1)),
    "pine plank": (trimesh.creation.box((1, 0.3, 0.08)), 500, (-1.1, 0.5, 1), (0.7, 0.5, 0.3, 1)),
    "ice cube": (CUBE, 917, (1.2, 0.6, 0.8), (0.9, 1, 1, 1)),
    "rubber ring": (trimesh.creation.torus(0.25, 0.08, 24, 12), 1300, (-1, -0.6, 1), (0.9, 0.2, 0.2, 1)),
    "stone": (CUBE, 2600, (1, -0.5, 1.2), (0.4, 0.4, 0.4, 1)),
    "dry ball": (BALL, 240, (2.8, 0, 0.5), (0.3, 0.8, 0.3, 1)),
}


def add_slab(half_extents, position, color=(0.8, 0.93, 0.97, 1)):
    shape = p.createCollisionShape(p.GEOM_BOX, halfExtents=half_extents)
    p.changeVisualShape(p.createMultiBody(0, shape, basePosition=position), -1, rgbaColor=color)


def build(wave_height=0.0, wave_period=1.5, seed=0):
    p.setGravity(0, 0, -9.81)
    warnings.filterwarnings("ignore", ".* will sink", hydro.HydroWarning)  # Some are meant to.
    x, y, half_height = LENGTH / 2, WIDTH / 2, DEPTH / 2 + 0.1
    add_slab((x + 8, y + 8, 0.1), (0, 0, -DEPTH - 0.1), (0.82, 0.8, 0.7, 1))
    for side in (-1, 1):
        add_slab((WALL / 2, y + WALL, half_height), (side * (x + WALL / 2), 0, half_height - DEPTH))
        add_slab((x, WALL / 2, half_height), (0, side * (y + WALL / 2), half_height - DEPTH))

    bodies = {}
    for name, (mesh, density, position, color) in THINGS.items():
        bodies[name] = hydro.spawn(mesh, mass=density * mesh.volume, position=position, orientation=TILTED)
        p.changeVisualShape(bodies[name], -1, rgbaColor=color)

    surface = hydro.Waves.jonswap(wave_height, wave_period, depth=DEPTH, ramp=wave_period, seed=seed)
    return hydro.attach(hydro.Water(surface, bounds=((-x, -y, -DEPTH), (x, y, 1)))), bodies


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
