"""Fresh Python processes, for what cannot be measured in one that has already run."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def _environment(paths: list[str]) -> dict[str, str]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    return environment


def environment_of(checkout: Path) -> dict[str, str]:
    """Return the variables under which Python imports that checkout's package, whichever is installed."""
    return _environment([str(checkout)])


def run_python(*words: str) -> str:
    """Return the last line that it prints. It finds the modules that this process finds."""
    done = subprocess.run(
        [sys.executable, *words], env=_environment(sys.path), capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"A measuring process failed:\n{done.stderr}")
    return done.stdout.splitlines()[-1]
