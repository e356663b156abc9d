import numpy as np
import pybullet as p
import pytest
import trimesh

import pybullet_hydro as hydro

CUBE = trimesh.creation.box((1, 1, 1))


def two_tone(top, sides):
    """Return a cube of twice the size."""
    mesh = trimesh.creation.box((2, 2, 2))
    mesh.visual.face_colors = np.where(mesh.face_normals[:, 2:] > 0.5, top, sides).astype(np.uint8)
    return mesh


def seen(world, eye, target):
    """Return which of red, green and blue is strongest at the target."""
    view, lens = p.computeViewMatrix(eye, target, (1, 0, 0)), p.computeProjectionMatrixFOV(1, 1, 1, 20)
    return int(np.reshape(world.call(p.getCameraImage, 1, 1, view, lens)[2], 4)[:3].argmax())


def test_each_copy_shows_its_own_colours_and_floats_by_its_hull(tank):
    world, red, green, blue = tank(), (250, 0, 0), (0, 250, 0), (0, 0, 250)
    for x, look in enumerate([two_tone(red, green), two_tone(blue, red), two_tone(red, green)]):
        body = hydro.spawn(CUBE, mass=500, position=(5 * x, 0, 0), visual=look, client=world.client)
        assert world.sim.report(body).volume == pytest.approx(0.5)
    assert [seen(world, (x, 0.8, 9), (x, 0.8, 0)) for x in (0.1, 5.1, 10.1)] == [0, 2, 0]
    assert [seen(world, (x, 9, 0.8), (x, 0, 0.8)) for x in (0.1, 5.1, 10.1)] == [1, 0, 1]


def test_more_vertex_colours_than_the_texture_holds_are_rounded(tank):
    world, ball = tank(), trimesh.creation.icosphere(4)
    ball.visual.vertex_colors = (125 * (1 + ball.vertices)).astype(np.uint8)
    hydro.spawn(CUBE, mass=500, visual=ball, client=world.client)
    assert [seen(world, eye, (0, 0, 0)) for eye in ((0.1, 9, 0.2), (0.1, 0.2, 9))] == [1, 2]


def test_a_visual_that_is_no_mesh_is_refused_and_makes_no_body(tank):
    world = tank()
    with pytest.raises(hydro.HydroError, match="visual must be a trimesh"):
        hydro.spawn(CUBE, mass=500, visual="red", client=world.client)
    assert world.call(p.getNumBodies) == 0
