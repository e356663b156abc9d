"""Input that no real use reaches is refused at once, with its name, the limit and a cure."""

import itertools
import math
import re
from types import SimpleNamespace

import numpy as np
import pybullet as p
import pytest
import trimesh

import pybullet_hydro as hydro
from pybullet_hydro import Waves, tank
from pybullet_hydro.core import limits
from pybullet_hydro.core.checks import Limit

BOX = trimesh.creation.box((2, 1, 0.5))
LOADED = {"hull": BOX, "mass": 500, "forces": ()}
LINE = hydro.Mooring(anchor=(0, 0, -9), length=12, weight=10, stiffness=1e6)
OUTBOARD = hydro.Thruster(position=(-1, 0.4, 0), direction=(1, 0, 0), max_thrust=50)


def no_case(**values):
    raise AssertionError("a case was run")


def dataset(count=20, **scalars):
    xarray = pytest.importorskip("xarray")
    ones = ("omega", "influenced_dof", "radiating_dof"), np.ones((count, 1, 1))
    axes = {"omega": 1.0 + np.arange(count), "influenced_dof": ["Heave"], "radiating_dof": ["Heave"]}
    return xarray.Dataset({"added_mass": ones, "radiation_damping": ones}, axes | scalars)


def turn_at_a_microsecond_a_step(rig):
    rig.sim.mount(rig.body, OUTBOARD)
    p.setTimeStep(1e-6)
    tank.turning_circle(hydro.vehicles.Vehicle(rig.sim, rig.body))


