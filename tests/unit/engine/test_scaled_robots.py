"""A robot at a new scale shares the preparation of its file, and feels what it would if prepared afresh."""

import warnings

import numpy as np
import pybullet as p
import pybullet_data
import pytest

import pybullet_hydro as hydro
from pybullet_hydro.bullet.api import origins
from pybullet_hydro.core.cache import memory
from pybullet_hydro.engine.packing import hull_mesh
from pybullet_hydro.engine.packing.scaled_hulls import ScaledMesh, ScaledSurface
from pybullet_hydro.geometry.scaling import Scaling

# A finned hull, a long bar, a cambered flap on a hinge, and a ram that is stowed in the hull.
LINKS = {
    "hull": [((0.9, 0.31, 0.23), (0, 0, 0)), ((0.21, 0.012, 0.33), (-0.27, 0.013, -0.26))],
    "bar": [((0.83, 0.047, 0.037), (0.43, 0.01, 0))],
    "flap": [((0.23, 0.37, 0.011), (-0.13, 0.02, 0)), ((0.13, 0.37, 0.011), (-0.3, 0.02, 0.012), 0.2)],
    "ram": [((0.41, 0.083, 0.067), (0, 0, 0.01))],
}
JOINTS = {"bar": ("revolute", 0.47, 0.2), "flap": ("revolute", -0.47, 0.1), "ram": ("prismatic", 0.11, 0.0)}


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    def words(numbers):
        return " ".join(map(str, numbers))

    text = ""
    for name, boxes in LINKS.items():
        text += f'<link name="{name}"><inertial><origin xyz="0.02 0 -0.01"/><mass value="9"/>'
        text += '<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
        for size, place, *pitch in boxes:
            text += f'<collision><origin xyz="{words(place)}" rpy="0 {sum(pitch)} 0"/>'
            text += f'<geometry><box size="{words(size)}"/></geometry></collision>'
        text += "</link>"
    for name, (kind, x, yaw) in JOINTS.items():
        text += f'<joint name="to_{name}" type="{kind}"><parent link="hull"/><child link="{name}"/>'
        text += (
            f'<origin xyz="{x} 0 0" rpy="0 0 {yaw}"/><axis xyz="{"1 0 0" if name == "ram" else "0 1 0"}"/>'
        )
        text += '<limit lower="-0.6" upper="0.6" effort="1" velocity="1"/></joint>'
    path = tmp_path_factory.mktemp("robot") / "robot.urdf"
    path.write_text(f'<robot name="finned">{text}</robot>')
    return str(path)


def load(water, path, scale):
    warnings.simplefilter("ignore", hydro.HydroWarning)
    return water.call(p.loadURDF, path, globalScaling=scale)


def meshes_of(water, body):
    water.sim.report(body)
    return water.sim._world.registry.bodies[body].tables.meshes


def loads(water, body, scale, seed):
    """Return each component's wrench in a random state, and the velocities some steps later."""
    random = np.random.default_rng(seed)
    turn = random.normal(size=4) * (0.1, 0.1, 1, 1) if seed % 2 else random.normal(size=4)
    height = scale * random.choice([0.03, -0.1, -2.0])
    water.call(p.resetBasePositionAndOrientation, body, (0, 0, height), turn / np.linalg.norm(turn))
    water.launch(body, random.normal(size=3) * (1, 0.3, 0.3), random.normal(size=3))
    for joint, reach in enumerate((0.5, 0.5, 0.4 * scale)):
        water.call(p.resetJointState, body, joint, reach * random.uniform(-1, 1), random.normal())
    water.sim.reset()
    found = {name: np.ravel(each) for name, each in water.sim.report(body).components.items()}
    water.run(3 * water.dt)
    return found | {"velocities": np.append(water.velocity(body), water.spin(body))}


@pytest.mark.parametrize("scale", [0.37, 2.9])
def test_a_scaled_robot_feels_the_forces_of_one_prepared_afresh(tank, monkeypatch, robot, scale):
    scaled, fresh = tank(), tank()
    bodies = load(scaled, robot, scale), load(fresh, robot, scale)
    assert all(isinstance(mesh, ScaledMesh) for mesh in meshes_of(scaled, bodies[0]))
    monkeypatch.setattr(origins, "urdf_of", lambda client, body: None)
    assert not any(isinstance(mesh, ScaledMesh) for mesh in meshes_of(fresh, bodies[1]))
    for seed in range(8):
        ours, expected = loads(scaled, bodies[0], scale, seed), loads(fresh, bodies[1], scale, seed)
        for name, values in expected.items():
            # Rounding decides ties in meshing the two, which leaves such differences.
            assert np.linalg.norm(ours[name] - values) <= 5e-3 * np.linalg.norm(values) + 1e-9, (seed, name)


def test_every_table_scales_as_it_is_made(tank, robot):
    """Four times a length is exact, so the two are meshed alike."""
    water, scaling = tank(), Scaling(4.0)
    for mesh in meshes_of(water, load(water, robot, 1.0)):
        assembly = scaling._assembly(mesh._surface.assembly)
        surface = ScaledSurface.of(mesh._surface, scaling, assembly)
        fresh = hull_mesh.HullSurface(
            **{name: vars(surface)[name] for name in hull_mesh.HullSurface.__match_args__}
        )
        ours, expected = (each.mesh(np.inf, refine=True) for each in (surface, fresh))
        names = [
            "faces",
            "points",
            "fields",
            "mass_fields",
            "lift_table",
            "member_table",
            "creeping",
            "stretch",
        ]
        for name in names:
            assert_alike(getattr(ours, name), getattr(expected, name), name)
        for name in ("axes", "area", "distances", "voxel_blocks"):
            assert_alike(getattr(surface, name), getattr(fresh, name), name)


def assert_alike(ours, expected, name):
    if isinstance(expected, dict) or getattr(getattr(expected, "dtype", None), "names", None):
        for key in expected if isinstance(expected, dict) else expected.dtype.names:
            assert_alike(ours[key], expected[key], f"{name}.{key}")
    elif isinstance(expected, tuple | list):
        for pair in zip(ours, expected, strict=True):
            assert_alike(*pair, name)
    else:
        np.testing.assert_allclose(ours, expected, rtol=1e-5, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("name", ["r2d2.urdf", "kuka_iiwa/model.urdf"])
def test_a_new_scale_prepares_nothing(tank, name):
    water, path = tank(hydro.Water(50.0)), f"{pybullet_data.getDataPath()}/{name}"
    body = load(water, path, 1.0)
    known, volume = list(meshes_of(water, body)), water.sim.report(body).volume
    for scale in np.random.default_rng(0).uniform(0.5, 2.0, 12).tolist():
        water.call(p.removeBody, body)
        body = load(water, path, scale)
        assert [mesh._original for mesh in meshes_of(water, body)] == known
        assert water.sim.report(body).volume == pytest.approx(scale**3 * volume, rel=1e-6)


def test_a_result_does_not_depend_on_the_scales_that_came_before(tank, monkeypatch, robot):
    found = []
    for earlier in (0.71, 1.93):
        monkeypatch.setattr(memory.Memo, "get", own_memos())
        water = tank()
        meshes_of(water, load(water, robot, earlier))
        water = tank()
        found.append(loads(water, load(water, robot, 1.3), 1.3, 1)["velocities"].tolist())
    assert found[0] == found[1]


def own_memos():
    """Return a `Memo.get` for which every memo starts empty."""
    values = {}

    def get(memo, key, compute):
        if (memo, key) not in values:
            values[memo, key] = compute()
        return values[memo, key]

    return get
