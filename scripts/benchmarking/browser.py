"""Headless Chromium, for the viewer's benchmark and its tests."""

import contextlib
import importlib.util
import shutil
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = (
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--enable-unsafe-swiftshader",  # WebGL with no graphics card.
)


def _program() -> str | None:
    return next(filter(None, map(shutil.which, _NAMES)), None)


def what_is_missing() -> str | None:
    if _program() is None:
        return "It needs Chromium on the PATH. On Debian: apt-get install chromium"
    if not all(map(importlib.util.find_spec, ("playwright", "viser"))):
        return 'It needs playwright and viser. In the checkout: pip install ".[test]"'
    return None


@contextlib.contextmanager
def chromium() -> Iterator["Browser"]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=_program(), args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()
