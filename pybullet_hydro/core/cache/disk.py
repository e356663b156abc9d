"""Results that depend only on a shape's content: kept in memory, and on disk when they were slow."""

import contextlib
import hashlib
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pybullet_hydro.core.cache.eviction import admit, mark_used
from pybullet_hydro.core.cache.location import cache_root
from pybullet_hydro.core.files import draft_of

Arrays: TypeAlias = dict[str, NDArray[Any]]

_FORMAT_VERSION = 1
_SLOW_SECONDS = 0.05  # Of CPU time, and some tens of file reads: anything quicker is not worth a file.
_MEMORY_BYTES = 128 * 2**20
_ENTRY_OVERHEAD = 2048  # Bytes of Python objects, so that many tiny entries are bounded too.
_DISK_BYTES = 2 * 2**30  # For all kinds together: the preparation of some thousands of robots.


class _Memory:
    """The most recently used results, up to a total size."""

    def __init__(self) -> None:
        self._entries: OrderedDict[tuple[str, str], Arrays] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, name: tuple[str, str]) -> Arrays | None:
        with self._lock:
            if name in self._entries:
                self._entries.move_to_end(name)
            return self._entries.get(name)

    def put(self, name: tuple[str, str], arrays: Arrays) -> None:
        with self._lock:
            if name not in self._entries:
                self._entries[name] = arrays
                self._bytes += _size(arrays)
            while self._bytes > _MEMORY_BYTES and len(self._entries) > 1:
                self._bytes -= _size(self._entries.popitem(last=False)[1])


_memory = _Memory()


def cached_arrays(kind: str, key: str, compute: Callable[[], Arrays]) -> Arrays:
    """Return `compute()`, or a copy of an earlier result of this `kind` and `key`.

    `key` must cover all that the result depends on, the version of the method included.
    """
    arrays = _memory.get((kind, key))
    if arrays is None:
        name = hashlib.sha256(key.encode()).hexdigest()[:40]
        path = cache_root() / f"shapes-v{_FORMAT_VERSION}" / kind / f"{name}.npz"
        arrays = _read(path)
        if arrays is None:
            start = time.process_time()
            arrays = {label: np.asarray(array) for label, array in compute().items()}
            if time.process_time() - start > _SLOW_SECONDS:
                _write(path, arrays)
        else:
            mark_used(path)
        _memory.put((kind, key), arrays)
    return {label: array.copy() for label, array in arrays.items()}


def forget() -> None:
    """Empty the memory, as in a new process. The disk is left alone."""
    global _memory
    _memory = _Memory()


def _size(arrays: Arrays) -> int:
    return _ENTRY_OVERHEAD + sum(array.nbytes for array in arrays.values())


def _checksum(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for label, array in sorted(arrays.items()):
        digest.update(f"{label} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def _read(path: Path) -> Arrays | None:
    try:
        with path.open("rb") as file, np.load(file) as stored:
            arrays = dict(stored)
        return arrays if str(arrays.pop("_checksum")) == _checksum(arrays) else None
    except Exception:  # Damage raises nearly anything in zipfile and NumPy, and each means "compute again".
        return None


def _write(path: Path, arrays: Arrays) -> None:
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        # Not by `mkstemp`, whose files only their owner can read: an image is often built by another user.
        draft = draft_of(path)
        try:
            with draft.open("xb") as file:
                contents: dict[str, Any] = {**arrays, "_checksum": _checksum(arrays)}
                np.savez(file, **contents)
            admit(draft, path, path.parents[1], _DISK_BYTES)
        finally:
            draft.unlink(missing_ok=True)
