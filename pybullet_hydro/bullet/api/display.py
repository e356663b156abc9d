"""Whether PyBullet can open its window."""

import ctypes
import os
import sys

SKY = (0.72, 0.84, 0.95)
BACKGROUND = "--background_color_red={} --background_color_green={} --background_color_blue={}".format(*SKY)


def display_problem() -> str | None:
    """Return what is missing to open a window, or None. Without X11 or OpenGL, PyBullet ends the process."""
    if sys.platform in ("win32", "darwin"):
        return None
    if not (name := os.environ.get("DISPLAY")):
        return "a display, and DISPLAY is not set"
    try:
        x11, _ = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libGL.so.1")
    except OSError as error:
        return f"the X11 and OpenGL libraries ({error})"
    x11.XOpenDisplay.restype = ctypes.c_void_p
    # The connection is left open: a server such as Xvfb restarts when its last client leaves, and would
    # refuse PyBullet meanwhile.
    return None if x11.XOpenDisplay(None) else f"a display, and DISPLAY={name} cannot be opened"
