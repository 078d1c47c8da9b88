"""Keeps tasks from filling the disk that holds their sandboxes, since the state is on it too.

The supervisor watches the free space, which is cheap. Only when it runs short does each keeper
measure its own sandbox, to see whether its task is the cause.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import NamedTuple

SMALL = 1 << 20  # A sandbox of this size is never the cause.
_MOST_RESERVED = 1 << 30
_FASTEST_WRITER = 2 << 30  # Bytes a second.


class Space(NamedTuple):
    free: float
    reserve: int

    @property
    def short(self) -> bool:
        return self.free < self.reserve


def space(folder: str) -> Space:
    with suppress(OSError):
        disk = os.statvfs(folder)
        reserve = min(_MOST_RESERVED, disk.f_blocks * disk.f_frsize // 4)
        return Space(disk.f_bavail * disk.f_frsize, reserve)
    return Space(inf, 0)


def size_of(folder: str, device: int) -> int:
    """The room that the files below `folder` take on that device. Links are not followed."""
    total, pending = 0, [folder]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    if (facts := entry.stat(follow_symlinks=False)).st_dev == device:
                        total += facts.st_blocks * 512
                        pending += [entry.path] if entry.is_dir(follow_symlinks=False) else []
    return total


class DiskWatch:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._alarm_at = inf
        self.wake = 0.0

    def has_shrunk(self) -> bool:
        """True when the disk runs short, and again whenever an eighth of the rest has gone."""
        free, reserve = space(self._folder)
        shrunk = free < min(self._alarm_at, reserve)
        step = free * 7 / 8
        self._alarm_at = min(reserve, step if shrunk else max(self._alarm_at, step))
        self.wake = time.monotonic() + min(max((free - self._alarm_at) / _FASTEST_WRITER, 0.01), 1)
        return shrunk


class Appetite:
    """Judges one task. A large sandbox alone is no proof: it may have been large for weeks."""

    def __init__(self, folder: str, measure: Callable[[], int]) -> None:
        self._folder, self._measure = folder, measure
        self._free_then, self._size_then = -1.0, 0  # When the disk ran short.

    def fills_the_disk(self) -> bool:
        """Whether it has taken a third of what was free when the disk ran short."""
        free, reserve = space(self._folder)
        if free >= reserve:
            return False
        size = self._measure()
        if free > self._free_then:
            self._free_then, self._size_then = free, size
        return size - self._size_then > max(free / 2, SMALL) or self.has_filled_the_disk()

    def has_filled_the_disk(self) -> bool:
        """With almost nothing left there is no time to see who grows."""
        free, reserve = space(self._folder)
        return free < reserve / 8 and self._measure() > max(free, SMALL)
