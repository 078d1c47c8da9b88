"""Tasks that may outlive whoever started them."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

_running: set[asyncio.Task[Any]] = set()  # The event loop holds tasks only weakly.


def background(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Its failure reaches whoever awaits it, and is not logged if the session ended first."""
    task = asyncio.create_task(work)
    _running.add(task)
    task.add_done_callback(_forget)
    return task


def _forget(task: asyncio.Task[Any]) -> None:
    _running.discard(task)
    if not task.cancelled():
        task.exception()
