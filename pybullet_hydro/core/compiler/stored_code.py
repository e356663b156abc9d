"""The files in which numba keeps one function's code, with a checksum of ours.

numba hands what it finds there to LLVM, and a damaged file can crash the process.
"""

import contextlib
import functools
import zlib
from pathlib import Path
from types import FunctionType

import numba


class StoredCode:
    """It covers every processor and Python that has used the cache. Only the lock's holder may change it."""

    def __init__(self, source_copy: Path | None, name: str) -> None:
        self._checksum_file = source_copy and _code_folder(source_copy) / f"{source_copy.stem}.{name}.crc"

    def is_intact(self) -> bool:
        """Whether the files are those that were sealed."""
        try:
            return self._checksum_file is not None and self._checksum_file.read_bytes() == self._checksum()
        except OSError:
            return False

    def seal(self) -> None:
        if self._checksum_file is not None and not self.is_intact():
            with contextlib.suppress(OSError):
                self._checksum_file.write_bytes(self._checksum())

    def discard(self) -> bool:
        """Delete the files, and return whether there were any."""
        files = self._files()
        for file in files:
            file.unlink(missing_ok=True)
        return bool(files)

    def _files(self) -> list[Path]:
        own = self._checksum_file
        return sorted(own.parent.glob(f"{own.stem}-*.nb?")) if own else []

    def _checksum(self) -> bytes:
        return b"".join(b"%08x\n" % zlib.crc32(file.read_bytes()) for file in self._files())


@functools.cache
def _code_folder(source_copy: Path) -> Path:
    """Ask numba, since `NUMBA_CACHE_DIR` moves it."""
    probe = FunctionType((lambda: None).__code__.replace(co_filename=str(source_copy)), {})
    return Path(numba.njit(cache=True)(probe).stats.cache_path)
