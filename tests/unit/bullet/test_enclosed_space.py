"""Parts that enclose a space displace it: in one mesh, in one link, or as fixed links."""

import numpy as np
import pytest
import shape_models as m
import trimesh
from scipy.spatial.transform import Rotation

import pybullet_hydro as hydro
from pybullet_hydro.bullet.shapes.read import read_shapes
from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.solid import Opening, Solid

SIDE, WALL = 0.2, 0.01


def panels(gap):
    """The sizes and places of a box's six panels. Each clears its neighbours by the gap."""
    inner, reach = SIDE - 2 * (WALL + gap), 0.5 * (SIDE - WALL)
    sizes = [(WALL, SIDE, SIDE), (inner, WALL, SIDE), (inner, inner, WALL)]
    return [
        (size, sign * reach * axis) for size, axis in zip(sizes, np.eye(3), strict=True) for sign in (1, -1)
    ]


def displaced(folder, parts, drawn_as):
    if drawn_as == "mesh":
        mesh = trimesh.util.concatenate(
            [trimesh.creation.box(size).apply_translation(at) for size, at in parts]
        )
        mesh.apply_transform(trimesh.transformations.euler_matrix(0.3, 0.7, 1.1))
        return hydro.Hull(mesh).volume
    shapes = [m.collision(m.box(*size), at) for size, at in parts]
    if drawn_as == "link":
        body = m.load_urdf(folder, m.link("a", "".join(shapes)))
    else:
        turns = Rotation.random(len(parts), 1).as_euler("xyz")
        links = [m.link(f"a{k}", each, inertial=((0, 0.1, 0), turns[k])) for k, each in enumerate(shapes)]
        body = m.load_urdf(folder, *links, *(m.joint("fixed", "a0", f"a{k}") for k in range(1, len(parts))))
    return sum(shape.solid.volume for shape in read_shapes(0, body).values())


@pytest.mark.parametrize("drawn_as", ["mesh", "link", "links"])
@pytest.mark.parametrize("gap", [-1e-3, 0.0, 1e-4, 4e-4])
def test_a_box_of_panels_is_dry_inside_despite_a_clearance(tmp_path, drawn_as, gap):
    assert displaced(tmp_path, panels(gap), drawn_as) == pytest.approx(SIDE**3, rel=2e-3)


@pytest.mark.parametrize("drawn_as", ["mesh", "link", "links"])
@pytest.mark.parametrize("parts", [panels(2e-3), panels(1e-4)[:-1]], ids=["slots", "no lid"])
def test_a_box_with_a_real_opening_floods(tmp_path, drawn_as, parts):
    material = sum(np.prod(size) for size, _ in parts)
    assert displaced(tmp_path, parts, drawn_as) == pytest.approx(material, rel=1e-4)


@pytest.mark.parametrize("drawn_as", ["mesh", "link", "links"])
def test_what_lies_loose_in_a_housing_displaces_nothing_more(tmp_path, drawn_as):
    parts = [((0.1, 0.1, 0.1), np.zeros(3)), *panels(2e-4)]
    assert displaced(tmp_path, parts, drawn_as) == pytest.approx(SIDE**3, rel=2e-3)


@pytest.mark.parametrize("scale", [0.3, 1.0, 10.0])
def test_plugs_seal_a_tube_whose_facets_are_not_theirs(scale):
    tube = trimesh.creation.annulus(0.05, 0.057, 0.3, sections=48)
    plugs = [
        trimesh.creation.cylinder(0.0498, 0.02, sections=37).apply_translation((0, 0, z))
        for z in (-0.14, 0.14)
    ]
    hull = hydro.Hull(trimesh.util.concatenate([tube, *plugs]).apply_scale(scale))
    assert hull.volume == pytest.approx(np.pi * 0.057**2 * 0.3 * scale**3, rel=0.01)


def test_a_float_that_is_fixed_in_an_open_boat_bears_it_once_it_is_swamped(tmp_path):
    float_ = m.link("b", m.collision(m.box(0.4, 0.5, 0.5)))
    body = m.load_urdf(
        tmp_path, m.link("a", m.collision(m.box(1, 1, 1))), float_, m.joint("fixed", "a", "b", (0.2, 0, 0))
    )
    cube = primitives.box((1, 1, 1))
    boat = Solid(cube.vertices, cube.faces, Opening(np.array([[0.5, 0.5, 0.5]]), 0.1, np.zeros(3)))

    opening = read_shapes(0, body, given={-1: boat})[-1].solid.opening

    assert opening.swamped_volume == pytest.approx(0.2)
    np.testing.assert_allclose(opening.swamped_centroid, (0.1, 0, 0), atol=1e-6)
