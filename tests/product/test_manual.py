import gc
import importlib
import re
import shlex
from pathlib import Path

import pybullet as p
import pytest

from pybullet_hydro.cli.main import _build_parser

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
SHELL_BLOCK = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)
HEAVY_IMPORT = re.compile(r"^ *(from|import) (torch|stable_baselines3|ray|pybullet_hydro\.envs\.sb3)\b", re.M)
MOST_CLIENTS = 16


def pages_with_code():
    for page in PAGES:
        if code := "".join(BLOCK.findall(page.read_text("utf-8"))):
            yield pytest.param(
                page, id=page.name, marks=[pytest.mark.heavy] if HEAVY_IMPORT.search(code) else []
            )


@pytest.mark.filterwarnings("ignore:.* will sink")  # Some examples are meant to; other warnings fail.
@pytest.mark.parametrize("page", list(pages_with_code()))
def test_a_pages_python_blocks_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {"__name__": "__main__"}
    try:
        for block in BLOCK.finditer(text):
            padding = "\n" * text.count("\n", 0, block.start(1))  # So that a traceback gives the page's line.
            exec(compile(padding + block[1], str(page), "exec"), names)
    finally:
        names.clear()
        gc.collect()  # A BulletClient that died later would disconnect another test's client.
        for client in filter(p.isConnected, range(MOST_CLIENTS)):
            p.disconnect(client)


def test_no_block_has_a_language_that_escapes_these_tests():
    fences = {fence for page in PAGES for fence in re.findall(r"^ *```(.*)", page.read_text("utf-8"), re.M)}
    assert fences <= {"", "python", "sh", "text"}


def test_shell_blocks_use_options_and_scripts_that_exist(tmp_path, monkeypatch):
    """To run them would take minutes. Each command's own tests do that."""
    monkeypatch.chdir(tmp_path)
    blocks = [block for page in PAGES for block in SHELL_BLOCK.findall(page.read_text("utf-8"))]
    lines = [shlex.split(line, comments=True) for line in "".join(blocks).replace("\\\n", "").splitlines()]
    commands = [words[1:] for words in lines if words[:1] == ["pybullet-hydro"]]
    scripts = [word for words in lines for word in words if word.startswith(("scripts/", "tests/"))]
    assert commands and scripts
    for words in commands:
        _build_parser().parse_args(words)
    assert [script for script in scripts if not (ROOT / script).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("package", ["", ".drivetrain", ".vehicles", ".tank", ".envs"])
def test_the_reference_lists_every_public_name(package):
    listed = set(re.findall(r"`(\w+)", (ROOT / "docs" / "reference.md").read_text("utf-8")))
    assert set(importlib.import_module(f"pybullet_hydro{package}").__all__) - listed == set()


def test_the_readme_links_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()}" not in readme] == []


def test_the_pictures_total_under_5_mb():
    assert 0 < sum(path.stat().st_size for path in (ROOT / "docs" / "pictures").iterdir()) < 5e6
