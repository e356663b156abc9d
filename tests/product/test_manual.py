"""The manual's size, its links, and its code. CONTRIBUTING.md explains the marks on blocks."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from manual_blocks import blocks_of, script_names
from public_interface import MODULES
from validation._page import summary

from pybullet_hydro.cli.main import _build_parser

ROOT = Path(__file__).parents[2]
README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = [README, *sorted(DOCS.rglob("*.md"))]
HEAVY_IMPORT = re.compile(r"^ *(from|import) (torch|stable_baselines3|ray|pybullet_hydro\.envs\.sb3)\b", re.M)
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def is_run(block):
    return block.language in ("python", "sh") and not block.mark.startswith("not run: ")


def pages_with_code():
    for page in PAGES:
        if code := "".join(block.code for block in blocks_of(page) if is_run(block)):
            marks = [pytest.mark.heavy] if HEAVY_IMPORT.search(code) else []
            yield pytest.param(page, id=page.name, marks=marks)


def run_shell(code):
    # A block that installs or trains has lost its mark, and must not change this environment.
    assert not re.search(r"\bpip\b|scripts/", code), "Mark this block with <!-- not run: REASON -->."
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(["sh", "-ec", code], env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "warning:" not in done.stderr, done.stderr
    return done.stdout


def says_the_same(printed, shown):
    """The words match. Numbers match within 5%, which leaves room for models to improve."""
    found, expected = ([float(each) for each in NUMBER.findall(text)] for text in (printed, shown))
    has_words = NUMBER.sub("#", printed).split() == NUMBER.sub("#", shown).split()
    return has_words and found == pytest.approx(expected, rel=0.05)


@pytest.mark.filterwarnings("ignore:.* will sink")  # Some examples are meant to; other warnings fail.
@pytest.mark.parametrize("page", list(pages_with_code()))
def test_a_pages_blocks_run_in_order_and_print_what_it_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    printed = ""
    with script_names() as names:
        for block in blocks_of(page):
            if block.mark == "output":
                assert says_the_same(printed, block.code), f"Line {block.line} should show:\n{printed}"
            elif is_run(block) and block.language == "sh":
                printed = run_shell(block.code)
            elif is_run(block):
                block.execute(names)
                printed = capsys.readouterr().out


def test_a_wrong_word_or_number_in_an_output_is_noticed():
    assert says_the_same("Draft 0.61 m\n", "Draft 0.60 m")
    assert not any(says_the_same(text, "Draft 0.60 m") for text in ("Draft 0.70 m", "Depth 0.60 m", ""))


def test_no_block_escapes_these_tests():
    for page in PAGES:
        blocks = blocks_of(page)
        assert 2 * len(blocks) == len(re.findall(r"^ *```", page.read_text("utf-8"), re.M)), page
        assert all(is_run(block) or block.language in ("sh", "text") for block in blocks), page


def test_commands_that_are_not_run_name_options_scripts_and_extras_that_exist(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "".join(block.code for page in PAGES for block in blocks_of(page) if block.language == "sh")
    for words in (shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines()):
        if words[:1] == ["pybullet-hydro"]:
            _build_parser().parse_args(words[1:])
    text = "".join(page.read_text("utf-8") for page in [*PAGES, ROOT / "CONTRIBUTING.md"])
    paths = re.findall(r"\b(?:scripts|tests)/[\w/.]*\w", text)
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []
    extras = {name for names in re.findall(r'"\.\[([\w,-]+)\]"', text) for name in names.split(",")}
    assert extras and extras <= set(
        re.findall(r"^([\w-]+) = \[", (ROOT / "pyproject.toml").read_text(), re.M)
    )


def test_the_manual_stays_short():
    assert len(PAGES) <= 28
    assert sum(len(page.read_text("utf-8").split()) for page in PAGES) <= 35_000  # As `wc -w` counts.


def test_the_contents_list_every_page_and_links_lead_somewhere():
    """The site's build checks the anchors too."""
    contents = (DOCS / "index.md").read_text("utf-8")
    unlisted = [page.name for page in PAGES[1:] if f"({page.relative_to(DOCS).as_posix()})" not in contents]
    assert unlisted == ["index.md"]
    for page in [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]:
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
        targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
        assert [target for target in targets if not (page.parent / target).exists()] == [], page


def test_the_api_reference_has_every_public_module():
    pages = "".join(page.read_text("utf-8") for page in (DOCS / "api").glob("*.rst"))
    assert [name for name in MODULES if f".. automodule:: pybullet_hydro{name}\n" not in pages] == []


def test_the_readme_repeats_the_validations_present_counts():
    cases = json.loads((DOCS / "theory/validation/errors.json").read_text("utf-8"))["cases"]
    counts = summary([row for rows in cases.values() for row in rows])
    for page in (README, DOCS / "theory/validation.md"):
        assert counts in " ".join(page.read_text("utf-8").split()), page


def test_the_readme_repeats_the_speeds_of_the_table():
    table = (DOCS / "use/speed.md").read_text("utf-8")
    measured = re.findall(r"^\| 1 body, 1,280 triangles.* \| (\d+) \|$", table, re.M)
    readme = " ".join(README.read_text("utf-8").split())
    repeated = re.search(r"about (\d+) times real time in calm water, and (\d+)", readme)
    assert list(map(int, repeated.groups())) == pytest.approx(list(map(int, measured)), rel=0.05)


def test_the_pictures_total_under_5_mb():
    assert 0 < sum(path.stat().st_size for path in (DOCS / "pictures").iterdir()) < 5e6
