"""Reads the state as of one commit, even while a leader is writing and compacting it."""

import asyncio
from collections.abc import AsyncIterator
from itertools import accumulate, pairwise
from typing import TypeVar

from kazoo import exceptions as zk
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt

from kairos.store.base import StoreError
from kairos.store.blocks import Damaged, replay
from kairos.store.zookeeper.layout import Head, Layout, Segment, Tip, decode
from kairos.store.zookeeper.session import Session

T = TypeVar("T")

ATTEMPTS = 20


class Overtaken(StoreError):
    """Compaction removed a node before it was read, or a migration came in between."""


class Reader:
    def __init__(self, session: Session, layout: Layout) -> None:
        self._session = session
        self._layout = layout

    async def load(self) -> tuple[dict[str, bytes], int]:
        """The records, and their format."""
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(Overtaken),
            stop=stop_after_attempt(ATTEMPTS),
            reraise=True,
        )
        fetched: tuple[list[bytes], int] = await retrying(self._fetch_with_format)
        newest_first, found = fetched
        # Popping frees each block as soon as it is decoded.
        blocks = (newest_first.pop() for _ in range(len(newest_first)))
        return await asyncio.to_thread(replay, blocks), found

    async def versioned(self, path: str, kind: type[T]) -> tuple[T, int]:
        data, stat = await self._session.call(lambda client: client.get_async(path))
        return decode(data, kind), stat.version

    async def commits(self, after: int, last: int) -> list[Segment]:
        paths = [self._layout.commit(number) for number in range(after + 1, last + 1)]
        return [decode(data, Segment) for data in await self._session.read(paths)]

    async def blocks(self, segment: Segment) -> AsyncIterator[bytes]:
        if segment.inline:
            yield segment.inline
        for start, end in pairwise(accumulate(segment.chunks, initial=0)):
            paths = [self._layout.chunk(segment.id, index) for index in range(start, end)]
            yield b"".join(await self._session.read(paths))

    async def _fetch_with_format(self) -> tuple[list[bytes], int]:
        found, version = await self._layout.format(self._session)
        try:
            blocks = await self._fetch()
        except (Damaged, zk.NoNodeError):
            # What looks like damage may be the work of a newer leader.
            await self._layout.format(self._session)
            raise
        if await self._layout.format(self._session) != (found, version):
            raise Overtaken("The state was migrated while it was read. Try again.")
        return blocks, found

    async def _fetch(self) -> list[bytes]:
        """Newest first, because the newest nodes are the soonest compacted away."""
        head, version = await self.versioned(self._layout.head, Head)
        tip, _ = await self.versioned(self._layout.log, Tip)
        if tip.last < head.through:
            raise Damaged("its log is older than its head")
        try:
            segments = head.segments + await self.commits(head.through, tip.last)
            return [block for each in reversed(segments) async for block in self.blocks(each)]
        except zk.NoNodeError:
            if (await self.versioned(self._layout.head, Head))[1] == version:
                raise
            raise Overtaken("The state changes faster than it can be read. Try again.") from None
