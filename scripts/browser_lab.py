"""The system's Chromium, headless and kept off the network, for tests and experiments."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

NEEDS = "it needs chromium-headless-shell or chromium on PATH, and playwright"
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium() -> Iterator[Any | None]:
    """Playwright's browser, or None if this machine lacks what it `NEEDS`."""
    # The shell is the same engine without the browser's own windows, at under half the cost.
    path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not (path and find_spec("playwright")):
        yield None
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=_FLAGS)
