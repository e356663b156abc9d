"""Keeps PyBullet's window up to date: the waters, the lines, and a camera that follows."""

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.drawing.subject import Subject
from pybullet_hydro.bullet.drawing.visual_bodies import Prop
from pybullet_hydro.bullet.drawing.water_surface import Sheet
from pybullet_hydro.fluids.axes import to_world
from pybullet_hydro.render.strokes import Stroke

_LINE_WIDTH = 2.0  # Pixels.
_MOST_LINES = 2000
_NOWHERE = (0.0, 0.0, 0.0)
_YAW, _PITCH = 50.0, -35.0  # PyBullet's initial camera angles [deg].
_FIRST_DISTANCE = 5.0  # And its initial distance, from the origin [m].
_DISTANCE = 1.5  # In lengths of the body.
_SLOW_FRAME = 0.025  # Seconds. A graphics card keeps up with a screen of 60 Hz, and software OpenGL does not.
_NO_FEATURE = 1000
_ORNAMENTS = (
    p.COV_ENABLE_SHADOWS,
    p.COV_ENABLE_RGB_BUFFER_PREVIEW,
    p.COV_ENABLE_DEPTH_BUFFER_PREVIEW,
    p.COV_ENABLE_SEGMENTATION_MARK_PREVIEW,
)


def window_camera(client: int) -> tuple[Any, ...] | None:
    """Return `getDebugVisualizerCamera()`, or None. PyBullet reads client 0, whatever id it is given."""
    camera = p.getDebugVisualizerCamera() if client == 0 else None
    return camera if camera is not None and camera[10] > 0.0 else None


class Window:
    def __init__(self, client: int) -> None:
        self._client = client
        self._sheets: list[Sheet] = []
        self._lines: list[int] = []
        self._used = 0
        # `resetSimulation` removes the lines and this body alike, so its absence shows that they are gone.
        self._witness: Prop | None = None
        self._target: Sequence[float] | None = None  # Where `aim` last left the camera.
        self._seen: Sequence[float] | None = None  # Where the window last said it was.
        self._has_let_go = False
        if _frame_time(client) > _SLOW_FRAME:
            for ornament in _ORNAMENTS:
                p.configureDebugVisualizer(ornament, 0, physicsClientId=client)

    def draw(self, subject: Subject, strokes: list[Stroke]) -> None:
        waters, now = subject.waters()
        for sheet in [each for each in self._sheets if not any(each.water is water for water in waters)]:
            sheet.erase()
            self._sheets.remove(sheet)
        for water in waters:
            if not any(each.water is water for each in self._sheets):
                self._sheets.append(Sheet(self._client, water))
        for sheet in self._sheets:
            sheet.draw(subject.center, subject.size, now)
        self._draw_lines(strokes, subject.world.up)
        self.aim(subject)

    def aim(self, subject: Subject) -> None:
        """Keep the camera on the subject: on one that was not named, only until it is aimed elsewhere."""
        camera = window_camera(self._client)  # As the user left it.
        is_unused = camera is None or camera[10:] == (_FIRST_DISTANCE, _NOWHERE)
        if subject.body is not None:
            self._has_let_go = True  # For a later `show` that names none.
        elif camera is None or subject.tracked is None or not self._has_camera(camera[11], is_unused):
            return
        yaw, pitch, distance = camera[8:11] if camera else (_YAW, _PITCH, _FIRST_DISTANCE)
        distance = _DISTANCE * subject.size if is_unused else distance
        self._target = to_world(subject.target(distance), subject.world.up).tolist()
        p.resetDebugVisualizerCamera(distance, yaw, pitch, self._target, self._client)

    def _has_camera(self, target: Sequence[float], is_unused: bool) -> bool:
        """Return whether the camera is as `aim` left it. The window takes an order only at its next frame."""
        before, self._seen = self._seen, target
        is_ours = is_unused if self._target is None else _is_same(target, self._target)
        self._has_let_go |= not is_ours and target != before
        return is_ours and not self._has_let_go

    def erase(self) -> None:
        while self._sheets:
            self._sheets.pop().erase()
        if self._witness is not None and self._witness.exists:
            for line in self._lines:
                p.removeUserDebugItem(line, self._client)
            self._witness.erase()
        self._lines, self._used, self._witness = [], 0, None

    def _draw_lines(self, strokes: list[Stroke], up: str) -> None:
        """Moving a line is quick, but a new one waits for a frame. So lines are kept, and made in batches."""
        client = self._client
        lines = [(*ends, each.color) for each in strokes for ends in to_world(each.segments, up).tolist()]
        lines = [line for line in lines[:_MOST_LINES] if np.isfinite(line).all()]
        if not lines and not self._used:
            return
        if self._witness is None or not self._witness.exists:
            self._lines, self._used, self._witness = [], 0, Prop(client)
        if len(lines) > len(self._lines):
            p.configureDebugVisualizer(p.COV_ENABLE_RENDERING, 0, physicsClientId=client)
            while len(self._lines) < 1.25 * len(lines):
                self._lines.append(p.addUserDebugLine(_NOWHERE, _NOWHERE, physicsClientId=client))
            p.configureDebugVisualizer(p.COV_ENABLE_RENDERING, 1, physicsClientId=client)
        spare, self._used = [(_NOWHERE,) * 3] * (self._used - len(lines)), len(lines)
        for item, line in zip(self._lines, lines + spare, strict=False):
            p.addUserDebugLine(*line, _LINE_WIDTH, replaceItemUniqueId=item, physicsClientId=client)


def _is_same(point: Sequence[float], other: Sequence[float]) -> bool:
    """The window keeps single precision."""
    return math.dist(point, other) <= 1e-6 * (1.0 + math.hypot(*other))


def _frame_time(client: int) -> float:
    """Return the seconds that the window takes for a frame. A call that configures it waits for one."""
    spans = []
    for _ in range(3):
        start = time.perf_counter()
        p.configureDebugVisualizer(_NO_FEATURE, 0, physicsClientId=client)
        spans.append(time.perf_counter() - start)
    return sorted(spans)[1]
