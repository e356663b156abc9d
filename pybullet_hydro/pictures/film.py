"""Takes pictures as the simulation is stepped, and hands them to a writer."""

import os
from collections.abc import Callable
from types import TracebackType

import pybullet as p

from pybullet_hydro.bullet.stepping.timer import Timer
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core import limits
from pybullet_hydro.core.errors import HydroError
from pybullet_hydro.pictures.writers import writer_for
from pybullet_hydro.render.frame import Pixels


class Film:
    """A context manager, from `Camera.record`. After an error or Ctrl-C it leaves an older film as it was."""

    def __init__(
        self,
        world: World,
        shoot: Callable[[], Pixels],
        path: str | os.PathLike[str],
        fps: float,
        speed: float,
    ) -> None:
        self._world, self._shoot, self._interval = world, shoot, speed / fps
        step = p.getPhysicsEngineParameters(world.client)["fixedTimeStep"]
        limits.FRAMES_IN_A_STEP.check(
            "The number of a film's frames in one time step", round(step / self._interval)
        )
        self._writer = writer_for(path, fps)
        self._has_begun = False

    def __enter__(self) -> "Film":
        if self._has_begun:
            raise HydroError("This film has been made. Call record again for another.")
        try:
            self._take(1)
        except BaseException:
            self._writer.discard()
            raise
        self._timer = Timer(self._world, self._interval, self._take)
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            self._timer.stop()
            if kind is None:
                self._writer.finish()
        finally:
            self._writer.discard()

    def _take(self, count: int) -> None:
        """A step that is longer than a frame gives the same picture several times."""
        pixels = self._shoot()
        for _ in range(count):
            self._writer.add(pixels)
        self._has_begun = True
