"""What a transport does: it carries one subscription's bytes, and decides nothing."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import NoReturn, Protocol

from kairos.drivers import mesos_pb2 as pb

SCHEDULER_PATH = "/api/v1/scheduler"


class Broken(Exception):
    """This attempt or stream is over, and another may do better. The message says why."""


class Declined(Broken):
    """An HTTP status other than the one hoped for."""

    def __init__(self, status: int, body: str, location: str = "") -> None:
        super().__init__(f"HTTP {status} {body[:300]}".strip())
        self.status = status
        self.location = location


class Transport(Protocol):
    def events(self, subscribe: pb.Call) -> AsyncGenerator[list[pb.Event], None]:
        """Subscribes, and yields until the stream ends. Raises `Broken` or a network error."""

    def send(self, calls: list[bytes]) -> None:
        """Queues encoded calls. Only for use once an event has come."""

    async def carry(self, answered: Callable[[int, str], None]) -> NoReturn:
        """Delivers the calls in order, and passes on the status and body of each answer."""


async def until_one_fails(*duties: Awaitable[NoReturn]) -> NoReturn:
    """Of failures that come together, raises that of the duty listed first."""
    tasks = [asyncio.ensure_future(duty) for duty in duties]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    next(task for task in tasks if task in done).result()
