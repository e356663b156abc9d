"""viser's server, made safe to leave running. All use of viser's internals from Python is in this file.

As it comes, it checks neither Host nor Origin, opens a public tunnel when any browser asks, and hangs on an
address that it cannot listen on. It has no setting for these, so we replace its call to `serve`.
"""

import contextlib
import secrets
import socket
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from http import HTTPStatus
from typing import Any

import rich
import viser
import websockets.asyncio.server as websocket_server
from viser import _messages
from websockets.asyncio.server import ServerConnection
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from pybullet_hydro.core.errors import HydroError
from pybullet_hydro.viewer.access import Access, listening_socket
from pybullet_hydro.viewer.page import live_page, live_policy

_LARGEST_MESSAGE = 2**16  # Bytes. A browser sends only its camera and its controls.
_STALL = 10.0  # Seconds in which a browser takes nothing, after which it is dropped. It reconnects by itself.
_starting = threading.Lock()


class Server(viser.ViserServer):
    """Attributes:
    url: The page's address.
    frame_url: The same with a secret, without which no other page may show it in a frame.
    """

    def __init__(self, host: str, port: int) -> None:
        listener = listening_socket(host, port)
        self._access = Access(host, *listener.getsockname()[:2])
        self._page, self._frame_path = live_page(), f"/?frame={secrets.token_hex(16)}"
        self.url, self.frame_url = self._access.url, self._access.url + self._frame_path
        self._progress: dict[int, tuple[int, float]] = {}  # A browser's last message, and when it took it.
        self._is_guarded = False
        with _starting, _silence(), self._serving_on(listener):
            super().__init__("127.0.0.1", 0, verbose=False)
        for request in (_messages.ShareUrlRequest, _messages.ShareUrlDisconnect):
            self._websock_server.unregister_handler(
                request
            )  # Each would start a thread that outlives a script.
        if not self._is_guarded:
            self.stop()
            listener.close()
            raise HydroError(f"Viewer cannot guard viser {viser.__version__}. Install the extra web again.")

    def request_share_url(self, verbose: bool = True) -> None:
        """Never open a tunnel."""

    def stop(self) -> None:
        with _starting, _silence():
            self._drop(list(self._websock_server._live_connections))  # One that is stalled would never close.
            super().stop()

    def finish_sending(self, seconds: float) -> None:
        """Wait, for at most so long, until each browser has been sent all that is queued."""
        buffer, end = self._websock_server.get_message_buffer(), time.monotonic() + seconds
        last = buffer.message_counter - 1
        self.flush()
        while min([last, *list(buffer.generator_cursors.values())]) < last and time.monotonic() < end:
            time.sleep(0.01)

    def tidy(self) -> None:
        """Drop stalled browsers, and the notices of removal that all others have had.

        A newer message replaces an older one of its kind, so only those notices can pile up.
        """
        buffer, now, before = self._websock_server.get_message_buffer(), time.monotonic(), self._progress
        self._progress = {}
        for client, cursor in list(buffer.generator_cursors.items()):
            is_stuck = client in before and before[client][0] == cursor < buffer.message_counter - 1
            self._progress[client] = before[client] if is_stuck else (cursor, now)
        self._drop([client for client, (_, since) in self._progress.items() if now - since > _STALL])
        self._run_garbage_collector()

    def _drop(self, clients: list[int]) -> None:
        for connection in filter(None, map(self._websock_server._live_connections.get, clients)):
            connection.loop.call_soon_threadsafe(connection.transport.abort)

    @contextlib.contextmanager
    def _serving_on(self, listener: socket.socket) -> Iterator[None]:
        serve = websocket_server.serve

        def guarded(handler: Callable[..., Awaitable[None]], *address: Any, **options: Any) -> object:
            if not getattr(handler, "__module__", "").startswith("viser."):  # Another thread's own server.
                return serve(handler, *address, **options)
            self._is_guarded = True
            options |= {"sock": listener, "process_request": self._answer, "max_size": _LARGEST_MESSAGE}
            return serve(handler, **options)

        vars(websocket_server)["serve"] = guarded
        try:
            yield
        finally:
            vars(websocket_server)["serve"] = serve

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """Return the page or a refusal; or None, to go on with a WebSocket's handshake."""
        headers = request.headers
        if refusal := self._access.refusal(headers.get_all("Host"), headers.get_all("Origin")):
            return connection.respond(HTTPStatus.FORBIDDEN, refusal)
        if headers.get_all("Upgrade"):
            return None
        # The client takes options from its address, among them another server to obey. So none may pass.
        if request.path not in ("/", self._frame_path):
            return connection.respond(HTTPStatus.NOT_FOUND, f"The viewer is at {self.url}.")
        fields = {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Length": str(len(self._page)),
            "Content-Security-Policy": live_policy(headers["Host"], may_be_framed=request.path != "/"),
            "Connection": "close",
        }
        return Response(HTTPStatus.OK, "OK", Headers(fields), self._page)


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    """viser prints a banner when it starts and a line when it stops, whatever `verbose` says."""
    console = rich.get_console()
    was_quiet, console.quiet = console.quiet, True
    try:
        yield
    finally:
        console.quiet = was_quiet
