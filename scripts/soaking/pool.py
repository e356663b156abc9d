"""The shapes and robots that worlds draw from. They are few, so that each is prepared only once."""

import functools
from typing import NamedTuple

import numpy as np
import pybullet as p
import trimesh

import pybullet_hydro as hydro
from pybullet_hydro.vehicles import boat_mesh

SIZES = (0.02, 0.2, 1.0, 5.0, 200.0)  # [m]
HULLS = ("box", "ball", "rod", "cone", "rock", "sheet", "boat", "twin", "ring", "tub")
ROBOTS = ("snake", "crab", "paddler")
ALL = HULLS + ROBOTS
SWIMMER = "fish"
RADIATING = (("box", 1.0), ("twin", 5.0))  # A panel solution takes seconds.
UPRIGHT = (0.0, 0.0, 0.0, 1.0)


class Shape(NamedTuple):
    hull: hydro.Hull
    volume: float
    extents: np.ndarray


@functools.cache
def shape(name, size):
    rng, make = np.random.default_rng([HULLS.index(name), SIZES.index(size)]), trimesh.creation
    extents = size * np.append(1.0, 10.0 ** rng.uniform(-1.0, 0.0, 2))
    if name in ("box", "tub"):
        mesh = make.box(np.sort(extents)[::-1])
    elif name == "ball":
        mesh = make.icosphere(1, 0.5).apply_scale(extents)
    elif name == "rod":
        mesh = make.cylinder(0.04 * size, size, sections=8)
    elif name == "cone":
        mesh = make.cone(0.5 * size, size * 10.0 ** rng.uniform(-1.3, 0.0), sections=10)
    elif name == "rock":
        mesh = trimesh.convex.convex_hull(rng.uniform(-0.5, 0.5, (15, 3)) * extents)
    elif name == "sheet":
        mesh = make.box(size * np.array([1.0, 0.5, 10.0 ** rng.uniform(-3.0, -2.0)]))
    elif name == "boat":
        mesh = boat_mesh().copy()
        mesh.apply_scale(size / mesh.extents[0])
    elif name == "twin":
        floats = [make.box(size * np.array([1.0, 0.15, 0.15])) for _ in range(2)]
        floats[1].apply_translation((0.0, 0.5 * size, 0.0))
        mesh = trimesh.util.concatenate(floats)
    else:
        mesh = make.torus(0.4 * size, 0.1 * size, major_sections=8, minor_sections=4)
    mesh.apply_translation(-mesh.center_mass)
    volume, extents = mesh.volume, mesh.extents
    if name == "tub":
        mesh.update_faces(mesh.face_normals[:, 2] < 0.9)
    return Shape(hydro.Hull(mesh, open_top=name == "tub", max_triangles=200), volume, extents)


def robot(name, size, densities, client, **pose):
    """Make a jointed body of boxes whose links have these densities in turn. Return it and its volume."""
    x, y, z = np.eye(3).tolist()
    hinge, slide, weld, ball = p.JOINT_REVOLUTE, p.JOINT_PRISMATIC, p.JOINT_FIXED, p.JOINT_SPHERICAL
    # The base's extents, and for each link its extents, parent, joint, axis, joint position and centre.
    base, links = {
        "snake": (
            (0.2, 0.08, 0.08),
            [
                ((0.2, 0.08, 0.08), k, hinge, (z, y)[k % 2], (0.25 if k else 0.125, 0, 0), (0.125, 0, 0))
                for k in range(3)
            ],
        ),
        "crab": (
            (0.4, 0.3, 0.15),
            [
                ((0.3, 0.06, 0.06), 0, ball, z, (0.22, 0, 0), (0.17, 0, 0)),
                ((0.1, 0.1, 0.1), 0, slide, x, (-0.3, 0, 0), (0, 0, 0)),
                ((0.06, 0.06, 0.3), 0, weld, z, (0, 0, 0.3), (0, 0, 0)),
            ],
        ),
        SWIMMER: (
            (0.45, 0.1, 0.16),
            [
                ((0.22, 0.07, 0.12), 0, hinge, z, (-0.22, 0, 0), (-0.1, 0, 0)),
                ((0.17, 0.035, 0.07), 1, hinge, z, (-0.2, 0, 0), (-0.075, 0, 0)),
                ((0.15, 0.004, 0.26), 2, hinge, z, (-0.15, 0, 0), (-0.075, 0, 0)),
            ],
        ),
        "paddler": (
            (1.0, 0.4, 0.15),
            [((0.3, 0.15, 0.01), 0, hinge, y, (0, 0.3 * side, 0), (0, 0, 0)) for side in (-1, 1)],
        ),
    }[name]
    extents, parents, joints, axes, positions, centers = zip(*links, strict=True)
    extents = size * np.array([base, *extents])
    masses = (np.resize(densities, len(extents)) * extents.prod(axis=1)).tolist()
    shapes = [
        p.createCollisionShape(p.GEOM_BOX, halfExtents=each / 2, physicsClientId=client) for each in extents
    ]
    body = p.createMultiBody(
        masses[0],
        shapes[0],
        basePosition=pose["position"],
        baseOrientation=pose["orientation"],
        linkMasses=masses[1:],
        linkCollisionShapeIndices=shapes[1:],
        linkVisualShapeIndices=[-1] * len(links),
        linkPositions=(size * np.array(positions)).tolist(),
        linkOrientations=[UPRIGHT] * len(links),
        linkInertialFramePositions=(size * np.array(centers)).tolist(),
        linkInertialFrameOrientations=[UPRIGHT] * len(links),
        linkParentIndices=parents,
        linkJointTypes=joints,
        linkJointAxis=axes,
        physicsClientId=client,
    )
    return body, float(extents.prod(axis=1).sum())
