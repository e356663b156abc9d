"""How to get a library that only some features need."""

import importlib.util

from pybullet_hydro.core.errors import HydroError

# The requirements of pyproject.toml's extras. A message names them, since this package is on no index.
REQUIREMENTS = {
    "ray": "ray[rllib]>=2.50",
    "rl": "gymnasium>=1.1",
    "step": "cascadio>=0.1.1",
    "tank": "capytaine>=3.0",
    "video": "imageio-ffmpeg>=0.5",
    "web": "viser>=1.1.1,<1.2",
}


def install_hint(extra: str) -> str:
    """Return a sentence that ends in a command, which works in any folder."""
    return f'Install it, as pybullet-hydro[{extra}] does, with: pip install "{REQUIREMENTS[extra]}"'


def require(module: str, feature: str, extra: str) -> None:
    """Refuse a feature whose library is missing, without the time that importing it would take."""
    if importlib.util.find_spec(module) is None:
        raise HydroError(f"{feature} needs {module}. {install_hint(extra)}")
