"""A bounded memo that hands back the very same object for equal content."""

import hashlib
import marshal
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeAlias, TypeVar

Value = TypeVar("Value")
Plain: TypeAlias = float | str | bytes | tuple[Any, ...] | list[Any] | None  # What `marshal` can write.

_ENTRY_OVERHEAD = 50  # In triangles, so that many tiny entries are bounded too.
_MAX_TRIANGLES = 1_000_000  # Some 40 MB a memo.


class Memo(Generic[Value]):
    """The most recently used values, up to a total number of triangles."""

    def __init__(self, triangles: Callable[[Value], int], most: int | None = None) -> None:
        self._triangles, self._most = triangles, most
        self._entries: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._total = 0
        self._lock = threading.RLock()

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        with self._lock:
            if key not in self._entries:
                value = compute()
                self._entries[key] = value, _ENTRY_OVERHEAD + self._triangles(value)
                self._total += self._entries[key][1]
            self._entries.move_to_end(key)
            while self._total > (self._most or _MAX_TRIANGLES) and len(self._entries) > 1:
                self._total -= self._entries.popitem(last=False)[1][1]
            return self._entries[key][0]


def digest(*content: Plain) -> bytes:
    """Return a short key for nested tuples of plain numbers, bytes and strings."""
    # Format 2 is the last whose bytes depend on the values alone, not on which objects are shared.
    return hashlib.blake2b(marshal.dumps(content, 2), digest_size=20).digest()
