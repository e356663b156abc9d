"""Keeps Ctrl-C out of work that must not be left half done.

Python runs a signal's handler only at the start of a function, at the end of a loop's turn, and when a call
returns. So a note that is stored just before a call into C tells for certain that the call was made. The
usual step relies on such notes, which cost next to nothing. Longer and rarer work uses `HeldSignals`.
"""

import importlib
import signal
from types import FrameType
from typing import Any

# The functions of `signal` turn each value into an enum, at ten times the cost of these.
_raw: Any = importlib.import_module("_signal")
# Those whose handlers commonly raise: Ctrl-C, a request to end, and a time limit.
_NUMBERS = [int(getattr(signal, name)) for name in ("SIGINT", "SIGTERM", "SIGALRM") if hasattr(signal, name)]


class HeldSignals:
    """Within it, signals are only noted; their handlers run on leaving. It costs about two microseconds.

    A second Ctrl-C is handled at once, so that work which hangs can still be stopped.
    """

    def __enter__(self) -> None:
        self._handlers: dict[int, Any] = {}
        self._caught: list[tuple[int, FrameType | None]] = []
        self._is_holding = False
        try:
            for number in _NUMBERS:
                if callable(handler := _raw.getsignal(number)):
                    self._handlers[number] = handler
                    _raw.signal(number, self._note)
        except ValueError:  # Not the main thread, which alone runs handlers.
            self._handlers = {}
        except BaseException:
            self._put_back()
            raise
        self._is_holding = True

    def __exit__(self, *_: object) -> None:
        try:
            self._put_back()
        finally:
            self._is_holding = False
        for number, frame in self._caught:
            self._handlers[number](number, frame)

    def _note(self, number: int, frame: FrameType | None) -> None:
        is_second = number == signal.SIGINT and any(caught == number for caught, _ in self._caught)
        if self._is_holding and not is_second:
            self._caught.append((number, frame))
        else:
            self._handlers[number](number, frame)

    def _put_back(self) -> None:
        for number, handler in self._handlers.items():
            _raw.signal(number, handler)
