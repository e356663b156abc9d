import json
import multiprocessing
import subprocess
import sys
from pathlib import Path

import pybullet as p
import pytest

BUILD = """
def build(p, gravity=(0, 0, -9.81), position=(0, 0, 0.3)):
    p.setGravity(*gravity)
    return p.createMultiBody(250, p.createCollisionShape(3, halfExtents=(1, 0.5, 0.25)), -1, position)
"""
AFLOAT = 0.25 - 0.125  # It is 2 x 1 x 0.5 m, and draws 0.125 m.
SCRIPTS = {
    "module": """
import pybullet as p
p.connect(p.DIRECT)
box = build(p)
for _ in range(1200): p.stepSimulation()
print(p.getBasePositionAndOrientation(box)[0][2])
""",
    "names": """
import pybullet
from pybullet import *
from pybullet import stepSimulation as step
connect(DIRECT)
box = build(pybullet)
for _ in range(1200): step()
print(getBasePositionAndOrientation(box)[0][2])
disconnect()
""",
    "clients": """
import pybullet as p
from pybullet_utils.bullet_client import BulletClient
clients = [BulletClient(p.DIRECT), BulletClient(p.DIRECT)]
for client in clients:
    box, step = build(client), client.stepSimulation
    for _ in range(1200): step()
    print(client.getBasePositionAndOrientation(box)[0][2])
for client in clients: client.disconnect()
""",
    "again": """
import pybullet as p
for _ in range(2):
    p.connect(p.DIRECT)
    for _ in range(2):
        p.resetSimulation()
        box = build(p)
        for _ in range(1200): p.stepSimulation()
        print(p.getBasePositionAndOrientation(box)[0][2])
    p.disconnect()
""",
    "after_its_own_water": """
import pybullet as p, pybullet_hydro as hydro
p.connect(p.DIRECT)
hydro.attach(hook=False)
p.disconnect()
p.connect(p.DIRECT)
box = build(p)
for _ in range(1200): p.stepSimulation()
print(p.getBasePositionAndOrientation(box)[0][2])
""",
    "y_up": """
import pybullet as p
p.connect(p.DIRECT)
p.setGravity(0, -10, 0)
box = p.createMultiBody(250, p.createCollisionShape(3, halfExtents=(1, 0.25, 0.5)), -1, (0, 0.3, 0))
for _ in range(1200): p.stepSimulation()
print(p.getBasePositionAndOrientation(box)[0][1])
""",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plain = p.stepSimulation
    yield
    for client in filter(p.isConnected, range(4)):
        p.disconnect(client)
    assert p.stepSimulation is plain


def write(text):
    Path("robot.py").write_text(BUILD + text)


@pytest.mark.parametrize("kind", SCRIPTS)
def test_an_unchanged_scripts_box_floats_at_the_level_asked_for(command, kind):
    write(SCRIPTS[kind])
    status, out, err = command("run --level 0.2 robot.py")
    heights = [float(line) for line in out.splitlines() if not line.startswith("argv")]
    assert status == 0
    assert heights == pytest.approx([0.2 + AFLOAT] * {"clients": 2, "again": 4}.get(kind, 1), abs=0.003)
    assert "got wet" in err


def test_waves_move_it_and_the_json_stands_alone(command):
    write(
        SCRIPTS["module"].replace(
            "p.stepSimulation()", "p.stepSimulation(); print(p.getBasePositionAndOrientation(box)[0][2])"
        )
    )
    _, out, err = command("run --waves 0.5 3 --json robot.py")
    late = [float(line) for line in err.splitlines()[600:1200]]
    assert 0.1 < max(late) - min(late) < 1
    assert json.loads(out)["clients"] == [{"steps": 1200, "seconds": pytest.approx(5), "wet_bodies": 1}]


def test_a_script_with_water_of_its_own_keeps_it(command):
    write(SCRIPTS["module"].replace("box =", "import pybullet_hydro as h; h.attach(h.Water(0.2)); box ="))
    assert float(command("run --level -5 robot.py")[1]) == pytest.approx(0.2 + AFLOAT, abs=0.003)


def test_a_script_in_real_time_keeps_moving_until_it_turns_that_off(command):
    write("""
import time, pybullet as p
p.connect(p.DIRECT)
p.setRealTimeSimulation(1)
box = build(p, position=(0, 0, -1))
height = lambda: p.getBasePositionAndOrientation(box)[0][2]
for _ in range(6000):
    if height() < -0.5: time.sleep(0.01)
p.setRealTimeSimulation(0)
before = height()
time.sleep(0.05)
print(before, height())
""")
    before, after = map(float, command("run robot.py")[1].split())
    assert -0.5 <= before == after


@pytest.mark.parametrize(
    ("ending", "status", "said"),
    [
        ("", 0, "no water was added"),
        ("sys.exit(7)", 7, ""),
        ("sys.exit('no robot')", 1, "no robot"),
        ("1 / 0", 1, 'robot.py", line'),
        ("import warnings; warnings.warn('mine')", 0, "UserWarning: mine"),
        ("import os; os.chdir('..'); open(__file__).close()", 0, ""),
        ("raise KeyboardInterrupt", 130, ""),
    ],
)
def test_arguments_and_the_exit_status_are_passed_on(command, ending, status, said):
    Path("neighbour.py").touch()
    write(f"import sys, neighbour\ndel sys.modules['neighbour']\nprint(__name__, sys.argv)\n{ending}")
    found = command(["run", "robot.py", "-h", "--", "--json", "two words"])
    assert found[:2] == (status, "__main__ ['robot.py', '-h', '--', '--json', 'two words']\n")
    assert said in found[2]
    assert "run.py" not in found[2]


def test_a_dry_run_and_a_misplaced_option_are_pointed_out(command):
    write(SCRIPTS["module"].replace("1200", "2"))
    status, _, err = command("run robot.py --level 2")
    assert status == 0
    assert "put it before" in err
    assert "Nothing touched the water" in err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run", "Name a script"),
        ("run nothing.py", "no file"),
        ("run --level high robot.py", "finite number"),
        ("run --waves 9 2 robot.py", "would break"),
    ],
)
def test_a_mistake_ends_in_one_line_before_the_script_starts(command, line, cause):
    write("print('started')")
    status, out, err = command(line)
    assert (status != 0, out, len(err.splitlines())) == (True, "", 1)
    assert cause in err


WORKERS = """
import multiprocessing, sys
import pybullet
from pybullet import stepSimulation

def height(depth):
    if depth:
        with ProcessPoolExecutor(1, multiprocessing.get_context(sys.argv[1])) as pool:
            return pool.submit(height, depth - 1).result()
    pybullet.connect(pybullet.DIRECT)
    box = build(pybullet)
    for _ in range(1200): stepSimulation()
    return pybullet.getBasePositionAndOrientation(box)[0][2]

from concurrent.futures import ProcessPoolExecutor
if __name__ == "__main__":
    print(height(int(sys.argv[2])))
"""


@pytest.mark.parametrize(("method", "depth"), [("spawn", 2), ("forkserver", 1), ("fork", 1)])
def test_workers_and_their_workers_get_the_same_water(method, depth):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip("Not on this platform.")
    write(WORKERS)
    line = f"-m pybullet_hydro run --level 0.2 --density 2000 robot.py {method} {depth}"
    done = subprocess.run([sys.executable, *line.split()], capture_output=True, text=True, check=True)
    heights = [float(line) for line in done.stdout.splitlines() if not line.startswith("argv")]
    assert heights == pytest.approx([0.2 + 0.25 - 0.0625], abs=0.005)
    assert "worker processes had water" in done.stderr and "Traceback" not in done.stderr
