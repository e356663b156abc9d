"""No default of PyBullet's stands in for the user's model without a word."""

import os

import pybullet as p
import pybullet_data
import pytest
import shape_models as models
import trimesh
from shape_models import CATAMARAN_VOLUME, TILT, box, collision, joint, link, load_urdf

import pybullet_hydro as hydro

DEEP = (0, 0, -9)
HULL = collision(box(1.2, 0.4, 0.25))


@pytest.fixture(params=["attached first", "attached last"])
def attach(request):
    """Returns the controller, which may have been there all along."""
    sim = hydro.attach() if request.param == "attached first" else None
    yield lambda: sim or hydro.attach()
    if not p.isConnected():
        p.connect(p.DIRECT)
    p.setAdditionalSearchPath(pybullet_data.getDataPath())


def step(attach):
    attach()
    p.stepSimulation()


def bare(name, *content):
    return f'<link name="{name}">\n{"".join(content)}</link>\n'


def collider(file, **options):
    return p.createCollisionShape(p.GEOM_MESH, fileName=file, **options)


def with_cabin(folder):
    cabin = trimesh.creation.box((0.5, 0.5, 0.1)).apply_translation((0, 0, 0.4))
    return p.createVisualShape(p.GEOM_MESH, fileName=models.save(folder, models.catamaran() + cabin, "obj"))


@pytest.mark.parametrize("kind", ["obj", "stl"])
def test_a_catamaran_on_the_search_path_keeps_its_gap(tmp_path, attach, kind):
    name = os.path.basename(models.save(tmp_path, models.catamaran(), kind))
    p.setAdditionalSearchPath(str(tmp_path))
    body = p.createMultiBody(80, collider(name, meshScale=(1, 2, 1)), basePosition=DEEP)
    assert attach().report(body).volume == pytest.approx(2 * CATAMARAN_VOLUME)
    assert not p.isConnected(1)


@pytest.mark.parametrize("rigid", [False, True])
def test_a_catamaran_that_shows_another_mesh_keeps_its_gap(tmp_path, rigid):
    sim, file = hydro.attach(), models.save(tmp_path, models.catamaran())
    shape = collider(file, collisionFramePosition=(1, 2, 0), collisionFrameOrientation=TILT)
    body = p.createMultiBody(80, shape, with_cabin(tmp_path), DEEP, useMaximalCoordinates=rigid)
    assert sim.report(body).volume == pytest.approx(CATAMARAN_VOLUME)


def test_each_link_and_each_part_of_an_array_is_read_from_its_own_file(tmp_path):
    sim, file, shown = hydro.attach(), models.save(tmp_path, models.catamaran(), "obj"), with_cabin(tmp_path)
    pair = p.createCollisionShapeArray(
        [p.GEOM_MESH] * 2, fileNames=[file] * 2, collisionFramePositions=[(0, 0, 0), (0, 0, 1)]
    )
    convex = p.createCollisionShape(p.GEOM_MESH, vertices=models.catamaran().vertices.tolist())
    shapes = [convex, collider(file, meshScale=(3, 1, 1)), pair]
    still = [(0, 0, 0, 1)] * 3
    body = p.createMultiBody(
        *(80, collider(file), shown, DEEP, still[0], (0.1, 0, 0), TILT, [80] * 3, shapes, [shown] * 3),
        *([(0, 3, 0), (0, -3, 0), (0, 3, 0)], still, [(0, 0.2, 0)] * 3, still),
        *([0, 0, 1], [p.JOINT_FIXED] * 3, [(0, 0, 1)] * 3),  # PyBullet puts the third link second.
    )
    volumes = [sim.report(body, index).volume for index in range(-1, 3)]
    expected = [CATAMARAN_VOLUME, 2 * 1.2 * 0.3, 2 * CATAMARAN_VOLUME, 3 * CATAMARAN_VOLUME]
    assert volumes == pytest.approx(expected, rel=1e-3)


def test_a_convex_hull_of_unknown_origin_that_dwarfs_its_visual_is_named(tmp_path):
    body = p.createMultiBody(80, collider(models.save(tmp_path, models.catamaran())), with_cabin(tmp_path))
    with pytest.warns(hydro.HydroWarning, match="convex collider.*attach before createCollisionShape"):
        hydro.attach().report(body)


