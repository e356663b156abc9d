"""Bodies with known figures, made as people make them."""

import contextlib
import warnings

import numpy as np
import pybullet as p
import trimesh
from scipy.spatial.transform import Rotation

import pybullet_hydro as hydro

G, DT = 9.81, 1 / 240
BARGE = (2.0, 1.0, 0.5)
UPRIGHT = (0.0, 0.0, 0.0, 1.0)
TILT = tuple(Rotation.from_euler("xyz", (0.3, -0.5, 1.1)).as_quat())


def turn(axis, degrees):
    return tuple(Rotation.from_euler(axis, degrees, degrees=True).as_quat())


def box_shape(size, client=0, **options):
    return p.createCollisionShape(
        p.GEOM_BOX, halfExtents=np.divide(size, 2), physicsClientId=client, **options
    )


def box(size, mass, position=(0, 0, 0), orientation=UPRIGHT, client=0, **options):
    shape = box_shape(size, client)
    return p.createMultiBody(mass, shape, -1, position, orientation, physicsClientId=client, **options)


def barge(position=(0, 0, 0), orientation=UPRIGHT, mass=500, **options):
    """At 500 kg it floats with its centre on the surface."""
    return box(BARGE, mass, position, orientation, **options)


def neutral(position=(0, 0, -5), **options):
    """A cube of 8 kg and 8 litres."""
    return box((0.2, 0.2, 0.2), 8, position, **options)


def chain(sizes, masses, offsets, *, joint=p.JOINT_FIXED, position=(0, 0, 0), orientation=UPRIGHT):
    """Boxes, the rest on joints about z at offsets from the first. A size of None is no shape."""
    shapes, count = [-1 if size is None else box_shape(size) for size in sizes], len(offsets)
    return p.createMultiBody(
        masses[0], shapes[0], -1, position, orientation,
        linkMasses=masses[1:], linkCollisionShapeIndices=shapes[1:], linkVisualShapeIndices=[-1] * count,
        linkPositions=offsets, linkOrientations=[UPRIGHT] * count,
        linkInertialFramePositions=[(0, 0, 0)] * count, linkInertialFrameOrientations=[UPRIGHT] * count,
        linkParentIndices=[0] * count, linkJointTypes=[joint] * count, linkJointAxis=[(0, 0, 1)] * count,
    )  # fmt: skip


def raft(position=(0, 0, 0), joint=p.JOINT_REVOLUTE, **options):
    """Three half-metre cubes in a row, at half the water's density."""
    offsets = [(0.7, 0, 0), (-0.7, 0, 0)]
    return chain([(0.5, 0.5, 0.5)] * 3, [62.5] * 3, offsets, joint=joint, position=position, **options)


def cuboid(size, center=(0, 0, 0)):
    return trimesh.creation.box(size).apply_translation(center)


def tub():
    """The barge with no deck and walls of 10 mm."""
    hollow = cuboid((1.98, 0.98, 0.5), (0, 0, 0.01))
    return hydro.Hull(trimesh.boolean.difference([cuboid(BARGE), hollow]), open_top=True)


def swell():
    return hydro.Water(hydro.Waves.jonswap(0.4, 3.0, spreading=4, components=16, seed=1))


def run(steps, step=None):
    for _ in range(steps):
        (step or p.stepSimulation)()


def state(body, client=0):
    position, orientation = p.getBasePositionAndOrientation(body, client)
    linear, angular = p.getBaseVelocity(body, client)
    joints = [p.getJointState(body, k, client)[:2] for k in range(p.getNumJoints(body, client))]
    return (*position, *orientation, *linear, *angular, *np.ravel(joints))


def height(body, client=0):
    return state(body, client)[2]


def velocity(body, client=0):
    return np.array(state(body, client)[7:10])


def spin(body):
    return np.array(state(body)[10:13])


@contextlib.contextmanager
def heard():
    """Yield a list that afterwards holds the text of every warning, repeats included."""
    texts = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield texts
    texts += [str(each.message) for each in caught if each.category is hydro.HydroWarning]
