"""Buoyancy and coefficients. Expected values are worked by hand from each plugin's own formula."""

import numpy as np
import pybullet as p
import pytest
from model_files import elements, gz, plugin, sdf, sdf_box, sdf_joint, sdf_link, urdf, urdf_link, write

import pybullet_hydro as hydro

HULL = sdf_link("hull", sdf_box())


def hydrodynamics(**values):
    return gz("hydrodynamics", link_name="hull", **values)


def uuv(model="", center="0 0 0", **values):
    box = elements(
        box=elements(length=2, width=1, height=2), hydrodynamic_model="<type>fossen</type>" + model
    )
    tag = plugin(
        "libuuv_underwater_object_ros_plugin.so", "uuv", f'<link name="hull">{elements(**values)}{box}</link>'
    )
    return urdf(urdf_link(center=center), f"<gazebo>{tag}</gazebo>")


def added_mass(dock, rigid):
    """Return the matrix that pushes from rest reveal."""
    start, columns = p.getBasePositionAndOrientation(dock.body, dock.client), []
    for push in (np.zeros(6), *np.eye(6)):
        p.resetBasePositionAndOrientation(dock.body, *start, dock.client)
        dock.sim.reset()
        p.applyExternalForce(dock.body, -1, push[:3].tolist(), start[0], p.WORLD_FRAME, dock.client)
        p.applyExternalTorque(dock.body, -1, push[3:].tolist(), p.WORLD_FRAME, dock.client)
        dock.run(1 / 60)
        columns.append(np.concatenate(p.getBaseVelocity(dock.body, dock.client)))
    return np.linalg.inv((np.array(columns[1:]) - columns[0]).T * 60) - np.diag(rigid)


def test_gazebo_sums_collision_shapes_that_overlap(dock):
    inner = sdf_link("inner", "<pose>0.5 0 0 0 0 0</pose>", sdf_box("0.5 0.5 0.4"), mass=1)
    text = sdf(sdf_link("hull", sdf_box(), sdf_box("1 1 0.4")), inner, sdf_joint("inner"), hydrodynamics())
    dock.sink(text)
    assert (dock.report().volume, dock.report().center_of_buoyancy[0]) == pytest.approx((1.5, 0.05 / 1.5))
    dock.sink(text.replace("<mass>1000", "<mass>900"), hydrodynamics="collision")
    assert dock.report().volume == pytest.approx(1)
    assert "friction" in dock.report().components


@pytest.mark.parametrize("quadratic", ["xUabsU", "xUU"])
@pytest.mark.parametrize("speed", [2, -2])
def test_gazebos_damping_resists_and_acts_at_the_links_origin(dock, quadratic, speed):
    dock.sink(
        sdf(sdf_link("hull", sdf_box(), center="0 0 -0.1"), hydrodynamics(xU=-3, nR=-7, **{quadratic: -5}))
    )
    drag = -13 * speed
    assert dock.wrench("damping", (speed, 0, 0), (0, 0, 1)) == pytest.approx([drag, 0, 0, 0, 0.1 * drag, -7])


def test_gazebos_cross_terms_are_products_of_two_motions(dock):
    dock.sink(sdf(HULL, hydrodynamics(yUV=-4, nVabsU=-5, yR=6, zQQ=1)))
    found = dock.wrench("cross_terms", (-2, 0.5, 0), (0, -3, 0.25))
    assert found == pytest.approx([0, -4 * -2 * 0.5 + 6 * 0.25, 9, 0, 0, -5 * 0.5 * 2])


@pytest.mark.parametrize(
    "parts",
    [
        [sdf_link("hull", sdf_box(), center="0 0 -0.5"), hydrodynamics(xDotU=-200, zDotW=-900, mDotQ=-40)],
        [
            sdf_link(
                "hull",
                sdf_box(),
                center="0 0 -0.5",
                inertial=elements(fluid_added_mass=elements(xx=200, zz=900, qq=40)),
            ),
            hydrodynamics(),
        ],
    ],
)
def test_gazebos_added_mass_is_about_the_links_origin(dock, parts):
    p.setGravity(0, 0, -1e-9, dock.client)
    dock.sink(sdf(*parts))
    expected = np.diag([200.0, 0, 900, 0, 40 + 200 * 0.25, 0])
    expected[0, 4] = expected[4, 0] = 100
    assert added_mass(dock, [1000] * 3 + [30, 100, 120]) == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize(("switch", "moment"), [({}, -450), ({"disable_coriolis": "true"}, 0)])
