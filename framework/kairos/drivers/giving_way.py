"""Lets requests go before bulk work on the event loop."""

import asyncio

# A request takes three turns of the loop from its arrival to its answer. If every turn held a piece
# of bulk work, it would wait for three of them.
_TURNS = 4


async def give_way() -> None:
    """For between two pieces of work."""
    for _ in range(_TURNS):
        await asyncio.sleep(0)
