"""Lets the scheduler run in the middle of a long loop."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


async def in_turns(items: Sequence[Item], size: int = 500) -> AsyncIterator[Sequence[Item]]:
    """The state may change between two parts, so view it anew for each."""
    for start in range(0, len(items), size):
        if start:
            await asyncio.sleep(0)
        yield items[start : start + size]
