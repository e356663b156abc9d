import pytest

from pybullet_hydro.core.cache import disk
from pybullet_hydro.geometry import prepare


@pytest.fixture
def fresh_caches(tmp_path, monkeypatch):
    """No shape has been seen or warned about. Returns the cache folder."""
    monkeypatch.setenv("PYBULLET_HYDRO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(prepare, "_warned", set())
    disk.forget()
    return tmp_path / "cache"
