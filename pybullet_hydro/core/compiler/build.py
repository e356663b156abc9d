"""Loads units and entries from the cache, and compiles those that are not there, on all cores.

Each has a file lock. Every process that wants it takes the next one that is free, so helper processes and
programs that start together share the work, and nothing is compiled twice.
"""

import contextlib
import functools
import importlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numba

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.kernel_cache import CACHE, warn_if_unwritable
from pybullet_hydro.core.compiler.sources import PACKAGE, ROOT
from pybullet_hydro.core.compiler.targets import TARGETS, Target
from pybullet_hydro.core.errors import HydroError

_NOTICE = "pybullet-hydro: compiling its kernels, once"
_NAMED = 2  # Units that the notice names.
_LOG_PAUSE = 10.0  # [s] between updates of the progress line in a log, which keeps them all.
_POLL = 0.05  # [s], while others hold all the locks.
# A process takes two seconds to start and repeats the shared kernels, so it pays only for several units.
_TARGETS_PER_PROCESS = 3
_HELPER = f"import sys; from {__name__} import help_with; help_with(sys.argv[1:])"


@functools.cache
def needed_by(roots: frozenset[Target], features: Feature) -> tuple[Target, ...]:
    """Return these, and all the units that they can call by name in a world with these features."""
    found = sorted(roots, key=lambda each: (each.module, each.name))
    for target in found:
        found += [
            each for each in target.reach[1] if (each.when & features or not each.when) and each not in found
        ]
    return tuple(found)


def load(targets: Iterable[Target]) -> list[Target]:
    """Make them ready to run, and return those that were not in the cache."""
    if numba.config.DISABLE_JIT or not (missing := [each for each in targets if not each.load()]):
        return []
    from tqdm import tqdm

    warn_if_unwritable(each.module for each in missing)
    # The last to be taken are then short, so all processes end together.
    missing.sort(key=_size, reverse=True)
    names = ", ".join(each.name.strip("_") for each in missing[:_NAMED]) + ", ..." * (len(missing) > _NAMED)
    style = {"desc": f"{_NOTICE} ({names})", "bar_format": "{desc}: {n}/{total} [{elapsed}]", "miniters": 1}
    pause = 0.1 if sys.stderr and sys.stderr.isatty() else _LOG_PAUSE
    with _helpers(missing):
        for _ in tqdm(
            _build_each(missing), total=len(missing), mininterval=pause, disable=not sys.stderr, **style
        ):
            pass
    return missing


def fill_cache() -> tuple[int, int]:
    """Return the number of units and entries, and how many of them were not yet in the cache."""
    if numba.config.DISABLE_JIT:
        raise HydroError("NUMBA_DISABLE_JIT is set, so nothing can be compiled. Unset it.")
    targets = all_targets()
    if any(not _is_stored(each) and not each.load() for each in targets):
        raise HydroError(f"Cannot write to {CACHE}. Set PYBULLET_HYDRO_CACHE to a writable folder.")
    return len(targets), len(load(targets))


def all_targets() -> list[Target]:
    """Import every module that defines a unit or an entry, and return those."""
    for path in sorted(ROOT.rglob("*.py")):
        if any(mark in path.read_bytes() for mark in (b"\n@unit", b"\n@entry")):
            importlib.import_module(".".join((PACKAGE, *path.relative_to(ROOT).with_suffix("").parts)))
    return [each for each in TARGETS.values() if each.module.startswith(f"{PACKAGE}.")]


def help_with(names: Sequence[str]) -> None:
    """The program of a helper process: one pass over the targets, given as "module:name"."""
    _exit_with_parent()
    for module, _, name in (each.partition(":") for each in names):
        target = TARGETS[getattr(importlib.import_module(module), name)]
        with _lock_of(target) as is_held:
            if is_held:
                target.build()


def _exit_with_parent() -> None:
    """Our stdin is a pipe from the parent, which the system closes however the parent ends."""
    pipe = os.dup(0)
    with open(os.devnull, "rb") as nothing:  # On Windows, a library that loads waits for a read of stdin.
        os.dup2(nothing.fileno(), 0)

    def wait() -> None:
        os.read(pipe, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def _is_stored(target: Target) -> bool:
    """Whether its code, once compiled, is written to the cache that other processes read."""
    return target.source_copy is not None and CACHE in target.source_copy.parents


def _size(target: Target) -> int:
    return sum(len(each.__code__.co_code) for each in target.reach[0])


def _build_each(targets: Sequence[Target]) -> Iterator[Target]:
    """Yield each when it is ready. One whose holder died is free again, so this process then compiles it."""
    waiting = list(targets)
    while waiting:
        for target in waiting:
            with _lock_of(target) as is_held:
                if is_held:
                    target.build()
                    break
        else:
            time.sleep(_POLL)
            continue
        waiting.remove(target)
        yield target


def _lock_of(target: Target) -> contextlib.AbstractContextManager[bool]:
    return _try_lock(target.source_copy and target.source_copy.with_name(f"{target.name}.lock"))


@contextlib.contextmanager
def _try_lock(path: Path | None) -> Iterator[bool]:
    """Yield False if another holds it. Where there are no locks, each process merely compiles for itself."""
    from filelock import FileLock, Timeout

    with contextlib.ExitStack() as stack:
        is_held = True
        try:
            if path is not None:
                stack.enter_context(FileLock(path, timeout=0))
        except (OSError, NotImplementedError) as error:
            is_held = not isinstance(error, Timeout)
        yield is_held


@contextlib.contextmanager
def _helpers(targets: Sequence[Target]) -> Iterator[None]:
    """Start one for each further core, unless another program has. They hand their work over in the cache."""
    shared = [each for each in targets if _is_stored(each)]
    with contextlib.ExitStack() as stack:
        wanted = len(shared) // _TARGETS_PER_PROCESS
        if (
            wanted > 1
            and sys.executable
            and stack.enter_context(_try_lock(CACHE / "kernels" / "helpers.lock"))
        ):
            from loky import cpu_count  # Unlike Python's, it knows a container's share.

            names = [f"{each.module}:{each.name}" for each in shared]
            for _ in range(min(wanted, cpu_count()) - 1):
                with contextlib.suppress(OSError):
                    stack.callback(stack.enter_context(_start_helper(names)).kill)
        yield


def _start_helper(names: Sequence[str]) -> subprocess.Popen[bytes]:
    """Its errors are dropped, since this process meets them again when it compiles what the helper left."""
    # With -c, Python would look in the working folder first, where another checkout may be.
    program = f"import sys; sys.path[:] = {[str(ROOT.parent), *map(str, sys.path)]!r}; {_HELPER}"
    return subprocess.Popen(
        [sys.executable, "-c", program, *names],
        env=os.environ | {"PYBULLET_HYDRO_CACHE": str(CACHE)},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
