"""Coefficients per axis belong to each collision shape, however it, its link and its inertia are turned."""

import numpy as np
import pybullet as p
import pytest
from drag_rig import AXES, DEEP, block, box, box_silhouette, directions, drag_area, link, load, shape
from scipy.spatial.transform import Rotation

import pybullet_hydro as hydro

C = np.array([0.3, 1.0, 2.0])
PER_AXIS = {"forces": [hydro.Drag(C)], "added_mass": None}
SIZE, ASKEW, INERTIAL = (0.4, 1.0, 0.7), (0.4, -1.1, 2.0), (1.3, 0.5, -0.8)
TURN = Rotation.from_euler("xyz", ASKEW)


def assert_is_turned_box(water, body, turn=TURN, rel=1e-5):
    for way in directions(6):
        expected = C @ way**2 * box_silhouette(SIZE, way)
        assert drag_area(water, body, turn.apply(way)) == pytest.approx(expected, rel=rel)


def test_a_box_keeps_its_axes_under_a_turned_origin_and_inertial_frame(tank, tmp_path):
    water = tank()
    links = [link(shape(box(*SIZE), (1, 2, 3), ASKEW), inertial=INERTIAL)]
    assert_is_turned_box(water, load(water, tmp_path, links, **PER_AXIS))


def test_a_mesh_file_keeps_its_axes(tank, tmp_path):
    water, path = tank(), tmp_path / "block.stl"
    block((0.2, 1.0, 0.7)).export(path)
    links = [link(shape(f'<mesh filename="{path}" scale="-2 1 1"/>', (1, 2, 3), ASKEW), inertial=INERTIAL)]
    assert_is_turned_box(water, load(water, tmp_path, links, **PER_AXIS))


@pytest.mark.parametrize("where", [None, -1])
def test_a_given_mesh_has_the_axes_of_its_link(tank, tmp_path, where):
    water = tank()
    body = load(water, tmp_path, [link(shape(box(1, 1, 1), rpy=ASKEW), inertial=INERTIAL)])
    water.sim.add(body, where, mesh=block(SIZE), **PER_AXIS)
    assert_is_turned_box(water, body, Rotation.identity())


def test_a_spawned_hull_has_the_axes_of_its_mesh(tank):
    water, inertia = tank(), [[10, 2, 1], [2, 11, -1], [1, -1, 12]]
    assert_is_turned_box(
        water, water.hull(block(SIZE), 99, DEEP, TURN.as_quat(), inertia=inertia, **PER_AXIS)
    )


@pytest.mark.parametrize("concave", [False, True])
def test_a_mesh_in_memory_keeps_its_axes(tank, concave):
    water, mesh = tank(), block(SIZE)
    faces = {"indices": mesh.faces.ravel().tolist()} if concave else {}
    made = water.shape(
        p.GEOM_MESH, vertices=mesh.vertices.tolist(), collisionFrameOrientation=TURN.as_quat(), **faces
    )
    inertial = p.getQuaternionFromEuler(INERTIAL)
    body = water.call(p.createMultiBody, 99, made, -1, DEEP, baseInertialFrameOrientation=inertial)
    assert_is_turned_box(water, water.prepared(body, PER_AXIS), rel=2e-3)


def test_a_box_that_must_be_probed_takes_its_axes_from_its_visual(tank, tmp_path):
    water, both = tank(), ("collision", "visual")
    speck = shape('<capsule radius="0.05" length="0.1"/>', tags=both)  # PyBullet cannot safely list these.
    links = [link(shape(box(*SIZE), rpy=ASKEW, tags=both), speck, inertial=INERTIAL)]
    assert_is_turned_box(water, load(water, tmp_path, links, **PER_AXIS))


@pytest.mark.parametrize("kind", ["sphere", "cylinder", "capsule"])
def test_round_shapes_use_x_across_and_z_along(tank, tmp_path, kind):
    water, r, length = tank(), 0.2, 0.0 if kind == "sphere" else 0.3
    size = f'radius="{r}"' + (f' length="{length}"' if length else "")
    body = load(water, tmp_path, [link(shape(f"<{kind} {size}/>", rpy=ASKEW), inertial=INERTIAL)], **PER_AXIS)
    for way in np.vstack([AXES, directions(6)]):
        cosine, sine = abs(way[2]), np.hypot(way[0], way[1])
        area = np.pi * r**2 * (cosine if kind == "cylinder" else 1.0) + 2 * r * length * sine
        coefficient = C[0] if kind == "sphere" else C[0] * sine**2 + C[2] * cosine**2
        assert drag_area(water, body, TURN.apply(way)) == pytest.approx(coefficient * area, rel=0.01)


@pytest.mark.parametrize("build", ["one link", "fixed links", "fixed links, one part"])
@pytest.mark.parametrize("spacing", [1.0, 3.0])
def test_shapes_side_by_side_each_keep_their_own_axes(tank, tmp_path, build, spacing):
    water, quarter, at = tank(), (0, np.pi / 2, 0), (0, spacing - 0.25, 0)
    first, second = shape(box(1, 1, 1)), box(1, 0.5, 1)
    links = [link(first, shape(second, at, quarter), inertial=INERTIAL)]
    if build != "one link":
        links = [link(first, inertial=INERTIAL), link(shape(second), xyz=at, rpy=quarter, inertial=ASKEW)]
    whole = {"displaced_volume": 1.0} if build.endswith("one part") else {}
    body = load(water, tmp_path, links, **PER_AXIS, **whole)
    assert drag_area(water, body, AXES[0]) == pytest.approx(C[0] + 0.5 * C[2], rel=0.01)
    assert drag_area(water, body, AXES[2]) == pytest.approx(C[2] + 0.5 * C[0], rel=0.01)


@pytest.mark.parametrize("model", [hydro.Drag, hydro.Lift])
@pytest.mark.parametrize(
    ("given", "cure"),
    [
        (-0.1, "at least 0"),
        ((1, -1, 1), "at least 0"),
        ((1, 2), "three for the x, y and z"),
        (np.eye(3), "three for the x, y and z"),
        (np.nan, "finite"),
        ((1, np.inf, 1), "finite"),
        ("1", "finite number"),
        (None, "finite number"),
    ],
)
def test_bad_coefficients_are_refused(model, given, cure):
    with pytest.raises(hydro.HydroError, match=f"{model.__name__}'s coefficients.*{cure}"):
        model(given)


def test_settings_are_values_and_a_misspelling_is_corrected():
    assert (
        hydro.Drag(np.array([1, 2, 3])) == hydro.Drag(coefficients=[1.0, 2.0, 3.0]) != hydro.Lift((1, 2, 3))
    )
    with pytest.raises(hydro.HydroError, match="Did you mean 'coefficients'"):
        hydro.Drag(coefficient=1.0)
