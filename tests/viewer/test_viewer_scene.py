"""What is sent to a browser, against the world's own geometry."""

import io
import math

import numpy as np
import pybullet as p
import pybullet_data
import pytest
import trimesh
from scipy.spatial.transform import Rotation
from visitor import until

import pybullet_hydro as hydro
from pybullet_hydro.viewer import recording


def drawn(viewer, visitor):
    """Draw, and wait until the visitor has all of it."""
    viewer.update()
    mark = viewer._session.server.scene.add_frame("/mark", show_axes=False)
    until(lambda: "/mark" in visitor.nodes)
    mark.remove()
    until(lambda: "/mark" not in visitor.nodes)
    return visitor.nodes


def placed(node, points):
    w, x, y, z = node.get("wxyz", (1, 0, 0, 0))
    return Rotation.from_quat((x, y, z, w)).apply(np.array(points, float)) + node.get("position", 0.0)


def model(node):
    return trimesh.load_scene(io.BytesIO(node["glb_data"]), file_type="glb")


def vertices(nodes, name):
    return placed(
        nodes["/world/bodies"],
        placed(nodes[f"/world/bodies/{name}"], model(nodes[f"/world/bodies/{name}"]).to_mesh().vertices),
    )


def box_of(points):
    return np.array([points.min(axis=0), points.max(axis=0)])


def surface(nodes, index=0):
    node = nodes[f"/world/sea/{index}"]
    return placed(node, node["vertices"].reshape(-1, 3))


def test_the_surface_is_the_wave_of_linear_theory_at_the_bodys_own_time(tank, watch):
    world = tank(hydro.Water(-5.0))
    other, barge = world.barge((0, 9, 0)), world.barge((40, 0, 1))
    world.sim.add(other, waters=hydro.Water(hydro.Waves.regular(1.0, 5.0)))
    for _ in range(50):
        world.sim.step()
    world.sim.add(barge, waters=hydro.Water(hydro.Waves.regular(0.4, 3.0, level=1.0)))
    for _ in range(120):
        world.sim.step()
    nodes = drawn(*(watched := watch(world.sim, follow=barge)))
    omega = math.tau / 3.0
    x, y, z = surface(nodes).T
    near = np.hypot(x - 40, y) < 25  # Almost two wavelengths.
    assert near.sum() > 2000
    np.testing.assert_allclose(z[near], 1 + 0.2 * np.cos(omega**2 / 9.81 * x[near] - omega * 0.5), atol=5e-4)
    assert watched[1].names("/world/bodies/") == [f"/world/bodies/{barge}_0"]  # The other is in another sea.
    assert nodes["/world"]["position"][:2] == pytest.approx((-40, 0), abs=0.2)


def test_a_pool_a_bed_and_a_line_are_where_the_forces_have_them(tank, watch):
    pool = hydro.Water(0.5, bounds=((10, -1, -2), (14, 1, 3)))
    world = tank(hydro.Water(hydro.Waves.regular(0.2, 3.0, depth=6.0)), pool)
    line = hydro.Mooring(anchor=(-8, 0, -6), fairlead=(0, 0, 0), length=12, weight=20, stiffness=1e6)
    world.sim.mount(world.barge(), line)
    nodes = drawn(*(watched := watch(world.sim)))
    np.testing.assert_allclose(box_of(surface(nodes, 1)), [(10, -1, -2), (14, 1, 0.5)], atol=0.01)
    assert nodes["/world/bed"]["position"][2] == pytest.approx(-6, abs=0.05)
    np.testing.assert_allclose(
        nodes["/world/lines"]["points"].reshape(-1, 3)[[0, -1]], [(-8, 0, -6), (0, 0, 0)], atol=0.01
    )

    world.sim.waters = hydro.Water()  # Deep, so that only the line tells of a bed.
    nodes = drawn(*watched)
    assert watched[1].names("/world/sea/") == ["/world/sea/0"] and nodes["/world/bed"]["visible"]
    world.sim.unmount(world.sim.mounts[0])
    nodes = drawn(*watched)
    assert not nodes["/world/bed"]["visible"] and not nodes["/world/lines"]["visible"]


