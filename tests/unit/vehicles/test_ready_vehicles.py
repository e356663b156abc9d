import math

import numpy as np
import pybullet as p
import pytest
import sea_trials as trials

import pybullet_hydro as hydro
from pybullet_hydro import vehicles

DRIVEN = list(trials.TOP_SPEEDS)
# Length, mass, and the number of actions.
PARTICULARS = {
    "otter": (2.0, 80, 2),
    "wamv": (4.9, 258, 4),
    "bluerov2": (0.457, 13.5, 8),
    "remus100": (1.6, 31.03, 3),
    "moored_buoy": (2.0, 1500, 0),
}


@pytest.mark.parametrize("name", PARTICULARS)
def test_each_is_one_body_of_its_published_size_that_rests_where_it_is_put(tank, name):
    world, (length, mass, actions) = trials.calm(tank), PARTICULARS[name]
    place = (3, 4, -3 if name in ("bluerov2", "remus100") else 0)
    vehicle = getattr(vehicles, name)(world.sim, position=place, heading=2)
    assert vehicle.length == pytest.approx(length, rel=0.03)
    assert world.call(p.getDynamicsInfo, vehicle.body, -1)[0] == pytest.approx(mass)
    assert (world.call(p.getNumJoints, vehicle.body), len(vehicle.action_names)) == (0, actions)
    world.run(1)
    report = world.sim.report(vehicle.body)
    assert report.position == pytest.approx(place, abs=0.05 if actions else 0.1)
    assert world.angles(vehicle.body) == pytest.approx([0, 0, 2], abs=0.01)
    assert vehicle.heading == pytest.approx(2, abs=0.01)


def test_the_otter_has_its_published_draft_and_heave_stiffness(tank):
    world = trials.calm(tank)
    otter = vehicles.otter(world.sim)
    assert -world.call(p.getAABB, otter.body)[0][2] == pytest.approx(0.195, abs=0.005)
    afloat = world.force(otter.body, "buoyancy")[2]
    deeper = vehicles.otter(world.sim, position=(5, 0, -0.001))
    assert afloat == pytest.approx(80 * 9.81, rel=0.01)
    assert (world.force(deeper.body, "buoyancy")[2] - afloat) / 0.001 == pytest.approx(7541, rel=0.05)


@pytest.mark.parametrize("name", DRIVEN)
def test_top_speed_is_the_published_one(tank, name):
    assert trials.top_speed(trials.calm(tank), name, True) == pytest.approx(trials.TOP_SPEEDS[name], rel=0.05)


@pytest.mark.parametrize("name", ["otter", "wamv"])
def test_a_catamaran_runs_straight_unsteered_and_turns_from_its_stronger_side(tank, name):
    world = trials.calm(tank)
    boat = getattr(vehicles, name)(world.sim)
    boat.drive([1, 1] if name == "otter" else [1, 0, 1, 0])
    world.launch(boat.body, (trials.TOP_SPEEDS[name], 0, 0), (0, 0, 0.05))
    world.run(8)
    assert abs(world.spin(boat.body)[2]) < 0.005
    boat.drive([1, 0] if name == "otter" else [0.3, 0, 0, 0])
    world.run(3)
    assert world.spin(boat.body)[2] < -0.1


@pytest.mark.parametrize("published", [True, False])
@pytest.mark.parametrize("name", DRIVEN)
def test_the_autopilot_holds_course_speed_and_depth_in_waves_and_a_cross_current(tank, name, published):
    """Unanswered, the current would set each off by 11 to 30 degrees."""
    course, speed, depth = trials.hold_course(trials.rough(name, tank), name, published)
    assert abs(course) < math.radians(3)
    assert abs(speed) < 0.05
    assert depth < 0.3


@pytest.mark.parametrize("published", [True, False])
@pytest.mark.parametrize("name", ["otter", "wamv", "bluerov2"])
def test_the_autopilot_keeps_a_station_in_waves_and_current(tank, name, published):
    assert trials.hold_station(trials.rough(name, tank), name, published) < (
        0.25 if name == "bluerov2" else 1
    )


def test_a_vehicle_added_again_with_its_settings_and_its_own_water_moves_as_in_that_water(tank):
    river, paths = hydro.Water(density=1025, current=(0, 0.3, 0)), []
    for shared in (river, hydro.Water(density=1025)):
        world = tank(shared, rate=60)
        rov = vehicles.bluerov2(world.sim)
        if shared is not river:
            world.sim.add(rov.body, **rov.settings, waters=river)
        rov.drive([0.3, 0.3, -0.3, -0.3, 0, 0, 0, 0])
        paths.append(world.run(2, lambda rov=rov: rov.position))
    assert paths[0][-1, :2].min() > 0.1
    assert paths[1] == pytest.approx(paths[0], abs=1e-9)


def test_a_buoy_at_rest_carries_the_chain_that_hangs_from_it(tank):
    world = trials.calm(tank)
    buoy = vehicles.moored_buoy(world.sim, position=(7, 7, 0), depth=30)
    world.run(20)
    hanging = 30 - 2 + world.sim.report(buoy.body).position[2]
    assert buoy.devices["mooring"].tension == pytest.approx(82 * hanging, rel=0.01)
    assert 1025 * world.sim.report(buoy.body).volume == pytest.approx(1500 + 82 * hanging / 9.81, rel=0.02)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("otter", {"position": (0, 0)}, "otter's position"),
        ("wamv", {"heading": math.nan}, "wamv's heading"),
        ("bluerov2", {"published": "A"}, "True or False"),
        ("remus100", {"publish": True}, "Did you mean 'published'"),
        ("moored_buoy", {"depth": 1}, "depth must be at least 3"),
        ("moored_buoy", {"scope": 0.5}, "scope must be at least 1"),
    ],
)
def test_a_bad_order_is_refused_and_makes_no_body(tank, name, options, cause):
    world = tank()
    with pytest.raises(hydro.HydroError, match=cause):
        getattr(vehicles, name)(world.sim, **options)
    assert world.call(p.getNumBodies) == 0


def test_a_vehicle_needs_a_controller_with_z_up(tank):
    with pytest.raises(hydro.HydroError, match="attach"):
        vehicles.otter(0)
    with pytest.raises(hydro.HydroError, match="z up"):
        vehicles.otter(tank(hydro.Water(up="y")).sim)


@pytest.mark.parametrize("name", ["boat_mesh", "buoy_mesh", "sailboat_mesh", "glider_mesh"])
def test_a_mesh_needs_no_repair_and_its_painted_twin_covers_it(name):
    mesh, painted = getattr(vehicles, name)(), getattr(vehicles, name)(painted=True)
    assert hydro.Hull(mesh).changes == ()
    assert mesh.center_mass[1] == pytest.approx(0, abs=1e-12)
    assert ((painted.bounds - mesh.bounds) * [[-1], [1]] > -0.03 * mesh.scale).all()
    assert len(np.unique(painted.visual.face_colors, axis=0)) >= 3
