"""Drivetrains on the bench, against theory and against an independent solve."""

import numpy as np
import pytest
from constrained_solve import reference_step
from drive_bench import Bench, random_tree, steady

from pybullet_hydro import drivetrain as dt

approx = pytest.approx


def test_three_rigid_parts_of_inertia_1_accelerate_as_one_of_3():
    parts = {
        "engine": steady("a", 6, inertia=1),
        "middle": dt.Shaft("a", inertia=1),
        "gear": dt.Gear("a", "b", ratio=1),
        "end": dt.Shaft("b", inertia=1),
    }
    assert Bench(parts).command(engine=1).step(60).speeds() == approx({"a": 2, "b": 2})


@pytest.mark.parametrize("ratio", [4, 0.25, -3])
def test_a_ratio_reflects_inertia_by_its_square(ratio):
    parts = {
        "load": dt.Shaft("b", inertia=8),
        "gear": dt.Gear("a", "b", ratio=ratio),
        "engine": steady("a", 6, inertia=1),
    }
    speed = 6 / (1 + 8 / ratio**2)
    assert Bench(parts).command(engine=1).step(60).speeds() == approx({"a": speed, "b": speed / ratio})


def test_a_gearbox_coasts_in_neutral_and_shares_momentum_when_it_engages():
    parts = {
        "engine": steady("a", 1, inertia=1),
        "gear": dt.Gear("a", "b", ratio=(0, 2, -2)),
        "load": dt.Shaft("b", inertia=4),
    }
    bench = Bench(parts).spin(a=10)
    assert bench.step(3).speeds() == approx({"a": 10, "b": 0})
    assert bench.command(gear=99).step().speeds() == approx({"a": 5, "b": -2.5})
    assert bench.command(gear=-1, engine=1).step(60).speeds() == approx({"a": 6, "b": -2.5})


def clutched(inertias, max_torque, torque=1):
    return {
        "engine": steady("a", torque, inertia=inertias[0]),
        "clutch": dt.Clutch("a", "b", max_torque=max_torque),
        "load": dt.Shaft("b", inertia=inertias[1]),
    }


@pytest.mark.parametrize("inertias", [(1, 3), (1e-6, 1e-7), (1e-5, 50)])
def test_a_locking_clutch_conserves_momentum_and_does_not_chatter(inertias):
    bench = Bench(clutched(inertias, 400)).spin(a=100).command(clutch=0.5)
    for time in np.arange(1, 61) / 60:
        a, b = bench.step().speeds().values()
        assert inertias[0] * a + inertias[1] * b == approx(100 * inertias[0], rel=1e-12)
        assert a - b == approx(max(100 - 200 * time * (1 / inertias[0] + 1 / inertias[1]), 0), abs=1e-10)


def test_a_clutch_breaks_loose_at_its_torque():
    # Locked, it carries three quarters of the engine's torque.
    bench = Bench(clutched((1, 3), 30, torque=80)).command(clutch=1, engine=0.49)
    assert bench.step(60).speeds() == approx({"a": 9.8, "b": 9.8})
    assert bench.command(engine=0.51).step(60).speeds() == approx({"a": 9.8 + 10.8, "b": 9.8 + 10})


def axle(inertias=(1, 30), **options):
    """The input has next to no inertia, so the outputs' momenta after a second add up to its 100 N m."""
    return Bench(
        {
            "engine": steady("in", 100, inertia=1e-9),
            "axle": dt.Differential("in", ("a", "b"), **options),
            "a": dt.Shaft("a", inertia=inertias[0]),
            "b": dt.Shaft("b", inertia=inertias[1]),
        }
    ).command(engine=1)


@pytest.mark.parametrize(
    ("options", "torques"),
    [
        ({}, (50, 50)),
        ({"split": 0.3}, (30, 70)),
        ({"bias_ratio": 3}, (25, 75)),
        ({"bias_ratio": 3, "split": 0.4}, (100 * 0.4 / 2.2, 100 * 1.8 / 2.2)),
        ({"preload": 20}, (40, 60)),
        ({"preload": 20, "ramps": (0.3, 0.1)}, (25, 75)),
        ({"lock_torque": 500}, (50, 50)),
    ],
)
def test_a_slipping_differential_splits_torque_as_its_kind_says(options, torques):
    speeds, split = axle(**options).step(60).speeds(), options.get("split", 0.5)
    assert (speeds["a"], 30 * speeds["b"]) == approx(torques)
    assert speeds["in"] == approx(split * speeds["a"] + (1 - split) * speeds["b"])


