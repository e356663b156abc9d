"""The cache's folders keep to their sizes, and lose the least recently used first."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest

from pybullet_hydro.core.cache import disk
from pybullet_hydro.core.cache.eviction import drop_old_folders
from pybullet_hydro.core.compiler import kernel_cache

LIMIT, DAY = 100_000, 86_400.0
WORKER = f"""
import sys
import numpy as np
from pybullet_hydro.core.cache import disk
disk._DISK_BYTES, disk._SLOW_SECONDS = {LIMIT}, -1.0
for key in np.random.default_rng(int(sys.argv[1])).integers(40, size=150).tolist():
    disk.forget()
    found = disk.cached_arrays(f"kind-{{key % 3}}", str(key), lambda: {{"numbers": np.full(1000, key)}})
    assert (found["numbers"] == key).all()
"""


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("PYBULLET_HYDRO_CACHE", str(tmp_path))
    monkeypatch.setattr(disk, "_DISK_BYTES", LIMIT)
    monkeypatch.setattr(disk, "_SLOW_SECONDS", -1.0)
    return tmp_path


def is_kept(key, numbers=1000):
    """Ask for a result of 8 kB, as a new process would."""
    computed = []
    disk.forget()
    disk.cached_arrays(f"kind-{key % 3}", str(key), lambda: computed.append(1) or {"a": np.zeros(numbers)})
    return not computed


def size_of(folder):
    return sum(path.stat().st_size for path in folder.glob("*/*/*"))


def test_the_least_recently_used_go_whatever_their_kind(cache):
    for key in range(30):
        is_kept(key)
        assert is_kept(0)
        assert size_of(cache) <= LIMIT
        for path in cache.rglob("*.npz"):  # Clocks of files are coarse.
            os.utime(path, (0, path.stat().st_mtime - 1))
    assert all(map(is_kept, range(24, 30)))
    assert not is_kept(1)


@pytest.mark.skipif(os.name != "posix", reason="It reads POSIX permissions.")
def test_other_users_may_read_an_entry_as_they_may_any_new_file(cache):
    before = os.umask(0o022)
    try:
        is_kept(1)
    finally:
        os.umask(before)
    assert [path.stat().st_mode & 0o777 for path in cache.rglob("*.npz")] == [0o644]


def test_a_result_too_large_for_the_cache_drops_nothing(cache):
    is_kept(1)
    is_kept(2, LIMIT)
    assert is_kept(1)
    assert size_of(cache) < 10_000


@pytest.mark.parametrize("total", [None, b"", b"\xff", b"-99999999"])
def test_a_lost_total_is_counted_again(cache, total):
    for key in range(11):
        is_kept(key)
    (path,) = cache.glob("*/size")
    path.unlink() if total is None else path.write_bytes(total)
    for key in range(11, 15):
        is_kept(key)
    assert size_of(cache) <= LIMIT


def test_parallel_workers_get_right_results_and_keep_the_bound(cache):
    workers = [subprocess.Popen([sys.executable, "-c", WORKER, str(seed)]) for seed in range(4)]
    assert [each.wait() for each in workers] == [0] * 4
    assert LIMIT / 4 < size_of(cache) <= LIMIT


def kernel_folders(parent, days):
    for age in days:
        (parent / str(age) / "__pycache__").mkdir(parents=True)
        (parent / str(age) / "__pycache__" / "code.nbc").write_bytes(bytes(1000))
        os.utime(parent / str(age), (0, time.time() - age * DAY))


@pytest.mark.parametrize(("limit", "left"), [(9000, [0, 6, 8, 40, 90]), (3000, [0, 6, 8]), (0, [0, 6])])
def test_old_kernels_go_but_never_those_of_the_last_week(tmp_path, limit, left):
    kernel_folders(tmp_path, [0, 6, 8, 40, 90])
    drop_old_folders(tmp_path, limit)
    assert sorted(int(each.name) for each in tmp_path.iterdir()) == left


def test_new_kernels_make_room_and_a_dropped_folder_is_made_again(monkeypatch, tmp_path):
    def copy():
        return kernel_cache.cached_source("pybullet_hydro.core.heap", no_interface)

    def no_interface(module, name):
        return None

    kernel_folders(tmp_path / "kernels", [30])
    monkeypatch.setattr(kernel_cache, "CACHE", tmp_path)
    monkeypatch.setattr(kernel_cache, "_MOST_BYTES", 0)
    kernel_cache._drop_old_kernels.cache_clear()
    try:
        assert list((tmp_path / "kernels").iterdir()) != [copy().parent]
        assert list((tmp_path / "kernels").iterdir()) == [copy().parent]
        copy().unlink()
        assert copy().exists()
    finally:
        kernel_cache._copy_of.cache_clear()
