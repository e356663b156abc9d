"""Third-party measurements and meshes. They are not ours to ship, so tests that need them may skip."""

import os
from pathlib import Path

import numpy as np
import pytest

DATA = Path(os.environ.get("PYBULLET_HYDRO_DATA", Path(__file__).resolve().parents[3] / "shared"))


def data_file(relative):
    path = DATA / relative
    if not path.exists():
        pytest.skip(f"{relative} is third-party data; set PYBULLET_HYDRO_DATA to the folder that holds it")
    return path


def data_table(relative, *, has_text=False):
    return np.genfromtxt(
        data_file(relative), delimiter=",", names=True, dtype=None if has_text else float, encoding="utf-8"
    )
