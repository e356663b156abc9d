"""Carries the water into each process that `multiprocessing` starts afresh, by spawn or by forkserver."""

import atexit
import contextlib
import os
from collections.abc import Callable, Iterator
from multiprocessing import spawn
from typing import Any

from pybullet_hydro.cli.session import import_pybullet

_forks: list[None] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_parent=lambda: _forks.append(None))
_for_life = contextlib.ExitStack()


def flood_worker(level: float, waves: tuple[float, float] | None, density: float) -> None:
    """Give water to each client of this process, until it ends."""
    import_pybullet()
    from pybullet_hydro.cli.script_hook import Flood

    _for_life.enter_context(Flood(level, waves, density).in_force())
    atexit.register(_for_life.close)


class FirstCall:
    """Unpickling it calls `function(*args)`.

    A new worker unpickles its parent's notes before it imports the script, and ignores unknown ones.
    """

    def __init__(self, function: Callable[..., None], *args: object) -> None:
        self._function, self._args = function, args
        self._has_spawned, self._forks_before = False, len(_forks)

    def __reduce__(self) -> tuple[Callable[..., None], tuple[object, ...]]:
        self._has_spawned = True
        return self._function, self._args

    @property
    def has_workers(self) -> bool:
        """Whether any were started, also by a fork, which needs no call since it copies the process."""
        return self._has_spawned or len(_forks) > self._forks_before

    @contextlib.contextmanager
    def in_each_worker(self) -> Iterator[None]:
        plain = spawn.get_preparation_data
        spawn.get_preparation_data = lambda name: self._added_to(plain(name))
        try:
            yield
        finally:
            spawn.get_preparation_data = plain

    def _added_to(self, notes: dict[str, Any]) -> dict[str, Any]:
        return notes | {"pybullet_hydro": self}
