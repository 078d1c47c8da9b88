"""Long work on the event loop, cut into turns so that scheduling never waits for it."""

from collections.abc import AsyncIterator, Iterable, Sequence
from time import monotonic
from typing import TypeVar

from kairos.drivers.giving_way import give_way

Item = TypeVar("Item")

TURN = 0.002  # Seconds.


async def in_turns(work: Iterable[Item | None]) -> AsyncIterator[list[Item]]:
    """Runs a lazy iterable, and gives what each turn made, if anything.

    Work that passes over something yields None for it, so that a long search also takes turns.
    """
    made: list[Item] = []
    until = monotonic() + TURN
    for item in work:
        if item is not None:
            made.append(item)
        if monotonic() > until:
            if made:
                yield made
            await give_way()
            made, until = [], monotonic() + TURN
    if made:
        yield made


async def collect(work: Iterable[Item | None]) -> list[Item]:
    return [item async for made in in_turns(work) for item in made]


async def in_slices(items: Sequence[Item], size: int = 500) -> AsyncIterator[Sequence[Item]]:
    """For work that the caller does. The state may change between two, so view it anew for each."""
    for start in range(0, len(items), size):
        if start:
            await give_way()
        yield items[start : start + size]
