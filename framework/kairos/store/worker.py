"""One thread that does a store's blocking work, strictly in the order it was asked for."""

import asyncio
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    """Work goes ahead even if its caller is cancelled, so nothing later can overtake it.

    Unlike an executor's thread, this one does not hold up exit when a disk has stalled.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._queue: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None] | None = None

    async def run(self, work: Callable[[], T]) -> T:
        if self._queue is None:
            self._queue = SimpleQueue()
            threading.Thread(
                target=_serve, args=(self._queue.get,), name=self._name, daemon=True
            ).start()
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._queue.put((work, answer))
        return await answer

    def stop(self) -> None:
        """Ends the thread after the work it already has."""
        if self._queue is not None:
            self._queue.put(None)
            self._queue = None


def _serve(take: Callable[[], tuple[Callable[[], Any], asyncio.Future[Any]] | None]) -> None:
    while item := take():
        _do(*item)
        del item  # It may hold the whole state.


def _do(work: Callable[[], T], answer: asyncio.Future[T]) -> None:
    settle: Callable[[Any], None]
    outcome: Any
    try:
        settle, outcome = answer.set_result, work()
    except Exception as error:
        settle, outcome = answer.set_exception, error
    try:
        answer.get_loop().call_soon_threadsafe(lambda: None if answer.done() else settle(outcome))
    except RuntimeError:
        return  # The loop has closed, so nobody is waiting.
