"""Gives water to each client of someone else's script, and steps those that it sets to real time."""

import argparse
import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pybullet as p

from pybullet_hydro.bullet.api import hook
from pybullet_hydro.cli.output import say
from pybullet_hydro.cli.workers import FirstCall, flood_worker
from pybullet_hydro.control import controller
from pybullet_hydro.core.errors import HydroError
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves
from pybullet_hydro.viewer.viewer import Viewer

# Where the client's id stands among a call's arguments.
_ID_PLACES = {"stepSimulation": 0, "disconnect": 0, "setRealTimeSimulation": 1, "resetSimulation": 1}
_ID_PLACES["getCameraImage"] = 15
_SLACK = 0.1  # Seconds that a real-time client may fall behind the wall clock, or run ahead of it.
_NAP = 0.002


@dataclass
class _Client:
    sim: controller.Controller | None = None
    is_ours: bool = False  # Or else the script attached it.
    due: float | None = None  # In real time: when the next step is, by the wall clock.
    steps: int = 0
    seconds: float = 0.0
    wet_bodies: int = 0
    viewer: Viewer | None = None


class Flood:
    """A client gets its water at its first step or picture under gravity, which tells which way is up.

    With `web`, the options of `--web`, one client at a time is shown in a browser.
    """

    def __init__(
        self,
        level: float,
        waves: tuple[float, float] | None,
        density: float,
        web: argparse.Namespace | None = None,
    ) -> None:
        self._level, self._waves, self._density, self._web = level, waves, density, web
        self._water("z", 9.81)  # So that a sea that cannot be is refused before the script starts.
        self._clients: dict[int, _Client] = {}
        self._served: list[_Client] = []
        # A step is many calls to PyBullet, between which the script must not remove a body.
        # With a lock of our own, two threads could each hold one and wait for the other.
        self._lock = hook.lock
        self.workers = FirstCall(flood_worker, level, waves, density)
        self._ticker: threading.Thread | None = None
        self._has_ended = threading.Event()
        self.has_failed = False

    @contextlib.contextmanager
    def in_force(self) -> Iterator[None]:
        with hook.guarded(self._guard), self.workers.in_each_worker():
            try:
                yield
            finally:
                self._has_ended.set()
                for client in list(self._clients.values()):  # A pause would hold the thread below.
                    if client.viewer is not None:
                        client.viewer.close()
                if self._ticker is not None:
                    self._ticker.join()
                for number in list(self._clients):
                    self._release(number)

    def summaries(self) -> list[dict[str, float]]:
        return [
            {key: getattr(each, key) for key in ("steps", "seconds", "wet_bodies")} for each in self._served
        ]

    def _guard(
        self, name: str, proceed: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        with self._lock:
            if name == "connect":
                number = proceed(*args, **options)
                # A controller with no hook is not told of a disconnection. One that is left under this id
                # would be mistaken for water that the script attached to the new client.
                if (earlier := controller._attached.get(number)) is not None:
                    earlier.detach()
                return number
            if name not in _ID_PLACES:
                return proceed(*args, **options)
            place = _ID_PLACES[name]
            number = args[place] if len(args) > place else options.get("physicsClientId", 0)
            if not p.isConnected(number):
                self._release(number)
                return proceed(*args, **options)
            client = self._clients.setdefault(number, _Client())
            if name == "setRealTimeSimulation" and (args or "enableRealTimeSimulation" in options):
                self._set_real_time(
                    number, client, bool(args[0] if args else options["enableRealTimeSimulation"])
                )
                return proceed(0, number)
            if name == "disconnect":
                self._release(number)
            elif name == "resetSimulation":
                _count_wet(client)
            elif name != "setRealTimeSimulation":
                self._serve(number, client, is_step=name == "stepSimulation")
            return proceed(*args, **options)

    def _serve(self, number: int, client: _Client, *, is_step: bool) -> None:
        parameters = p.getPhysicsEngineParameters(number)
        gravity = [parameters[f"gravityAcceleration{axis}"] for axis in "XYZ"]
        if client.sim is None and any(gravity):
            client.sim = controller._attached.get(number)
            if client.sim is None:
                water = self._water("y" if -gravity[1] > abs(gravity[2]) else "z", math.hypot(*gravity))
                client.sim, client.is_ours = controller.attach(water, client=number), True
                client.sim.show()
            self._served.append(client)
            if self._web is not None and not any(each.viewer for each in self._clients.values()):
                from pybullet_hydro.cli.output_options import open_viewer  # Slow to import.

                client.viewer = open_viewer(self._web, client.sim, {}, waits=len(self._served) == 1)
        if is_step:
            client.steps += 1
            client.seconds += parameters["fixedTimeStep"]
            if client.due is not None:  # The script's own steps count too.
                now = time.perf_counter()
                client.due = min(max(client.due, now - _SLACK), now + _SLACK) + parameters["fixedTimeStep"]

    def _water(self, up: str, gravity: float) -> Water:
        height, period = self._waves or (0.0, 0.0)
        if not height:
            return Water(self._level, density=self._density, up=up)
        sea = Waves.jonswap(height, period, spreading=10, ramp=period, level=self._level, gravity=gravity)
        return Water(sea, density=self._density, up=up)

    def _release(self, number: int) -> None:
        if (client := self._clients.pop(number, None)) is not None:
            _count_wet(client)
            if client.viewer is not None:
                client.viewer.close()
            if client.sim is not None and client.is_ours:
                client.sim.detach()

    def _set_real_time(self, number: int, client: _Client, is_on: bool) -> None:
        """PyBullet's own real-time steps would pass the water by, so a thread of ours makes them."""
        if is_on and self._ticker is None:
            _warm_up()
            self._ticker = threading.Thread(target=self._tick, name="pybullet-hydro", daemon=True)
            self._ticker.start()
        if is_on and client.due is None:  # Its shapes too are prepared in the script's own time.
            self._serve(number, client, is_step=False)
            if client.sim is not None and client.is_ours:
                controller.world_of(client.sim, check=False).refresh()
        client.due = (client.due or time.perf_counter()) if is_on else None

    def _tick(self) -> None:
        while not self._has_ended.wait(_NAP):
            for number, client in list(self._clients.items()):
                # The script gets its turn, however slow the steps are.
                end = time.perf_counter() + 10.0 * _NAP
                while self._step_if_due(number, client) and time.perf_counter() < end:
                    pass

    def _step_if_due(self, number: int, client: _Client) -> bool:
        with self._lock:
            if (
                client.due is None
                or client.due > time.perf_counter()
                or self._clients.get(number) is not client
            ):
                return False
            try:
                p.stepSimulation(number)
            except (HydroError, p.error) as error:
                client.due = None
                if p.isConnected(number):  # Or else its window was closed.
                    self.has_failed = True
                    say("error", f"Real time has stopped. {error}")
            return True


def _count_wet(client: _Client) -> None:
    if client.sim is not None:  # The script may have detached it, or disconnected its client.
        tracked_bodies = controller.world_of(client.sim, check=False).registry.bodies.values()
        client.wet_bodies = max(client.wet_bodies, sum(each.has_been_wet for each in tracked_bodies))


def _warm_up() -> None:
    """Load or compile the kernels while the script waits, so that it loses no real time to them."""
    client = hook.original("connect")(p.DIRECT)
    try:
        p.setGravity(0, 0, -9.81, client)
        box = p.createCollisionShape(p.GEOM_BOX, halfExtents=(0.5, 0.5, 0.5), physicsClientId=client)
        p.createMultiBody(500.0, box, physicsClientId=client)
        with controller.attach(client=client) as sim:
            sim.apply()
    finally:
        hook.original("disconnect")(client)
