"""Hands freed memory back to the system, which glibc does not do for what lies between blocks in use."""

import contextlib
import ctypes

_WORTH_IT = 4 * 2**20  # [bytes]. Walking the heap takes milliseconds, as does copying this much.


def give_back(freed: int) -> None:
    """`freed` is about how many bytes were just let go."""
    if freed > _WORTH_IT:
        with contextlib.suppress(AttributeError, OSError, TypeError):  # Other C libraries have no such call.
            ctypes.CDLL(None).malloc_trim(0)
