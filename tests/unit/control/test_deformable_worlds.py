"""PyBullet doubles a rigid body's external force in a deformable world. The water's must act once."""

import numpy as np
import pybullet as p
import pytest

import pybullet_hydro as hydro

REDUCED = 8  # RESET_USE_REDUCED_DEFORMABLE_WORLD, which not every release exports.


def barge(x, rigid):
    shape = p.createCollisionShape(p.GEOM_BOX, halfExtents=(1, 0.5, 0.25))
    tilt = p.getQuaternionFromEuler((0.2, 0, 0))
    return p.createMultiBody(400, shape, -1, (x, 0, 0.1), tilt, useMaximalCoordinates=rigid)


def reset(flags):
    p.resetSimulation(flags)
    p.setGravity(0, 0, -9.81)


def path(sim, push=0.0):
    bodies = barge(0, True), barge(5, False), barge(10, True)
    sim.add(bodies[2], forces=[lambda state: ((100.0, 0, 0), (0, 0, 0))])
    for _ in range(120):
        p.applyExternalForce(bodies[0], -1, (push, 0, 0), (0, 0, 0), p.LINK_FRAME)
        sim.step()
    return [np.concatenate(p.getBasePositionAndOrientation(body)) for body in bodies]


@pytest.mark.parametrize("hook", [True, False])
@pytest.mark.parametrize("flags", [p.RESET_USE_DEFORMABLE_WORLD, REDUCED])
@pytest.mark.parametrize("substeps", [0, 3])
def test_bodies_move_as_in_the_usual_world(hook, flags, substeps):
    p.setPhysicsEngineParameter(numSubSteps=substeps)
    reset(flags)
    sim = hydro.attach(hook=hook)
    made_before = path(sim)
    reset(0)
    usual = path(sim)
    reset(flags)
    np.testing.assert_allclose([made_before, path(sim)], [usual, usual], atol=1e-4)


def test_a_users_force_is_doubled_in_the_water_as_it_is_out_of_it():
    sim = hydro.attach()
    usual = path(sim, 400)
    reset(p.RESET_USE_DEFORMABLE_WORLD)
    np.testing.assert_allclose(path(sim, 200), usual, atol=1e-4)


@pytest.mark.parametrize("flags", [0, p.RESET_USE_DEFORMABLE_WORLD])
def test_finding_the_kind_of_world_leaves_no_trace(flags, capfd, tmp_path):
    reset(flags)
    body, sim = barge(0, True), hydro.attach()
    saved = p.saveState()
    capfd.readouterr()
    sim.step()
    assert capfd.readouterr() == ("", "")
    p.restoreState(saved)
    assert p.getNumBodies() == 1 and barge(5, True) == body + 1
    if flags:  # A soft body that comes later falls under the gravity of its own time.
        p.setGravity(0, 0, -2)
        (tmp_path / "sheet.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        sheet = p.loadSoftBody(str(tmp_path / "sheet.obj"), (0, 9, 9), mass=1, useMassSpring=1)
        start = p.getBasePositionAndOrientation(sheet)[0][2]
        for _ in range(120):
            sim.step()
        assert start - p.getBasePositionAndOrientation(sheet)[0][2] == pytest.approx(0.25, rel=0.05)
