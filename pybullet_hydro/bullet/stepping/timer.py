"""Calls a function at even intervals of simulated time, however the client is stepped."""

import math
from collections.abc import Callable

from pybullet_hydro.bullet.api import hook
from pybullet_hydro.bullet.world.world import World


class Timer:
    """Calls `tick(count)` after the step nearest to each multiple of `interval`; with zero, after every step.

    `count` is how many multiples that step passed. Steps are added up, since the water's clock can be set.
    """

    def __init__(self, world: World, interval: float, tick: Callable[[int], None]) -> None:
        self._world, self._interval, self._tick = world, interval, tick
        self._left = interval
        hook.watch(world.client, self._after_step)

    def stop(self) -> None:
        hook.stop_watching(self._world.client, self._after_step)

    def _after_step(self) -> None:
        step = float(self._world.clock["step"][0])
        self._left -= step
        if not self._interval:
            self._tick(1)
        elif self._left < 0.5 * step:
            count = max(1, math.ceil((0.5 * step - self._left) / self._interval))
            self._left += count * self._interval
            self._tick(count)
