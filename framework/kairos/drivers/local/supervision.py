"""All the supervisors that have tasks of ours, and the right to talk to them."""

import asyncio
import fcntl
import os
from collections.abc import Callable
from contextlib import suppress

import tenacity

from .link import Link, Listener, supervisors

PATIENCE_SECONDS = 10


class Supervision:
    def __init__(self, root: str, listener: Listener, failover_timeout: float) -> None:
        self._root, self._listener, self._failover_timeout = root, listener, failover_timeout
        self._lock: int | None = None
        self._links: set[Link] = set()
        self._own: Link | None = None

    @property
    def own(self) -> Link:
        """The one for new tasks. It runs this version's code, which an adopted one may not."""
        if self._own is None or self._own.dead:
            self._own = Link(self._root, self._listener, self._failover_timeout)
            self._links.add(self._own)
        return self._own

    async def take_over(self, complain: Callable[[str], None]) -> None:
        """Returns once every earlier task is adopted or has ended, however long that takes.

        To go on sooner would be to report a live task as lost, and then to run it again.
        """
        loop = asyncio.get_running_loop()

        def slow() -> None:
            if self._links:
                complain(f"An earlier supervisor of the tasks in {self._root} does not answer")
            else:
                complain(f"Another Kairos is using {self._root}")

        timer = loop.call_later(PATIENCE_SECONDS, slow)
        try:
            await tenacity.AsyncRetrying(
                retry=tenacity.retry_if_exception_type(BlockingIOError),
                wait=tenacity.wait_fixed(0.02),
            )(self._adopt)
            for link in list(self._links):
                await link.accounted_for()
        finally:
            timer.cancel()

    def forget(self, link: Link) -> None:
        self._links.discard(link)
        self._own = None if link is self._own else self._own

    async def close(self, *, stop_tasks: bool) -> None:
        if stop_tasks:
            with suppress(OSError):  # Ctrl-C may come before we have adopted them.
                await self._adopt()
        await asyncio.gather(*(link.close(stop_tasks=stop_tasks) for link in self._links))
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    async def _adopt(self) -> None:
        """Takes the lock first, since two readers of a pipe would each get part of the reports."""
        if self._lock is not None:
            return
        lock = os.open(f"{self._root}/lock", os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            names = supervisors(self._root)
        except OSError:
            os.close(lock)
            raise
        self._lock = lock
        self._links = {Link(self._root, self._listener, self._failover_timeout, n) for n in names}
