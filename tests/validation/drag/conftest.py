import pytest

from pybullet_hydro.core.cache import disk


@pytest.fixture(autouse=True)
def own_shape_cache(monkeypatch, tmp_path):
    """Tables that an earlier version of the code left on disk must not pass a test."""
    monkeypatch.setattr(disk, "cache_root", lambda: tmp_path)
