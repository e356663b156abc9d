"""--csv, --plot, --video and --gui."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from pybullet_hydro.cli import playback

WINDOW_SCRIPT = """
import json, time, numpy as np, pybullet as p, trimesh, pybullet_hydro as hydro
from PIL import ImageGrab
p.connect(p.GUI, options="--width=160 --height=120")
for feature in (p.COV_ENABLE_GUI, p.COV_ENABLE_SHADOWS):
    p.configureDebugVisualizer(feature, 0)
p.setGravity(0, 0, -9.81)
barge = hydro.spawn(trimesh.creation.box((2, 1, 0.5)), mass=500, position=(10_000, 0, 0))
sim = hydro.attach(hydro.Water(hydro.Waves.regular(0.6, 3)))
sim.show(follow=barge, forces=True)
for _ in range(12):
    p.stepSimulation()
for _ in range(100):
    time.sleep(0.1)
    corner = ImageGrab.grab().getpixel((10, 100))
    if corner[2] > 1.5 * corner[0]:
        break
view = p.computeViewMatrix((10_003, 2, 5), (10_003, 2, 0), (0, 1, 0))
depth = np.reshape(p.getCameraImage(8, 8, view, p.computeProjectionMatrixFOV(1, 1, 1, 10))[3], (8, 8))[3, 4]
found = {
    "corner": corner,
    "target": p.getDebugVisualizerCamera()[11],
    "error": float(5 - 10 / (10 - 9 * depth) - sim.waters[0].height((10_003, 2, 0), sim.time)),
    "contacts": len(p.getContactPoints()),
}
sim.detach()
with open("found.json", "w") as file:
    json.dump(found | {"bodies": p.getNumBodies()}, file)
"""
FOLLOWING_SCRIPT = """
import time, pybullet as p, pybullet_hydro as hydro
p.connect(p.GUI, options="--width=160 --height=120")
p.setGravity(0, 0, -9.81)
p.setTimeStep(0.02)
ball = p.createMultiBody(2000, p.createCollisionShape(p.GEOM_SPHERE, radius=1))
sim = hydro.attach()
sim.show()

def target_with_the_ball_at(x):
    p.resetBasePositionAndOrientation(ball, (x, 0, 0), (0, 0, 0, 1))
    for _ in range(6):
        time.sleep(0.05)
        p.stepSimulation()
        p.configureDebugVisualizer(p.COV_ENABLE_WIREFRAME, 0)  # It waits for a frame.
    return round(p.getDebugVisualizerCamera()[11][0])

assert target_with_the_ball_at(50) == 50
assert target_with_the_ball_at(90) == 90
p.resetDebugVisualizerCamera(4, 0, -30, (7, 0, 0))
for _ in range(2):
    p.configureDebugVisualizer(p.COV_ENABLE_WIREFRAME, 0)
assert target_with_the_ball_at(130) == 7

sim.show(speed=0.1)
start = time.perf_counter()
for _ in range(5):
    p.stepSimulation()
assert time.perf_counter() - start > 0.7
"""
# PyBullet will not tell where this window's camera is, so the screen must.
SECOND_CLIENT_SCRIPT = """
import time, numpy as np, pybullet as p, pybullet_hydro as hydro
from PIL import ImageGrab
first, client = p.connect(p.DIRECT), p.connect(p.GUI, options="--width=160 --height=120")
p.disconnect(first)
for feature in (p.COV_ENABLE_GUI, p.COV_ENABLE_SHADOWS):
    p.configureDebugVisualizer(feature, 0, physicsClientId=client)
p.setGravity(0, 0, -9.81, client)
shape = p.createCollisionShape(p.GEOM_SPHERE, radius=1, physicsClientId=client)
ball = p.createMultiBody(500, shape, basePosition=(300, 0, 0.5), physicsClientId=client)
p.changeVisualShape(ball, -1, rgbaColor=(1, 0, 0, 1), physicsClientId=client)
hydro.attach(client=client).show(follow=ball)
p.getCameraImage(8, 8, physicsClientId=client)
for _ in range(100):
    time.sleep(0.1)
    red, green, _ = np.asarray(ImageGrab.grab(), int)[40:80, 60:100].transpose(2, 0, 1)
    if (red > green + 100).mean() > 0.5:
        break
else:
    raise SystemExit("The ball is not in the middle of the window.")
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trimesh.creation.box((2, 1, 0.5)).export("barge.stl")


