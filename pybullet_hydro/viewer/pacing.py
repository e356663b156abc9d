"""Holds the stepping thread to the wall clock, pauses it, and hands it what browsers ask for."""

import collections
import math
import threading
import time
from collections.abc import Callable

_LAG = 0.25  # Seconds on the wall clock that are made up after a slow step. More than that is let go.
_LEAST_SLEEP = 0.004  # A shorter one costs more than it evens out.
_LOOK = 0.1  # Seconds between looks at the clock while waiting, which also lets Ctrl-C through on Windows.
_MOST_REQUESTS = 1000  # While nothing steps, the oldest are dropped.


class Pacer:
    """Attributes:
    speed: Simulated seconds for each on the wall clock; infinity for no limit.
    """

    def __init__(self) -> None:
        self.speed, self.is_paused = 1.0, False
        self._steps_allowed, self._due = 0, -math.inf
        self.requests: collections.deque[Callable[[], None]] = collections.deque(maxlen=_MOST_REQUESTS)
        self._woken = threading.Event()

    def ask(self, request: Callable[[], None]) -> None:
        """From any thread: have the stepping thread call this after its next step, or now if it waits."""
        self.requests.append(request)
        self._woken.set()

    def wake(self) -> None:
        self._woken.set()

    def allow_step(self) -> None:
        self._steps_allowed += self.is_paused
        self.is_paused = True

    def take_step(self, seconds: float) -> None:
        """Note that a step of this length has been taken."""
        now = time.perf_counter()
        if self._due == -math.inf:
            self._due = now
        self._due = max(self._due + seconds / self.speed, now - _LAG)

    def must_wait(self) -> bool:
        if not self.is_paused:
            self._steps_allowed = 0
            return self.speed < math.inf and self._due - time.perf_counter() > _LEAST_SLEEP
        self._due = -math.inf
        if not self._steps_allowed:
            return True
        self._steps_allowed -= 1
        return False

    def wait(self) -> None:
        """Sleep until the next step is due or a browser asks for something, but not for long."""
        self._woken.wait(_LOOK if self.is_paused else min(self._due - time.perf_counter(), _LOOK))
        self._woken.clear()
