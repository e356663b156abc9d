"""The panel's controls, the environments and the commands, with a stand-in for the browser."""

import math
import re
import time
from types import SimpleNamespace

import gymnasium
import numpy as np
import pybullet as p
import pytest
import trimesh
from visitor import Stepping, Visitor, until

import pybullet_hydro as hydro
import pybullet_hydro.envs
from pybullet_hydro.cli import output_options
from pybullet_hydro.cli.main import main
from pybullet_hydro.cli.scenes import load_scene
from pybullet_hydro.viewer import pacing

THRUSTER = hydro.Thruster(position=(0, 0, -0.2), direction=(1, 0, 0), max_thrust=10)


def change(viewer, visitor, label, value):
    visitor.set(label, value)
    until(lambda: viewer._session.pacer.requests)
    viewer.update()


@pytest.mark.parametrize("speed", [0.25, 1.0, 5.0])
def test_steps_keep_to_the_wall_clock_and_do_not_race_after_a_hold_up(speed, monkeypatch):
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    pacer = pacing.Pacer()
    pacer.speed, pacer._woken.wait = speed, lambda seconds: setattr(clock, "now", clock.now + seconds)

    def run(seconds):
        start = clock.now
        for _ in range(240 * seconds):
            clock.now += 1e-4
            pacer.take_step(1 / 240)
            while pacer.must_wait():
                pacer.wait()
        return clock.now - start

    assert run(10) == pytest.approx(10 / speed, abs=0.01)
    clock.now += 60
    assert run(10) == pytest.approx(10 / speed, abs=0.3)


def test_step_takes_exactly_one_step(tank, watch):
    world = tank()
    world.barge()
    viewer, visitor = watch(world.sim)
    with Stepping(viewer, world.sim.step):
        visitor.click("Pause")
        until(lambda: visitor.control("Resume"))
        start = world.sim.time
        for _ in range(3):
            visitor.click("Step")
        until(lambda: visitor.control("Time [s]")["value"] == f"{start + 3 / 240:.3f}")
        time.sleep(0.3)
        assert world.sim.time == pytest.approx(start + 3 / 240)


def test_a_slider_overrules_the_program_until_it_is_released(tank, watch):
    world = tank()
    thruster = world.sim.mount(world.barge(), THRUSTER, name="motor")
    viewer, visitor = watch(world.sim)

    def commanded():
        thruster.command = -0.5
        world.sim.step()
        return thruster.command

    for sent, taken in ((0.75, 0.75), (math.nan, 0.75), (1e9, 1.0)):
        change(viewer, visitor, "motor", sent)
        assert commanded() == taken
    change(viewer, visitor, "Release to the program", True)
    assert commanded() == -0.5
    until(lambda: viewer.update() or visitor.control("motor")["value"] == -0.5)
    change(viewer, visitor, "motor", 0.25)
    world.sim.unmount(thruster)
    world.sim.step()
    until(lambda: viewer.update() or not visitor.control("motor"))


def test_the_seas_sliders_change_what_the_bodies_feel(tank, watch):
    world = tank(hydro.Water(0.5, density=1025))
    world.barge()
    watched = watch(world.sim)
    for label, value in (
        ("Wave height [m]", 0.4),
        ("Waves to [deg]", 90),
        ("Current [m/s]", 1),
        ("Current to [deg]", -90),
    ):
        change(*watched, label, value)
    (water,) = world.sim.waters
    heights = water.height((0, 0, 0), np.arange(0, 2000, 0.37))
    assert (heights.mean(), 4 * heights.std()) == pytest.approx((0.5, 0.4), rel=0.05)
    assert np.average(water.surface.directions, weights=water.surface.amplitudes**2) == pytest.approx(
        math.pi / 2, abs=0.05
    )
    assert water.current == pytest.approx((0, -1, 0)) and water.density == 1025

    world.sim.waters = steep = hydro.Water(hydro.Waves.regular(1.0, 3.0))
    until(lambda: watched[0].update() or (watched[1].control("Mean period [s]") or {}).get("value") == 3.0)
    change(*watched, "Mean period [s]", 1.0)
    assert world.sim.waters == (steep,)
    until(lambda: "break" in watched[1].control("Refused")["value"])


def test_the_plot_shows_free_fall_and_the_arrows_the_weight(tank, watch):
    world = tank()
    world.barge((0, 0, 50))
    viewer, visitor = watch(world.sim)
    change(viewer, visitor, "Forces", True)
    for _ in range(12):
        world.sim.step()
        viewer.update()
    chart = next(each for each in visitor.controls.values() if each["kind"] == "GuiUplotMessage")
    until(lambda: len(chart["data"][0]) > 10)
    times, _, _, fall = chart["data"]
    np.testing.assert_allclose(fall, -9.81 * times, atol=1e-6)
    start, end = visitor.nodes["/world/marks"]["points"].reshape(-1, 3)[:2]
    np.testing.assert_allclose(end - start, (0, 0, -1), atol=1e-4)  # The weight's is half the body's length.


