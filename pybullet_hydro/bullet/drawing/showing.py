"""Implements `Controller.show`: redraws the window after steps, and paints water into camera images."""

import time
from typing import Any

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.api import hook
from pybullet_hydro.bullet.drawing.camera_overlay import paint
from pybullet_hydro.bullet.drawing.overlays import Marks, Simulation, strokes
from pybullet_hydro.bullet.drawing.subject import Subject
from pybullet_hydro.bullet.drawing.visual_bodies import Prop
from pybullet_hydro.bullet.drawing.window import Window, window_camera
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.render.frame import Frame

_FRAME = 1.0 / 30.0  # Seconds on the wall clock.
_DRAWING_SHARE = 1 / 3  # Of the time, at most. A slow renderer gets its water less often.
_SLACK = 0.25  # Seconds behind the wall clock that are made up, as after a slow frame.
_LEAST_SLEEP = 0.002  # A shorter one would mostly oversleep.
_VISIBILITY = 8.0  # Metres, as in clear coastal water; more for a larger subject, so that its keel shows.

_drawings: dict[int, "_Drawing"] = {}


def show(sim: Simulation, world: World, body: int | None, marks: Marks, speed: float | None) -> None:
    """Start drawing a world, or change the body that is followed, the marks and the pace."""
    drawing = _drawings.get(world.client)
    if drawing is None:
        drawing = _drawings[world.client] = _Drawing(sim, world)
        hook.paint_images(world.client, drawing.paint)
        if drawing.window is not None:
            hook.watch(world.client, drawing.after_step)
    drawing.subject, drawing.marks = Subject(world, body), marks
    drawing.renew_window()
    drawing.set_pace(speed)


def erase(world: World) -> None:
    if (drawing := _drawings.pop(world.client, None)) is not None:
        drawing.erase()


def has_window(client: int) -> bool:
    return p.getConnectionInfo(client)["connectionMethod"] != p.DIRECT


class _Drawing:
    subject: Subject
    marks: Marks

    def __init__(self, sim: Simulation, world: World) -> None:
        self._sim, self._world = sim, world
        self.window = Window(world.client) if has_window(world.client) else None
        self._label: Prop | None = None  # An empty body, whose id marks water in segmentation masks.
        self._next_frame = self._next_aim = self._due = 0.0
        self._speed: float | None = None

    def set_pace(self, speed: float | None) -> None:
        """The pace counts from now, or the first steps would hurry to make up for lost time."""
        self._speed, self._due = speed, time.perf_counter()

    def after_step(self) -> None:
        if (start := time.perf_counter()) >= self._next_frame:
            self.renew_window()
            self._next_frame = start + max(_FRAME, (time.perf_counter() - start) / _DRAWING_SHARE)
        elif start >= self._next_aim and self.window is not None:  # This waits for no frame.
            self.subject.update()
            self.window.aim(self.subject)
            self._next_aim = start + _FRAME
        if self._speed is not None:
            now = time.perf_counter()
            self._due = max(self._due + float(self._world.clock["step"][0]) / self._speed, now - _SLACK)
            if self._due > now + _LEAST_SLEEP:
                time.sleep(self._due - now)

    def renew_window(self) -> None:
        if self.window is not None:
            self.subject.update()
            self.window.draw(self.subject, strokes(self._sim, self.subject, self.marks, x_ray=False))

    def paint(self, image: tuple[Any, ...], call: dict[str, Any]) -> tuple[Any, ...]:
        """Return what `getCameraImage` would, if it could see the water."""
        (width, height, *layers), client = image, self._world.client
        lenses: Any = call.get("viewMatrix"), call.get("projectionMatrix")
        if lenses[0] is None or lenses[1] is None:
            if (camera := window_camera(client)) is None:
                return image
            lenses = camera[2:4]
        if not width * height or not all(
            abs(np.linalg.det(np.reshape(each, (4, 4)))) > 0.0 for each in lenses
        ):
            return image
        self.subject.update()
        colors = np.array(layers[0], np.uint8).reshape(height, width, 4)
        depths = np.array(layers[1], np.float32).reshape(height, width)
        frame = Frame.of(colors, depths, lenses[0], lenses[1], self._world.up)
        lines, visibility = strokes(self._sim, self.subject, self.marks), max(_VISIBILITY, self.subject.size)
        covered, mask = paint(frame, self.subject, lines, visibility=visibility, sky=False), layers[2]
        if not call.get("flags", 0) & p.ER_NO_SEGMENTATION_MASK:
            if self._label is None or not self._label.exists:
                self._label = Prop(client)
            mask = np.array(mask, np.int32).reshape(height, width)
            mask[covered] = self._label.body
        if not isinstance(layers[0], np.ndarray):  # PyBullet was built without NumPy.
            return width, height, *(tuple(np.ravel(each).tolist()) for each in (colors, depths, mask))
        return width, height, colors, depths, mask

    def erase(self) -> None:
        for drawn in (self.window, self._label):
            if drawn is not None:
                drawn.erase()
