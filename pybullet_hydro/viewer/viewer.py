"""`Viewer`: a world in a browser or a notebook."""

import contextlib
import html
import math
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pybullet_hydro.control.arguments import tracked_body
from pybullet_hydro.control.controller import Controller, world_of
from pybullet_hydro.core.checks import named_options, positive
from pybullet_hydro.core.errors import HydroError, InputError
from pybullet_hydro.core.extras import require
from pybullet_hydro.core.files import writable_path, write_atomically

if TYPE_CHECKING:
    from pybullet_hydro.viewer.session import Session

_INLINE_HEIGHT = 560  # Pixels.


@named_options
class Viewer:
    """Shows a world in a browser, at `url`, or inline in a notebook. As a context manager it closes on exit.

    It works between the steps of your own loop. While a browser is open, it draws 30 frames a second and
    holds the steps to `speed`. While none is, it does nothing. It needs the extra `web`.

    Args:
        sim: The controller.
        follow: The body for the camera to keep to, in the waters that it feels. By default the first
            free one.
        host: The address to listen on. With any but loopback, whoever can reach it can watch and steer.
        port: If it is busy, the next free one is taken. 0 is any free one.
    """

    def __init__(
        self, sim: Controller, *, follow: int | None = None, host: str = "127.0.0.1", port: int = 8080
    ) -> None:
        if not isinstance(sim, Controller):
            raise InputError(
                "A Viewer takes the controller that attach returned, or an environment's "
                f"env.unwrapped.sim, not {sim!r:.80}."
            )
        require("viser", "Viewer", "web")
        from pybullet_hydro.viewer.session import Session

        body = None if follow is None else tracked_body(world_of(sim), follow, None).body
        self._session = Session(sim, body, host, port)

    @property
    def url(self) -> str:
        """The address to open in a browser."""
        return self._session.server.url

    @property
    def speed(self) -> float:
        """Simulated seconds for each real one while a browser is open: 1 at first, or up to `math.inf`."""
        return self._session.pacer.speed

    @speed.setter
    def speed(self, value: float) -> None:
        is_unlimited = isinstance(value, float) and value == math.inf
        self._session.pacer.speed = math.inf if is_unlimited else positive("Viewer: speed", value)

    def update(self) -> None:
        """Draw the world as it is now. Steps do that by themselves; call it after a change with no step."""
        self._open_session().update()

    @contextlib.contextmanager
    @named_options
    def record(self, path: str | os.PathLike[str], *, speed: float = 1.0) -> Iterator[None]:
        """Record the steps of a `with` block as one HTML file, which plays with no Python and no network.

        It needs no browser to be open. An error in the block writes nothing.

        Args:
            path: Ends in .html.
            speed: How many times as fast as the simulation it plays. It can play for two minutes at most.
        """
        session, file = self._open_session(), writable_path(path, ("html",))
        recording = session.start_recording(positive("Viewer.record: speed", speed))
        try:
            yield
        finally:
            page = session.stop_recording(recording)
        write_atomically(file, page)

    def close(self) -> None:
        """Stop serving, and give the devices back to the program. An open page keeps its last picture."""
        self._session.close()

    def __enter__(self) -> "Viewer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Viewer at {self.url}{', closed' if self._session.is_closed else ''}>"

    def _repr_html_(self) -> str | None:
        if self._session.is_closed:
            return None
        self.update()
        source = html.escape(self._session.server.frame_url)
        return f'<iframe src="{source}" width="100%" height="{_INLINE_HEIGHT}" style="border:0"></iframe>'

    def _open_session(self) -> "Session":
        if self._session.is_closed:
            raise HydroError("This Viewer is closed. Make a new one.")
        return self._session