# The call, what its message must name, and the limit as the manual states it.
CALLS = [
    (lambda _: hydro.Water(density=1e300), "density", "most 1e+20"),
    (lambda _: hydro.Water(density=1e-300), "density", "least 1e-20"),
    (lambda _: hydro.Water(-(10**5000)), "surface", "least -1e+20"),
    (lambda _: hydro.Heightfield([[0, -3.4e38], [0, 0]], spacing=1), "heights", "least -1e+20"),
    (lambda _: hydro.CurrentProfile(range(10**12), []), "depths", "most 100,000,000"),
    (lambda _: hydro.Water().height(np.zeros((10**5, 1, 3)), np.zeros(10**5)), "points", "most 100,000,000"),
    (lambda _: Waves.jonswap(1, 6, components=10**9), "components", "most 100,000"),
    (lambda _: Waves.from_spectrum([0, 1], [0, 0.01], components=10**9), "components", "most 100,000"),
    (lambda _: Waves.jonswap(0.1, 6, components=10**5) + Waves.regular(1, 9), "components", "most 100,000"),
    (lambda _: Waves.regular(1, 1e200), "period", "most 1e+20"),
    (lambda _: Waves.regular(1, 1e9), "period", "most 1e+06 s"),
    (lambda _: Waves.regular(0, 1e-9), "period", "least 0.001 s"),
    (lambda _: hydro.sweep(no_case, dict.fromkeys("abc", range(1000)), workers=0), "cases", "most 1,000,000"),
    (lambda _: hydro.sweep(no_case, {"seed": itertools.count()}, workers=0), "seed", "most 1,000,000"),
    (lambda _: hydro.sweep(no_case, {"seed": [1]}, workers=10**5), "workers", "most 1,024"),
    (lambda _: hydro.gz_curve(BOX, np.zeros(10**6), mass=500, center_of_mass=None), "angles", "most 10,000"),
    (lambda _: hydro.spawn(BOX, mass=500, center_of_mass=(1e19, 0, 0)), "centre of mass", "most 10000 times"),
    (lambda _: hydro.Radiation(dataset=dataset(10**4)), "frequencies", "most 5,000"),
    (lambda _: hydro.Radiation(dataset=dataset(g=1e-300)), "dataset's g", "least 1e-20"),
    (lambda _: tank.tow(**LOADED, speeds=[1e-6]), "Froude number", "least 0.001"),
    (lambda _: tank.tow(**LOADED, speeds=np.ones(10**5)), "speeds", "most 1,000"),
    (lambda _: tank.tow(**LOADED, workers=10**5), "workers", "most 1,024"),
    (lambda _: tank.tow(**LOADED, inertia=[1e-9] * 3), "period of roll", "least 0.003"),
    (lambda _: tank.decay(**LOADED, motion="roll", inertia=[1e15] * 3), "period of roll", "most 1000"),
    (lambda _: tank.decay(**LOADED, cycles=10**9), "cycles", "most 1,000"),
    # With no added mass it heaves in 2 pi sqrt(draft / g) = 1.003 s, and rolls and pitches more slowly.
    (lambda _: tank.waves(**LOADED, periods=[1e5]), "period", "most 300.9"),
    (lambda _: tank.waves(**LOADED, periods=[2e-3]), "period", "least 0.01003"),
    (turn_at_a_microsecond_a_step, "steps", "most 10,000"),
    (lambda rig: rig.sim.mount(rig.body, LINE).points(10**12), "count", "most 100,000"),
    (lambda rig: rig.sim.show(speed=1e-9), "speed", "least 1e-05"),
    (lambda rig: hydro.Recorder(rig.sim, interval=5e-324), "interval", "least 1e-20"),
    (lambda rig: hydro.Camera(rig.sim, aim=(1e19, 0, 0)), "aim", "most 1e+06 m"),
    (lambda rig: hydro.Camera(rig.sim, distance=1e-12), "distance", "least 1e-06 m"),
    (lambda rig: hydro.Camera(rig.sim).record("a.png", fps=1e9), "fps", "most 1000 frames"),
    (lambda rig: hydro.Camera(rig.sim).record("a.gif", fps=1e-4), "fps", "least 0.01 frames"),
    (lambda rig: hydro.Camera(rig.sim).record("a.gif", speed=1e-5), "frames", "most 1,000"),
]
LINES = [
    ("demo buoy --seconds 1e12", "--seconds", "most 1e+07 s"),
    ("demo buoy --seconds 1e6 --video a.gif", "frames", "most 100,000"),
    ("demo buoy --video a.png --fps 1e9", "--fps", "most 1000 frames"),
    ("demo buoy --video a.gif --speed 1e-9", "--speed", "least 1e-05"),
    ("run --waves 1 1e5 a.py", "TP", "most 100 s"),
    ("run --level 1e300 a.py", "--level", "most 1e+20"),
    ("float box.stl --mass 1e-300", "--mass", "least 1e-20"),
    ("float box.stl --mass 500 --seconds 1e7", "steps", "most 100,000,000"),
    ("hydrostatics box.stl --mass 500 --scale 1e200", "--scale", "most 1e+20"),
    ("tank tow box.stl --mass 500 --froude 1e-9", "Froude number", "least 0.001"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    BOX.export("box.stl")


def states_it(message, name, limit):
    return re.search(rf"{name}.* must be at {re.escape(limit)}.*, not .*\. [A-Z]\w* \S+", message)


@pytest.mark.parametrize(
    ("call", "name", "limit"), CALLS, ids=[f"{name}, {limit}" for _, name, limit in CALLS]
)
def test_a_call_past_a_limit_is_refused(world, call, name, limit):
    body = hydro.spawn(BOX, mass=500)
    with hydro.attach() as sim, pytest.raises(hydro.HydroError) as refusal:
        call(SimpleNamespace(sim=sim, body=body))
    assert states_it(str(refusal.value), name, limit), refusal.value
    assert isinstance(refusal.value, ValueError)


@pytest.mark.parametrize(("line", "name", "limit"), LINES)
def test_a_command_past_a_limit_ends_in_one_line(command, line, name, limit):
    status, out, err = command(line)
    assert (status != 0, out, len(err.splitlines())) == (True, "", 1)
    assert states_it(err, name, limit), err


def test_each_limit_admits_its_own_bounds_and_no_more():
    for limit in (each for each in vars(limits).values() if isinstance(each, Limit)):
        assert limit.check("it", (limit.least, limit.most)) == (limit.least, limit.most)
        for past in (math.nextafter(limit.least, -math.inf), math.nextafter(limit.most, math.inf)):
            with pytest.raises(hydro.HydroError):
                limit.check("it", np.array([limit.least, past]))


def test_the_extremes_of_real_use_are_admitted(world):
    tide = Waves.regular(4, 44_712, depth=30)
    assert tide.wavelengths[0] == pytest.approx(44_712 * math.sqrt(9.81 * 30), rel=1e-6)
    for size, mass in ((1e-4, 1e-9), (200, 6e8)):  # A microrobot, and a tanker.
        body = hydro.spawn(hydro.Hull(BOX, scale=size), mass=mass, inertia=[mass * size**2] * 3)
        assert p.getDynamicsInfo(body, -1)[0] == pytest.approx(mass)
