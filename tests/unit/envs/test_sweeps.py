import math
import os
import threading

import pybullet as p
import pytest
from sweep_scenarios import GRID, dying_once, heave

import pybullet_hydro as hydro


def test_a_sweep_loses_no_row_to_a_killed_worker_and_equals_a_plain_loop(tmp_path):
    table = hydro.sweep(dying_once(tmp_path / "died"), GRID, workers=1)
    assert (tmp_path / "died").exists()
    assert table == hydro.sweep(heave, GRID, workers=0)
    assert [(row["sea"], row["seed"]) for row in table] == [(s, k) for s in GRID["sea"] for k in (0, 1)]
    # A small raft rides a long wave, whose standard deviation is its height over the root of eight.
    for row in table:
        assert row["heave"] == pytest.approx(GRID["sea"][row["sea"]] / math.sqrt(8), rel=0.05)


def test_rows_keep_the_grids_order_and_warnings_come_back_once():
    def scenario(a, b):
        import warnings

        warnings.warn("shallow", UserWarning, stacklevel=1)
        return {"product": a * b, "process": os.getpid()}

    with pytest.warns(UserWarning, match="shallow") as caught:
        table = hydro.sweep(scenario, {"a": range(5), "b": iter([2, 3])}, workers=2)
    assert len(caught) == 1
    assert [row["product"] for row in table] == [a * b for a in range(5) for b in (2, 3)]
    assert len({row["process"] for row in table} - {os.getpid()}) == 2


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: os._exit(1), "died 3 times"),
        (lambda: {"lock": threading.Lock()}, "could not be sent back"),
    ],
)
def test_a_failure_names_its_case_and_keeps_the_finished_rows(failure, words):
    with pytest.raises(hydro.HydroError, match=rf"(?s)'seed': 1.*{words}") as caught:
        hydro.sweep(lambda seed: failure() if seed else {"ok": True}, {"seed": range(3)}, workers=1)
    assert caught.value.rows == [{"seed": 0, "ok": True}]


def test_a_sweep_closes_the_scenarios_clients_and_no_others():
    mine = p.connect(p.DIRECT)
    table = hydro.sweep(lambda seed: {"client": p.connect(p.DIRECT)}, {"seed": range(2)}, workers=0)
    assert table[0]["client"] == table[1]["client"] and not p.isConnected(table[0]["client"])
    assert p.isConnected(mine)
    p.disconnect(mine)


@pytest.mark.parametrize(
    ("scenario", "grid", "options", "words"),
    [
        (heave, {"sea": [1]}, {}, "missing a required argument: 'seed'"),
        (heave, {"sea": 1, "seed": [0]}, {}, "in brackets"),
        (heave, {"sea": [], "seed": [0]}, {}, "no values"),
        (heave, [1, 2], {}, "names its axes"),
        (heave, {"sea": [threading.Lock()], "seed": [0]}, {}, "cannot be sent"),
        (heave, GRID, {"workers": -1}, "workers"),
        (heave, GRID, {"address": 6379}, "Ray cluster"),
        (lambda seed: None, {"seed": [0]}, {"workers": 0}, "by name"),
        (lambda seed: {"seed": 1}, {"seed": [0]}, {"workers": 0}, "Rename"),
    ],
)
def test_bad_sweeps_are_refused(scenario, grid, options, words):
    with pytest.raises(ValueError, match=words):
        hydro.sweep(scenario, grid, **options)
