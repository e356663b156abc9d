"""Notes which machine instruction this process is at, ten thousand times a second. For Linux on x86-64."""

import ctypes
import signal
from collections.abc import Callable

import numba
import numpy as np

_INTERVAL = 1e-4  # [s]
_MOST_SAMPLES = 1 << 16
_RIP = 21  # The instruction pointer's place among the words of a `ucontext_t`.
_SA_SIGINFO, _SA_RESTART = 4, 0x10000000


class _Action(ctypes.Structure):
    _fields_ = (
        ("handler", ctypes.c_void_p),
        ("mask", ctypes.c_uint64 * 16),
        ("flags", ctypes.c_int),
        ("restorer", ctypes.c_void_p),
    )


@numba.extending.intrinsic
def _pointer(context, address):
    def emit(target, builder, signature, values):
        return builder.inttoptr(values[0], target.get_value_type(numba.types.voidptr))

    return numba.types.voidptr(address), emit


def sampled_addresses(work: Callable[[], None]) -> np.ndarray:
    """The handler is compiled, since Python's own would run only after the kernels had returned."""
    notes = np.zeros(1 + _MOST_SAMPLES, np.int64)  # The count, and then the addresses.
    address = notes.ctypes.data

    @numba.cfunc("void(intc, voidptr, voidptr)")
    def note(number, information, context):
        words = numba.carray(_pointer(address), 1 + _MOST_SAMPLES, np.int64)
        count = words[0]  # Read once, since another thread may be here too.
        if count < _MOST_SAMPLES:
            words[0], words[count + 1] = count + 1, numba.carray(context, _RIP + 1, np.int64)[_RIP]

    sigaction, before = ctypes.CDLL(None).sigaction, _Action()
    action = _Action(handler=note.address, flags=_SA_SIGINFO | _SA_RESTART)
    if sigaction(signal.SIGALRM, ctypes.byref(action), ctypes.byref(before)):
        raise OSError("Cannot set a handler for SIGALRM.")
    signal.setitimer(signal.ITIMER_REAL, _INTERVAL, _INTERVAL)
    try:
        work()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        sigaction(signal.SIGALRM, ctypes.byref(before), None)
    return notes[1 : 1 + notes[0]]
