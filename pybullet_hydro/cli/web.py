"""Serves `--web`."""

import argparse
from typing import Any

from pybullet_hydro.bullet.drawing.overlays import Marks
from pybullet_hydro.cli.output import say
from pybullet_hydro.control.controller import Controller
from pybullet_hydro.viewer.viewer import Viewer

_PATIENCE = 30.0  # Seconds to wait for a browser, so that a short run is not over before it is opened.


def open_viewer(
    arguments: argparse.Namespace,
    sim: Controller,
    bodies: dict[str, int],
    view: dict[str, Any] | None = None,
    *,
    waits: bool = True,
) -> Viewer:
    """Serve a world, and print its address. It keeps to real time even with no browser, as a window does.

    The camera follows the first of `bodies`, with the options that `view` has for a `Camera`.
    """
    address = {name: value for name in ("host", "port") if (value := getattr(arguments, name)) is not None}
    viewer = Viewer(sim, follow=next(iter(bodies.values()), None), **address)
    try:
        session, has_marks = viewer._session, getattr(arguments, "marks", False)
        viewer.speed = getattr(arguments, "speed", None) or 1.0
        session.scene.marks = Marks(has_marks, has_marks, has_marks)
        session.scene.aim(view or {})
        session.panel.name_bodies(bodies)
        session.pace_always()
        viewer.update()
        say("viewer", viewer.url)
        if waits:
            say("viewer", f"The run starts when you open that address, or in {_PATIENCE:g} s.")
            session.has_browser.wait(_PATIENCE)
    except BaseException:
        viewer.close()
        raise
    return viewer
