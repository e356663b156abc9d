"""The one numba wrapper: `kernel` and `inline` for inner functions, `entry` for those that Python calls."""

import atexit
import contextlib
import functools
import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

from pybullet_hydro.core.compiler.compile_lock import compile_once
from pybullet_hydro.core.compiler.link_time_optimisation import ENTRY_OPTIONS, INNER_OPTIONS
from pybullet_hydro.core.errors import warn

Function = TypeVar("Function", bound=Callable[..., Any])
Row: TypeAlias = Any  # One record of a structured array; kernels get it by reference.
Table: TypeAlias = Any  # A structured array.

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from pybullet_hydro\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_EPOCH = 1e9
_IMPORTED = time.time()
# Fused multiply-add is the only liberty taken, so NaN and infinity keep their meaning.
_ARITHMETIC: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
# Without the runtime a kernel cannot allocate, and passing an array costs no atomic reference count.
_INNER: dict[str, Any] = {**_ARITHMETIC, "_nrt": False, "no_cfunc_wrapper": True, **INNER_OPTIONS}


def kernel(function: Function) -> Function:
    """Compile `function` into the entries that call it. It must not allocate."""
    return cast(Function, register_jitable(**_INNER, forceinline=False)(function))


def inline(function: Function) -> Function:
    """Like `kernel`, for a small function that is always inlined."""
    return cast(Function, register_jitable(**_INNER, forceinline=True)(function))


def entry(function: Function) -> Function:
    """Compile `function` at its first call and cache it on disk. Always call it with the same types."""
    copy = _cached_source(function.__module__)
    if copy is not None:
        function.__code__ = function.__code__.replace(co_filename=str(copy))
    dispatcher = numba.njit(cache=copy is not None, **_ARITHMETIC, **ENTRY_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        compile_once(dispatcher)
    return cast(Function, dispatcher)


def record(*fields: Sequence[Any]) -> np.dtype:
    """Return the dtype of a table whose rows read as `row.name`, with the compiler on or off."""
    dtype = np.dtype([tuple(field) for field in fields], align=True)
    if hidden := [field[0] for field in fields if hasattr(np.record, field[0])]:
        raise TypeError(f"NumPy's own attributes would hide the fields {hidden} when the compiler is off.")
    return np.dtype((np.record, dtype)) if numba.config.DISABLE_JIT else dtype


def table(rows: int, dtype: np.dtype) -> Table:
    """Return a zeroed table that starts on a cache line, so that vector loads do not straddle two."""
    raw = np.zeros(rows * dtype.itemsize + 64, np.uint8)
    return np.ndarray(rows, dtype, raw, -raw.ctypes.data % 64)


def concatenated(tables: Sequence[Table]) -> Table:
    """Join tables of one dtype as raw bytes, which is many times quicker than field by field."""
    joined = table(sum(map(len, tables)), tables[0].dtype)
    np.concatenate([each.view(np.uint8) for each in tables], out=joined.view(np.uint8))
    return joined


def cache_root() -> Path:
    """Return the folder for compiled kernels and prepared shapes. It may be missing or read-only."""
    if chosen := os.environ.get("PYBULLET_HYDRO_CACHE"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("pybullet-hydro", appauthor=False)


def source_digest(module: str) -> str:
    """Return a hash of a module of ours and of all that it imports from the package at its top level."""
    return hashlib.sha256(b"".join(_read_module(name)[0] for name in _sources(module))).hexdigest()[:20]


def _sources(module: str) -> list[str]:
    found: dict[str, None] = {}
    waiting = [module.removeprefix("pybullet_hydro.")]
    while waiting:
        if (name := waiting.pop()) not in found:
            found[name] = None
            waiting.extend(_read_module(name)[1])
    return list(found)


def _path(name: str) -> Path:
    return _ROOT.joinpath(*name.split(".")).with_suffix(".py")


@functools.cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    path = _path(name)
    source = path.read_bytes() if path.is_file() else b""
    imports = []
    for parent, members in _IMPORT.findall(source):
        imports.append(parent.decode())
        if _ROOT.joinpath(*parent.decode().split(".")).is_dir():
            imports += [f"{parent.decode()}.{member.decode()}" for member in re.findall(rb"\w+", members)]
    return source, imports


def _runs_its_sources(module: str) -> bool:
    """After an upgrade under a running program, or with no source files, their hash names other code."""
    for name in _sources(module):
        with contextlib.suppress(OSError):  # A folder has no such file.
            if _IMPORTED < _path(name).stat().st_mtime <= time.time():
                return False
    return _path(module.removeprefix("pybullet_hydro.")).is_file()


def _cached_source(module: str) -> Path | None:
    """Return a copy of the module's file, in a folder that is named for all of its sources.

    numba keeps an entry beside its file and notices edits only there. So with the copy it never serves stale
    code, and every install of the same sources shares one compile.
    """
    if numba.config.DISABLE_JIT or not module.startswith("pybullet_hydro.") or not _runs_its_sources(module):
        return None
    name = module.removeprefix("pybullet_hydro.")
    copy = cache_root() / "kernels" / f"{source_digest(module)}-{numba.__version__}" / f"{name}.py"
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=copy.parent).close()
        if not copy.exists():
            draft = copy.with_suffix(f".{os.urandom(8).hex()}")
            draft.write_bytes(_read_module(name)[0])
            os.utime(draft, (_EPOCH, _EPOCH))  # Older versions of numba compare the file's time.
            os.replace(draft, copy)
    except OSError as error:
        with contextlib.suppress(OSError):
            return _borrowed(copy)
        _warn_unwritable(cache_root(), error.strerror)
        return None
    return copy


def _borrowed(copy: Path) -> Path:
    """numba reads no cache that it cannot write to, so one that came filled, as in an image, is copied."""
    if not (compiled := list((copy.parent / "__pycache__").glob("*.nb?"))):
        raise FileNotFoundError(copy)
    own = Path(tempfile.mkdtemp(prefix="pybullet-hydro-"))
    atexit.register(shutil.rmtree, own, ignore_errors=True)
    (own / "__pycache__").mkdir()
    for file in (copy, *compiled):
        shutil.copyfile(file, own / file.relative_to(copy.parent))
    os.utime(own / copy.name, (_EPOCH, _EPOCH))
    return own / copy.name


@functools.cache
def _warn_unwritable(folder: Path, cause: str | None) -> None:
    warn(
        f"Cannot write to {folder} ({cause}), so every start compiles the kernels again. "
        "Set PYBULLET_HYDRO_CACHE to a writable folder."
    )
