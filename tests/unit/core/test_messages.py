"""The commands that install extras, and the progress bar."""

import importlib
import io
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pybullet_hydro.core import extras, progress

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("extra", extras.REQUIREMENTS)
def test_no_hint_names_this_package_since_no_index_has_it(extra, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/my tools/python")
    hint = extras.install_hint(extra)
    assert "hydro" not in hint
    assert '"/my tools/python"' in hint


def test_no_source_tells_users_to_install_this_package_by_its_name():
    by_name = re.compile(r"""install\W+(-U\W+)?pybullet.hydro(?!\S* @)|pybullet-hydro\[(?!\S* @)""")
    files = [
        path for folder in ("pybullet_hydro", "scripts", "scenes") for path in (ROOT / folder).rglob("*.py")
    ]
    assert files and [path.name for path in files if by_name.search(path.read_text("utf-8"))] == []


def test_the_command_reaches_this_python_from_any_folder_with_no_pip_on_the_path(tmp_path):
    pytest.importorskip("pip")
    line = f"{extras.install_command('numpy>=1')} --no-index --dry-run --disable-pip-version-check"
    done = subprocess.run(line, shell=True, cwd=tmp_path, env={"PATH": ""}, capture_output=True, text=True)
    assert "already satisfied: numpy>=1" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("uv", "command"),
    [
        ("/bin/uv", 'uv pip install "a>=1" --python /env/python'),
        (None, '/env/python -m ensurepip && /env/python -m pip install "a>=1"'),
    ],
)
def test_an_environment_with_no_pip_gets_a_command_too(monkeypatch, uv, command):
    monkeypatch.setitem(sys.modules, "pip", None)
    monkeypatch.setattr(sys, "executable", "/env/python")
    monkeypatch.setattr(extras.shutil, "which", lambda name: uv)
    assert extras.install_command("a>=1") == command


def test_the_adapter_for_stable_baselines_says_how_to_get_it(monkeypatch):
    pytest.importorskip("gymnasium")
    monkeypatch.setitem(sys.modules, "stable_baselines3.common.vec_env", None)
    monkeypatch.delitem(sys.modules, "pybullet_hydro.envs.sb3", raising=False)
    with pytest.raises(ImportError, match='pip install "stable-baselines3'):
        importlib.import_module("pybullet_hydro.envs.sb3")


@pytest.mark.parametrize(
    ("is_terminal", "seconds", "shows"), [(0, 5, False), (0, 40, True), (1, 0.1, False), (1, 5, True)]
)
def test_progress_shows_only_for_work_that_is_long_enough_to_notice(monkeypatch, is_terminal, seconds, shows):
    stream, clock = io.StringIO(), [0.0]
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr("tqdm.std.time", lambda: clock[0])
    with progress.progress(1, "speed", "Solving") as bar:
        clock[0] += seconds
        bar.update()
    assert "Solving" in stream.getvalue() if shows else stream.getvalue() == ""
