"""Draws an episode in a world of its own, so that drawing changes nothing and shows one vehicle alone."""

import cmath
import math
import time
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.bullet.api.display import BACKGROUND, display_problem
from pybullet_hydro.bullet.drawing.window import window_camera
from pybullet_hydro.core.errors import InputError, warn
from pybullet_hydro.core.vectors import get3
from pybullet_hydro.envs.fleet import Fleet
from pybullet_hydro.envs.member import Episode, launched
from pybullet_hydro.envs.scenery import Scenery
from pybullet_hydro.envs.setup import Setup, disconnect
from pybullet_hydro.envs.task import Mark
from pybullet_hydro.render.frame import Pixels
from pybullet_hydro.render.strokes import Color

RENDER_MODES = ["human", "rgb_array"]
_SIZE = (480, 320)
_DISTANCE = 3.0  # In vehicle lengths, and at least this many metres.
_WIDE_LENS = 0.6  # The window's camera sees a wider angle, so it stands nearer.
_ASIDE, _ELEVATION = 0.35, 0.28  # The camera looks over the vehicle's shoulder [rad].

_Size = float | tuple[float, float, float]  # A ball's radius, or a box's half sides.
_Look = tuple[_Size, Color]


class Stage:
    """Its client is connected when it is first needed."""

    def __init__(self, setup: Setup, mode: str | None) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise InputError(f'render_mode must be "rgb_array", "human" or None, not {mode!r:.80}.')
        rate = 1.0 / setup.seconds
        self.metadata = {"render_fps": round(rate) if math.isclose(rate, round(rate)) else rate}
        self._setup, self._mode, self._next_frame = setup, mode, 0.0
        self._sim: hydro.Controller | None = None
        self._close: Callable[[], None] = lambda: None
        self._marks: list[tuple[_Look, int]] = []  # What each looks like, and its body.
        self._shapes: dict[_Look, int] = {}  # PyBullet never frees one, so they are used again.
        self._episode: Episode | None = None

    def picture(self, fleet: Fleet, index: int) -> Pixels | None:
        fleet.require_begun()
        if self._mode != "rgb_array":
            return None
        sim = self._sim or self._open(p.connect(p.DIRECT))
        azimuth = self._arrange(sim, fleet, index)
        return hydro.Camera(
            sim,
            self._body,
            size=_SIZE,
            distance=self._distance,
            azimuth=azimuth,
            elevation=_ELEVATION,
            smooth=False,
        ).image()

    def follow(self, fleet: Fleet) -> None:
        """Show the first vehicle in the window, no faster than real time."""
        if self._mode != "human":
            return
        try:
            if self._sim is None and (problem := display_problem()):
                raise hydro.HydroError(f"it needs {problem}")
            self._show(self._sim or self._open(p.connect(p.GUI, options=BACKGROUND)), fleet)
        except (p.error, hydro.HydroError) as error:  # A closed window must not end a long run.
            self._mode = None
            warn(f'render_mode="human" shows nothing: {str(error).rstrip(".")}. Try "rgb_array".')
        time.sleep(max(self._next_frame - time.monotonic(), 0.0))
        self._next_frame = time.monotonic() + self._setup.seconds

    def close(self) -> None:
        self._close()

    def _open(self, client: int) -> hydro.Controller:
        for feature in (p.COV_ENABLE_GUI, p.COV_ENABLE_SHADOWS):
            p.configureDebugVisualizer(feature, 0, physicsClientId=client)
        self._sim = self._setup.attach(client)
        self._close = weakref.finalize(self, disconnect, self._sim)
        vehicle = launched(self._setup, self._sim)
        self._scenery = Scenery(self._sim, np.zeros(3), {})
        self._body, self._distance = vehicle.body, _DISTANCE * max(vehicle.length, 1.0)
        return self._sim

    def _show(self, sim: hydro.Controller, fleet: Fleet) -> None:
        is_new, azimuth = self._episode is not fleet.members[0].episode, self._arrange(sim, fleet, 0)
        # Otherwise `show` follows from where the user has dragged the camera, if the window tells that.
        can_follow = window_camera(sim.client) is not None
        if is_new or not can_follow:
            yaw, pitch = math.degrees(azimuth) + 90.0, -math.degrees(_ELEVATION)
            target = fleet.state.position[0].tolist()
            p.resetDebugVisualizerCamera(_WIDE_LENS * self._distance, yaw, pitch, target, sim.client)
        sim.show(follow=self._body if can_follow else None)

    def _arrange(self, sim: hydro.Controller, fleet: Fleet, index: int) -> float:
        """Copy one vehicle and its episode here, and return the azimuth at which the camera should stand."""
        member, source, client = fleet.members[index], fleet.sim.client, sim.client
        body, marks = member.vehicle.body, fleet.task.marks(fleet.goals[index])
        if self._episode is not member.episode:
            self._episode, sim.waters = member.episode, member.episode.water
            self._scenery.arrange(member.episode.props, member.episode.water, None)
        sim.time = float(fleet.steps[index]) * self._setup.seconds
        for ours, theirs in zip(
            [self._body, *self._scenery.loose], [body, *member.scenery.loose], strict=True
        ):
            position, orientation = p.getBasePositionAndOrientation(theirs, source)
            p.resetBasePositionAndOrientation(ours, (position - member.origin).tolist(), orientation, client)
        sim.reset(self._body)  # Nothing steps here, so a tether is laid out anew.
        for joint in range(p.getNumJoints(body, source)):
            if angles := p.getJointStateMultiDof(body, joint, source)[0]:
                p.resetJointStateMultiDof(self._body, joint, angles, physicsClientId=client)
        self._place(client, marks)
        if not marks:
            return member.episode.start.heading + math.pi + _ASIDE
        # It looks at a point beyond the mark, so as not to swing about when the vehicle is on it.
        mark, here = complex(*marks[0].position[:2]), complex(*fleet.state.position[index, :2])
        beyond = mark + cmath.rect(2.0 * self._distance, cmath.phase(mark))
        return cmath.phase(here - beyond) + _ASIDE

    def _place(self, client: int, marks: list[Mark]) -> None:
        looks = [_look_of(mark) for mark in marks]
        if looks != [look for look, _ in self._marks]:
            for _, body in self._marks:
                p.removeBody(body, physicsClientId=client)
            shapes = [self._shape(client, *look) for look in looks]
            bodies = [p.createMultiBody(0.0, -1, shape, physicsClientId=client) for shape in shapes]
            self._marks = list(zip(looks, bodies, strict=True))
        for mark, (_, body) in zip(marks, self._marks, strict=True):
            turn = p.getQuaternionFromEuler((0.0, 0.0, mark.heading))
            p.resetBasePositionAndOrientation(body, list(mark.position), turn, client)

    def _shape(self, client: int, size: _Size, color: Color) -> int:
        if (size, color) not in self._shapes:
            form: dict[str, Any] = {"shapeType": p.GEOM_SPHERE, "radius": size}
            if isinstance(size, tuple):
                form = {"shapeType": p.GEOM_BOX, "halfExtents": size}
            self._shapes[size, color] = p.createVisualShape(
                **form, rgbaColor=(*color, 1.0), physicsClientId=client
            )
        return self._shapes[size, color]


def _look_of(mark: Mark) -> _Look:
    size = np.asarray(mark.size, float)
    return get3(size) if size.ndim else float(size), get3(mark.color)
