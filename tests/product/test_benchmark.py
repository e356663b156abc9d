"""That the benchmark's measurements work. No time is judged."""

import json
import os
import platform
import shutil
import sys

import benchmark
import numba
import numpy as np
import pytest
from benchmarking import against, changes, compiling, crowd, peers, tables, vectors, worlds
from benchmarking.processes import ROOT

from pybullet_hydro.core.simd.lanes import load, splat, total

# Notes the processors on which each step of a copied package may run.
WATCHED = """
import os as _os, pybullet as _p
from pybullet_hydro import attach as _attach
def attach(*waters, **options):
    sim, step = _attach(*waters, **options), _p.stepSimulation
    notes = open(__file__ + ".steps", "a", buffering=1)
    def noted(client):
        print(len(_os.sched_getaffinity(0)), file=notes)
        step(client)
    _p.stepSimulation = noted
    return sim
"""
# A package that compiles nothing. It notes what it was asked, and what it found in the cache.
STAND_IN = """
import json, os, pathlib, sys, types
def note(what):
    cache = pathlib.Path(os.environ["PYBULLET_HYDRO_CACHE"])
    cache.mkdir(exist_ok=True)
    with open(__file__ + ".runs", "a") as notes:
        print(json.dumps([what, os.listdir(cache)]), file=notes)
    (cache / "kernel").touch()
def attach():
    note("attach")
    return types.SimpleNamespace(report=lambda body: types.SimpleNamespace(volume=0))
"""


def stand_in(folder, source=STAND_IN):
    (folder / "pybullet_hydro").mkdir(parents=True)
    (folder / "pybullet_hydro" / "__init__.py").write_text(source)
    (folder / "pybullet_hydro" / "__main__.py").write_text("from . import *\nnote(' '.join(sys.argv[1:]))")
    shutil.copy(ROOT / "README.md", folder)
    return folder


def table_rows(capsys):
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("| ")]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[1:]]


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


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent"], "'absent' is no checkout"),
        ([""], "'' is no checkout"),
        ([str(ROOT / "pybullet_hydro")], "Give the folder that holds"),
        ([str(ROOT), "--only", "memory"], "compares only steps, changes and compile"),
    ],
)
def test_a_bad_comparison_is_refused_before_any_measuring(words, message, capsys):
    with pytest.raises(SystemExit):
        benchmark.main(["--against", *words])
    printed, said = capsys.readouterr()
    assert message in said and not printed


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="Processes cannot be pinned.")
def test_the_other_checkouts_own_package_is_stepped_on_one_processor(tmp_path, capsys):
    """The copy has the same kernels, so it shares their cache."""
    package = shutil.copytree(ROOT / "pybullet_hydro", tmp_path / "pybullet_hydro")
    with open(package / "__init__.py", "a") as source:
        source.write(WATCHED)
    benchmark.main(["--against", str(tmp_path), "--only", "robot", "--rounds", "1"])
    ((name, _, _, ratio, limit, _),) = table_rows(capsys)
    assert (name, limit.split(",")[0]) == ("12-link robot, submerged", "1.05") and float(ratio) > 0
    assert (package / "__init__.py.steps").read_text().split()[-100:] == ["1"] * 100


def test_the_ratio_is_this_over_the_other_whatever_a_busy_spell_or_an_unlucky_process_does(
    monkeypatch, capsys
):
    usual = [(11e-6, 10e-6), (33e-6, 30e-6), (11e-6, 90e-6), (11e-6, 10e-6)]
    pairs = [usual, [(2 * here, there) for here, there in usual], usual]
    monkeypatch.setattr(against, "_time_pair", lambda pair, other, only: [pairs[pair]])
    against.run(3 * against.ROUNDS_PER_PAIR, ROOT, "robot")
    assert table_rows(capsys)[0][1:] == ["11.0 µs", "10.0 µs", "1.10", "1.05, **missed**", "1.10 to 2.20"]


def test_a_sea_must_be_quicker_than_in_the_other_checkout_and_calm_water_no_slower(monkeypatch, capsys):
    monkeypatch.setattr(against, "_time_pair", lambda pair, other, only: [[(9e-6, 10e-6)]] * 6)
    against.run(1, ROOT, "triangles")
    limits = {row[0]: row[4] for row in table_rows(capsys)}
    assert {limits[name] for name in limits if "calm" in name} == {"1.05"}
    assert [limits[name] for name in limits if "sea" in name] == ["0.8, **missed**"] * 2


@pytest.mark.parametrize("only", ["robot", "compile"])
def test_a_broken_checkout_is_named_with_its_error(only, tmp_path, monkeypatch):
    broken = stand_in(tmp_path / "broken", "raise ImportError('half written')")
    monkeypatch.setattr(compiling, "ROOT", stand_in(tmp_path / "here"))
    with pytest.raises(SystemExit, match=r"(?s)broken.*ImportError: half written"):
        benchmark.main(["--against", str(broken), "--only", only, "--rounds", "1"])


@pytest.mark.parametrize("compared", [False, True])
def test_each_first_run_has_its_checkouts_package_and_an_empty_cache(compared, tmp_path, monkeypatch, capsys):
    here, there = stand_in(tmp_path / "here"), stand_in(tmp_path / "there")
    monkeypatch.setattr(compiling, "ROOT", here)
    benchmark.main(["--only", "compile", *["--against", str(there)] * compared])
    assert [len(row) for row in table_rows(capsys)] == [5 if compared else 2] * 2
    for checkout in [here, there][: 1 + compared]:
        runs = (checkout / "pybullet_hydro" / "__init__.py.runs").read_text().splitlines()
        assert list(map(json.loads, runs)) == [["--help", []], ["attach", []], ["demo boat", []]]


def test_first_runs_are_this_over_the_other_beside_their_limits(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(compiling, "_seconds", lambda checkout, words: 50 if checkout == ROOT else 100)
    compiling.run(1, tmp_path)
    assert [row[3:] for row in table_rows(capsys)] == [["0.50", "0.45, **missed**"], ["0.50", "0.55"]]


def test_compile_runs_only_by_name(monkeypatch):
    ran = []
    for section in (*benchmark.SECTIONS.values(), against):
        monkeypatch.setattr(section, "run", lambda *_, section=section, **options: ran.append(section))
    benchmark.main([])
    benchmark.main(["--against", str(ROOT)])
    assert ran == [*(each for each in benchmark.SECTIONS.values() if each is not compiling), against, changes]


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
