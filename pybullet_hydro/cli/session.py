"""A PyBullet client for one command, with PyBullet's own printing kept out of the command's output."""

import contextlib
import importlib
import os
import sys
from collections.abc import Iterator, Sequence
from typing import IO, Any

from pybullet_hydro.bullet.api.display import BACKGROUND, display_problem
from pybullet_hydro.bullet.api.quiet import quietly
from pybullet_hydro.core.errors import HydroError

STDOUT, _STDERR = 1, 2
# Software OpenGL takes its time from the simulation, by the pixel and by the frame. PyBullet's own window
# has 1024 x 768 and draws up to 250 frames a second. This gives 30: despite its name, it is in microseconds.
_WINDOW, _FRAME_RATE = (800, 450), "--minGraphicsUpdateTimeMs=33333"


@contextlib.contextmanager
def connection(*, gui: bool = False, size: Sequence[int] | None = None) -> Iterator[int]:
    """Connect, and yield the client's id. Until the end, all that goes to stdout is dropped.

    A window, of `size` pixels if that is given, starts with its rendering off, so that loading is quick.
    """
    if gui and (problem := display_problem()):
        raise HydroError(f"--gui needs {problem}. Leave out --gui to run headless.")
    with open(os.devnull, "wb") as sink, diverted(STDOUT, sink):
        p = import_pybullet()
        shape = " --width={} --height={} ".format(*size or _WINDOW)
        client = p.connect(p.GUI, options=BACKGROUND + shape + _FRAME_RATE) if gui else p.connect(p.DIRECT)
        if client < 0:
            raise HydroError("PyBullet could not open its window. Leave out --gui to run headless.")
        if gui:  # Panels and shadows slow a software renderer many times over.
            for feature in (p.COV_ENABLE_GUI, p.COV_ENABLE_SHADOWS, p.COV_ENABLE_RENDERING):
                p.configureDebugVisualizer(feature, 0, physicsClientId=client)
        try:
            yield client
        except p.error:
            if gui and not p.isConnected(client):
                raise HydroError("The window was closed before there was anything to report.") from None
            raise
        finally:
            with contextlib.suppress(p.error):  # The window may have been closed.
                p.disconnect(client)


def import_pybullet() -> Any:
    """Importing it prints its build time."""
    with open(os.devnull, "wb") as sink, diverted(_STDERR, sink):
        return importlib.import_module("pybullet")


@contextlib.contextmanager
def diverted(descriptor: int, sink: IO[Any]) -> Iterator[None]:
    """Send what is written to a file descriptor, also from C and from other threads, to `sink`."""
    _flush()
    kept = os.dup(descriptor)
    os.dup2(sink.fileno(), descriptor)
    try:
        yield
    finally:
        _flush()
        os.dup2(kept, descriptor)
        os.close(kept)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    quietly(lambda: None)  # It first flushes C's buffers.
