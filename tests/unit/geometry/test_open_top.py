import numpy as np
import pytest
import trimesh
from mesh_samples import as_manifold, as_trimesh, below, cuboid, deckless, mesh_of, together, tub, unshared

from pybullet_hydro.core.errors import HydroWarning
from pybullet_hydro.geometry.hull import Hull

pytestmark = pytest.mark.usefixtures("fresh_caches")


@pytest.mark.parametrize("wall", [0.1, 0.01, 0.0005])
@pytest.mark.parametrize("scale", [1.0, 0.01, 100.0])
def test_a_tub_displaces_its_outline_until_swamped_and_then_its_walls(wall, scale):
    hull = Hull(unshared(tub(wall)), scale=scale, open_top=True)
    hollow = (2 - 2 * wall) * (1 - 2 * wall) * (0.5 - wall)
    opening = hull._solid.opening
    assert hull.volume == pytest.approx(scale**3)
    assert hull.mesh.area == pytest.approx(7.0 * scale**2)
    assert below(hull.mesh, 0.0).volume == pytest.approx(0.5 * scale**3)
    assert opening.swamped_volume == pytest.approx((1 - hollow) * scale**3)
    assert opening.swamped_centroid / scale == pytest.approx(
        [0, 0, -hollow * wall / 2 / (1 - hollow)], abs=1e-9
    )
    assert opening.rim[:, 2] == pytest.approx(0.25 * scale, rel=1e-4)
    assert np.ptp(opening.rim[:, :2], axis=0) / scale == pytest.approx([2 - 2 * wall, 1 - 2 * wall], abs=1e-3)


def test_a_bare_skin_has_nothing_left_when_swamped_but_its_buoyancy_block():
    skin = deckless(cuboid((2, 1, 0.5)))
    bare = Hull(skin, open_top=True)
    assert bare.volume == pytest.approx(1.0)
    assert bare._solid.opening.swamped_volume == 0.0
    assert bare._solid.opening.rim[:, 2] == pytest.approx(0.25)
    fitted = Hull(together(skin, cuboid((0.5, 0.5, 0.2), (0.5, 0, 0))), open_top=True)
    assert fitted.volume == pytest.approx(1.0)
    assert fitted._solid.opening.swamped_volume == pytest.approx(0.05)
    assert fitted._solid.opening.swamped_centroid == pytest.approx([0.5, 0, 0])


def test_a_boat_fills_only_to_a_notch_in_its_transom_and_keeps_its_higher_rim():
    boat = as_trimesh(as_manifold(tub(0.05)) - as_manifold(cuboid((0.2, 0.3, 0.2), (-1, 0, 0.25))))
    hull = Hull(boat, open_top=True)
    rim = hull._solid.opening.rim
    assert hull.volume == pytest.approx(boat.volume + 1.9 * 0.9 * 0.35)
    assert rim[rim[:, 2].argmin()][[0, 2]] == pytest.approx([-0.95, 0.15], abs=0.051)
    assert rim[:, 2].min() == pytest.approx(0.15, abs=1e-5)
    assert rim[rim[:, 0] > 0, 2] == pytest.approx(0.25)


def test_thwarts_and_bulkheads_let_no_water_in_but_a_moonpool_stays_open():
    fittings = [
        cuboid((0.2, 0.99, 0.03), (0.6, 0, 0.1)),
        cuboid((0.02, 0.99, 0.5), (-0.5, 0, 0)),
        cuboid((0.3, 0.3, 0.5)),
    ]
    boat = sum(map(as_manifold, fittings), as_manifold(tub())) - as_manifold(cuboid((0.2, 0.2, 1)))
    assert Hull(as_trimesh(boat), open_top=True).volume == pytest.approx(1.0 - 0.2 * 0.2 * 0.5)


def test_a_thin_round_bowl_is_filled_before_it_is_reduced():
    shell = as_manifold(trimesh.creation.icosphere(4)) - as_manifold(trimesh.creation.icosphere(4, 0.99))
    hull = Hull(as_trimesh(shell.trim_by_plane((0, 0, -1), 0.0)), open_top=True, max_triangles=500)
    assert len(hull.mesh.faces) <= 500
    assert hull.volume == pytest.approx(2 / 3 * np.pi, rel=0.005)
    assert hull._solid.opening.swamped_volume == pytest.approx(2 / 3 * np.pi * (1 - 0.99**3), rel=0.005)


def test_up_decides_which_way_a_boat_is_open():
    y_up = mesh_of(tub().vertices[:, [0, 2, 1]] * (1, 1, -1), tub().faces)
    assert Hull(y_up, up="y", open_top=True).volume == pytest.approx(1.0)
    with pytest.warns(HydroWarning, match="open_top=True does nothing.*up="):
        assert Hull(y_up, open_top=True).volume == pytest.approx(tub().volume)
