"""What a `Viewer` does after each step: obey the browsers, draw a frame if one is due, and keep the pace.

viser's own thread only ever calls `_count_browsers` and `Pacer.ask`. All else, and so every call to PyBullet,
runs on the thread that steps.
"""

import math
import threading
import time

import viser

from pybullet_hydro.bullet.api import hook
from pybullet_hydro.control.controller import Controller, world_of
from pybullet_hydro.core.errors import HydroError
from pybullet_hydro.viewer.pacing import Pacer
from pybullet_hydro.viewer.panel import Panel
from pybullet_hydro.viewer.recording import FRAME, Recording
from pybullet_hydro.viewer.scene import Scene
from pybullet_hydro.viewer.server import Server

_SHARE = 0.18  # Of the wall clock, at most, for drawing. A world that costs more gets fewer frames.
_MOST_CREDIT = 0.05  # Seconds of drawing that can be saved up, so that one slow frame delays no others.
_PANEL_INTERVAL, _TIDY_INTERVAL = 0.1, 1.0  # Seconds.
_RELOAD = 3.0  # Seconds for which the last browser still counts after it has gone, since it may be reloading.
_LAST_WORDS = 0.5  # Seconds that closing waits, at most, for the last frame to be sent.


class Session:
    """Attributes:
    has_browser: Set once the first browser has come.
    is_always_paced: Whether steps keep to the pace even with no browser.
    """

    def __init__(self, sim: Controller, body: int | None, host: str, port: int) -> None:
        self._sim, self._world, self.pacer = sim, world_of(sim), Pacer()
        self.has_browser, self.is_closed = threading.Event(), False
        self.is_always_paced = self._is_active = False
        self._watched_until = self._next_frame = self._next_panel = self._next_tidy = 0.0
        self._credit, self._credited_at = _MOST_CREDIT, time.perf_counter()
        self._recording: Recording | None = None
        self._is_browsers_recording = False
        self._drawing = threading.RLock()  # Against `close` from another thread.
        self.server = Server(host, port)
        try:
            self.scene = Scene(self.server, sim, self._world, body)
            self.panel = Panel(self.server.gui, sim, self.scene, self.pacer, self._record_for_browser)
            self.update()
        except BaseException:
            self.server.stop()
            raise
        self.server.on_client_connect(self._count_browsers)
        self.server.on_client_disconnect(self._count_browsers)
        hook.watch(self._world.client, self._after_step)

    def pace_always(self) -> None:
        self.is_always_paced = self._is_active = True

    def update(self) -> None:
        world_of(self._sim)
        self._obey()
        self._draw(with_panel=True)

    def start_recording(self, speed: float) -> Recording:
        if self._recording is not None:
            raise HydroError("This Viewer is recording already. End that recording first.")
        self.update()
        self._recording, self._is_active = Recording(self.server, speed), True
        return self._recording

    def stop_recording(self, recording: Recording) -> bytes:
        self._recording = None
        return recording.finish()

    def close(self) -> None:
        with self._drawing:
            if self.is_closed:
                return
            self.is_closed = True
        self.pacer.wake()
        hook.stop_watching(self._world.client, self._after_step)
        self._world.mounts.overrides.clear()
        self.server.finish_sending(_LAST_WORDS)
        self.server.stop()

    async def _count_browsers(self, _: viser.ClientHandle) -> None:
        self._watched_until = math.inf if self.server.get_clients() else time.perf_counter() + _RELOAD
        self._is_active = True
        self.has_browser.set()

    def _after_step(self) -> None:
        if not self._is_active:
            return
        pacer, step = self.pacer, float(self._world.clock["step"][0])
        if self._recording is not None and self._recording.is_running and self._recording.take_step(step):
            self._draw(with_panel=False)
        if not self.is_watched():
            self._rest()
            if not self.is_always_paced:
                return
        pacer.take_step(step)
        is_stale = True
        while not self.is_closed:
            is_stale |= self._obey()
            if self.is_watched():
                if is_stale and pacer.is_paused:
                    self._draw(with_panel=True)
                elif is_stale:
                    self._draw_if_due()
                is_stale = False
            else:
                self._rest()
            if not pacer.must_wait():
                break
            pacer.wait()

    def is_watched(self) -> bool:
        return time.perf_counter() < self._watched_until

    def _rest(self) -> None:
        """With no browser left, nothing could undo what one has set."""
        self.pacer.is_paused = False
        self._world.mounts.overrides.clear()
        if self._is_browsers_recording:
            self._record_for_browser()
        self._is_active = self.is_always_paced or self._recording is not None
        if self.is_watched():  # One came just now, and its note has been overwritten.
            self._is_active = True

    def _obey(self) -> bool:
        """Do what browsers have asked for, and return whether there was anything."""
        requests = self.pacer.requests
        if not requests:
            return False
        with self._drawing:
            self.scene.subject.update()
            while requests and not self.is_closed:
                requests.popleft()()
        self._next_panel = 0.0
        return True

    def _draw_if_due(self) -> None:
        start = time.perf_counter()
        if start < self._next_frame:
            return
        self._credit = min(self._credit + _SHARE * (start - self._credited_at), _MOST_CREDIT)
        used = time.thread_time()  # Not the wall clock, or a busy machine would count against us.
        is_recording = self._recording is not None and self._recording.is_running
        self._draw(with_panel=start >= self._next_panel, with_scene=not is_recording)
        # A frame that loads a large mesh is not paid back for longer than a second.
        self._credit = max(self._credit - (time.thread_time() - used), -_SHARE)
        self._credited_at = start
        self._next_frame = max(self._next_frame + FRAME, start - FRAME, start - self._credit / _SHARE)

    def _draw(self, *, with_panel: bool, with_scene: bool = True) -> None:
        with self._drawing:
            if self.is_closed:
                return
            now = time.perf_counter()
            with self.server.atomic():
                self.scene.subject.update()
                if with_panel:  # First, since its sliders may change the sea.
                    self._next_panel = now + _PANEL_INTERVAL - 0.5 * FRAME
                    self.panel.draw(is_recording=self._is_browsers_recording)
                if with_scene:
                    self.scene.draw()
            self.server.flush()
            if now >= self._next_tidy:
                self._next_tidy = now + _TIDY_INTERVAL
                self.server.tidy()

    def _record_for_browser(self) -> None:
        """Start a recording, or end it and offer it for download. The program's own is left alone."""
        if self._recording is None:
            self._recording, self._is_browsers_recording = Recording(self.server, 1.0), True
        elif self._is_browsers_recording:
            page, self._is_browsers_recording = self.stop_recording(self._recording), False
            self.server.send_file_download("recording.html", page, save_immediately=True)
