"""What is compiled and cached by itself: a unit or an entry."""

import contextlib
import functools
import gc
import inspect
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from numba.core import event

from pybullet_hydro.core.compiler.calls import Signature
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import KERNELS
from pybullet_hydro.core.compiler.kernel_cache import cached_source
from pybullet_hydro.core.compiler.signatures import numba_type
from pybullet_hydro.core.compiler.stored_code import StoredCode

TARGETS: dict[Callable[..., Any], "Target"] = {}  # By the object that their decorator returned.


def signature_of(function: Callable[..., Any]) -> Signature:
    annotations, names = inspect.get_annotations(function), list(inspect.signature(function).parameters)
    if missing := [name for name in (*names, "return") if name not in annotations]:
        raise TypeError(
            f"{function.__name__} is compiled for the types that it declares; annotate {missing}."
        )
    return Signature(
        numba_type(annotations["return"]), tuple(numba_type(annotations[name]) for name in names)
    )


class Target(ABC):
    def __init__(self, function: Callable[..., Any], when: Feature) -> None:
        self.function, self.when, self.is_loaded = function, when, False
        self.module, self.name = function.__module__, function.__name__

    @abstractmethod
    def _load_or_compile(self) -> None:
        """Have numba take the code from its cache, or else compile and store it."""

    @property
    def interface(self) -> str | None:
        """All that the code of its callers depends on, if that is less than its source."""
        return None

    @functools.cached_property
    def signature(self) -> Signature:
        return signature_of(self.function)

    @property
    def source_copy(self) -> Path | None:
        return cached_source(self.module, interface_of)

    def load(self) -> bool:
        """Take it from the cache, and return whether it was there. Only numba can tell if a file suits."""
        if not self.is_loaded and StoredCode(self.source_copy, self.name).is_intact():
            # Whatever fails here is met again, and raised, by `build`.
            with contextlib.suppress(Exception), event.install_listener("numba:run_pass", _LoadOnly()):
                self._load_or_compile()
                self.is_loaded = True
        return self.is_loaded

    def build(self) -> None:
        """Load it, or else compile it. The caller holds its lock."""
        if self.is_loaded:
            return
        stored = StoredCode(self.source_copy, self.name)
        if not stored.is_intact():
            stored.discard()
        with _collector_paused():
            try:
                self._load_or_compile()
            except Exception:
                if not stored.discard():
                    raise
                self._load_or_compile()
        stored.seal()
        self.is_loaded = True

    @functools.cached_property
    def reach(self) -> tuple[list[Callable[..., Any]], list["Target"]]:
        """The kernels that are compiled into it, and the units that those call by name."""
        kernels, units = [self.function], []
        for function in kernels:
            for callee in _callees(function):
                if callee in TARGETS:
                    units.append(TARGETS[callee])
                elif callee not in kernels:
                    kernels.append(callee)
        return kernels, list(dict.fromkeys(units))


@functools.cache
def _callees(function: Callable[..., Any]) -> list[Callable[..., Any]]:
    code: CodeType = function.__code__
    named = (function.__globals__.get(name) for name in code.co_names)
    return [each for each in named if inspect.isfunction(each) and (each in KERNELS or each in TARGETS)]


def interface_of(module: str, name: str) -> str | None:
    """See `sources.Interface`."""
    found = vars(sys.modules[module]).get(name) if module in sys.modules else None
    return TARGETS[found].interface if inspect.isfunction(found) and found in TARGETS else None


class _NotCached(Exception):
    pass


class _LoadOnly(event.Listener):
    """Stops this thread short of compiling."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def on_start(self, _: event.Event) -> None:
        if threading.get_ident() == self._thread:
            raise _NotCached

    def on_end(self, _: event.Event) -> None:
        pass


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """A compile makes millions of objects that stay, and to search them for cycles takes an eighth of it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
