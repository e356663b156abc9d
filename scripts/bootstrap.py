"""Set up .venv in this checkout, if that has not been done, and run something in it.

    python scripts/bootstrap.py demo boat     any pybullet-hydro command
    python scripts/bootstrap.py test [ARGS]   the tests; further arguments go to pytest
    python scripts/bootstrap.py lint          ruff, mypy and the import order
    python scripts/bootstrap.py docs          the manual as a site, in build/site; a warning is an error
    python scripts/bootstrap.py check [ARGS]  all three

With --all, test and check also install PyTorch, Stable-Baselines3 and Ray, and run the tests that need them.

It needs only Python's standard library, and installs nothing outside .venv.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
TOOLS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = TOOLS / ("python.exe" if os.name == "nt" else "python")
STAMP = VENV / "bootstrap.stamp"
OLDEST, NEWEST_WITH_WHEEL, NEWEST = (3, 10), (3, 11), (3, 14)  # Of Python; the wheel is PyBullet's.
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
EXTRAS = ("", "[docs]", "[test]", "[test-all]")  # Each holds all that those before it do.
NO_WHEEL = (
    "If it was PyBullet that failed to build: it has wheels only for Linux x86-64 with Python 3.11 or older, "
    'and elsewhere needs a C++ compiler. See "Installing" in docs/use/troubleshooting.md.'
)


def call(*command, **options):
    return subprocess.call([str(word) for word in command], **options)


def base_python():
    """Return this Python, unless it would have to compile PyBullet and another on the path need not."""
    if sys.platform == "linux" and not OLDEST <= sys.version_info[:2] <= NEWEST_WITH_WHEEL:
        for other in filter(None, map(shutil.which, ("python3.11", "python3.10"))):
            if call(other, "-c", "import ensurepip", stderr=subprocess.DEVNULL) == 0:
                return other
    if not OLDEST <= sys.version_info[:2] <= NEWEST:
        sys.exit("bootstrap: pybullet-hydro needs Python 3.10 to 3.14. Run this script with one of those.")
    return sys.executable


def set_up(extras):
    """The stamp is written last, so that a set-up that was cut short is taken up again."""
    project = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    enough = [project + each for each in EXTRAS[EXTRAS.index(extras) :]]
    if PYTHON.exists() and STAMP.exists() and STAMP.read_text() in enough:
        return
    print(f"bootstrap: setting up {VENV}; this takes a minute or two.", file=sys.stderr)
    has_pip = PYTHON.exists() and call(PYTHON, "-c", "import pip", stderr=subprocess.DEVNULL) == 0
    if not has_pip and call(base_python(), "-m", "venv", VENV, stdout=sys.stderr):
        sys.exit(
            "bootstrap: could not make a virtual environment. On Debian or Ubuntu, install python3-venv."
        )
    # Most modules are never imported, and making bytecode for all would take longer than the install.
    install = PYTHON, "-m", "pip", "install", "--quiet", "--no-compile", "--editable"
    if call(*install, f".{extras}", cwd=ROOT, stdout=sys.stderr):
        sys.exit(f"bootstrap: pip failed, as it says above. {NO_WHEEL}")
    STAMP.write_text(project + extras)


def test(arguments, meanwhile=lambda: 0):
    """The tests run even if what is done `meanwhile`, beside the compile, fails."""
    options = {"cwd": ROOT, "env": {**os.environ, **ONE_THREAD}}
    print("bootstrap: compiling the kernels, unless they are cached; that takes a minute.", file=sys.stderr)
    # Both test workers would otherwise wait for the compile.
    # Should it fail, as when the tools replace a package under it, the tests compile for themselves.
    with subprocess.Popen([str(PYTHON), "-m", "pybullet_hydro", "compile"], **options):
        set_up("[test-all]" if "--all" in arguments else "[test]")
        status = meanwhile()
    return call(PYTHON, "-m", "pytest", "-n2", *arguments, **options) or status


def lint():
    """Run every check, also after one fails."""
    checks = ("ruff check", "ruff format --check", "mypy", "lint-imports")
    return max(abs(call(TOOLS / tool, *words, cwd=ROOT)) for tool, *words in map(str.split, checks))


def docs():
    """Build every page anew, since Sphinx warns only of those that it reads."""
    options = "--fail-on-warning --fresh-env --quiet --conf-dir docs --doctree-dir build/doctrees"
    status = call(PYTHON, "-m", "sphinx", *options.split(), ".", "build/site", cwd=ROOT)
    if not status:
        print(f"bootstrap: open {(ROOT / 'build' / 'site' / 'index.html').as_uri()}", file=sys.stderr)
    return abs(status)


def main(arguments):
    if not arguments or arguments[0] in ("-h", "--help"):
        print(__doc__)
        return 0 if arguments else 2
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    set_up({"lint": "[test]", "docs": "[docs]"}.get(arguments[0], ""))
    if arguments[0] == "test":
        return test(arguments[1:])
    if arguments[0] == "check":
        return test(arguments[1:], lambda: max(lint(), docs()))
    if arguments in (["lint"], ["docs"]):
        return lint() if arguments == ["lint"] else docs()
    return call(PYTHON, "-m", "pybullet_hydro", *arguments)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
