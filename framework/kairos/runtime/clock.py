"""The wall clock, and whether someone has set it."""

import time

_TOLERANCE = 50_000_000  # Nanoseconds. Slewing moves both clocks alike, so more is a step.


def now() -> int:
    return time.time_ns() // 1_000_000


class Clock:
    def __init__(self) -> None:
        self._offset = time.time_ns() - time.monotonic_ns()

    def read(self) -> tuple[int, int]:
        """The time and the jump since the last reading, in milliseconds."""
        before, wall, after = time.monotonic_ns(), time.time_ns(), time.monotonic_ns()
        # The bounds keep a pause between the readings from looking like a jump.
        if wall - after - _TOLERANCE <= self._offset <= wall - before + _TOLERANCE:
            return wall // 1_000_000, 0
        jump, self._offset = wall - after - self._offset, wall - after
        return wall // 1_000_000, jump // 1_000_000
