"""Calls into PyBullet without the chatter that some of them print from C."""

import ctypes
import functools
import os
import sys
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Params = ParamSpec("Params")
Result = TypeVar("Result")

_STDOUT = 1
_redirecting = threading.Lock()


def quietly(function: Callable[Params, Result], *args: Params.args, **options: Params.kwargs) -> Result:
    """Return the result of one short call, and discard what it prints."""
    flush = _c_flush()
    with _redirecting:
        try:
            kept = os.dup(_STDOUT)
        except OSError:  # No standard output, so nothing to spoil.
            return function(*args, **options)
        sink = os.open(os.devnull, os.O_WRONLY)
        try:
            flush(None)
            os.dup2(sink, _STDOUT)
            return function(*args, **options)
        finally:
            flush(None)
            os.dup2(kept, _STDOUT)
            os.close(kept)
            os.close(sink)


@functools.cache
def _c_flush() -> Callable[[None], int | None]:
    """C's `fflush`: PyBullet's text waits in C's buffer, which Python's flush does not reach."""
    try:
        return ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush
    except (OSError, AttributeError):
        return lambda _: None