@pytest.fixture
def display():
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    line = ["Xvfb", "-displayfd", "1", "-screen", "0", "160x120x24", "-noreset", "-nolisten", "tcp"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield {**os.environ, "DISPLAY": f":{int(server.stdout.readline())}"}
        finally:
            server.terminate()


def column(name):
    return np.array([float(row[name]) for row in csv.DictReader(Path("run.csv").read_text().splitlines())])


def test_a_demo_is_recorded_plotted_and_filmed_and_runs_as_it_would_have(findings):
    plain = findings("demo buoy --seconds 0.5")
    outputs = "--csv run.csv --plot run.svg --video run.gif --size 48 32 --fps 4 --speed 0.5 --marks"
    assert findings(f"demo buoy --seconds 0.5 {outputs}") == plain
    assert column("time [s]") == pytest.approx(np.linspace(0, 0.5, len(column("time [s]"))))
    assert column("buoy.volume [m^3]")[-1] == plain["bodies"]["buoy"]["volume"]
    assert b"<svg" in Path("run.svg").read_bytes()
    with Image.open("run.gif") as gif:
        assert (gif.size, gif.n_frames) == ((48, 32), 5)


def test_a_floats_record_shows_it_bob_freely_and_leaves_its_findings_alone(findings):
    assert findings("float barge.stl --mass 500 --csv run.csv") == findings("float barge.stl --mass 500")
    heights = column("barge.position.z [m]")
    assert heights[0] == pytest.approx(0.25 / 4)
    assert heights.min() < -0.2 * heights[0]
    assert heights[-1] == pytest.approx(0, abs=0.002)


def test_a_floats_film_ends_once_it_lies_still(findings):
    findings("float barge.stl --mass 500 --csv run.csv")
    whole = column("time [s]")[-1]
    findings("float barge.stl --mass 500 --csv run.csv --video run.gif --size 16 16")
    times, heights = column("time [s]"), column("barge.position.z [m]")
    assert 2 < times[-1] < whole - 1
    assert np.abs(heights[times > times[-1] - 1]).max() < 0.005
    with Image.open("run.gif") as gif:
        assert gif.n_frames == pytest.approx(12.5 * times[-1], abs=2)


def test_a_long_runs_gif_is_sped_up_to_twenty_seconds(command):
    status, _, err = command(
        "float barge.stl --mass 500 --waves 0.1 1.9 --video run.gif --size 16 16 --fps 1"
    )
    assert status == 0 and "3 times real time" in err
    with Image.open("run.gif") as gif:
        assert gif.n_frames == 20  # One at the start, and one for each three of 57 seconds.


def test_a_float_in_waves_records_its_ride(findings):
    ride = findings("float barge.stl --mass 500 --waves 0.3 2 --seconds 5 --csv run.csv")["waves"]
    assert column("time [s]")[-1] == pytest.approx(5, abs=0.02)
    assert column("barge.position.z [m]").std() == pytest.approx(ride["heave_std"], rel=0.05)


def test_ctrl_c_leaves_older_files_whole_and_no_litter(command, monkeypatch, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    older = dict.fromkeys(["run.csv", "run.png", "run.gif"], "older")
    for name, text in older.items():
        Path(name).write_text(text)
    look, looks = playback._Track.look, iter(range(10**6))

    def interrupt_soon(*args, **options):
        if next(looks) == 4:
            signal.raise_signal(signal.SIGINT)
        look(*args, **options)

    monkeypatch.setattr(playback._Track, "look", interrupt_soon)
    assert command("demo buoy --csv run.csv --plot run.png --video run.gif --size 16 16")[:2] == (130, "")
    assert {path.name: path.read_text() for path in Path().iterdir() if path.name != "barge.stl"} == older


@pytest.mark.parametrize("start", ["demo buoy --seconds 1e6", "float barge.stl --mass 500 --seconds 1e6"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--csv nowhere/run.csv", "does not exist"),
        ("--csv .", "folder"),
        (f"--csv {'x' * 300}.csv", "Cannot write"),
        ("--plot run.txt", "must end in .png"),
        ("--video run.avi", "must end in .gif"),
        ("--video run.gif --size 0 10", "whole number"),
        ("--video run.gif --fps nan", "finite"),
        ("--video run.gif --fps 100", "50 at most"),
        ("--csv run.svg --plot run.svg", "would overwrite --csv"),
        ("--marks", "without --video or --gui"),
        ("--video run.mp4", "needs ffmpeg"),
        pytest.param("--gui", "display", marks=pytest.mark.skipif(sys.platform != "linux", reason="X11")),
    ],
)
def test_a_mistake_ends_in_one_line_before_any_work(command, monkeypatch, start, line, cause):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    status, out, err = command(f"{start} {line}")
    assert (status != 0, out, len(err.splitlines())) == (True, "", 1)
    assert cause in err
    assert os.listdir() == ["barge.stl"]


def test_an_output_may_not_replace_the_input(command):
    assert "would overwrite the input" in command("float barge.stl --mass 500 --csv ./barge.stl")[2]


def test_a_window_shows_the_water_around_a_far_body(display):
    subprocess.run([sys.executable, "-c", WINDOW_SCRIPT], env=display, check=True, timeout=600)
    found = json.loads(Path("found.json").read_text())
    assert found["corner"][2] > 1.5 * found["corner"][0]
    assert found["target"][0] == pytest.approx(10_000, abs=1)
    assert abs(found["error"]) < 0.02 * 0.6
    assert (found["contacts"], found["bodies"]) == (0, 1)


def test_a_window_keeps_to_a_body_until_it_is_aimed_elsewhere_and_holds_its_pace(display):
    assert subprocess.run([sys.executable, "-c", FOLLOWING_SCRIPT], env=display, timeout=600).returncode == 0


def test_a_window_follows_on_a_client_other_than_the_first(display):
    run = subprocess.run([sys.executable, "-c", SECOND_CLIENT_SCRIPT], env=display, timeout=600)
    assert run.returncode == 0
