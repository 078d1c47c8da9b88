"""The ZooKeeper store. A term of leadership is one session: when either ends, so does the other."""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

from kazoo import exceptions as zk
from kazoo.hosts import collect_hosts
from kazoo.protocol.paths import normpath
from tenacity import AsyncRetrying, retry_if_exception_type, wait_exponential

from kairos.store.base import FORMAT, Changes, ChronosState, Deposed, StoreError, StoreUnusable
from kairos.store.blocks import Damaged
from kairos.store.zookeeper.journal import Journal
from kairos.store.zookeeper.layout import Layout
from kairos.store.zookeeper.reader import Reader
from kairos.store.zookeeper.session import Session
from kairos.store.zookeeper.tasks import background

T = TypeVar("T")


class ZooKeeperStore:
    def __init__(
        self, hosts: str, path: str, *, timeout_ms: int, auth: str | None, url: str
    ) -> None:
        self._hosts = hosts
        self._path = "".join(f"/{part}" for part in path.split("/") if part)
        self._layout = Layout(self._path)
        self._timeout_ms = timeout_ms
        self._auth = auth
        self._url = url
        self._session: Session | None = None
        self._journal: Journal | None = None
        self._leader: str | None = None
        self._has_seen_state = False
        self._turn = asyncio.Lock()
        self.format = FORMAT

    @property
    def connected(self) -> bool:
        return self._session is not None and self._session.connected

    async def open(self, *, read_only: bool = False) -> None:
        """A scheduler does not wait here for ZooKeeper, so it can say that it is waiting."""
        self._check_settings()
        session = self._live_session()
        if read_only:
            try:
                await self._find_state(session)
            except BaseException:
                await self.close()
                raise

    async def lead(self) -> None:
        if self._journal is None or self._current.ended.is_set():
            retrying = AsyncRetrying(
                retry=retry_if_exception_type(Deposed), wait=wait_exponential(0.05, max=1)
            )
            await retrying(self._campaign)

    async def deposed(self) -> None:
        if self._session and self._journal:
            await self._session.ended.wait()

    async def resign(self) -> None:
        if self._session:
            await self._session.close()

    def leader(self) -> str | None:
        return self._leader

    async def load(self) -> dict[str, bytes]:
        records, self.format = await self._in_turn(Reader(self._current, self._layout).load)
        return records

    async def commit(self, changes: Changes, *, format: int | None = None) -> None:
        if (journal := self._journal) is None:
            raise Deposed("This process does not lead.")
        copy = dict(changes)  # The write outlives a cancelled caller.
        await self._in_turn(lambda: journal.commit(copy, format))
        self.format = format or self.format

    async def read_chronos(self, *, wait: bool = True) -> ChronosState | None:
        from kairos.store.chronos import read_chronos  # Needed once in a cluster's life.

        return await read_chronos(self._current, self._path, wait)

    async def close(self) -> None:
        await self.resign()

    def _check_settings(self) -> None:
        if self._auth and ":" not in self._auth:
            raise StoreUnusable("--zk_auth must be USER:PASSWORD.")
        try:
            collect_hosts(self._hosts)
            if "://" in self._hosts or "@" in self._hosts:  # kazoo would misread these.
                raise ValueError
        except ValueError:
            raise StoreUnusable("--zk_hosts must be HOST:PORT[,HOST:PORT...].") from None
        try:
            normpath(self._path)
        except ValueError:
            raise StoreUnusable("--zk_path cannot contain . or .. as a name.") from None

    @property
    def _current(self) -> Session:
        if self._session is None:
            raise StoreError("The store is not open.")
        return self._session

    def _live_session(self) -> Session:
        if self._session is None or self._session.ended.is_set():
            self._journal = None
            self._session = Session(self._hosts, self._timeout_ms, self._auth)
        return self._session

    async def _in_turn(self, work: Callable[[], Awaitable[T]]) -> T:
        """Work goes ahead even if its caller is cancelled, so nothing later can overtake it."""

        async def take_turn() -> T:
            async with self._turn:
                with self._reporting_damage():
                    return await work()

        return await asyncio.shield(background(take_turn()))

    @contextlib.contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except Damaged as error:
            raise self._layout.corrupt(error) from error
        except zk.NoNodeError as error:
            raise self._layout.corrupt("a node is missing") from error
        except zk.NodeExistsError as error:
            raise self._layout.corrupt("its log holds a commit that it does not count") from error

    async def _campaign(self) -> None:
        session = self._live_session()
        try:
            with self._reporting_damage():
                await self._require_state(session)
                candidate = await self._win(session)
                await self._require_state(session)  # The last leader may have been newer.
                if self._auth:
                    await self._layout.make_private(session)
                self._journal = await Journal.resume(session, self._layout, candidate)
        except BaseException:
            session.end("this process left the election")  # Or its node would block the others.
            raise
        finally:
            self._leader = None
        background(self._guard(session, candidate))

    async def _find_state(self, session: Session) -> None:
        try:
            async with asyncio.timeout(self._timeout_ms / 1000):
                if not await self._layout.exists(session):
                    raise StoreUnusable(f"There is no Kairos state at {self._layout.root}.")
        except TimeoutError:
            raise StoreError(f"Cannot reach ZooKeeper at {self._hosts}.") from None

    async def _require_state(self, session: Session) -> None:
        if not await self._layout.exists(session):
            if self._has_seen_state:
                raise self._layout.corrupt("it has disappeared")
            await self._layout.create(session)
        self._has_seen_state = True

    async def _win(self, session: Session) -> str:
        """Returns our node once it is the oldest. A retry may add a second, which does no harm."""
        parent, prefix = self._layout.candidates, f"{secrets.token_hex(8)}-"
        await session.call(
            lambda client: client.create_async(
                f"{parent}/{prefix}", self._url.encode(), ephemeral=True, sequence=True
            )
        )
        async for names in session.watch_children(parent):
            if not any(name.startswith(prefix) for name in names):
                break
            oldest = min(names, key=lambda name: name.partition("-")[2])
            if oldest.startswith(prefix):
                return f"{parent}/{oldest}"
            (data,) = await session.try_read([f"{parent}/{oldest}"])
            url = data.decode(errors="replace") if isinstance(data, bytes) else ""
            # Our own URL is left from before a restart, and proxying there would loop.
            self._leader = None if url in ("", self._url) else url
        raise session.end("its place in the election is gone")

    async def _guard(self, session: Session, candidate: str) -> None:
        """An operator may delete the leader's node to force a failover."""
        async for names in session.watch_children(self._layout.candidates):
            if candidate.rpartition("/")[2] not in names:
                raise session.end("its place in the election is gone")