@pytest.mark.parametrize("name", ["boat", "snake", "tether"])
def test_watching_changes_nothing(name, watch):
    def run(is_watched):
        assert p.connect(p.DIRECT) == 0
        try:
            scene = load_scene(name)
            sim, bodies = scene.build()
            if is_watched:
                viewer, visitor = watch(sim)
                viewer.speed = math.inf
                change(viewer, visitor, "Forces", True)
            for step in range(120):
                scene.control(sim, bodies)
                p.stepSimulation()
                if is_watched and step % 10 == 0:
                    viewer.update()
            return [p.getBasePositionAndOrientation(body) for body in bodies.values()]
        finally:
            p.disconnect()

    assert run(True) == run(False)


def test_an_environment_is_watched_through_its_episodes_and_learns_the_same(watch):
    name = next(each for each in gymnasium.registry if each.startswith("pybullet_hydro/Boat"))

    def run(is_watched):
        env, seen = gymnasium.make(name), []
        if is_watched:
            viewer, visitor = watch(env.unwrapped.sim, follow=env.unwrapped.vehicle.body)
            viewer.speed = math.inf
        for seed in range(2):
            env.reset(seed=seed)
            seen += [env.step(env.unwrapped.baseline())[0] for _ in range(10)]
            if is_watched:
                viewer.update()
                where = p.getBasePositionAndOrientation(env.unwrapped.vehicle.body, env.unwrapped.sim.client)[
                    0
                ]
                until(
                    lambda at=where: any(
                        np.allclose(visitor.nodes[k].get("position", 0), at)
                        for k in visitor.names("/world/bodies/")
                    )
                )
        env.close()
        return seen

    np.testing.assert_array_equal(run(True), run(False))


@pytest.mark.parametrize("command", ["demo", "float", "run"])
def test_web_prints_its_address_and_serves_the_run(command, tmp_path, capfd, monkeypatch):
    (script := tmp_path / "fall.py").write_text(
        "import pybullet as p\np.connect(p.DIRECT)\np.setGravity(0, 0, -9.81)\n"
        "p.createMultiBody(1, p.createCollisionShape(p.GEOM_SPHERE, radius=0.2))\n"
        "for _ in range(48):\n    p.stepSimulation()\np.disconnect()\n"
    )
    (mesh := tmp_path / "box.obj").write_text(trimesh.creation.box((2, 1, 0.5)).export(file_type="obj"))
    rest = {
        "demo": ["boat", "--seconds", "0.2", "--marks"],
        "float": [mesh, "--mass", "400", "--seconds", "0.2"],
        "run": [script],
    }
    viewers, visitors, say = [], [], output_options.say

    def open_address(kind, message):
        say(kind, message)
        if message == viewers[0].url:
            visitors.append(Visitor(viewers[0]))

    monkeypatch.setattr(
        output_options,
        "Viewer",
        lambda *given, **more: viewers.append(hydro.Viewer(*given, **more)) or viewers[0],
    )
    monkeypatch.setattr(output_options, "say", open_address)
    assert main([command, "--web", "--port", "0", "--json", *map(str, rest[command])]) == 0
    out, err = capfd.readouterr()
    assert re.search(r"http://127\.0\.0\.1:\d+", err) and out.startswith("{")
    assert visitors[0].names("/world/bodies/") and viewers[0]._session.is_closed
    visitors[0].close()


@pytest.mark.parametrize("ending", ["the page closes", "Ctrl-C"])
def test_a_floated_vehicle_can_be_driven_until_its_page_closes(ending, tmp_path, capfd, monkeypatch):
    assert main(["samples", str(tmp_path)]) == 0
    visitors, speeds, step = [], [], hydro.Controller.step

    def visited(*given, **more):
        visitors.append(Visitor(viewer := hydro.Viewer(*given, **more)))
        return viewer

    def later_step(sim):
        step(sim)
        if not speeds:
            visitors[0].set("shaft", 0.5)
        speeds.append(p.getBaseVelocity(0, sim.client)[0][0])
        if speeds[-1] > 0.5 >= max(speeds[:-1], default=0.0):
            if ending == "Ctrl-C":
                raise KeyboardInterrupt
            visitors[0].close()

    monkeypatch.setattr(output_options, "Viewer", visited)
    monkeypatch.setattr(hydro.Controller, "step", later_step)
    monkeypatch.setattr("pybullet_hydro.viewer.session._RELOAD", 0.0)
    assert main(["float", str(tmp_path / "rov.sdf"), "--web", "--port", "0", "--speed", "50"]) == 0
    visitors[0].close()
    assert speeds and max(speeds) > 0.5
    assert "At rest" in capfd.readouterr().out


def test_an_address_without_web_is_refused(capfd):
    assert main(["demo", "boat", "--port", "9000"]) == 1
    assert "without --web" in capfd.readouterr().err