def test_the_munk_moment_acts_unless_the_file_turns_it_off(dock, switch, moment):
    dock.sink(sdf(HULL, hydrodynamics(xDotU=-100, yDotV=-1000, **switch)))
    assert dock.report((1, 0.5, 0)).torque == pytest.approx([0, 0, moment], abs=1e-6)


def test_a_worlds_buoyancy_floats_only_the_links_that_it_enables(dock):
    model = sdf(HULL, sdf_link("mast", "<pose>0 0 3 0 0 0</pose>", sdf_box(), mass=1), sdf_joint("mast"))
    write(dock.folder / "m.sdf", model.replace("<mass>1000", "<mass>900"))
    layers = elements(default_density=1025, density_change=elements(above_depth=0, density=1))
    floor = f'<model name="floor"><static>1</static>{HULL}</model>'
    tags = gz("buoyancy", graded_buoyancy=layers, enable="m::hull") + gz("physics") + gz("scene-broadcaster")
    dock.sink(
        f'<sdf version="1.9"><world name="w">{tags}{floor}<include><uri>m.sdf</uri></include></world></sdf>'
    )
    assert dock.report().volume == pytest.approx(1)
    assert dock.report((1, 0, 0)).force[0] < -10  # No tag states its drag, so that is the shape's.


def test_gazebo_classics_buoyancy_may_state_a_volume(dock):
    link = f'<link name="hull">{elements(center_of_volume="0 0 0.2", volume=1.3)}</link>'
    dock.sink(sdf(HULL, plugin("libBuoyancyPlugin.so", "buoyancy", link, fluid_density=1000)))
    assert (dock.report().volume, *dock.report().center_of_buoyancy) == pytest.approx((1.3, 0, 0, -49.8))


def test_uuvs_volume_acts_from_the_centre_of_mass_and_thins_over_its_box(dock):
    text = uuv(center="0.1 0 0", volume=0.4, center_of_buoyancy="0 0 0.3")
    dock.sink(text)
    assert (dock.report().volume, *dock.report().center_of_buoyancy) == pytest.approx((0.4, 0.1, 0, -49.7))
    dock.load(text, position=(0, 0, -0.5))
    assert dock.report().volume == pytest.approx(0.3)


def test_uuvs_neutral_link_displaces_its_mass_of_its_own_water(dock):
    dock.sim.waters = hydro.Water(density=1028)
    dock.sink(uuv(volume=5, neutrally_buoyant=1))
    assert dock.report().force == pytest.approx([0, 0, 3000])


def test_uuvs_matrices_are_north_east_down(dock):
    added, forward = np.diag([100.0, 200, 300, 40, 50, 60]), np.zeros((6, 6))
    added[0, 4] = added[4, 0] = added[1, 5] = added[5, 1] = 20
    forward[1, 1], forward[3, 1] = -8, 3
    matrices = {
        "added_mass": added,
        "linear_damping_forward_speed": forward,
        "quadratic_damping": -np.arange(6.0),
    }
    p.setGravity(0, 0, -1e-9, dock.client)
    dock.sink(uuv(elements(**{k: " ".join(map(str, v.ravel())) for k, v in matrices.items()}), volume=0.3))
    added[0, 4] = added[4, 0] = -20
    assert added_mass(dock, [300] * 3 + [30, 100, 120]) == pytest.approx(added, abs=0.5)
    p.resetBasePositionAndOrientation(dock.body, (0, 0, -50), (0, 0, 0, 1), dock.client)
    assert dock.wrench("damping", (2, 0.5, -3)) == pytest.approx([0, -0.25, 18, 0, 0, 0])
    assert dock.wrench("cross_terms", (2, 0.5, 0)) == pytest.approx([0, -8, 0, -3, 0, 0])


@pytest.mark.parametrize(("draft", "pitch"), [(0.1, 0), (0.15, 0.01), (0.5, 0)])
def test_vrxs_surface_lifts_as_its_points_do(dock, draft, pitch):
    points = np.array([(x, y, 0) for x in (0.8, -1.2) for y in (-1, 1)])
    listed = "".join(elements(point=" ".join(map(str, each))) for each in points)
    tag = plugin(
        "libSurface.so", "vrx::Surface", link_name="hull", hull_length=10, hull_radius=0.25, points=listed
    )
    turn = p.getQuaternionFromEuler((0, pitch, 0))
    dock.load(urdf(urdf_link(), f"<gazebo>{tag}</gazebo>"), position=(0, 0, -draft), orientation=turn)
    depths = np.minimum(draft + pitch * points[:, 0], 0.25)
    areas = 0.25**2 * np.arccos(1 - depths / 0.25) - (0.25 - depths) * np.sqrt(0.5 * depths - depths**2)
    lifts, found = 1e4 * 2.5 * areas, dock.wrench("buoyancy")
    assert found[2] == pytest.approx(lifts.sum(), rel=0.012)
    # VRX lifts at the keel, and a hull at its centre of buoyancy, which pitch moves along.
    assert found[4] / found[2] == pytest.approx(-lifts @ points[:, 0] / lifts.sum(), abs=2e-3)


