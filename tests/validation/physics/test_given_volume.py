"""`displaced_volume` and `buoyancy_center` on a robot with joints."""

import numpy as np
import pybullet as p
import pytest
from rig import RHO, G

FRAME, ARM = 0.5 * 0.4 * 0.3, 0.4 * 0.05 * 0.05
VOLUME = 0.021
SHARE = VOLUME * ARM / (FRAME + ARM)


def rov(water, *, mass=20, joint=p.JOINT_REVOLUTE, height=-3, **settings):
    """The arm reaches ahead from a shoulder at x = 0.3 m, and its centre is 0.2 m beyond that."""
    frame = water.shape(p.GEOM_BOX, halfExtents=(0.25, 0.2, 0.15))
    arm = water.shape(p.GEOM_BOX, halfExtents=(0.2, 0.025, 0.025), collisionFramePosition=(0.2, 0, 0))
    links = [(1, arm, -1, joint, (0, 1, 0), (0.3, 0, 0), (0.2, 0, 0))]
    return water.jointed(
        (mass, frame), links, (0, 0, height), free=False, displaced_volume=VOLUME, **settings
    )


@pytest.mark.parametrize("joint", [p.JOINT_REVOLUTE, p.JOINT_PRISMATIC, p.JOINT_FIXED])
def test_each_link_displaces_its_share(tank, joint):
    water = tank()
    body = rov(water, joint=joint)
    volumes = [water.sim.report(body, link).volume for link in (None, -1, 0)]
    assert volumes == pytest.approx([VOLUME, VOLUME - SHARE, SHARE])


@pytest.mark.parametrize("center", [None, (0, 0, 0.05)])
def test_the_shoulder_holds_the_arms_weight_in_water(tank, center):
    water = tank()
    body = rov(water, mass=0, buoyancy_center=center)
    water.run(0.2)
    assert -water.call(p.getJointState, body, 0)[3] == pytest.approx((1 - RHO * SHARE) * G * 0.2, rel=1e-3)


@pytest.mark.parametrize("center", [None, (0, 0, 0.05)])
def test_the_centre_of_buoyancy_follows_the_arm(tank, center):
    water = tank()
    body = rov(water, buoyancy_center=center)
    at_rest = water.sim.report(body).center_of_buoyancy
    np.testing.assert_allclose(at_rest - (0, 0, -3), center or (0.5 * SHARE / VOLUME, 0, 0), atol=1e-9)
    water.call(p.resetJointState, body, 0, np.pi / 2)
    moved = water.sim.report(body).center_of_buoyancy - at_rest
    np.testing.assert_allclose(moved, np.array([-0.2, 0, -0.2]) * SHARE / VOLUME, atol=1e-9)


def test_an_arm_that_is_lifted_clear_displaces_nothing(tank):
    water = tank()
    body = rov(water, height=0)
    water.call(p.resetJointState, body, 0, -np.pi / 2)
    assert water.sim.report(body).volume == pytest.approx((VOLUME - SHARE) / 2)


@pytest.mark.parametrize("rate", [60, 240])
def test_a_trimmed_robot_hovers_level(tank, rate):
    water = tank(rate=rate)
    body = rov(water, buoyancy_center=(0.5 / 21, 0, 0.05))
    water.run(3)
    np.testing.assert_allclose([*water.position(body), *water.angles(body)], [0, 0, -3, 0, 0, 0], atol=1e-5)
