"""Keeps PyBullet's window up to date: the waters, the lines, and a camera that follows."""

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
_DISTANCE = 1.5  # In lengths of the body.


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

    def draw(self, subject: Subject, strokes: list[Stroke]) -> None:
        waters, time = subject.waters()
        for sheet in [each for each in self._sheets if not any(each.water is water for water in waters)]:
            sheet.erase()
            self._sheets.remove(sheet)
        for water in waters:
            if not any(each.water is water for each in self._sheets):
                self._sheets.append(Sheet(self._client, water))
        for sheet in self._sheets:
            sheet.draw(subject.center, subject.size, time)
        self._draw_lines(strokes, subject.world.up)
        if subject.body is not None:
            camera = window_camera(self._client)  # As the user left it.
            yaw, pitch, distance = camera[8:11] if camera else (_YAW, _PITCH, _DISTANCE * subject.size)
            target = to_world(subject.target(distance), subject.world.up).tolist()
            p.resetDebugVisualizerCamera(distance, yaw, pitch, target, self._client)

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
