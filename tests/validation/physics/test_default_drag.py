import numpy as np
import pybullet as p
import pytest
import trimesh
from reference import data_file, data_table
from rig import RHO, G, turned
from scipy.spatial.transform import Rotation
from validation._rigs.wigley import wigley

import pybullet_hydro as hydro

DEEP = (0, 0, -50)
# How a hull lies in its file. The body is turned back, so each is the same hull in the water.
IN_FILE = [
    Rotation.identity(),
    Rotation.from_euler("z", 30, degrees=True),
    Rotation.from_rotvec([0.5, -0.8, 0.4]),
]


def as_drawn(water, mesh, turn, mass, position=(0, 0, 0), center=None, heading=0.0):
    drawn = trimesh.Trimesh(turn.apply(np.array(mesh.vertices)), mesh.faces)
    back = Rotation.from_euler("z", heading, degrees=True) * turn.inv()
    tensor = turn.as_matrix() @ mesh.moment_inertia @ turn.as_matrix().T * mass / mesh.volume
    center = None if center is None else turn.apply(center)
    return water.hull(drawn, mass, position, back.as_quat(), center=center, inertia=tensor)


def ittc(speed, length, viscosity=1e-6):
    return 0.075 / (np.log10(speed * length / viscosity) - 2) ** 2


@pytest.mark.parametrize(("direction", "length"), [((1, 0, 0), 5.0), ((0, 1, 0), 1.0)])
@pytest.mark.parametrize("speed", [0.1, 2.0, 10.0])
def test_towed_plate_follows_the_ittc_line_with_its_length_along_the_flow(tank, direction, length, speed):
    water = tank()
    plate = water.box((5, 1, 0.002), 10, DEEP)
    water.launch(plate, np.multiply(speed, direction))
    expected = 0.5 * RHO * speed**2 * 10.0 * ittc(speed, length)
    np.testing.assert_allclose(
        water.force(plate, "friction"), -expected * np.array(direction), rtol=0.02, atol=1e-9
    )


def test_friction_uses_only_the_wet_length_and_the_form_factor(tank):
    water = tank()
    board = water.box((1, 0.002, 4), 4, (0, 0, 1), forces=[hydro.Friction(form_factor=0.2)])
    water.launch(board, (0, 0, -2))
    assert water.force(board, "friction")[2] == pytest.approx(1.2 * 0.5 * RHO * 4 * 2 * ittc(2, 1), rel=0.02)


def test_friction_falls_smoothly_to_nothing_with_speed(tank):
    water, drags = tank(), []
    plate = water.box((1, 1, 0.002), 2, DEEP)
    for speed in [0.0, *np.geomspace(1e-9, 1.0, 400)]:
        water.launch(plate, (speed, 0, 0))
        drags.append(-water.force(plate, "friction")[0])
    growth = np.array(drags[2:]) / drags[1:-1]
    assert drags[0] == 0.0 and drags[1] < 1e-9
    assert growth.min() > 1.0 and growth.max() < 1.11  # The speed's own, squared.


@pytest.mark.parametrize("turn", IN_FILE)
@pytest.mark.parametrize(
    ("mesh", "area", "low", "high"),
    [(trimesh.creation.icosphere(3, 0.5), np.pi / 4, 0.35, 0.6), (trimesh.creation.box(), 1.0, 0.9, 1.25)],
    ids=["sphere", "cube"],
)
def test_deep_bluff_bodies_have_their_measured_drag(tank, mesh, area, low, high, turn):
    water = tank()
    body = as_drawn(water, mesh, turn, RHO * mesh.volume, DEEP)
    water.launch(body, (1, 0, 0))
    assert low < -water.sim.report(body).force[0] / (0.5 * RHO * area) < high


def test_sphere_sinks_with_the_drag_that_it_reports(tank):
    water = tank()
    ball = water.sphere(0.1, 2000, DEEP)
    water.run(8)
    weight = RHO * G * 4 / 3 * np.pi * 0.1**3
    assert 0.35 < weight / (0.5 * RHO * np.pi * 0.01 * water.velocity(ball)[2] ** 2) < 0.6
    assert water.sim.report(ball).force[2] == pytest.approx(2 * weight, rel=1e-3)


