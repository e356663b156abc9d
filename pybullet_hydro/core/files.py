"""Writing the user's files, so that a failure or Ctrl-C leaves an older one whole."""

import contextlib
import os
import re
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from pybullet_hydro.core.errors import InputError

PLOT_FORMATS = ("png", "svg", "pdf", "jpg")


def writable_path(path: str | os.PathLike[str], suffixes: Sequence[str] = ()) -> Path:
    """Return a path that can be written, and has one of these suffixes, such as "png", if any are given."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A file's name must be text or a Path, not {path!r:.80}.")
    file = Path(path).expanduser()
    if suffixes and kind_of(file) not in suffixes:
        raise InputError(f'The name must end in .{", .".join(suffixes)}; "{path}" does not.')
    with _explained(file):
        if not file.parent.is_dir():
            raise InputError(f'Cannot write "{path}": the folder "{file.parent}" does not exist.')
        if file.exists() and not file.is_file():
            raise InputError(f'Cannot write "{path}": it is a folder or a device. Name a file.')
        if file.exists() and not os.access(file, os.W_OK):
            raise InputError(f'Cannot write "{path}": it is read-only. Choose another name.')
        tempfile.TemporaryFile(dir=file.resolve().parent).close()
    return file


def kind_of(path: Path) -> str:
    return path.suffix[1:].lower()


def draft_of(path: Path) -> Path:
    """Return a hidden name beside a file, or beside what it links to, from which one step can replace it."""
    return path.resolve().with_name(f".{uuid.uuid4().hex}.part")


def replace_with(path: Path, draft: Path) -> None:
    with _explained(path):
        os.replace(draft, path.resolve())


def write_atomically(path: Path, content: bytes) -> None:
    draft = draft_of(path)
    try:
        with _explained(path):
            draft.write_bytes(content)
        replace_with(path, draft)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f'Cannot write "{path}": {error.strerror}. Choose another place.') from None


def spreadsheet_text(text: str) -> str:
    """Return a CSV cell that a spreadsheet shows as text, and does not take for a formula.

    Tabs, line breaks and semicolons become spaces, since some spreadsheets start a new cell there.
    """
    text = re.sub(r"[\x00-\x1f;]", " ", text)
    return f"'{text}" if text.lstrip(' "').startswith(("=", "+", "-", "@")) else text
