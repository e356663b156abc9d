"""Text files, and the numbers in them."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import webencodings

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.formats.common import Unreadable, cut_short

# Unless a byte-order mark names another. Only names and comments hold anything but ASCII.
ENCODING = "utf-8"
_CHUNK = 2**22  # Bytes read at a time.
_DECIMAL_COMMA = re.compile(r"\d,\d")


def text_chunks(path: Path) -> Iterator[str]:
    """Yield a text file in pieces of whole lines, with plain newlines. A backslash continues a line."""
    newlines, rest = io.IncrementalNewlineDecoder(None, translate=True), ""
    with path.open("rb") as file:
        for piece in webencodings.iter_decode(iter(lambda: file.read(_CHUNK), b""), ENCODING)[0]:
            text = rest + newlines.decode(piece)
            end = text.rfind("\n") + 1
            while text.endswith("\\\n", 0, end):
                end = text.rfind("\n", 0, end - 1) + 1
            if len(text) - end > _CHUNK:  # So long a line is XML or JSON, whose pieces are joined again.
                end = len(text)
            if end:
                yield text[:end]
            rest = text[end:]
    # DOS editors end a file with Ctrl-Z, and some writers pad it with zeros.
    if last := (rest + newlines.decode("", final=True)).rstrip("\x00\x1a"):
        yield last


def whole_text(path: Path) -> str:
    return "".join(text_chunks(path))


def filled_lines(path: Path) -> Iterator[str]:
    """Yield the lines that are not blank."""
    return (line for chunk in text_chunks(path) for line in chunk.split("\n") if line.strip())


def numbers(text: str, what: str) -> Floats:
    """Return all the numbers in `text`. `what` names one of them in a message."""
    words = text.split()
    try:
        return np.array(words, np.float64)
    except ValueError:
        bad = next(word for word in words if not _are_numbers([word]))
        raise Unreadable(f'has {what} that is not a number: "{bad:.60}". {_cure(bad)}') from None


def whole_numbers(text: str) -> Ints:
    try:
        return np.array(text.split(), np.int64)
    except ValueError as error:
        raise cut_short(f"a face is not a list of whole numbers ({error})") from None


def number_rows(lines: list[str], what: str) -> Floats:
    """Return the first three numbers of each line."""
    if not lines:
        return np.empty((0, 3))
    try:
        rows = np.loadtxt(lines, usecols=(0, 1, 2), ndmin=2)
    except ValueError:
        rows = np.empty((0, 3))
    if len(rows) != len(lines):
        starts = ((line, line.split()[:3]) for line in lines)
        bad = next((line for line, words in starts if len(words) < 3 or not _are_numbers(words)), lines[0])
        raise Unreadable(f'has {what} that is not three numbers: "{bad.strip():.60}". {_cure(bad)}')
    return rows


def ragged_rows(lines: Iterator[str], what: str) -> tuple[Floats, Ints]:
    """Return the numbers of all the lines in a row, and how many each line has."""
    values, counts = [np.empty(0)], []
    while batch := [line for _, line in zip(range(50_000), lines, strict=False)]:
        values.append(numbers(" ".join(batch), what))
        counts += [len(line.split()) for line in batch]
    return np.concatenate(values), np.array(counts, np.int64)


def runs(values: Floats, starts: Ints, lengths: Ints) -> Floats:
    """Return `values[start : start + length]` for each start and length, all in a row."""
    return values[np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)]


def _are_numbers(words: list[str]) -> bool:
    try:
        np.array(words, np.float64)
    except ValueError:
        return False
    return True


def _cure(bad: str) -> str:
    if _DECIMAL_COMMA.search(bad):
        return "Export it with decimal points, not commas, and with spaces between the numbers."
    return "It may be truncated or damaged: copy or export it again."
