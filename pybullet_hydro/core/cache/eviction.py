"""Keeps the folders of the cache to their sizes. Any number of processes may use them meanwhile.

An entry's time of modification is that of its last use.
"""

import contextlib
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

_LEFT = 0.8  # Of the limit, after a trim. The room spares the next writes a walk through the folder.
_PATIENCE = 5.0  # [s] for the lock. A trim takes a fraction of that.
# A running program may yet load a kernel of a set that it has begun to use, so recent sets always stay.
_RECENT = 7 * 24 * 3600.0  # [s]


def mark_used(path: Path) -> None:
    with contextlib.suppress(OSError):
        os.utime(path)


def admit(draft: Path, path: Path, folder: Path, limit: int) -> None:
    """Rename a finished file to its place in a subfolder, having dropped the least recently used for it.

    The folder holds its running total of bytes, which only the holder of its lock may change.
    Raises `OSError` if the file cannot be kept.
    """
    from filelock import FileLock

    if (size := draft.stat().st_size) > _LEFT * limit:
        return
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(NotImplementedError):  # With no locks the total is rough until a trim.
            stack.enter_context(FileLock(folder / "size.lock", timeout=_PATIENCE))
        try:
            total = int((folder / "size").read_bytes()) + size
        except (OSError, ValueError):
            total = size + sum(each for _, each, _ in _files(folder))
        if not size <= total <= limit:
            total = size + _trim(folder, int(_LEFT * limit) - size)
        (folder / "size").write_text(str(total))  # First, so that a crash leaves it too high and not too low.
        os.replace(draft, path)


def drop_old_folders(parent: Path, limit: int) -> None:
    """Drop the least recently used subfolders, as far as all hold more than `limit` bytes."""
    with contextlib.suppress(OSError):  # Another process is at the same work.
        folders = sorted((each.stat().st_mtime, Path(each)) for each in os.scandir(parent) if each.is_dir())
        if not (old := [folder for used, folder in folders if used < time.time() - _RECENT]):
            return
        total = sum(size for _, size, _ in _files(parent))
        for folder in old:
            if total > limit:
                total -= sum(size for _, size, _ in _files(folder))
                shutil.rmtree(folder, ignore_errors=True)


def _trim(folder: Path, limit: int) -> int:
    """Return the bytes that are left."""
    files = sorted(_files(folder))
    total = sum(size for _, size, _ in files)
    for _, size, name in files:
        if total <= limit:
            break
        with contextlib.suppress(OSError):  # Windows keeps a file that is being read.
            os.unlink(name)
            total -= size
    return total


def _files(folder: Path) -> Iterator[tuple[int, int, str]]:
    """Yield the time of last use, the size and the path of each file in a subfolder, at any depth."""
    for inner, _, names in os.walk(folder):
        for name in names if inner != str(folder) else ():
            with contextlib.suppress(OSError):
                status = os.stat(path := os.path.join(inner, name))
                yield status.st_mtime_ns, status.st_size, path
