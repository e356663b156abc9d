"""The folders in which numba keeps compiled code.

numba keeps a function's code beside its source file, and notices edits only to that file. So it is shown a
copy of the file, in a folder that is named for all the sources. It then never serves stale code, and every
install of the same sources shares one compile.
"""

import atexit
import contextlib
import functools
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numba

from pybullet_hydro.core.cache.eviction import drop_old_folders, mark_used
from pybullet_hydro.core.cache.location import cache_root
from pybullet_hydro.core.compiler.sources import (
    PACKAGE,
    Interface,
    are_as_imported,
    dependencies,
    read_source,
    source_digest,
)
from pybullet_hydro.core.errors import warn

CACHE = cache_root().absolute()  # As at import, so that all of a process's kernels are kept together.
_EPOCH = 1e9
_MOST_BYTES = 256 * 2**20  # The kernels of several versions.
_unwritable: dict[str, str | None] = {}  # Modules whose folder cannot be written, with the reason.


def cached_source(module: str, interface: Interface) -> Path | None:
    """Return the copy of a module's file, or None if its code cannot be cached."""
    copy = _copy_of(module, interface)
    if copy is not None and not copy.exists():  # It was dropped under a program that has run for long.
        _copy_of.cache_clear()
        return _copy_of(module, interface)
    return copy


@functools.cache
def _copy_of(module: str, interface: Interface) -> Path | None:
    if not module.startswith(f"{PACKAGE}.") or not are_as_imported(dependencies(module, interface)[0]):
        return None
    folder = CACHE / "kernels" / f"{source_digest(module, interface)}-{numba.__version__}"
    copy = folder / f"{module.removeprefix(f'{PACKAGE}.')}.py"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        mark_used(folder)
        if not copy.exists():
            _drop_old_kernels()
            draft = copy.with_suffix(f".{os.urandom(8).hex()}")
            draft.write_bytes(read_source(module))
            os.utime(draft, (_EPOCH, _EPOCH))  # Older versions of numba compare the file's time.
            os.replace(draft, copy)
    except OSError as error:
        _unwritable[module] = error.strerror
        with contextlib.suppress(OSError):
            return _borrowed(copy)
        return None
    return copy


def warn_if_unwritable(modules: Iterable[str]) -> None:
    """Call it before code of these modules is compiled."""
    if causes := [_unwritable[module] for module in modules if module in _unwritable]:
        _warn_unwritable(causes[0])


@functools.cache
def _drop_old_kernels() -> None:
    """Once in a process, and only in one that adds kernels."""
    drop_old_folders(CACHE / "kernels", _MOST_BYTES)


def _borrowed(copy: Path) -> Path:
    """numba reads no cache that it cannot write to, so one that came filled, as in an image, is copied."""
    if not (compiled := [*copy.parent.glob("__pycache__/*.nb?"), *copy.parent.glob("__pycache__/*.crc")]):
        raise FileNotFoundError(copy)
    own = Path(tempfile.mkdtemp(prefix="pybullet-hydro-"))
    atexit.register(_remove, own, os.getpid())
    (own / "__pycache__").mkdir()
    for file in (copy, *compiled):
        shutil.copyfile(file, own / file.relative_to(copy.parent))
    os.utime(own / copy.name, (_EPOCH, _EPOCH))
    return own / copy.name


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child leaves it, as its parent may yet load a unit from it.
        shutil.rmtree(folder, ignore_errors=True)


@functools.cache
def _warn_unwritable(cause: str | None) -> None:
    warn(
        f"Cannot write to {CACHE} ({cause}), so every start compiles kernels again. "
        "Set PYBULLET_HYDRO_CACHE to a writable folder."
    )
