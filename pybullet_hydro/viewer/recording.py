"""Keeps the frames that are drawn, and writes them as one HTML file that plays with no Python."""

import viser

from pybullet_hydro.core.errors import warn
from pybullet_hydro.viewer.page import recorded_page

FRAME = 1.0 / 30.0  # Seconds.
_MOST_FRAMES = 3600  # Two minutes, which take some 200 MB of memory here and in the browser.


class Recording:
    """It starts from the scene as it was last drawn, and plays `speed` times as fast as the simulation."""

    def __init__(self, server: viser.ViserServer, speed: float) -> None:
        self._serializer, self._speed = server.get_scene_serializer(), speed
        self._frames, self._since_frame = 0, 0.0
        self._page = b""

    @property
    def is_running(self) -> bool:
        return not self._page

    def take_step(self, seconds: float) -> bool:
        """Note a step of this length, and return whether a frame is to be drawn after it."""
        self._since_frame += seconds / self._speed
        if self._since_frame + 0.5 * seconds / self._speed < FRAME:
            return False
        if self._frames == _MOST_FRAMES:
            self.finish()
            warn(
                f"The recording has stopped at its limit of {_MOST_FRAMES} frames. "
                "For a longer run, give record a greater speed."
            )
            return False
        self._serializer.insert_sleep(self._since_frame)
        self._frames, self._since_frame = self._frames + 1, 0.0
        return True

    def finish(self) -> bytes:
        if self.is_running:
            self._serializer.insert_sleep(FRAME)  # So that the last frame is seen.
            self._page = recorded_page(self._serializer.as_html())
            del self._serializer
        return self._page
