"""How to get a library that only some features need."""

import importlib.util
import shutil
import sys

from pybullet_hydro.core.errors import HydroError

# The requirements of pyproject.toml's extras. A message names them, since this package is on no index.
REQUIREMENTS = {
    "ray": "ray[rllib]>=2.50",
    "rl": "gymnasium>=1.1",
    "step": "cascadio>=0.1.1",
    "tank": "capytaine>=3.0",
    "train": "stable-baselines3>=2.6",
    "video": "imageio-ffmpeg>=0.5",
    "web": "viser>=1.1.1,<1.2",
}


def install_command(requirement: str) -> str:
    """Return a command that gives a library to this very Python, from any folder and any shell.

    It does not name this package, so it is the same after an install from a clone, a wheel or a git URL.
    """
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if importlib.util.find_spec("pip") is not None:
        return f'{python} -m pip install "{requirement}"'
    if shutil.which("uv"):  # Its environments have no pip.
        return f'uv pip install "{requirement}" --python {python}'
    return f'{python} -m ensurepip && {python} -m pip install "{requirement}"'


def install_hint(extra: str) -> str:
    """Return a sentence that ends in a command."""
    return f'It is the extra "{extra}". Install it with: {install_command(REQUIREMENTS[extra])}'


def require(module: str, feature: str, extra: str) -> None:
    """Refuse a feature whose library is missing, without the time that importing it would take."""
    if importlib.util.find_spec(module) is None:
        raise HydroError(f"{feature} needs {module}. {install_hint(extra)}")
