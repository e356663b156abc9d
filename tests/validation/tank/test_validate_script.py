import sys
import types

import numpy as np
import pytest
import validate
from validation.comparison import Comparison

import pybullet_hydro as hydro


def line(data, forces):
    x = np.loadtxt(data / "line.txt")
    error = 0.05 if forces is hydro.TANK_FORCES else 0.5
    return [Comparison("A line", "Euclid", "x", "y", (x, x), (x, x + error), "offset", error, 0.1)]


def broken(data, forces):
    raise ZeroDivisionError


@pytest.fixture
def run(tmp_path, monkeypatch):
    cases = {"line": line, "absent": lambda data, forces: np.loadtxt(data / "absent.txt"), "broken": broken}
    for name, function in cases.items():
        monkeypatch.setitem(sys.modules, f"validation.{name}", types.SimpleNamespace(run=function))
    monkeypatch.setattr(validate, "case_names", lambda: list(cases))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "reference").mkdir()
    (tmp_path / "reference" / "line.txt").write_text("1 2 3")
    return lambda line: validate.main(f"{line} --results kept --page page.md --workers 0".split())


def test_the_page_shows_misses_and_keeps_what_was_not_run_again(run, tmp_path, capsys):
    page = tmp_path / "page.md"
    assert run("--data . --cases line absent") == 0
    assert "absent: skipped" in capsys.readouterr().err
    first = page.read_text()
    assert "| A line | Offset | 0.1 | **0.500 misses** | 0.050 |" in first
    assert "Not run: absent, broken." in first and (tmp_path / "page" / "line.png").exists()

    page.write_text(f"Before.\n{first.replace('A line', 'Stale')}After.\n")
    assert run("--data reference --cases broken") == 1
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert run("--redraw") == 0
    assert page.read_text() == f"Before.\n{first}After.\n"


def test_a_case_that_breaks_loses_its_passes_and_one_without_data_is_marked(run, tmp_path, monkeypatch):
    run("--data . --cases line")
    monkeypatch.setattr(sys.modules["validation.absent"], "run", line)
    (tmp_path / "reference" / "line.txt").write_text("not numbers")
    assert run("--data . --cases line") == 1
    assert "| **no result misses** | **no result misses** |" in (tmp_path / "page.md").read_text()

    (tmp_path / "reference" / "line.txt").write_text("1 2 3")
    monkeypatch.setattr(
        sys.modules["validation.line"], "run", lambda data, forces: (data / "gone").read_text()
    )
    assert run("--data . --cases line absent") == 0
    assert "Lacked data, and shown as they were: line." in (tmp_path / "page.md").read_text()


def test_each_case_in_the_folder_can_be_run():
    assert "roll" in validate.case_names()
    for name in validate.case_names():
        assert callable(validate.importlib.import_module(f"validation.{name}").run)