def test_each_kind_of_shape_is_drawn_where_it_is(tank, watch):
    world = tank()
    quarter = p.getQuaternionFromEuler((0, 0, math.pi / 2))
    look = world.call(
        p.createVisualShape, p.GEOM_BOX, halfExtents=(1, 0.5, 0.25), visualFramePosition=(1, 0, 0)
    )
    ball = world.shape(p.GEOM_SPHERE, radius=0.1)
    offset = {"baseInertialFramePosition": (0.3, 0.2, 0.1), "baseInertialFrameOrientation": quarter}
    corners = trimesh.creation.box((1, 2, 3))
    in_memory = {"vertices": corners.vertices.tolist(), "indices": corners.faces.ravel().tolist()}
    slope = np.tile(np.arange(5.0), 5).tolist()
    rows = {"numHeightfieldRows": 5, "numHeightfieldColumns": 5}
    expected = {
        world.call(p.createMultiBody, 1, ball, look, (0, 0, 5), quarter, **offset): [
            (-0.5, 0, 4.75),
            (0.5, 2, 5.25),
        ],
        world.hull(corners, 100, (9, 0, 0), center=(0.1, 0.2, 0.3)): [(8.5, -1, -1.5), (9.5, 1, 1.5)],
        world.body(world.shape(p.GEOM_MESH, **in_memory), 0, (0, 9, 0)): [(-0.5, 8, -1.5), (0.5, 10, 1.5)],
        world.body(world.shape(p.GEOM_HEIGHTFIELD, heightfieldData=slope, **rows), 0, (9, 0, -9)): [
            (7, -2, -11),
            (11, 2, -7),
        ],
        world.body(world.shape(p.GEOM_PLANE), 0, (0, 0, -20)): [(-1000, -1000, -20), (1000, 1000, -20)],
    }
    placed_look = {"meshScale": (2, 1, 1), "visualFramePosition": (0, 0, 1), **in_memory}
    sign = world.call(p.createMultiBody, 0, -1, world.call(p.createVisualShape, p.GEOM_MESH, **placed_look))
    expected[sign] = [(-1, -1, -0.5), (1, 1, 2.5)]
    nodes = drawn(*watch(world.sim))
    for body, box in expected.items():
        np.testing.assert_allclose(box_of(vertices(nodes, f"{body}_0")), box, atol=0.04)
    x, _, z = vertices(nodes, "3_0").T  # The hull floats above this one, and is no part of it.
    np.testing.assert_allclose(z + 9, x - 9, atol=0.01)


@pytest.mark.filterwarnings("ignore::pybullet_hydro.HydroWarning")
def test_a_robots_links_follow_its_joints_and_a_texture_is_carried_within(tank, watch):
    world, folder = tank(), pybullet_data.getDataPath()
    arm = world.call(p.loadURDF, f"{folder}/kuka_iiwa/model.urdf", (0, 0, 1), useFixedBase=True)
    floor = world.call(p.loadURDF, f"{folder}/plane.urdf", (0, 0, -3))
    cube = world.call(p.loadURDF, f"{folder}/cube.urdf", (5, 0, 0))  # Its file of materials is missing.
    watched = watch(world.sim)
    world.call(p.resetJointState, arm, 1, 1.0)
    nodes = drawn(*watched)
    for link in range(
        -1, 7
    ):  # Its colliders are its visual meshes' hulls, within a box that turns with them.
        low, high = world.call(p.getAABB, arm, link)
        box = box_of(vertices(nodes, f"{arm}_{link + 1}"))
        assert (
            (box[0] > low).all()
            and (box[1] < high).all()
            and (np.ptp(box, axis=0) > 0.5 * np.subtract(high, low)).all()
        )
    assert b"image/png" in nodes[f"/world/bodies/{floor}_0"]["glb_data"]
    assert b"image/png" not in nodes[f"/world/bodies/{cube}_0"]["glb_data"]
    assert b'"uri"' not in nodes[f"/world/bodies/{floor}_0"]["glb_data"]


def test_a_world_with_y_up_stands_upright(tank, watch):
    world = tank(hydro.Water(2.0, up="y"))
    world.call(p.setGravity, 0, -9.81, 0)
    world.box((1, 4, 2), 100, (10, 2, 30))
    nodes = drawn(*watch(world.sim))
    np.testing.assert_allclose(box_of(vertices(nodes, "0_0")), [(29, 9.5, 0), (31, 10.5, 4)], atol=1e-5)
    np.testing.assert_allclose(surface(nodes)[0], (30, 10, 2), atol=1e-5)


def test_bodies_come_go_and_change_colour(tank, watch):
    world = tank()
    viewer, visitor = watch(world.sim)
    first = world.barge()
    assert box_of(vertices(drawn(viewer, visitor), "0_0"))[1] == pytest.approx((1, 0.5, 0.25))
    world.call(p.removeBody, first)
    assert world.sphere(2.0, 500) == first
    assert box_of(vertices(drawn(viewer, visitor), "0_0"))[1] == pytest.approx((2, 2, 2), rel=0.02)
    world.call(p.changeVisualShape, first, -1, rgbaColor=(1, 0, 0, 1))
    (mesh,) = model(drawn(viewer, visitor)["/world/bodies/0_0"]).geometry.values()
    assert mesh.visual.material.baseColorFactor.tolist() == [255, 0, 0, 255]
    world.call(p.resetSimulation)
    drawn(viewer, visitor)
    assert visitor.names("/world/bodies/") == []


def test_a_recording_has_thirty_frames_a_second_and_a_limit(tank, tmp_path, monkeypatch):
    world, file = tank(hydro.Water(hydro.Waves.regular(0.2, 3.0))), tmp_path / "run.html"
    world.barge()
    with hydro.Viewer(world.sim, port=0) as viewer:
        with viewer.record(file, speed=2):
            for _ in range(240):
                world.sim.step()
            assert viewer._session._recording._frames == 15
            with pytest.raises(hydro.HydroError, match="already"), viewer.record(file):
                pass
        whole = file.read_bytes()
        with pytest.raises(KeyError), viewer.record(file):
            raise KeyError
        assert file.read_bytes() == whole
        monkeypatch.setattr(recording, "_MOST_FRAMES", 3)
        with pytest.warns(hydro.HydroWarning, match="limit"), viewer.record(file):
            for _ in range(240):
                world.sim.step()
    assert 5e5 < file.stat().st_size < len(whole)
