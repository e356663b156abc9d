"""Cargo that is set in a spawned open boat, and not lashed."""

import numpy as np
import pybullet as p
import pytest
import trimesh
from mesh_samples import cuboid

import pybullet_hydro as hydro


def bare_skin():
    skin = cuboid((2, 1, 0.5))
    skin.update_faces(skin.face_normals[:, 2] < 0.5)
    return skin


def bowl():
    outer, inner = (trimesh.creation.icosphere(3).apply_scale(np.array((2, 0.8, 0.5)) - k) for k in (0, 0.02))
    return trimesh.boolean.difference([outer, inner, cuboid((9, 9, 2), (0, 0, 1))]).apply_translation(
        (0, 0, 0.25)
    )


def punt():
    return trimesh.boolean.difference([cuboid((2, 1, 0.5)), cuboid((1.9, 0.9, 0.5), (0, 0, 0.08))])


@pytest.fixture
def sim():
    client = p.connect(p.DIRECT)
    p.setGravity(0, 0, -9.81, client)
    p.setTimeStep(1 / 60, client)
    yield hydro.attach(client=client)
    p.disconnect(client)


def launch(sim, mesh):
    return hydro.spawn(
        hydro.Hull(mesh, open_top=True), mass=400, center_of_mass=(0, 0, -0.2), client=sim.client
    )


@pytest.mark.filterwarnings("ignore:.*will sink")
@pytest.mark.parametrize(
    ("shape", "floor", "within"), [(punt, -0.17, 0.002), (bare_skin, -0.25, 0.01), (bowl, -0.22, 0.04)]
)
def test_a_crate_stands_dry_on_the_floor_and_the_boat_displaces_its_weight(sim, shape, floor, within):
    boat = launch(sim, shape())
    box = p.createCollisionShape(p.GEOM_BOX, halfExtents=(0.2, 0.15, 0.1), physicsClientId=sim.client)
    crate = p.createMultiBody(50, box, -1, (0, 0, 0.1), physicsClientId=sim.client)
    for _ in range(600):
        sim.step()
    assert (sim.report(boat).volume, sim.report(crate).volume) == pytest.approx((0.45, 0), abs=1e-3)
    heights = [p.getBasePositionAndOrientation(body, sim.client)[0][2] for body in (boat, crate)]
    assert (heights[1] - 0.1) - (heights[0] + 0.2) == pytest.approx(floor, abs=within)


def test_its_walls_are_where_they_are_drawn_from_inside_and_outside(sim):
    launch(sim, punt())
    for axis, half in enumerate((1, 0.5)):
        for way in (np.eye(3)[axis], -np.eye(3)[axis]):
            inner, outer = p.rayTestBatch([0 * way, 2 * way], [2 * way, 0 * way], physicsClientId=sim.client)
            assert (way @ inner[3], way @ outer[3]) == pytest.approx((half - 0.05, half), abs=0.003)
