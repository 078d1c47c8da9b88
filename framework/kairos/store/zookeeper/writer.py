"""Writes that take effect only while this process leads, and only once."""

import contextlib
import secrets
from collections.abc import Callable, Sequence
from typing import Any

from kazoo import exceptions as zk
from kazoo.client import KazooClient, TransactionRequest

from kairos.store.zookeeper.layout import Layout, Segment, first_refusal
from kairos.store.zookeeper.session import Session

CHUNK_BYTES = 500_000  # ZooKeeper drops a connection that sends about 1 MB at once.
DELETES_AT_ONCE = 256


class Writer:
    """Each write is a transaction that first checks our candidate node. No other process can
    lead while that node exists, and once gone it never returns."""

    def __init__(self, session: Session, candidate: str) -> None:
        self._session = session
        self._candidate = candidate

    async def swap(
        self,
        path: str,
        data: bytes,
        version: int,
        create: tuple[str, bytes] | None = None,
        overwrite: tuple[str, bytes] | None = None,
    ) -> int:
        """Replaces one version of a node by data it has never held. Returns the new version."""

        def steps(transaction: TransactionRequest) -> None:
            transaction.set_data(path, data, version)
            if create:
                transaction.create(*create)
            if overwrite:
                transaction.set_data(*overwrite)

        try:
            stat = (await self._transact(steps))[1]
        except zk.BadVersionError:
            found, stat = await self._session.call(lambda client: client.get_async(path))
            if found != data:  # Otherwise it was our own first attempt, whose reply was lost.
                raise self._session.end(f"something else changed {path}") from None
        return int(stat.version)

    async def create(self, path: str, data: bytes) -> None:
        """The path is new and unique, so only our own first attempt can have taken it."""
        with contextlib.suppress(zk.NodeExistsError):
            await self._transact(lambda transaction: transaction.create(path, data))

    async def delete(self, paths: Sequence[str]) -> None:
        for start in range(0, len(paths), DELETES_AT_ONCE):
            await self._delete(paths[start : start + DELETES_AT_ONCE])

    async def _delete(self, paths: Sequence[str]) -> None:
        with contextlib.suppress(zk.NoNodeError):  # Our own first attempt took them all.
            await self._transact(lambda transaction: [transaction.delete(path) for path in paths])

    async def _transact(self, steps: Callable[[TransactionRequest], object]) -> list[Any]:
        def request(client: KazooClient) -> Any:
            transaction = client.transaction()
            transaction.check(self._candidate, -1)
            steps(transaction)
            return transaction.commit_async()

        answers: list[Any] = await self._session.call(request)
        if isinstance(answers[0], zk.NoNodeError):
            raise self._session.end("its place in the election is gone")
        if refusal := first_refusal(answers):
            raise self._session.explain(refusal)
        return answers


class Draft:
    """A segment being written. Its chunks mean nothing until a commit or the head names it."""

    def __init__(self, writer: Writer, layout: Layout) -> None:
        self.id = secrets.token_hex(8)
        self._writer = writer
        self._layout = layout
        self._chunks: list[int] = []

    async def add(self, blocks: list[bytes]) -> None:
        for block in blocks:
            starts = range(0, len(block), CHUNK_BYTES)
            for index, start in enumerate(starts, sum(self._chunks)):
                path = self._layout.chunk(self.id, index)
                await self._writer.create(path, block[start : start + CHUNK_BYTES])
            self._chunks.append(len(starts))

    def segment(self, weight: int) -> Segment:
        return Segment(weight, id=self.id, chunks=tuple(self._chunks))
