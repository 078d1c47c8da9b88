"""Slows down the guessing of passwords, source by source."""

import asyncio
from collections.abc import Hashable
from time import monotonic

from kairos.model.errors import Refused

FREE_FAILURES = 10
SECONDS_PER_FAILURE = 1.0
LONGEST_WAIT = 5.0
_KEPT_SOURCES = 10_000


class TooManyFailures(Refused):
    """This source has sent more wrong passwords than can wait their turn."""


class Throttle:
    """Each failure adds to its source's debt, which time pays off."""

    def __init__(self) -> None:
        self._paid_off_at: dict[Hashable, float] = {}

    def __bool__(self) -> bool:
        return bool(self._paid_off_at)

    async def settle(self, source: Hashable, *, right: bool) -> None:
        """Returns when the source may learn whether its password was right.

        A right password waits as long as a wrong one would. Otherwise a guesser could take any
        delay for a no, and hang up.
        """
        now = monotonic()
        debt = max(0.0, self._paid_off_at.get(source, now) - now)
        wait = debt - FREE_FAILURES * SECONDS_PER_FAILURE
        if wait > LONGEST_WAIT:
            raise TooManyFailures("Too many wrong passwords came from here. Try again shortly.")
        if not right:
            self._paid_off_at.pop(source, None)
            self._paid_off_at[source] = now + debt + SECONDS_PER_FAILURE
        while self._paid_off_at:
            oldest, paid_off_at = next(iter(self._paid_off_at.items()))
            if paid_off_at > now and len(self._paid_off_at) <= _KEPT_SOURCES:
                break
            del self._paid_off_at[oldest]
        if wait > 0:
            await asyncio.sleep(wait)
