"""The default drag of long members, thin plates and slow bodies."""

import numpy as np
import pybullet as p
import pytest
import trimesh
from drag_rig import DEEP, block
from rig import RHO
from scipy.spatial.transform import Rotation
from validation import drag

import pybullet_hydro as hydro

FORCES = hydro.DEFAULT_FORCES
SYRUP = hydro.Water(kinematic_viscosity=1e-3)  # 1 Pa s.


def towed(water, body, velocity):
    return drag.steady_drag(water.sim, body, velocity)


def test_a_long_cylinder_has_its_measured_drag_from_re_10_to_1e5():
    reynolds = np.geomspace(10, 1e5, 13)
    np.testing.assert_allclose(
        drag.cylinder_cd(FORCES, 200, reynolds), drag.sucker_brauer(reynolds), rtol=0.15
    )


@pytest.mark.parametrize(("aspect", "factor"), [(2, 0.58), (10, 0.68), (40, 0.82)])
def test_free_ends_relieve_a_cylinder_as_in_dnv_rp_c205(aspect, factor):
    assert drag.cylinder_cd(FORCES, aspect, np.array([5e4]))[0] == pytest.approx(1.2 * factor, rel=0.1)


def test_past_the_drag_crisis_cd_is_halved_but_drag_still_grows_with_speed():
    reynolds = np.geomspace(1e5, 9e5, 40)
    cd = drag.cylinder_cd(FORCES, 100, reynolds)
    assert 0.4 < cd[-1] < 0.7 and (np.diff(cd * reynolds**2) > 0).all()


@pytest.mark.parametrize(("depth", "expected"), [(0.02, 1.95), (1.0, 2.05), (4.0, 1.15)])
def test_long_rectangular_bars_have_blevins_drag(tank, depth, expected):
    water = tank()
    bar = water.box((0.05 * depth, 0.05, 20), 1, DEEP)
    assert towed(water, bar, (1, 0, 0)) / (0.5 * RHO) == pytest.approx(expected, rel=0.1)


def test_a_frame_has_the_drag_of_its_bars_however_it_is_drawn(tank):
    water, turn = tank(), Rotation.from_rotvec((0.5, -0.8, 0.4))
    frame = trimesh.boolean.difference([block((0.02, 1.0, 1.5)), block((1, 0.96, 1.46))])
    drawn = trimesh.Trimesh(turn.apply(np.array(frame.vertices)), frame.faces)
    body = water.hull(drawn, 1, DEEP, turn.inv().as_quat())
    assert towed(water, body, (1, 0, 0)) / (0.5 * RHO * (1.5 - 0.96 * 1.46)) == pytest.approx(2.05, rel=0.1)


def test_an_antenna_adds_only_its_own_drag_to_a_plate(tank):
    water, plate, antenna = tank(), block((0.004, 0.3, 0.3)), block((0.004, 0.004, 1.0), (0, 0, 0.6))
    bare, both = (
        towed(water, water.hull(mesh, 1, DEEP), (1, 0, 0))
        for mesh in (plate, trimesh.boolean.union([plate, antenna]))
    )
    assert both - bare == pytest.approx(0.5 * RHO * 2.05 * 0.004 * 0.95, rel=0.2)


@pytest.mark.parametrize(
    ("length", "beam", "draft"), [(7.0, 1.2, 0.45), (0.1, 0.1, 1.0)], ids=["ship", "pile"]
)
def test_cross_flow_drag_does_not_depend_on_the_freeboard(tank, length, beam, draft):
    water, drags = tank(), []
    for freeboard in draft * np.array([0.1, 2.0] if length > beam else [1.0, 3.0]):
        body = water.box((length, beam, draft + freeboard), 100, (0, 0, 0.5 * (freeboard - draft)))
        water.launch(body, (0, 0.2, 0))
        drags.append(water.force(body, "pressure_suction")[1])
    assert drags[0] == pytest.approx(drags[1], rel=0.02)


