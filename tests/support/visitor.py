"""A stand-in for a browser, which speaks viser's protocol, and a thread that steps a world."""

import contextlib
import socket
import threading
import time
from concurrent.futures import Future
from queue import SimpleQueue
from urllib.parse import urlsplit

import msgspec
import numpy as np
import viser
import zstandard
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

PATIENCE = 120.0  # Seconds. Only a failing test waits so long.


def until(condition, pause=0.02):
    end = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < end, "it never came to pass"
        time.sleep(pause)
    return found


def address_of(viewer):
    return urlsplit(viewer.url).hostname, urlsplit(viewer.url).port


class Visitor:
    """Keeps what it is sent: `nodes` by name and `controls` by id. Unless it `reads`, its socket fills."""

    def __init__(self, viewer, *, origin=None, reads=True):
        line = socket.create_connection(address_of(viewer))
        line.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**20 if reads else 2**12)
        self.nodes, self.controls, self.kinds, self.lock = {}, {}, set(), threading.Lock()
        self._line, self._closing = line, contextlib.ExitStack()
        self.socket = self._closing.enter_context(
            connect(
                viewer.url.replace("http", "ws"),
                sock=line,
                origin=origin,
                subprotocols=[f"viser-v{viser.__version__}"],
                max_size=None,
                max_queue=1,
                open_timeout=PATIENCE,
                close_timeout=0.1,
            )
        )
        place = {"position": (3, 0, 0), "look_at": (0, 0, 0), "up_direction": (0, 0, 1), "wxyz": (1, 0, 0, 0)}
        self.send("ViewerCameraMessage", fov=1.0, near=0.1, far=9.0, image_height=9, image_width=9, **place)
        if reads:
            threading.Thread(target=self._read, daemon=True).start()
            until(lambda: "ReplayDoneMessage" in self.kinds)
        until(viewer._session.has_browser.is_set)

    def close(self):
        with contextlib.suppress(OSError):
            self._line.shutdown(socket.SHUT_RDWR)
        if self.kinds:
            self._closing.close()

    def send(self, kind, **fields):
        self.socket.send(msgspec.msgpack.encode({"type": kind, **fields}))

    def control(self, label):
        with self.lock:
            return next((each for each in self.controls.values() if each.get("label") == label), None)

    def set(self, label, value):
        self.send(
            "GuiUpdateMessage", uuid=until(lambda: self.control(label))["uuid"], updates={"value": value}
        )

    def click(self, label):
        self.set(label, True)

    def names(self, start):
        with self.lock:
            return sorted(name for name in self.nodes if name.startswith(start))

    def _read(self):
        with contextlib.suppress(ConnectionClosed):
            for packet in self.socket:
                size, packed = np.frombuffer(packet[:16], "<u8").tolist()
                window = msgspec.msgpack.decode(zstandard.decompress(packet[16 : 16 + packed], size))
                buffers, start = [], 16 + packed
                for length in window["binaryBufferLengths"]:
                    start += -start % 8
                    buffers.append(packet[start : start + length])
                    start += length
                with self.lock:
                    for message in window["messages"]:
                        self._take(_with_arrays(message, buffers))

    def _take(self, message):
        kind, fields = message["type"], message | message.get("props", {}) | message.get("updates", {})
        self.kinds.add(kind)
        kept, key = (self.controls, "uuid") if "uuid" in message else (self.nodes, "name")
        if "Remove" in kind:
            kept.pop(message[key], None)
        elif "props" in message:
            kept[message[key]] = fields | {"kind": kind}
        elif message.get(key) in kept:
            kept[message[key]].update(fields)


def _with_arrays(value, buffers):
    if isinstance(value, dict) and "__binary_index" in value:
        return np.frombuffer(buffers[value["__binary_index"]], value["dtype"])
    if isinstance(value, dict):
        return {key: _with_arrays(each, buffers) for key, each in value.items()}
    return [_with_arrays(each, buffers) for each in value] if isinstance(value, list) else value


class Stepping:
    """Calls `step` again and again on a thread, until the viewer is closed by leaving the `with` block."""

    def __init__(self, viewer, step):
        self.steps, self._viewer, self._step, self._jobs = 0, viewer, step, SimpleQueue()
        self.thread, self._is_done, self._error = threading.Thread(target=self._run, daemon=True), False, None

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self._is_done = True
        self._viewer.close()
        self.thread.join(PATIENCE)
        assert not self.thread.is_alive()
        if self._error:
            raise self._error

    def call(self, function):
        """Return what a function gives between two steps."""
        self._jobs.put((function, future := Future()))
        return future.result(PATIENCE)

    def wait(self, steps):
        goal = self.steps + steps
        until(lambda: self.steps >= goal or self._error)

    def _run(self):
        try:
            while not self._is_done:
                while not self._jobs.empty():
                    function, future = self._jobs.get()
                    future.set_result(function())
                self._step()
                self.steps += 1
        except BaseException as error:
            self._error = error
