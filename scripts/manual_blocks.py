"""Finds the code blocks of a page of the manual, and runs those in Python."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pybullet as p

_BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_MOST_CLIENTS = 16


class Block(NamedTuple):
    page: Path
    line: int  # Before its first.
    mark: str  # The comment on the line above it, if any.
    language: str
    code: str

    def execute(self, names: dict[str, object]) -> None:
        padding = "\n" * self.line  # So that a traceback gives the page's line.
        exec(compile(padding + self.code, str(self.page), "exec"), names)


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text("utf-8")
    return [
        Block(page, text.count("\n", 0, each.start(3)), *each.groups("")) for each in _BLOCK.finditer(text)
    ]


@contextmanager
def script_names() -> Iterator[dict[str, object]]:
    """Give the globals that a page's blocks share, and afterwards close the clients that they opened."""
    names: dict[str, object] = {"__name__": "__main__"}
    try:
        yield names
    finally:
        names.clear()
        gc.collect()  # A BulletClient that died later would disconnect another page's client.
        for client in filter(p.isConnected, range(_MOST_CLIENTS)):
            p.disconnect(client)
