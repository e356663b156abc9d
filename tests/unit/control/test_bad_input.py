"""Errors say what to do and leave the world as it was; warnings come once, with the cure."""

import math

import numpy as np
import pybullet as p
import pybullet_data
import pytest
import trimesh
from harbour import BARGE, TILT, G, barge, box, chain, cuboid, heard, neutral, raft, run, state, velocity

import pybullet_hydro as hydro

NAN = math.nan
LOPSIDED = np.eye(6) + 0.5 * np.eye(6, k=1)
OVERCOUPLED = np.eye(6) + 3.0 * (np.eye(6, k=1) + np.eye(6, k=-1))
BAD_CALLS = [
    (lambda sim: sim.add(7), "no body 7"),
    (lambda sim: sim.add(2**70), "no body"),
    (lambda sim: sim.report(-1), "no body -1"),
    (lambda sim: sim.reset(7), "no body 7"),
    (lambda sim: sim.remove(0, 2), "no link 2"),
    (lambda sim: sim.report(0, -2), "no link -2"),
    (lambda sim: sim.add("boat"), "whole number"),
    (lambda sim: sim.add(0, 0.5), "whole number"),
    (lambda sim: sim.add(0, force=()), "Did you mean 'forces'"),
    (lambda sim: sim.add(0, forces=hydro.Friction()), "list or tuple"),
    (lambda sim: sim.add(0, forces=[hydro.Friction]), "call it"),
    (lambda sim: sim.add(0, forces=["friction"]), "neither a force model"),
    (lambda sim: sim.add(0, mesh="missing.stl", forces=()), "missing.stl"),
    (lambda sim: sim.add(0, mesh=trimesh.Trimesh(), forces=()), "mesh"),
    (lambda sim: sim.add(0, mesh=cuboid((1, 1, 0)), forces=()), "flat|volume"),
    (lambda sim: sim.add(0, displaced_volume=-1), "greater than zero"),
    (lambda sim: sim.add(0, displaced_volume=NAN), "finite"),
    (lambda sim: sim.add(0, buoyancy_center=(0, 0)), "3 numbers"),
    (lambda sim: sim.add(0, max_triangles=2), "at least 4"),
    (lambda sim: sim.add(0, added_mass="none"), '"auto", None'),
    (lambda sim: sim.add(0, added_mass=[1, 2, 3]), "six numbers"),
    (lambda sim: sim.add(0, added_mass=[-1] * 6), "from_table"),
    (lambda sim: sim.add(0, added_mass=[NAN] * 6), "NaN"),
    (lambda sim: sim.add(0, added_mass=LOPSIDED), r"symmetric.*A \+ A.T"),
    (lambda sim: sim.add(0, added_mass=OVERCOUPLED), "create energy"),
    (lambda sim: sim.add(0, forces=[hydro.Damping(linear=OVERCOUPLED)]), "create energy"),
    (lambda sim: sim.add(0, forces=[hydro.Damping(quadratic=OVERCOUPLED)]), "create energy"),
    (lambda sim: sim.add(0, forces=[hydro.Damping(quadratic=np.ones((3, 3)))]), "6 x 6"),
    (lambda sim: sim.add(0, forces=(), waters=1.5), "Water objects"),
    (lambda sim: sim.add(0, forces=(), waters=hydro.Water(up="y")), "up axis"),
    (lambda sim: sim.add(0, forces=(), air=True), "must be an Air"),
    (lambda sim: setattr(sim, "waters", [hydro.Water(), hydro.Air()]), "air="),
    (lambda sim: setattr(sim, "waters", hydro.Water(density=-1)), "greater than zero"),
    (lambda sim: setattr(sim, "air", hydro.Water()), "must be an Air"),
    (lambda sim: setattr(sim, "time", NAN), "finite"),
    (lambda sim: setattr(sim, "water", hydro.Water(1.0)), "Did you mean 'waters'"),
    (lambda sim: sim.restore(p.saveState()), "restoreState"),
    (lambda sim: hydro.attach(client=5), "not connected"),
    (lambda sim: hydro.attach(0.5), "Water objects"),
    (lambda sim: hydro.attach(hooks=False), "Did you mean 'hook'"),
]


@pytest.mark.parametrize(("call", "message"), BAD_CALLS)
def test_a_bad_call_is_refused_and_changes_nothing(call, message):
    def path(errs):
        p.resetSimulation()
        p.setGravity(0, 0, -G)
        body = raft((0, 0, 0.1), orientation=TILT)
        run(10)
        if errs:
            with pytest.raises(hydro.HydroError, match=message):
                call(sim)
        run(10)
        return state(body), sim.time

    sim = hydro.attach()
    assert path(errs=True) == path(errs=False)


def failing(_):
    return 1 / 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"forces": [failing]}, "'failing' on body 1 raised ZeroDivisionError"),
        ({"forces": [lambda _: ((NAN, 0, 0), (0, 0, 0))]}, "'lambda' on body 1 returned a NaN"),
        ({"forces": [lambda _: (1, 2, 3)]}, r"'lambda' on body 1 must return \(force, torque\)"),
        ({"forces": [lambda _: None]}, "must return"),
        ({"waters": hydro.Water(current=lambda points, time: points[:, :2])}, "shape"),
        ({"waters": hydro.Water(current=lambda points, time: points * NAN)}, "NaN"),
    ],
)
def test_a_bad_function_raises_before_any_force_is_applied(options, message):
    sim, good, bad = hydro.attach(), neutral(), neutral((3, 0, -5))
    sim.add(good, forces=[lambda _: ((80, 0, 0), (0, 0, 0))])
    sim.add(bad, **options)
    for call in (p.stepSimulation, lambda: sim.report(bad)):
        with pytest.raises(hydro.HydroError, match=message):
            call()
    assert sim.time == 0.0
    sim.detach()
    p.stepSimulation()
    for body in (good, bad):
        np.testing.assert_allclose(velocity(body), (0, 0, -G / 240), atol=1e-12)