@pytest.mark.parametrize("turn", IN_FILE)
def test_dtmb_5415_model_at_low_speed_has_its_measured_resistance(tank, turn):
    scale, density, gravity = 24.824, 998.85, 9.7946
    mesh = trimesh.load(data_file("reference/dtmb5415/hull.stl")).apply_scale(1 / scale)
    measured = data_table("reference/dtmb5415/resistance_5p72m_model.csv")[0]
    water = tank(hydro.Water(density=density, kinematic_viscosity=1.0948e-6), gravity=gravity)
    center = np.array([70.28, 0, 7.555]) / scale
    ship = as_drawn(water, mesh, turn, 8386 / scale**3 * density, (0, 0, -6.15 / scale), center)
    speed = measured["Fn"] * np.sqrt(gravity * 142 / scale)
    water.launch(ship, (speed, 0, 0))
    coefficient = -water.sim.report(ship).force[0] / (0.5 * density * 4.824 * speed**2)
    assert coefficient == pytest.approx(measured["CT"], rel=0.15)


@pytest.mark.parametrize("turn", IN_FILE)
def test_wigley_hull_at_ten_degrees_of_drift_feels_a_side_force(tank, turn):
    water = tank()
    hull = as_drawn(water, wigley(3, 0.3, 0.1875), turn, 75, center=(0, 0, -0.1), heading=10)
    water.launch(hull, (1, 0, 0))
    side = water.sim.report(hull).force @ (-np.sin(np.radians(10)), np.cos(np.radians(10)), 0)
    assert 0.0025 < side / (0.5 * RHO * 9) < 0.006


@pytest.mark.parametrize("turn", IN_FILE)
@pytest.mark.parametrize("thrust", [3.0, 15.0])
def test_wigley_hull_pushed_from_the_stern_holds_its_heading_after_a_kick(tank, turn, thrust):
    water = tank(rate=120)
    hull = as_drawn(water, wigley(3, 0.3, 0.1875), turn, 75, center=(0, 0, -0.1))
    at_start = water.rotation(hull)

    def ahead():
        return water.rotation(hull) @ at_start.T @ (1, 0, 0)

    def push():
        water.push(hull, thrust * ahead(), water.position(hull) - 1.5 * ahead())

    water.run(30, before=push)
    water.launch(hull, water.velocity(hull), (0, 0, 0.02))
    headings = water.run(60, lambda: np.arctan2(ahead()[1], ahead()[0]), push)
    assert 0.1 < np.degrees(np.abs(headings).max()) < 10
    assert water.velocity(hull)[0] > 0.9


def test_drag_never_does_positive_work(tank):
    water, generator = tank(), np.random.default_rng(2)
    kerner = (
        hydro.PressureSuction.kerner(pressure=(100, 100), suction=(100, 100), falloff=(0.4, 0.4)),
        hydro.Slamming.kerner(max_acceleration=5),
    )
    cone = water.hull(trimesh.creation.cone(0.3, 1.0), 30, forces=(*hydro.DEFAULT_FORCES, *kerner))
    for _ in range(200):
        pose = (0, 0, generator.uniform(-1, 0.2)), Rotation.random(None, generator).as_quat()
        twist = generator.normal(size=(2, 3)) * 10.0 ** generator.uniform(-3, 1, (2, 1))
        water.call(p.resetBasePositionAndOrientation, cone, *pose)
        water.launch(cone, *twist)
        for name, wrench in water.sim.report(cone).components.items():
            if name not in ("buoyancy", "added_mass"):
                assert np.sum(twist * wrench) <= 1e-12 * np.abs(twist * wrench).sum(), name


