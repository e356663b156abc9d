"""That the benchmark's measurements work. No time is judged."""

import platform
import sys

import benchmark
import numba
import numpy as np
import pytest
from benchmarking import crowd, peers, tables, vectors, worlds

from pybullet_hydro.core.simd.lanes import load, splat, total


def test_one_world_is_printed_beside_its_limit(capsys):
    benchmark.main(["--only", "robot", "--rounds", "1"])
    (row,) = [line for line in capsys.readouterr().out.splitlines() if "µs" in line]
    name, floor, step, ratio, limit = (cell.strip() for cell in row.split("|")[1:6])
    floor, step = (float(cell.removesuffix(" µs").replace(",", "")) for cell in (floor, step))
    assert name == "12-link robot, submerged"
    assert float(ratio) == pytest.approx(step / floor, rel=0.02, abs=0.01)
    assert limit.split(",")[0] == "4"


def test_a_figure_beyond_its_limit_is_marked():
    assert ["missed" in tables.at_most(each, 3) for each in (2.9, 3.1, np.nan)] == [False, True, True]
    assert ["missed" in tables.at_least(each, 3) for each in (2.9, 3.1, np.nan)] == [True, False, True]


@pytest.mark.parametrize(
    "words", [["--only", "nothing"], ["--rounds", "0"], ["--peer-python", "absent/python"]]
)
def test_a_bad_option_is_refused_before_any_measuring(words, capsys):
    with pytest.raises(SystemExit):
        benchmark.main(words)
    assert f"error: {words[0]}" in capsys.readouterr().err


def test_an_absent_peer_is_skipped_with_the_command_that_installs_it(monkeypatch, capsys):
    assert peers._python_with("numpy", ["absent/python", sys.executable]) == sys.executable
    assert peers._python_with("no_such_peer", [sys.executable]) is None
    monkeypatch.setattr(peers, "_python_with", lambda module, pythons: None)
    peers.run(1)
    printed = capsys.readouterr().out
    assert "| trimesh" in printed
    assert "install lxdyn mujoco" in printed


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Resident memory is the allocator's doing.")
def test_a_further_copy_of_a_hull_takes_under_100_kb():
    bare, wet = crowd.grown(copies=200), crowd.grown("wet", copies=200)
    assert 1e3 < wet["bytes"] - bare["bytes"] < 100e3
    assert 1e3 < wet["later"] - bare["later"] < 100e3


def test_a_ball_has_the_triangles_that_were_asked_for():
    assert len(worlds.even_ball(1280).faces) == 1280


@pytest.mark.skipif(numba.config.DISABLE_JIT or not vectors.is_possible(), reason="No machine code to read.")
def test_a_vectorised_loop_is_told_from_a_scalar_one():
    @numba.njit
    def scalar(values):
        found = 0.0
        for k in range(30_000_000):
            found = 0.5 * found + values[k & 63]
        return found

    @numba.njit
    def packed(values):
        found = splat(0.0)
        for k in range(30_000_000):
            found = 0.5 * found + load(values, k & 7)
        return total(found)

    for kind, loop in (("scalar", scalar), ("packed", packed)):
        loop.compile((numba.float64[::1],))
        kinds = vectors.time_by_kind(lambda loop=loop: loop(np.ones(64)))
        assert kinds[kind] > 0.9 * kinds.total()
