"""A hull's solved flow: its loads, when it is solved, and that no result depends on the cache."""

import gc
import sys

import manifold3d
import numpy as np
import pybullet as p
import pytest
import trimesh
from rig import RHO, G, turned
from towing import afloat, lofted
from validation._rigs.wigley import wigley

import pybullet_hydro as hydro
from pybullet_hydro.core.cache import disk
from pybullet_hydro.forces.wave_resistance.flow import nodes
from pybullet_hydro.forces.wave_resistance.flow.dawson import Flow
from pybullet_hydro.forces.wave_resistance.flow.layout import FROUDES, course_of, node_key
from pybullet_hydro.forces.wave_resistance.flow.lines import lines_of
from pybullet_hydro.geometry.manifolds import to_manifold
from pybullet_hydro.geometry.solid import Solid

LENGTH = 2.0
UNIT = np.sqrt(G * LENGTH)


def hull():
    return wigley(LENGTH, 0.2, 0.125)


def solid(mesh):
    return Solid(np.array(mesh.vertices), np.array(mesh.faces))


def flow_of(mesh):
    return Flow(lines_of(to_manifold(solid(mesh)).trim_by_plane((0, 0, -1), 0)))


@pytest.fixture
def asked(monkeypatch):
    """The nodes that are asked for, whether or not they are in a cache."""
    keys, node = [], nodes.Flows.node
    monkeypatch.setattr(nodes.Flows, "node", lambda self, key: keys.append(key) or node(self, key))
    return keys


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(disk, "cache_root", lambda: tmp_path)
    monkeypatch.setattr(disk, "_memory", disk._Memory())
    supply = nodes.Flows.supply  # A prepared hull outlives its world, and keeps its flows at hand.
    monkeypatch.setattr(nodes.Flows, "supply", lambda self, row: (self._nodes.clear(), supply(self, row)))


def test_the_suction_under_a_slow_spheroid_is_that_of_potential_flow():
    # On a spheroid the speed is (1 + k) U times the cosine of its slope. Lamb's k is 0.059 at 5 to 1.
    x = np.linspace(-0.5, 0.5, 4001)[1:-1]
    radius = 0.1 * np.sqrt(1 - 4 * x * x)
    pressure = 0.5 * (1 - 1.059**2 / (1 + np.gradient(radius, x) ** 2))
    _, lift, moment, _ = flow_of(trimesh.creation.icosphere(4).apply_scale((0.5, 0.1, 0.1))).at_rest
    assert lift == pytest.approx(
        np.trapezoid(2 * radius * pressure, x), rel=0.07
    )  # Nine panels round a side.
    assert moment / lift == pytest.approx(0.5, abs=0.02)


def test_a_held_wigley_hull_has_the_measured_waves():
    # The Ship Research Institute and the University of Tokyo, in McCarthy (1985), over rho S U^2 / 2.
    flow = flow_of(hull())
    found = [flow.loads(froude)[0] / (0.5 * 0.1488) for froude in (0.25, 0.2975, 0.347, 0.4076)]
    assert found == pytest.approx([0.00091, 0.00147, 0.00135, 0.00229], rel=0.15)


def test_a_hull_sinks_as_the_square_of_its_speed_and_trims_by_the_stern_past_the_hump(tank):
    statics = hydro.hydrostatics(hull(), waterline=0.0)
    found = hydro.tank.tow(
        hull(),
        mass=statics.displacement,
        center_of_mass=statics.center_of_buoyancy,
        froude_numbers=[0.1, 0.2, 0.5],
        workers=0,
    )
    assert found.sinkage[0] > 0.0
    assert found.sinkage[1] / found.sinkage[0] == pytest.approx(4.0, rel=0.15)
    assert abs(found.trim[1]) < 0.05 * -found.trim[2]


def test_a_hull_that_bobs_drifts_or_tumbles_asks_for_no_flow(tank, asked):
    water = tank(hydro.Water(hydro.Waves.regular(0.3, 2.0, ramp=2.0), current=(0.5, 0, 0)), rate=60)
    water.launch(afloat(water, hull())[0], (0.5, 0, 0))
    water.launch(water.hull(hull(), 20, (0, 5, 1)), (2, 0, 0), (3, 5, 2))
    water.launch(water.sphere(0.3, 500, (0, 10, 0)), (3, 0, 0))
    water.launch(water.hull(hull(), 60, (0, 15, -1)), (3, 0, 0))
    water.run(8.0)  # Later the waves drive the light hull along end on, and it is under way.
    assert asked == []


def test_one_solve_serves_every_scale_and_shows_its_progress(tank, empty_cache, capsys, monkeypatch):
    monkeypatch.setattr("pybullet_hydro.core.progress._LOGGED", 0.0)  # As if it were long.
    water, forces, lines = tank(), [], []
    for scale in (1.0, 37.0, 0.31):
        body = afloat(water, hull().apply_scale(scale))[0]
        water.launch(body, (0.4 * UNIT * np.sqrt(scale), 0, 0))
        forces.append(water.sim.report(body).components["wave_resistance"][0] / scale**3)
        lines.append(capsys.readouterr().err)
    assert forces[0][2] < 0.0
    assert np.array(forces[1:]) == pytest.approx(np.array([forces[0]] * 2), rel=1e-4, abs=1e-6)
    assert "Solving a hull's flow" in lines[0] and "Solving" not in lines[1] + lines[2]


