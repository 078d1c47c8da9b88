"""The wall clock, and whether someone has set it."""

import time

_TOLERANCE = 50_000_000  # Nanoseconds. Slewing moves both clocks alike, so more is a step.


def now() -> int:
    return time.time_ns() // 1_000_000


class Clock:
    def __init__(self) -> None:
        self._offset = _offset()

    def read(self) -> tuple[int, int]:
        """The time and the jump since the last reading, in milliseconds."""
        before, wall, after = time.monotonic_ns(), time.time_ns(), time.monotonic_ns()
        # The bounds keep a pause between the readings from looking like a jump.
        if wall - after - _TOLERANCE <= self._offset <= wall - before + _TOLERANCE:
            return wall // 1_000_000, 0
        old, self._offset = self._offset, _offset()
        return now(), (self._offset - old) // 1_000_000


def _offset() -> int:
    """A pause between the two readings makes it too small, so the largest of a few is right."""
    return max(time.time_ns() - time.monotonic_ns() for _ in range(3))
