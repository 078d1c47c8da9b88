"""Deadlines in a heap, so that finding the next one never scans the jobs."""

from enum import IntEnum
from heapq import heapify, heappop, heappush
from typing import Generic, TypeVar

Key = TypeVar("Key", str, tuple["Alarm", str])


class Alarm(IntEnum):
    """What a deadline is for. The second half of its key names the subject."""

    RUN = 0  # A run's own `deadline`.
    KILL = 1
    STEADY = 2  # A replacement has been healthy for long enough.
    ROLLOUT = 3
    DRAIN = 4
    RESTED = 5
    RECONCILE = 6
    UNHEARD = 7
    SILENT = 8
    SETTLED = 9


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
        first = self.first()
        if first is None or first[0] > now:
            return None
        del self.times[first[1]]
        return first[1]

    def shift(self, by: int) -> None:
        self.times = {key: time + by for key, time in self.times.items()}
        self._heap = [(time, key) for key, time in self.times.items()]
        heapify(self._heap)