@pytest.mark.parametrize("options", [{"bias_ratio": 3}, {"preload": 50}, {"ramps": (0.5, 0)}])
@pytest.mark.parametrize("side", [1, -1])
def test_a_limited_slip_differential_holds_up_to_its_limit(options, side):
    held, loose = (axle((1, other)[::side], **options).step(10).speeds() for other in (2.99, 3.01))
    assert held["a"] == approx(held["b"], rel=1e-12)
    assert (loose["a"] / loose["b"]) ** side == approx(3.01 / 3)


@pytest.mark.parametrize(("command", "difference"), [(0.1, 20), (0.3, 60), (7, 100 * 29 / 31)])
def test_a_commanded_lock_holds_its_share(command, difference):
    speeds = axle(lock_torque=200).command(axle=command).step(60).speeds()
    assert 30 * speeds["b"] - speeds["a"] == approx(difference)


def test_the_coasting_ramp_acts_when_the_outputs_drive_the_input():
    bench = axle(ramps=(0.6, 0.2)).spin(**{"in": -500, "a": -400, "b": -600}).step(60)
    assert (bench.speed("a") + 400, 30 * (bench.speed("b") + 600)) == approx((40, 60))


def test_a_motor_follows_its_time_constant_and_its_current_limit():
    motor = {"stall_torque": 2, "free_speed": 100, "inertia": 0.01}  # J w / T is half a second.
    free = Bench({"motor": dt.Motor("a", **motor)}, rate=1000).command(motor=-5)
    assert free.step(500).speed("a") == approx(-100 * (1 - np.exp(-1)), rel=1e-3)
    limited = Bench({"motor": dt.Motor("a", **motor, max_torque=0.5)}).command(motor=1)
    assert limited.step(60).speed("a") == approx(50)


@pytest.mark.parametrize("inertia", [1e-9, 1e-4, 0.02])
@pytest.mark.parametrize(
    ("throttle", "damping", "speed"),
    [
        (1, 0.5, 200),  # On the curve.
        (1, 2, 30),  # Below its first point.
        (0.25, 0.2, 15 / 0.25),  # Friction is 20 N m at 300 rad/s, and the throttle covers a quarter of it.
        (1, 0, 315 / (1 + 0.05 * 20 / 100)),  # The governor leaves just the fuel for that friction.
    ],
)
def test_an_engine_settles_where_its_curve_meets_the_load_at_30_hz(inertia, throttle, damping, speed):
    engine = dt.Engine("a", curve=([100, 200, 300], [60, 100, 80]), inertia=inertia)
    bench = Bench({"engine": engine, "load": dt.Shaft("a", damping=damping)}, rate=30).command(
        engine=throttle
    )
    speeds = [bench.step().speed("a") for _ in range(90 if inertia > 1e-3 else 8)]
    assert speeds[-1] == approx(speed, rel=1e-3)
    assert max(speeds) < 1.001 * speed


@pytest.mark.parametrize("seed", range(24))
def test_random_trees_match_an_independent_solve(seed):
    random = np.random.default_rng(seed)
    parts = random_tree(random, differentials=seed % 4, others=1 + seed % 3)
    parts |= {shaft: dt.Shaft(shaft, inertia=0.05) for part in parts.values() for shaft in part._shafts}
    bench = Bench(parts)
    expected = bench.speeds()
    for _ in range(3):
        commands = {name: random.uniform(-0.7, 1.8) for name in bench.network.slots}
        for _ in range(2):
            expected = reference_step(parts, commands, expected, bench.dt)
            assert bench.command(**commands).step().speeds() == approx(expected, rel=1e-7, abs=1e-8)


@pytest.mark.parametrize("seed", range(24))
def test_random_trees_never_create_energy(seed):
    random = np.random.default_rng(100 + seed)
    bench = Bench(
        random_tree(random, differentials=seed % 4, others=3, decades=(2, 6, 10)[seed % 3]), rate=30
    )
    motors = {name: part for name, part in bench.parts.items() if isinstance(part, dt.Motor)}
    for _ in range(10):
        commands = {name: random.uniform(-1, 1.8) for name in bench.network.slots}
        before = bench.energy()
        speeds = bench.command(**commands).step().speeds()
        work = bench.dt * sum(
            motor.stall_torque * (min(commands[name], 1) - speed / motor.free_speed) * speed
            for name, motor in motors.items()
            for speed in [speeds[motor.shaft]]
        )
        assert bench.energy() <= before + work + 1e-9 * (before + abs(work))
