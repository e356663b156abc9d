"""Fresh Python processes, for what cannot be measured in one that has already run."""

import os
import subprocess
import sys


def run_python(*words: str) -> str:
    """Return the last line that it prints. It finds the modules that this process finds."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    done = subprocess.run([sys.executable, *words], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"A measuring process failed:\n{done.stderr}")
    return done.stdout.splitlines()[-1]
