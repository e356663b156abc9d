"""The first compile of an entry: it is announced, and of processes that start together only one does it."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numba.core import event

_NOTICE = "pybullet-hydro: compiling its kernels; this happens once and takes a minute."


class _NotCached(Exception):
    pass


class _LoadOnly(event.Listener):
    """Stops this thread short of compiling. Only numba can tell if a cached file suits this processor."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def on_start(self, _: Any) -> None:
        if threading.get_ident() == self._thread:
            raise _NotCached

    def on_end(self, _: Any) -> None:
        pass


def compile_once(dispatcher: Any) -> None:
    """Make an entry wait for any process that is compiling it, and then load that one's result."""
    compile_or_load = dispatcher.compile

    def load(signature: Any) -> Any:
        with event.install_listener("numba:compile", _LoadOnly()):
            return compile_or_load(signature)

    def compile_in_turn(signature: Any) -> Any:
        with contextlib.suppress(Exception):
            return load(signature)
        if getattr(dispatcher, "is_announced", False):
            print(_NOTICE, file=sys.stderr)
        with _turn(dispatcher):
            try:
                return load(signature)
            except _NotCached:
                pass
            except Exception:  # A damaged file raises nearly anything, and would do so at every start.
                dispatcher.recompile()  # Empties the cache's index.
            return compile_or_load(signature)

    dispatcher.compile = compile_in_turn


def announce_compile(dispatcher: Any) -> None:
    """Have a slow entry say so on stderr, should it find no cached copy."""
    dispatcher.is_announced = True


@contextlib.contextmanager
def _turn(dispatcher: Any) -> Iterator[None]:
    """The system frees the lock if its holder dies. Without one, each process merely compiles."""
    with contextlib.ExitStack() as stack:
        if (folder := dispatcher.stats.cache_path) is not None:
            from filelock import FileLock

            with contextlib.suppress(OSError, NotImplementedError):
                stack.enter_context(FileLock(Path(folder, f"{dispatcher.__name__}.lock")))
        yield
