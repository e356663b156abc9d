"""Steps a scene on client 0, and follows its bodies."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np
import pybullet as p

from pybullet_hydro.control.controller import Controller
from pybullet_hydro.core.progress import progress
from pybullet_hydro.geometry.transform import rotation_matrix

_FRAME = 1.0 / 30.0  # Simulated seconds between looks at the bodies.
_FRAMES_PER_REPORT = 30


def step_scene(scene: SimpleNamespace, sim: Controller, bodies: dict[str, int]) -> None:
    scene.control(sim, bodies)
    p.stepSimulation()


def play(
    scene: SimpleNamespace, sim: Controller, bodies: dict[str, int], seconds: float, *, gui: bool = False
) -> tuple[float, dict[str, dict[str, Any]]]:
    """Return the time simulated, which is less if the window is closed, and each body's summary."""
    step = p.getPhysicsEngineParameters()["fixedTimeStep"]
    steps, per_frame = max(1, round(seconds / step)), max(1, round(_FRAME / step))
    tracks = {name: _Track(sim, body) for name, body in bodies.items()}
    done = 0
    with progress(steps) as bar:
        try:
            while done < steps:
                count = min(per_frame, steps - done)
                for _ in range(count):
                    step_scene(scene, sim, bodies)
                done += count
                # A window can be closed at any time, and then there is nothing left to ask.
                with_report = done == steps or (gui and done % (_FRAMES_PER_REPORT * per_frame) == 0)
                for track in tracks.values():
                    track.look(with_report=with_report)
                bar.update(count)
        except Exception:
            if not gui or p.isConnected():
                raise
    return done * step, {name: track.summary(max(done, 1) * step) for name, track in tracks.items()}


class _Track:
    def __init__(self, sim: Controller, body: int) -> None:
        self._sim, self._body, self._max_tilt = sim, body, 0.0
        self._start, orientation = p.getBasePositionAndOrientation(body)
        self._up = rotation_matrix(orientation)[2]
        self.look(with_report=True)

    def look(self, *, with_report: bool) -> None:
        self._position, orientation = p.getBasePositionAndOrientation(self._body)
        cosine = float(rotation_matrix(orientation)[2] @ self._up)
        self._max_tilt = max(self._max_tilt, math.acos(max(-1.0, min(1.0, cosine))))
        if with_report:
            self._volume, self._state = self._sim.report(self._body).volume, self._find_state()

    def summary(self, seconds: float) -> dict[str, Any]:
        distance = math.dist(self._position[:2], self._start[:2])
        return {
            "position": self._position,
            "distance": distance,
            "mean_speed": distance / seconds,
            "max_tilt": self._max_tilt,
            "volume": self._volume,
            "state": self._state if self._volume else "dry",
        }

    def _find_state(self) -> str:
        top = max(p.getAABB(self._body, link)[1][2] for link in range(-1, p.getNumJoints(self._body)))
        surface = np.max([water.height(self._position, self._sim.time) for water in self._sim.waters])
        return "under water" if top < surface else "afloat"