def test_a_run_is_the_same_with_an_empty_cache_a_full_one_and_after_a_restore(tank, empty_cache):
    def launched():
        water = tank(rate=60)
        body = afloat(water, hull())[0]
        return water, lambda seconds: water.run(
            seconds, lambda: water.position(body), lambda: water.push(body, (9.0, 0, 0))
        )

    tracks = []
    for _ in range(2):
        water, run = launched()
        run(4.0)
        world, saved = water.call(p.saveState), water.sim.save()
        tracks.append(run(2.0))
        disk.forget()
    assert tracks[0][-1, 2] < tracks[0][0, 2]
    assert np.array_equal(*tracks)
    water.call(p.restoreState, world)
    water.sim.restore(saved)
    assert run(2.0) == pytest.approx(tracks[0], abs=1e-9)


@pytest.mark.parametrize("rate", [30, 240])
def test_a_coasting_hull_gains_no_energy_from_its_squat(tank, rate):
    water = tank(rate=rate)
    body = afloat(water, hull())[0]
    water.launch(body, (0.15 * UNIT, 0, 0))
    water.run(0.2)
    # Pressed down, it sinks with its suction, which then does more work than its slight waves take.
    water.run(0.1, before=lambda: water.push(body, (0, 0, -100.0)))

    def power():
        force, torque = water.sim.report(body).components["wave_resistance"]
        return force @ water.velocity(body) + torque @ water.spin(body), force[2]

    powers, lifts = water.run(1.0, power).T
    assert lifts.max() < 0.0 and powers.max() < 0.0


def test_the_loads_have_no_step_from_rest_to_planing(tank):
    water = tank()
    body, statics = afloat(water, lofted(LENGTH, 0.55, 0.08, prismatic=0.72, midship=0.65, transom=0.85))

    def force(froude):
        water.launch(body, (froude * UNIT, 0, 0))
        return water.sim.report(body).force / (statics.displacement * G)

    # Each pass looks closer at the greatest step of the last. A jump would not shrink.
    froudes = np.linspace(0.0, 1.3, 200)
    for _ in range(3):
        steps = np.linalg.norm(np.diff([force(each) for each in froudes], axis=0), axis=1)
        froudes = np.linspace(*froudes[steps.argmax() :][:2], 30)
    assert 0.0 < steps.max() < 1e-4


def test_what_is_dry_above_a_hull_hardly_changes_its_flow(tank):
    water, house = tank(), trimesh.creation.box((0.4, 0.1, 0.15)).apply_translation((-0.45, 0, 0.15))
    forces = []
    for mesh in (hull(), trimesh.boolean.union([hull(), house])):
        body = afloat(water, mesh)[0]
        water.launch(body, (0.45 * UNIT, 0, 0))
        forces.append(water.sim.report(body).components["wave_resistance"][0])
    assert forces[1] == pytest.approx(forces[0], rel=0.04, abs=0.01)


def test_it_is_the_same_astern_and_upside_down(tank):
    water, forces = tank(), []
    upturned = hull().apply_scale((1, -1, -1))
    mass = RHO * hydro.hydrostatics(hull(), waterline=0.0).volume
    for mesh, turn in ((hull(), turned()), (hull(), turned(yaw=180)), (upturned, turned(roll=180))):
        body = water.hull(mesh, mass, (0, 0, 0), turn)
        water.launch(body, (0.45 * UNIT, 0, 0))
        forces.append(water.sim.report(body).components["wave_resistance"][0])
    assert np.array(forces[1:]) == pytest.approx(np.array([forces[0]] * 2), rel=0.01, abs=0.01)


@pytest.mark.parametrize("seed", range(12))
def test_any_shape_at_any_draft_has_bounded_loads(seed):
    random = np.random.default_rng(seed)
    size = 1.0, *10 ** random.uniform(-1.6, -0.4, 2)
    pieces = [
        trimesh.convex.convex_hull(random.uniform(-1, 1, (random.integers(4, 14), 3)) * size + offset)
        for offset in random.normal(size=(1 + seed % 3, 3)) * (0.4, 0.3, 0.02)
    ]
    shape, immersion = solid(trimesh.boolean.union(pieces)), int(random.integers(1, 14))
    course = course_of(2, seed % 2 == 0, 0, seed % 4 < 2)
    loads = nodes.Flows(shape).node(node_key(course, immersion, int(random.integers(12, 21))))
    over_buoyancy = loads[:, :3] * FROUDES[:, None] ** 2 * 1.25**immersion
    assert (loads[:, 0] >= 0.0).all() and ((loads[:, 3] >= 0.0) & (loads[:, 3] <= 1.0)).all()
    assert np.abs(over_buoyancy[:, 1:]).max() < 0.5 and over_buoyancy[:, 0].max() < 3.0


def test_a_solved_flow_keeps_no_manifold_to_be_reported_as_a_leak_at_exit(empty_cache):
    flows = nodes.Flows(solid(hull()))
    gc.collect()
    before = sys.getrefcount(manifold3d.Manifold)  # Each instance holds its type.
    flows.node(node_key(course_of(2, True, 0, True), 3, 16))
    gc.collect()
    after = sys.getrefcount(manifold3d.Manifold)
    assert after == before
