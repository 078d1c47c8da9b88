"""Deadlines in a heap, so that finding the next one never scans the jobs."""

from collections.abc import Callable
from heapq import heapify, heappop, heappush
from typing import TYPE_CHECKING, Generic, Self, TypeVar
from zlib import crc32

if TYPE_CHECKING:
    from .tables import State, View

Key = TypeVar("Key", str, tuple["Alarm", str])


class Alarm(str):
    """Decorates a function that is to be called later, with a subject such as a task id.

    Alarms are not stored, so whoever sets one sets it again at a start. It is a string, the
    function's name, so that alarms for the same moment always ring in the same order.
    """

    ring: Callable[["State", str], object]

    def __new__(cls, ring: Callable[["State", str], object]) -> Self:
        self = super().__new__(cls, f"{ring.__module__}.{ring.__name__}")
        self.ring = ring
        return self

    def set(self, s: "State", time: int, subject: str = "") -> None:
        s.alarms.set((self, subject), time)

    def cancel(self, s: "State", subject: str = "") -> None:
        s.alarms.cancel((self, subject))

    def due(self, s: "View", subject: str = "") -> int | None:
        return s.alarms.times.get((self, subject))


def scatter(*seed: object) -> float:
    """A number in [0, 1) that differs from job to job, yet is the same after a restart."""
    return crc32(repr(seed).encode()) * 2654435761 % 2**32 / 2**32


def doubled(first: int, times: int, longest: int) -> int:
    """A wait that doubles each time, up to a limit."""
    return min(first << min(times, 16), longest)


class Timers(Generic[Key]):
    """At most one time for each key. Outdated heap entries are dropped when they surface."""

    def __init__(self) -> None:
        self.times: dict[Key, int] = {}
        self._heap: list[tuple[int, Key]] = []

    def set(self, key: Key, time: int) -> None:
        if self.times.get(key) != time:
            self.times[key] = time
            heappush(self._heap, (time, key))
            if len(self._heap) > 2 * len(self.times) + 1024:
                self.shift(0)

    def cancel(self, key: Key) -> None:
        self.times.pop(key, None)

    def first(self) -> tuple[int, Key] | None:
        heap = self._heap
        while heap and self.times.get(heap[0][1]) != heap[0][0]:
            heappop(heap)
        return heap[0] if heap else None

    def pop(self, now: int) -> Key | None:
        """The earliest key whose time has come."""
        heap, times = self._heap, self.times
        while heap and heap[0][0] <= now:
            time, key = heappop(heap)
            if times.get(key) == time:
                del times[key]
                return key
        return None

    def shift(self, by: int) -> None:
        self.times = {key: time + by for key, time in self.times.items()}
        self._heap = [(time, key) for key, time in self.times.items()]
        heapify(self._heap)