def test_kerner_pressure_and_suction_match_their_formula(tank):
    model = hydro.PressureSuction.kerner(
        pressure=(10, 100), suction=(20, 50), falloff=(0.5, 2), reference_speed=2
    )
    water, velocity = tank(), np.array([3.0, 0.0, 4.0])
    box = water.box((2, 1, 0.5), 1000, DEEP, forces=[model])
    water.launch(box, velocity)
    s, cosines, areas = 2.5, velocity / 5, np.array([0.5, 1.0, 2.0])
    expected = -areas * ((10 * s + 100 * s * s) * cosines**0.5 + (20 * s + 50 * s * s) * cosines**2)
    np.testing.assert_allclose(water.force(box, "pressure_suction"), expected, atol=1e-9)


@pytest.mark.parametrize(("limit", "rate", "k", "ramp"), [(1e-3, 5.0, 5.0, 1.0), (2 * G, None, 240.0, 0.25)])
def test_kerner_slamming_matches_its_formula(tank, limit, rate, k, ramp):
    # With almost no buoyancy the box falls at g, which is then the gamma of its bottom.
    water = tank(hydro.Water(density=1e-9))
    model = hydro.Slamming.kerner(max_acceleration=limit, rate=rate)
    box = water.box((2, 1, 0.5), 500, DEEP, forces=[model], added_mass=None)
    water.run(water.dt)
    np.testing.assert_allclose(
        water.force(box, "slamming"), -k * ramp * 500 * water.velocity(box) * 2 * 2 / 7, atol=1e-6
    )


def test_wave_damping_of_a_hemisphere_is_hulmes(tank):
    # Hulme (1982): near the natural frequency, ka = 1, B = 0.248 (2/3) pi rho a^3 omega.
    water = tank()
    ball = water.sphere(1.0, 500)
    water.launch(ball, (0, 0, 0.1))
    expected = 0.248 * 2 / 3 * np.pi * RHO * np.sqrt(G)
    assert -water.force(ball, "wave_damping")[2] / 0.1 == pytest.approx(expected, rel=0.1)


def test_wave_damping_ignores_steady_motion_a_balls_spin_and_depth(tank):
    water = tank()
    barge, ball = water.barge((0, 0, 0), turned(5, 5)), water.sphere(0.5, 500, (9, 0, 0))
    deep = water.barge((20, 0, -2))
    water.launch(barge, (2, 1, 0), (0, 0, 1))
    water.launch(ball, (0, 0, 0), (1, 1, 0))
    water.launch(deep, (0, 0, 1), (1, 0, 0))
    for body, limit in ((barge, 1e-9), (ball, 0.01), (deep, 1e-9)):
        np.testing.assert_allclose(water.sim.report(body).components["wave_damping"], 0, atol=limit)


@pytest.mark.parametrize(("name", "height"), [("drop_01D", 0.03), ("drop_05D", 0.15)])
def test_kramers_sphere_decays_as_in_the_tank(tank, name, height):
    measured = data_table(f"reference/kramer_sphere_decay/{name}.csv")
    water = tank(hydro.Water(density=998.2), gravity=9.82)
    sphere = water.call(
        p.createMultiBody,
        7.056,
        water.shape(p.GEOM_SPHERE, radius=0.15),
        basePosition=(0, 0, height),
        baseInertialFramePosition=(0, 0, -0.0348),
    )
    heights = water.run(3, lambda: water.position(sphere)[2] + 0.0348) / height
    errors = np.interp(measured["t_s"], water.times(heights), heights) - measured["z_over_H0_mean"]
    assert np.sqrt(np.mean(errors**2)) < 0.10


def test_a_fast_transom_runs_dry_and_feels_no_suction(tank):
    # Suction of 0.3 q drains it to 0.3 U^2 / 2 g: 1.5 mm at the first speed, and 1.5 m at the second.
    water = tank()
    barge = water.barge()
    for speed, coefficient in ((0.1, 1.1), (10, 0.8)):
        water.launch(barge, (speed, 0, 0))
        drag = -water.force(barge, "pressure_suction")[0]
        assert drag == pytest.approx(0.5 * RHO * coefficient * 0.25 * speed**2, rel=0.01)
