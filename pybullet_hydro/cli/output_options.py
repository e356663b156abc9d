"""Serves `--gui`, `--web`, `--video`, `--csv` and `--plot`, for any command that steps a simulation."""

import argparse
import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.api.display import SKY
from pybullet_hydro.bullet.drawing.overlays import Marks
from pybullet_hydro.bullet.drawing.subject import Subject
from pybullet_hydro.bullet.drawing.window import window_camera
from pybullet_hydro.bullet.stepping.timer import Timer
from pybullet_hydro.cli.output import say
from pybullet_hydro.control.controller import Controller, world_of
from pybullet_hydro.core import limits
from pybullet_hydro.core.files import kind_of
from pybullet_hydro.pictures.camera import AZIMUTH, DISTANCE, ELEVATION, Camera
from pybullet_hydro.pictures.film import Film
from pybullet_hydro.pictures.writers import usual_fps
from pybullet_hydro.recorder.recorder import Recorder
from pybullet_hydro.render.specks import specks
from pybullet_hydro.viewer.viewer import Viewer

_SAMPLES, _LONGEST_INTERVAL = 3000, 0.05  # A long run is thinned, but never below 20 samples a second.
_GIF_SIZE, _LONGEST_GIF = (480, 270), 20.0  # Pixels, and seconds of film: small enough to send.
_MURK = (0.08, 0.42, 0.55)  # The window's background, while its camera is under water.
_PACE = 0.1  # Seconds of watching between looks at where the window's camera is.
_PATIENCE = 30.0  # Seconds to wait for a browser, so that a short run is not over before it is opened.
_WIDE_LENS = 0.6  # The window sees a wider angle than a `Camera`, so it stands this much nearer.


@contextlib.contextmanager
def watched(
    arguments: argparse.Namespace,
    sim: Controller,
    bodies: dict[str, int],
    seconds: float,
    view: dict[str, Any],
    encore: Callable[[], None] | None = None,
) -> Iterator[None]:
    """Show and record the steps of the block, which should last about `seconds`.

    Closing the window ends the block, and the files hold what there was. An error or Ctrl-C writes none.
    `view` has options for the `Camera`, which follows the first body. `encore` takes one more step: with
    `--web` and no `--seconds` it is called after the block, unrecorded, for as long as a browser is open.
    """
    with contextlib.ExitStack() as stack:
        with _recorded(arguments, sim, bodies, seconds, view):
            if arguments.web:
                viewer = stack.enter_context(open_viewer(arguments, sim, bodies, view))
            yield
        if encore and arguments.web and not (arguments.seconds or arguments.gui):
            _go_on(viewer, encore)


def _go_on(viewer: Viewer, step: Callable[[], None]) -> None:
    """Keep the page alive. The results are in by now, so Ctrl-C is a normal end."""
    with contextlib.suppress(KeyboardInterrupt):
        if viewer._session.is_watched():
            say("viewer", "It goes on while the page is open. Close that, or press Ctrl-C, for the results.")
        while viewer._session.is_watched():
            step()


@contextlib.contextmanager
def _recorded(
    arguments: argparse.Namespace,
    sim: Controller,
    bodies: dict[str, int],
    seconds: float,
    view: dict[str, Any],
) -> Iterator[None]:
    """Serve the files and the window."""
    body, client, speed = next(iter(bodies.values())), world_of(sim).client, arguments.speed or 1.0
    marks = dict.fromkeys(("waterline", "centers", "forces"), arguments.marks)
    with contextlib.ExitStack() as stack:
        if arguments.csv or arguments.plot:
            step = p.getPhysicsEngineParameters(client)["fixedTimeStep"]
            interval = step * math.floor(min(seconds / _SAMPLES, _LONGEST_INTERVAL) / step + 1e-6)
            recorder = stack.enter_context(Recorder(sim, bodies, interval=interval))
        if arguments.video:
            stack.enter_context(_film(arguments, sim, body, seconds, view | marks))
        if arguments.gui:
            stack.callback(_open_view(sim, body, view, marks, speed).stop)
        try:
            yield
        except Exception:
            if not arguments.gui or p.isConnected(client):
                raise
    if arguments.csv:
        recorder.save_csv(arguments.csv)
    if arguments.plot:
        recorder.plot(arguments.plot)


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


def _film(
    arguments: argparse.Namespace, sim: Controller, body: int, seconds: float, view: dict[str, Any]
) -> Film:
    """Return the film of a run of about `seconds`. `view` has options for the `Camera`."""
    path, is_gif = arguments.video, kind_of(arguments.video) == "gif"
    fps, speed = arguments.fps or usual_fps(path), arguments.speed or 1.0
    if is_gif and not (arguments.speed or arguments.seconds) and seconds > _LONGEST_GIF:
        speed = math.ceil(seconds / _LONGEST_GIF)
        say("note", f"The GIF plays at {speed} times real time. See --seconds and --speed.")
    limits.FILM_FRAMES.check("The number of the film's frames", round(seconds / speed * fps))
    if size := arguments.size or (is_gif and _GIF_SIZE):
        view = view | {"size": size}
    return Camera(sim, body, **view).record(path, fps=fps, speed=speed)


def _open_view(
    sim: Controller, body: int, view: dict[str, Any], marks: dict[str, bool], speed: float
) -> Timer:
    """Aim the window's camera, and return the timer that renews its backdrop."""
    world = world_of(sim)
    subject = Subject(world, body)
    distance = _WIDE_LENS * view.get("distance", DISTANCE * subject.size)
    yaw = math.degrees(view.get("azimuth", AZIMUTH)) + 90.0
    pitch = -math.degrees(view.get("elevation", ELEVATION) + 0.15)
    p.resetDebugVisualizerCamera(distance, yaw, pitch, subject.center.tolist(), world.client)
    sim.show(follow=body, speed=speed, **marks)
    p.configureDebugVisualizer(p.COV_ENABLE_RENDERING, 1, physicsClientId=world.client)
    backdrop = _Backdrop(sim, world.client)
    return Timer(world, _PACE * speed, lambda count: backdrop.renew())


class _Backdrop:
    """While the window's camera is under water: a dark background, and specks that show its motion."""

    def __init__(self, sim: Controller, client: int) -> None:
        self._sim, self._client = sim, client
        self._specks, self._center = -1, np.zeros(3)

    def renew(self) -> None:
        sim, client = self._sim, self._client
        if (camera := window_camera(client)) is None:
            return
        distance = camera[10]
        eye = np.array(camera[11]) - distance * np.array(camera[5])
        water = next((each for each in sim.waters if eye[2] < each.height(eye, sim.time)), None)
        was_under = self._specks >= 0
        if was_under and (water is None or math.dist(eye, self._center) > distance):
            p.removeUserDebugItem(self._specks, client)
            self._specks = -1
        if water is not None and self._specks < 0:
            for stroke in specks(water, 0.0, eye, 2.0 * distance):
                if points := stroke.segments[:, 0].tolist():
                    colors, self._center = [stroke.color] * len(points), eye
                    self._specks = p.addUserDebugPoints(points, colors, 2.0, physicsClientId=client)
        if (is_under := self._specks >= 0) != was_under:
            p.configureDebugVisualizer(rgbBackground=_MURK if is_under else SKY, physicsClientId=client)
