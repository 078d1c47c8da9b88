"""Removes sandboxes: old ones, those of deleted jobs, and others when the disk is short of room."""

import asyncio
import logging
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NoReturn

from .sandboxes import Sandboxes

log = logging.getLogger(__name__)

COLLECT_SECONDS = 60  # Also the wait before the first time: reconciliation needs the records.
_REST_SECONDS = 0.25  # So that a series of deletions shares one look at the records.
_PART = 200  # Sandboxes removed in one go, which is what Kairos waits for when it stops.


class Collector:
    """`in_use` is the live collection of task ids whose files must stay."""

    def __init__(self, sandboxes: Sandboxes, in_use: Collection[str]) -> None:
        self._sandboxes, self._in_use = sandboxes, in_use
        self._deleted: dict[str, float] = {}  # When each job was. A namesake's runs end later.
        self._doomed: list[str] = []
        self._stirred = asyncio.Event()

    def discard_jobs(self, names: Iterable[str]) -> None:
        self._deleted |= dict.fromkeys(names, time.time())
        self._stirred.set()

    def discard_task(self, task_id: str) -> None:
        self._doomed.append(task_id)
        self._stirred.set()

    async def run(self) -> NoReturn:
        clock, sandboxes = asyncio.get_running_loop().time, self._sandboxes
        due = clock() + COLLECT_SECONDS
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(due):
                    await self._stirred.wait()
            self._stirred.clear()
            deleted, doomed, self._deleted, self._doomed = self._deleted, self._doomed, {}, []
            try:
                if deleted:
                    doomed += await asyncio.to_thread(sandboxes.of_jobs, deleted, self._in_use)
                if periodic := clock() >= due:
                    due = clock() + COLLECT_SECONDS
                    doomed += await asyncio.to_thread(sandboxes.expired, self._in_use)
                for at in range(0, len(doomed), _PART):
                    await asyncio.to_thread(sandboxes.remove, doomed[at : at + _PART])
                if periodic:
                    await asyncio.to_thread(sandboxes.make_room, self._in_use)
            except OSError as error:
                log.warning("Old sandboxes could not be removed: %s", error)
            await asyncio.sleep(_REST_SECONDS)