def test_a_nan_pose_is_named_and_spoils_no_other_body():
    sim, good, bad = hydro.attach(), neutral(), neutral((3, 0, -5))
    sim.add(good, forces=[lambda _: ((8, 0, 0), (0, 0, 0))], added_mass=None)
    p.resetBaseVelocity(bad, (NAN, 0, 0))
    with pytest.raises(hydro.HydroError, match=r"Body 1's .* not finite"):
        p.stepSimulation()
    p.removeBody(bad)
    p.stepSimulation()
    np.testing.assert_allclose(velocity(good), (1 / 240, 0, 0), atol=1e-12)


def test_sideways_gravity_stops_the_step_until_it_is_mended():
    sim, body = hydro.attach(hydro.Water()), neutral()
    p.setGravity(0, -G, 0)
    for _ in range(2):
        with pytest.raises(hydro.HydroError, match='up="y"'):
            p.stepSimulation()
    p.setGravity(0, 0, -G)
    p.stepSimulation()
    assert sim.time == 1 / 240
    assert np.abs(velocity(body)).max() < 1e-9


def test_figures_for_a_link_with_no_shape_are_refused():
    sim, body = hydro.attach(), chain([BARGE, None], [500, 0.01], [(0, 0, 1)])
    sim.step()
    with pytest.raises(hydro.HydroError, match=r"link 0 has no shape.*mesh="):
        sim.add(body, 0, displaced_volume=0.1)


def floor(**options):
    return p.loadURDF(f"{pybullet_data.getDataPath()}/plane.urdf", **options)


def without_inertia():
    p.changeDynamics(barge(), -1, localInertiaDiagonal=(0, 0, 0))


def lunar_waves():
    p.setGravity(0, 0, -1.62)
    barge()
    return hydro.Water(hydro.Waves.regular(0.1, 4))


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: (barge(), p.setGravity(0, 0, 0)), ["gravity is zero", "setGravity"]),
        (lambda: (barge(), p.setRealTimeSimulation(1)), ["real-time", "setRealTimeSimulation(0)"]),
        (lambda: (floor(), barge((0, 0, 1))), ["under the floor", "raise the water"]),
        (lambda: (floor(useMaximalCoordinates=True), barge((0, 0, 1))), ["under the floor"]),
        (lambda: chain([BARGE, None], [400, 100], [(0, 0, 1)]), ["link 0", "no usable shape", "mesh="]),
        (lambda: barge(mass=1100), ["will sink", "1000 kg"]),
        (lambda: box((2000, 1000, 500), 500, (0, 0, 300)), ["5e-07 kg/m^3", "millimetres"]),
        (without_inertia, ["no rotational inertia", "localInertiaDiagonal"]),
        (lunar_waves, ["gravity=1.62"]),
    ],
)
def test_a_doubtful_world_warns_once_with_the_cure(build, words):
    with heard() as texts:
        water = build()
        sim = hydro.attach(*[water] if isinstance(water, hydro.Water) else [])
        body = p.getNumBodies() - 1
        for limit in (2000, 500, 100):
            run(3)
            sim.add(body, max_triangles=limit)
            sim.report(body)
            p.setTimeStep(1 / limit)
    assert len(texts) == 1
    assert all(word in texts[0] for word in words), texts


def test_real_time_mode_warns_though_the_script_never_steps():
    hydro.attach()
    with pytest.warns(hydro.HydroWarning, match="real-time"):
        p.setRealTimeSimulation(1)


def test_a_sound_world_is_silent():
    with heard() as texts:
        sim = hydro.attach(hydro.Water(2.0))  # Before gravity is set, as in many scripts.
        p.setGravity(0, 0, -G)
        floor()
        body = chain([BARGE, None], [400, 100], [(0, 0, 1)], position=(0, 0, 2))
        sim.remove(body, 0)
        ballasted = chain([BARGE, (0.1, 0.1, 0.1)], [400, 100], [(0, 0, -1)], position=(0, 5, 2))
        sim.remove(ballasted, -1)
        run(3)
    assert texts == []


def test_a_link_that_is_added_by_itself_and_has_no_shape_is_named():
    sim, body = hydro.attach(auto=False), chain([BARGE, None], [500, 0.01], [(0, 0, 1)])
    with pytest.warns(hydro.HydroWarning, match="link 0"):
        sim.add(body, 0)


@pytest.mark.filterwarnings("ignore::pybullet_hydro.HydroWarning")
def test_mjcf_capsules_and_soft_bodies_crash_nothing():
    p.resetSimulation(p.RESET_USE_DEFORMABLE_WORLD)
    p.setGravity(0, 0, -G)
    p.setAdditionalSearchPath(pybullet_data.getDataPath())
    ant, cloth = p.loadMJCF("mjcf/ant.xml")[-1], p.loadSoftBody("cloth_z_up.obj", (9, 0, 3))
    sim = hydro.attach(hydro.Water(1.0))
    run(5)
    assert sim.report(ant).volume > 0.05
    with pytest.raises(hydro.HydroError, match="soft body"):
        sim.add(cloth)