@pytest.mark.parametrize("flags", [0, p.URDF_USE_INERTIA_FROM_FILE])
def test_links_that_pybullet_made_weigh_1_kg_are_named(tmp_path, attach, flags):
    links = (
        link("hull", HULL, mass=25),
        bare("gps"),
        bare("mast", collision(box(0.1, 0.1, 0.1))),
        link("lead"),
    )
    joints = (joint("fixed", "hull", name, (0, 0, 0.3)) for name in ("gps", "mast", "lead"))
    load_urdf(tmp_path, *links, *joints, flags=flags)
    with pytest.warns(hydro.HydroWarning, match=r'2 kg.*here "gps", "mast"\. .*hydro\.load') as heard:
        step(attach)
    assert len(heard) == 1
    p.createMultiBody(1, p.createCollisionShape(p.GEOM_SPHERE, radius=0.1))
    p.stepSimulation()  # It is said once, and any warning is an error here.


def test_a_frame_that_was_merged_into_its_parent_still_weighs(tmp_path):
    hydro.attach()
    parts = link("hull", HULL, mass=25), bare("gps"), joint("fixed", "hull", "gps")
    body = load_urdf(tmp_path, *parts, flags=p.URDF_MERGE_FIXED_LINKS)
    assert p.getDynamicsInfo(body, -1)[0] == 26
    with pytest.warns(hydro.HydroWarning, match='1 kg.*"gps"'):
        p.stepSimulation()


def test_a_bare_frame_is_named_even_if_its_file_has_gone(tmp_path, attach):
    load_urdf(tmp_path, link("hull", HULL, mass=25), bare("gps"), joint("fixed", "hull", "gps"))
    next(tmp_path.glob("*.urdf")).unlink()
    with pytest.warns(hydro.HydroWarning, match='1 kg.*"gps"'):
        step(attach)


def test_a_mass_that_the_user_chose_is_not_remarked(tmp_path, attach, recwarn):
    load_urdf(tmp_path, link("hull", HULL, mass=1))
    body = load_urdf(tmp_path, link("boat", HULL, mass=25), bare("gps"), joint("fixed", "boat", "gps"))
    p.changeDynamics(body, 0, mass=0)
    step(attach)
    assert not recwarn.list


def rooted(folder, root="frame", kind="fixed", shape="", **options):
    parts = link(root, shape, mass=0), link("hull", HULL, mass=50), joint(kind, root, "hull")
    return load_urdf(folder, *parts, **options)


def test_a_body_that_its_massless_root_holds_still_is_named(tmp_path, attach):
    rooted(tmp_path)
    with pytest.warns(hydro.HydroWarning, match=r'"frame" has no mass.*holds it still.*hydro\.load'):
        step(attach)


def test_a_root_with_a_mass_that_was_fixed_before_attach_is_not_remarked(tmp_path, recwarn):
    parts = link("frame", mass=0.01), link("hull", HULL, mass=50), joint("fixed", "frame", "hull")
    load_urdf(tmp_path, *parts, useFixedBase=True)
    step(hydro.attach)
    assert not recwarn.list


@pytest.mark.parametrize(
    "meant", [{"root": "world"}, {"kind": "prismatic"}, {"shape": HULL}, {"useFixedBase": True}], ids=str
)
def test_a_body_that_is_meant_to_stay_is_not_remarked(tmp_path, meant, recwarn):
    hydro.attach()
    rooted(tmp_path, **meant)
    p.stepSimulation()
    assert not recwarn.list


@pytest.mark.parametrize(
    ("gravity", "words"),
    [
        ((0, 0, 9.81), r"z down.*NED.*setGravity\(0, 0, -9.81\)"),
        ((0, 9.81, 0), "y down"),
        ((-9, 0, 0), r"so\.$"),
    ],
)
def test_a_world_with_no_y_or_z_up_is_told_so(gravity, words):
    p.setGravity(*gravity)
    with pytest.raises(hydro.HydroError, match=words):
        step(hydro.attach)


def test_a_concave_collider_of_warped_quads_is_still_known_for_its_file(tmp_path):
    corners = [(x, y, z - 0.2 * (x + y + z == -3)) for x in (-2, 2) for y in (-1, 1) for z in (0, 1)]
    lines = [f"v {x} {y} {z}" for x, y, z in corners]
    lines += [f"f {quad}" for quad in ("1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4")]
    file = models.write(tmp_path, ".obj", "\n".join(lines) + "\n")
    body = load_urdf(tmp_path, link("hull", collision(models.mesh(file), concave=True)))
    assert models.base_solid(body).volume == pytest.approx(8 + 8 * 0.2 / 4)
