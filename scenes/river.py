"""A raft, a log and a barrel drift down a winding river."""

import sys

import numpy as np
import pybullet as p
import trimesh

import pybullet_hydro as hydro
from pybullet_hydro.vehicles import sheet

SECONDS = 40
CAMERA_DISTANCE, CAMERA_AZIMUTH, CAMERA_ELEVATION = 13, -2.6, 0.27
HALF_WIDTH, DEPTH, SLOPE, SPEED = 5.0, 2.0, 0.001, 1.2
ALONG = np.arange(-30.0, 131.0, 2.0)


def middle(x):
    return 4 * np.sin(x / 12)


def ribbon(across, heights):
    """Return a mesh that follows the river, with this cross-section."""
    x, y = np.meshgrid(ALONG, across, indexing="ij")
    return sheet(np.stack([x, middle(x) + y, np.asarray(heights) - SLOPE * x], axis=-1))


def current():
    """Return a flow that follows the bends, fastest in mid-stream."""
    x, y = np.meshgrid(ALONG, np.arange(-10.0, 11.0), indexing="ij")
    speed = SPEED * np.clip(1 - ((y - middle(x)) / HALF_WIDTH) ** 4, 0, 1)
    course = np.stack([np.ones_like(x), np.gradient(middle(x), ALONG, axis=0), np.full_like(x, -SLOPE)], -1)
    return hydro.CurrentGrid(speed[..., None] * course, spacing=(2, 1), origin=(ALONG[0], -10))


def build():
    p.setGravity(0, 0, -9.81)
    bed = ribbon(HALF_WIDTH * np.array([-4, -1.2, -0.7, 0.7, 1.2, 4]), [1.5, 1, -DEPTH, -DEPTH, 1, 1.5])
    mesh = {"vertices": bed.vertices.tolist(), "indices": bed.faces.ravel().tolist()}
    look = p.createVisualShape(
        p.GEOM_MESH, **mesh, normals=bed.vertex_normals.tolist(), rgbaColor=(0.45, 0.55, 0.3, 1)
    )
    p.createMultiBody(0, p.createCollisionShape(p.GEOM_MESH, **mesh), look)

    lying = p.getQuaternionFromEuler((0, np.pi / 2, 0.4))
    log, barrel = trimesh.creation.cylinder(0.2, 2.5), trimesh.creation.cylinder(0.3, 0.9)
    bodies = {
        "raft": hydro.spawn(trimesh.creation.box((2, 1.4, 0.3)), mass=300, position=(0, 0, 0.2)),
        "log": hydro.spawn(log, mass=200, position=(4, 2.5, 0.3), orientation=lying),
        "barrel": hydro.spawn(barrel, mass=100, position=(-3, -2.5, 0.4), orientation=lying),
    }
    p.changeVisualShape(bodies["log"], -1, rgbaColor=(0.5, 0.33, 0.18, 1))
    p.changeVisualShape(bodies["barrel"], -1, rgbaColor=(0.8, 0.15, 0.1, 1))
    surface = hydro.MeshSurface(ribbon([-1.1 * HALF_WIDTH, 1.1 * HALF_WIDTH], [0, 0]))
    return hydro.attach(hydro.Water(surface, current=current())), bodies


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
