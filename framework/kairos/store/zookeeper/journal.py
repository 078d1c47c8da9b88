"""The leader's side of the state: appends commits to the log, and compacts it behind them."""

import asyncio
import secrets
from typing import Self

from kairos.store.base import Changes
from kairos.store.blocks import Packer, pack, unpack
from kairos.store.zookeeper.layout import Head, Layout, Segment, Tip, encode
from kairos.store.zookeeper.reader import Reader
from kairos.store.zookeeper.session import Session
from kairos.store.zookeeper.tasks import background
from kairos.store.zookeeper.writer import CHUNK_BYTES, Draft, Writer

# The next leader reads the log a node at a time, so it is kept short.
COMPACT_AT_COMMITS = 512
COMPACT_AT_WEIGHT = 8 << 20
# Commits wait beyond this, long before the list of the log's children nears 1 MB.
MAX_COMMITS = 16_384
# Each segment outweighs the next this many times, so they are few and a record is rarely copied.
GROWTH = 2
# Packing less than this is quicker than a trip to another thread.
SMALL_CHANGES = 64
SMALL_BYTES = 16_384


class Journal:
    """Lasts one term. Commits must come one at a time."""

    def __init__(
        self,
        session: Session,
        layout: Layout,
        candidate: str,
        head: tuple[Head, int],
        tip: tuple[Tip, int],
    ) -> None:
        self._session = session
        self._layout = layout
        self._reader = Reader(session, layout)
        self._writer = Writer(session, candidate)
        self._head, self._head_version = head
        self._tip, self._tip_version = tip
        # The first commit compacts, which clears away whatever the last leader left half done.
        self._log_weight = COMPACT_AT_WEIGHT
        self._drafts: dict[str, int] = {}  # The commit that each large one was written for.
        self._compaction: asyncio.Task[None] | None = None

    @classmethod
    async def resume(cls, session: Session, layout: Layout, candidate: str) -> Self:
        reader = Reader(session, layout)
        head = await reader.versioned(layout.head, Head)
        return cls(session, layout, candidate, head, await reader.versioned(layout.log, Tip))

    async def commit(self, changes: Changes, format: int | None) -> None:
        if self._compaction and (self._compaction.done() or self._log_length >= MAX_COMMITS):
            compaction, self._compaction = self._compaction, None
            await compaction  # If the state cannot be read back, acknowledge nothing more.
        number, record, weight = self._tip.last, None, 0
        if changes:
            number += 1
            segment = await self._prepare(changes, number)
            record, weight = (self._layout.commit(number), encode(segment)), segment.weight
        tip = Tip(number, secrets.token_hex(8))
        marker = self._layout.marker(format) if format else None
        self._tip_version = await self._writer.swap(
            self._layout.log, encode(tip), self._tip_version, record, marker
        )
        self._tip = tip
        self._log_weight += weight
        due = self._log_length >= COMPACT_AT_COMMITS or self._log_weight >= COMPACT_AT_WEIGHT
        if due and not self._compaction:
            self._log_weight = 0
            self._compaction = background(self._compact(number))

    @property
    def _log_length(self) -> int:
        return self._tip.last - self._head.through

    async def _prepare(self, changes: Changes, number: int) -> Segment:
        small = (
            len(changes) <= SMALL_CHANGES
            and sum(len(value or b"") for value in changes.values()) <= SMALL_BYTES
        )
        blocks, weight = pack(changes) if small else await asyncio.to_thread(pack, changes)
        if len(blocks) == 1 and len(blocks[0]) <= CHUNK_BYTES:
            return Segment(weight, inline=blocks[0])
        draft = Draft(self._writer, self._layout)
        self._drafts[draft.id] = number
        await draft.add(blocks)
        return draft.segment(weight)

    async def _compact(self, through: int) -> None:
        if merging := await self._reader.commits(self._head.through, through):
            kept = list(self._head.segments)
            while kept and kept[-1].weight <= GROWTH * sum(each.weight for each in merging):
                merging.insert(0, kept.pop())
            head = Head(through, [*kept, await self._merge(merging, keep_deletions=bool(kept))])
            self._head_version = await self._writer.swap(
                self._layout.head, encode(head), self._head_version
            )
            self._head = head
        await self._sweep()

    async def _merge(self, segments: list[Segment], *, keep_deletions: bool) -> Segment:
        """Goes from newest to oldest, so it holds keys and one block, never all the values."""
        draft, packer = Draft(self._writer, self._layout), Packer()
        newer: set[str] = set()

        def sift(block: bytes, remember: bool) -> list[bytes]:
            changes = unpack(block)
            current = {
                key: value
                for key, value in changes.items()
                if key not in newer and (keep_deletions or value is not None)
            }
            if remember:
                newer.update(changes)
            return packer.add(current)

        for segment in reversed(segments):
            async for block in self._reader.blocks(segment):
                await draft.add(await asyncio.to_thread(sift, block, segment is not segments[0]))
        await draft.add(await asyncio.to_thread(packer.flush))
        return draft.segment(packer.weight)

    async def _sweep(self) -> None:
        """The head now covers all earlier terms, so only it and our drafts can name a chunk."""
        layout, through = self._layout, self._head.through
        commits = [f"{layout.log}/{name}" for name in await self._session.children(layout.log)]
        chunks = await self._session.children(layout.chunks)
        self._drafts = {draft: number for draft, number in self._drafts.items() if number > through}
        needed = {segment.id for segment in self._head.segments} | self._drafts.keys()
        garbage = [path for path in commits if path <= layout.commit(through)]
        garbage += [
            f"{layout.chunks}/{name}" for name in chunks if name.split("-")[0] not in needed
        ]
        await self._writer.delete(garbage)
