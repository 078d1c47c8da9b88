"""What is free, offered and refused on the one agent, by Mesos's rules. Times are in seconds."""

import os
import shutil
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from kairos.model.resources import PortRanges, Size

FIRST_PORT, LAST_PORT = 31000, 32000  # Mesos's. Outgoing connections get ports from 32768 up.
MAX_FILTERS = 16  # Forgetting one costs at most an unwanted offer.
_MB = 1 << 20


class Room(NamedTuple):
    size: Size = Size()
    ports: int = 0  # Bit n stands for FIRST_PORT + n.

    @classmethod
    def whole(cls, size: Size) -> Self:
        return cls(size, (1 << LAST_PORT - FIRST_PORT + 1) - 1)

    @classmethod
    def of(cls, size: Size, ports: Iterable[int]) -> Self:
        """A port out of range becomes one that no agent has."""
        numbers = {port if port >= FIRST_PORT else LAST_PORT + 1 for port in ports}
        return cls(size, sum(1 << port - FIRST_PORT for port in numbers))

    def holds(self, other: "Room") -> bool:
        return self.size.holds(other.size) and not other.ports & ~self.ports

    def plus(self, other: "Room") -> "Room":
        return Room(self.size.plus(other.size), self.ports | other.ports)

    def minus(self, other: "Room") -> "Room":
        return Room(self.size.minus(other.size), self.ports & ~other.ports)

    def ranges(self) -> PortRanges:
        edges, changes = [], self.ports ^ self.ports << 1
        while changes:
            edges.append(FIRST_PORT + (changes & -changes).bit_length() - 1)
            changes &= changes - 1
        return tuple((low, end - 1) for low, end in zip(edges[::2], edges[1::2], strict=True))

    def numbers(self) -> list[int]:
        return [port for low, high in self.ranges() for port in range(low, high + 1)]


class Allocator:
    def __init__(self, total: Room) -> None:
        self.suppressed = False
        self._free = total  # Neither used nor on offer.
        self._offers: dict[str, Room] = {}
        self._filters: deque[tuple[Room, float]] = deque(maxlen=MAX_FILTERS)
        self._serial = 0

    def offer(self, now: float) -> tuple[str, Room] | None:
        free = self._free
        if not self._wanted or self.hidden_until() > now:
            return None
        self._serial += 1
        offer_id = f"local-O{self._serial}"
        self._offers[offer_id], self._free = free, Room()
        return offer_id, free

    def hidden_until(self) -> float:
        """When the last filter that hides what is free runs out. 0 if none is in the way."""
        hiding = (until for room, until in self._filters if room.holds(self._free))
        return max(hiding, default=0) if self._wanted else 0

    def take(self, offer_id: str) -> Room | None:
        """Ends an offer. The caller must `release` its room, now or when a task ends."""
        return self._offers.pop(offer_id, None)

    def occupy(self, room: Room) -> None:
        self._free = self._free.minus(room)

    def release(self, room: Room) -> None:
        self._free = self._free.plus(room)

    def refuse(self, room: Room, until: float) -> None:
        self.release(room)
        for old in [each for each in self._filters if each[1] <= until and room.holds(each[0])]:
            self._filters.remove(old)
        self._filters.append((room, until))

    def revive(self) -> None:
        self.suppressed = False
        self._filters.clear()

    def reset(self) -> None:
        """A new subscription starts afresh, but for what tasks use."""
        self.revive()
        while self._offers:
            self.release(self._offers.popitem()[1])

    @property
    def _wanted(self) -> bool:
        size = self._free.size  # Adopted tasks may hold more than a machine that has shrunk has.
        return not self.suppressed and bool(size.cpus or size.mem) and min(size) >= 0


def machine_size(folder: str) -> Size:
    """Leaves for the system what a Mesos agent leaves: 1 GB of memory and 5 of disk, or half."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):  # A container's limit.
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    mem, disk = memory // _MB, shutil.disk_usage(folder).total // _MB
    return Size.of(cpus or 1, max(mem - 1024, mem // 2), max(disk - 5120, disk // 2))
