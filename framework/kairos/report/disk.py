"""Watches the room left for the state. When there is none, nothing is stored or launched."""

import asyncio
import logging
import shutil
from pathlib import Path
from typing import NoReturn

log = logging.getLogger(__name__)

EVERY = 10.0  # Seconds.
_MIB = 1024 * 1024
_LOW_BYTES, _LOW_SHARE = 1024 * _MIB, 0.1  # Room is low when it is below both.


class Disk:
    def __init__(self, folder: Path | None = None) -> None:
        """There is no folder if the state is in ZooKeeper."""
        self._folder = folder
        self.free: int | None = None  # Bytes, at the last look.
        self.warning = ""  # While room is low.

    async def watch(self) -> NoReturn:
        while True:
            await self.look()
            await asyncio.sleep(EVERY)

    async def look(self) -> None:
        if self._folder is None:
            return
        try:  # Off the loop and apart from any request, because a disk may hang.
            total, _, self.free = await asyncio.to_thread(shutil.disk_usage, self._folder)
        except OSError:
            self.free, self.warning = None, ""
            return
        warned, self.warning = self.warning, ""
        if self.free < min(_LOW_BYTES, total * _LOW_SHARE):
            self.warning = (
                f"Only {self.free // _MIB:,} MiB are free for the state. "
                "When its disk is full, Kairos launches nothing."
            )
            if not warned:
                log.warning("%s: %s", self._folder, self.warning)
