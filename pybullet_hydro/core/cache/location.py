"""Where the cache is."""

import os
from pathlib import Path


def cache_root() -> Path:
    """Return the folder for compiled kernels and prepared shapes. It may be missing or read-only."""
    if chosen := os.environ.get("PYBULLET_HYDRO_CACHE"):
        return Path(os.path.expanduser(chosen))
    import platformdirs

    return platformdirs.user_cache_path("pybullet-hydro", appauthor=False)
