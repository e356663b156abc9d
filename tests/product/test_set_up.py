"""What the scripts that set up an environment ask of pip and pytest. Nothing is installed."""

import contextlib
import os
import subprocess
import sys

import bootstrap
import check_floors
import pytest

ROOT = bootstrap.ROOT


@pytest.fixture
def installs(tmp_path, monkeypatch):
    """Returns a function that runs a command of bootstrap.py, and gives what pip was to install."""
    calls = []
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(bootstrap, "PYTHON", ROOT / "README.md")  # Any file that exists.
    monkeypatch.setattr(bootstrap, "STAMP", tmp_path / "stamp")
    monkeypatch.setattr(bootstrap, "call", lambda *words, **options: calls.append(words) or 0)
    monkeypatch.setattr(subprocess, "Popen", lambda *words, **options: contextlib.nullcontext())

    def run(line):
        calls.clear()
        assert bootstrap.main(line.split()) == 0
        assert ("--all" in calls[-1]) == ("--all" in line)
        return [words[-1] for words in calls if "install" in words]

    return run


def test_a_set_up_grows_as_commands_need_and_never_shrinks(installs):
    assert installs("demo boat") == ["."]
    assert installs("docs") == [".[docs]"]
    assert installs("test") == [".[test]"]
    assert installs("lint") == []
    assert installs("check -q --all") == [".[test-all]"]
    assert [installs(line) for line in ("test", "lint", "docs", "demo boat", "test --all")] == [[]] * 5


@pytest.mark.parametrize(
    ("flag", "status", "said"), [([], 0, "bootstrap.py test --all"), (["--all"], 1, "ModuleNotFoundError")]
)
def test_without_its_library_a_heavy_test_names_the_flag_and_with_the_flag_it_fails(flag, status, said):
    hidden = "import sys, pytest; sys.modules['stable_baselines3'] = None; sys.exit(pytest.main())"
    tests = ["tests/product/test_manual.py", "-k", "blocks_run and training", "-rs", "-p", "no:cacheprovider"]
    done = subprocess.run(
        [sys.executable, "-c", hidden, *tests, *flag], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == status and said in done.stdout, done.stdout


def test_floors_are_read_past_comments_and_upper_bounds():
    project = 'dependencies = [\n    "a-b>=1.2,<3",  # Not "c>=4".\n    "D[e]<2, >= 0.5",\n]\nf = [\n]\n'
    assert check_floors.floors(project) == {"a-b": "1.2", "D": "0.5"}
    with pytest.raises(SystemExit, match=r"'g<2' .* has no floor"):
        check_floors.floors('dependencies = [\n    "g<2",\n]')


def test_every_dependency_has_a_floor_and_tests_to_try_it_on():
    names = list(check_floors.floors((ROOT / "pyproject.toml").read_text("utf-8")))
    assert sorted(names) == sorted(check_floors.SAMPLE)
    assert [path for path in check_floors.sample(names) if not (ROOT / path).exists()] == []


def test_an_environment_in_other_use_is_not_downgraded(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(check_floors, "check", lambda venv, words: (venv / "pyvenv.cfg").touch() or 0)
    assert [check_floors.main(["--venv", str(tmp_path / "new")]) for _ in range(2)] == [0, 0]
    with pytest.raises(SystemExit):
        check_floors.main(["--venv", str(tmp_path)])
    assert "Give a new path" in capsys.readouterr().err