@pytest.mark.parametrize(("links", "gap"), [(5, 0.0), (10, 0.0), (20, 0.002)])
def test_a_ribbon_has_the_same_drag_in_any_number_of_links(tank, links, gap):
    for fluid, speed in ((hydro.Water(), 0.5), (SYRUP, 1e-4)):
        water = tank(fluid)
        whole, chain = drag.ribbon(water.sim, drag.RIBBON, 1), drag.ribbon(water.sim, drag.RIBBON, links, gap)
        for way in np.eye(3)[1 if gap else 0 :]:  # Across a gap, the links' ends meet the flow.
            assert towed(water, chain, speed * way) == pytest.approx(
                towed(water, whole, speed * way), rel=0.1
            )


def test_links_far_apart_are_short_plates(tank):
    water = tank()
    chain = drag.ribbon(water.sim, (1.0, 0.002, 0.1), 5, gap=0.1)
    assert towed(water, chain, (0, 1, 0)) / (0.5 * RHO * 0.05) == pytest.approx(1.16, rel=0.07)


@pytest.mark.parametrize("kc", [2, 10, 100])
def test_an_oscillating_plate_follows_luhar_and_nepf(kc):
    assert drag.plate_cd(FORCES, kc) == pytest.approx(10 / np.cbrt(kc), rel=0.15)


def test_a_heave_plate_damps_a_spar_as_it_would_alone(tank):
    water, disc = tank(rate=50), trimesh.creation.cylinder(0.5, 0.005)
    spar = trimesh.boolean.union([disc, trimesh.creation.cylinder(0.1, 3).apply_translation((0, 0, 1.5))])
    along_y = Rotation.from_euler("x", 90, degrees=True).as_quat()
    alone, joined = (
        drag.morison_cd(water.sim, water.hull(mesh, RHO * mesh.volume, place, along_y), 0.5, 100, np.pi / 4)
        for mesh, place in ((disc, DEEP), (spar, (9, 0, -50)))
    )
    assert 4.0 < alone < 8.0  # At KC 1, where a steady plate's 1.15 would be far too little.
    assert joined == pytest.approx(alone, rel=0.25)


def test_a_plate_that_starts_from_rest_has_more_drag_until_its_wake_has_grown(tank):
    water = tank(rate=60)
    plate = water.box((0.002, 0.1, 0.1), 0.02, DEEP)
    carriage = water.sim.hold(plate)
    water.run(0.1)
    carriage.velocity = (1, 0, 0)
    cd = water.run(4, lambda: carriage.force[0]) / (0.5 * RHO * 0.01)
    assert cd[5] > 2.0 and cd[-1] == pytest.approx(1.16, rel=0.07) and (np.diff(cd[2:]) < 1e-9).all()


def test_a_sphere_in_creeping_flow_has_stokes_drag_and_torque(tank):
    water = tank(SYRUP)
    ball = water.sphere(0.01, RHO, DEEP)
    water.launch(ball, (1e-6, 0, 0), (0, 0, 1e-4))
    force, torque = water.sim.report(ball).components["friction"]
    assert (force[0], torque[2]) == pytest.approx((-6 * np.pi * 1e-8, -8 * np.pi * 1e-10), rel=0.01)


def test_a_disc_in_creeping_flow_has_oberbecks_drag(tank):
    water = tank(SYRUP)
    disc = water.body(water.shape(p.GEOM_CYLINDER, radius=0.01, height=1e-5), 1e-5, DEEP)
    found = towed(water, disc, (0, 0, 1e-6)), towed(water, disc, (1e-6, 0, 0))
    assert found == pytest.approx((16e-8, 32e-8 / 3), rel=0.03)


@pytest.mark.parametrize("aspect", [2, 20])
def test_a_rod_in_creeping_flow_has_tirados_drag(aspect):
    np.testing.assert_allclose(drag.creeping_rod(FORCES, aspect), drag.tirado(aspect), rtol=0.15)


@pytest.mark.filterwarnings("ignore:.*will sink")
@pytest.mark.parametrize(("density", "viscosity", "speed"), [(970, 0.373, 0.0363), (960, 0.058, 0.1226)])
def test_ten_cates_spheres_settle_at_their_measured_speeds(density, viscosity, speed):
    assert drag.WALLS * drag.settling_speed(FORCES, density, viscosity) == pytest.approx(speed, rel=0.05)