def test_vrxs_first_surface_is_a_catamaran(dock):
    tag = plugin("libSurface.so", link_name="hull", vehicle_length=4, vehicle_width=2, hull_radius=0.25)
    dock.sink(urdf(urdf_link(), f"<gazebo>{tag}</gazebo>"))
    assert dock.report().volume == pytest.approx(4 * np.pi * 0.25**2)


def test_vrxs_coefficients_are_positive_and_have_defaults(dock):
    tag = plugin("libSimpleHydrodynamics.so", "vrx::SimpleHydrodynamics", link_name="hull", xU=100, xUU=150)
    dock.sink(urdf(urdf_link(), f"<gazebo>{tag}</gazebo>"))
    assert dock.wrench("damping", (-2, 1, 0)) == pytest.approx([800, -20, 0, 0, 0, 0])


def test_one_warning_lists_what_has_force_and_was_not_used(dock):
    tags = (
        hydrodynamics(xU=4, default_current="1 0 0", namespace="m"),
        gz("thruster", joint_name="absent"),
        gz("multicopter-motor-model"),
        gz("pose-publisher"),
        gz("imu"),
        plugin("libgz-waves1-hydrodynamics-system.so", "gz::sim::systems::Hydrodynamics"),
    )
    with pytest.warns(hydro.HydroWarning) as caught:
        dock.sink(sdf(HULL, *tags))
    (message,) = (str(each.message) for each in caught)
    assert len(message.splitlines()) == 6
    for words in ("signs of the damping", "<default_current>", 'no joint "absent"', "MulticopterMotorModel"):
        assert words in message
    assert dock.wrench("damping", (1, 0, 0))[0] == pytest.approx(-4)


def test_add_keeps_the_tags_until_it_is_given_something_in_their_place(dock):
    body = dock.sink(uuv("<linear_damping>-9 0 0 0 0 0</linear_damping>", volume=0.4))
    dock.sim.add(body, waters=hydro.Water(density=2000))
    assert dock.report((1, 0, 0)).force == pytest.approx([-9, 0, 8000])
    dock.sim.add(body, forces=hydro.DEFAULT_FORCES)
    assert dock.report().volume == pytest.approx(1)
    dock.sim.remove(body)
    dock.sim.add(body)
    assert dock.report().volume == pytest.approx(0.4)


def test_uuvs_damping_by_forward_speed_also_resists_going_astern(dock):
    dock.sink(uuv(elements(linear_damping_forward_speed="-8 -160 0 0 0 0"), volume=0.3))
    for speed in (2, -2):
        parts = dock.report((speed, 0.5, 0)).components
        assert parts["damping"][0] + parts["cross_terms"][0] == pytest.approx([-16 * speed, -160, 0])


def test_uuvs_other_links_keep_their_figures_if_one_is_missing(dock):
    text = uuv("", volume=0.3).replace(
        '<link name="hull"><vol', '<link name="arm"><volume>1</volume></link><link name="hull"><vol'
    )
    with pytest.warns(hydro.HydroWarning, match='no link "arm"'):
        dock.sink(text)
    assert dock.report().volume == pytest.approx(0.3)


def test_an_added_mass_that_would_create_energy_keeps_its_diagonal_and_the_largest_possible_coupling(dock):
    tag = elements(fluid_added_mass=elements(xx=100, yy=400, xy=900, xz=50))
    p.setGravity(0, 0, -1e-9, dock.client)
    with pytest.warns(hydro.HydroWarning, match="would create energy"):
        dock.sink(sdf(sdf_link("hull", sdf_box(), inertial=tag)))
    expected = [[100, 200, 0], [200, 400, 0], [0, 0, 0]]  # 200^2 = 100 * 400.
    assert added_mass(dock, [1000] * 3 + [30, 100, 120])[:3, :3] == pytest.approx(np.array(expected), abs=1)
