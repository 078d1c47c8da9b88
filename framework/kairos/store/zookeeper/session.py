"""One ZooKeeper session, for asyncio. It rides out lost connections, and ends only once."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from math import ceil
from typing import Any

from kazoo import exceptions as zk
from kazoo.client import KazooClient, KazooState
from kazoo.security import CREATOR_ALL_ACL
from tenacity import AsyncRetrying, RetryError, retry_if_exception_type, stop_after_attempt

from kairos.store.base import Deposed, StoreError, StoreUnusable
from kairos.store.worker import Worker

log = logging.getLogger(__name__)

# kazoo logs every failed attempt to connect and, when debugging, passwords and node contents.
_kazoo_log = logging.getLogger(f"{__name__}.kazoo")
_kazoo_log.disabled = True

# kazoo wakes its thread with a byte per request, on a socket that holds only a few hundred.
PIPELINE = 64
ATTEMPTS = 10
_HANDSHAKES = 3  # At least so many fit into one session's timeout.
CLOSE_SECONDS = 1.0
QUIET_SECONDS = 1.0

_DROPPED = (zk.ConnectionLoss, zk.SessionMovedError, zk.OperationTimeoutError)
_OVER = (zk.SessionExpiredError, zk.ConnectionClosedError)
_DENIED = (zk.NoAuthError, zk.AuthFailedError, zk.InvalidACLError)
_FOR_THE_CALLER = (zk.NoNodeError, zk.NodeExistsError, zk.BadVersionError)

Request = Callable[[KazooClient], Any]  # Calls one of the client's `_async` methods.


class Session:
    """Every request may be sent again after a lost connection, so each must be safe to repeat."""

    def __init__(self, hosts: str, timeout_ms: int, auth: str | None) -> None:
        self.connected = False
        self.ended = asyncio.Event()
        self._hosts = hosts
        self._timeout = timeout_ms / 1000
        self._loop = asyncio.get_running_loop()
        self._why = ""
        self._waiting: set[asyncio.Future[None]] = set()
        self._settled = asyncio.Event()  # Connected, or ended.
        self._closing: asyncio.Task[None] | None = None
        self._client = KazooClient(
            hosts,
            timeout=self._timeout,
            auth_data=[("digest", auth)] if auth else None,
            default_acl=CREATOR_ALL_ACL if auth else None,
            connection_retry={"max_tries": -1, "delay": 0.05, "max_delay": 0.5},
            logger=_kazoo_log,
        )
        # kazoo gives each host's handshake an equal share of the timeout. A ZooKeeper that is
        # starting may leave one unanswered for good, which must not use up the whole session.
        self._client.hosts *= ceil(_HANDSHAKES / len(self._client.hosts))
        self._client.add_listener(lambda state: self._soon(self._on_state, state))
        self._client.start_async()
        self._timer = self._loop.call_later(
            QUIET_SECONDS, log.warning, "Cannot reach ZooKeeper at %s. Still trying.", hosts
        )

    def end(self, why: str) -> Deposed:
        """Closing the session removes its ephemeral nodes, and so hands leadership over."""
        if not self.ended.is_set():
            self._why = why
            self.connected = False
            self.ended.set()
            self._settled.set()
            self._timer.cancel()
            for waiter in self._waiting:
                _wake(waiter)
            self._closing = self._loop.create_task(self._stop_client())
        return Deposed(f"The session with ZooKeeper at {self._hosts} is over: {self._why}.")

    async def close(self) -> None:
        """Does not wait long for a silent server: there the session will time out."""
        self.end("this process closed it")
        if self._closing:
            await asyncio.wait([self._closing], timeout=CLOSE_SECONDS)

    async def call(self, request: Request) -> Any:
        (answer,) = await self._call_all([request])
        if isinstance(answer, Exception):
            raise self.explain(answer)
        return answer

    async def try_call(self, requests: Sequence[Request]) -> list[Any]:
        """Pipelines the requests. Each answer is a result, or the exception that refused it."""
        answers = []
        for start in range(0, len(requests), PIPELINE):
            answers += await self._call_all(requests[start : start + PIPELINE])
        return answers

    async def try_read(self, paths: Sequence[str]) -> list[bytes | Exception]:
        def reading(path: str) -> Request:
            return lambda client: client.get_async(path)

        answers = await self.try_call([reading(path) for path in paths])
        return [each if isinstance(each, Exception) else each[0] or b"" for each in answers]

    async def read(self, paths: Sequence[str]) -> list[bytes]:
        contents = []
        for answer in await self.try_read(paths):
            if isinstance(answer, Exception):
                raise self.explain(answer)
            contents.append(answer)
        return contents

    async def children(self, path: str, watch: Callable[[Any], None] | None = None) -> list[str]:
        """A missing node has none."""
        try:
            return list(await self.call(lambda client: client.get_children_async(path, watch)))
        except zk.NoNodeError:
            return []

    async def watch_children(self, path: str) -> AsyncIterator[list[str]]:
        """The children now, and again whenever they may have changed."""
        while True:
            # kazoo also fires every watch when the connection drops, as it forgets them then.
            changed = self._loop.create_future()
            yield await self.children(path, self._waker(changed))
            await self._wait(changed)

    def explain(self, error: Exception) -> Exception:
        if isinstance(error, _FOR_THE_CALLER):
            return error  # type: ignore[no-any-return]
        if isinstance(error, _DENIED):
            return StoreUnusable(
                f"ZooKeeper at {self._hosts} denied access. Check --zk_auth and --zk_path."
            )
        return StoreError(f"ZooKeeper at {self._hosts} answered {type(error).__name__}.")

    async def _call_all(self, requests: Sequence[Request]) -> list[Any]:
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(_DROPPED), stop=stop_after_attempt(ATTEMPTS)
        )
        try:
            return await retrying(self._attempt, requests)
        except RetryError:
            # A write may be in doubt, and only the end of the session settles that.
            raise self.end("it keeps dropping a request; is jute.maxbuffer under 1 MB?") from None

    async def _attempt(self, requests: Sequence[Request]) -> list[Any]:
        await self._settled.wait()
        self._require_alive()
        results = [request(self._client) for request in requests]
        while unanswered := [result for result in results if not result.ready()]:
            answered = self._loop.create_future()
            unanswered[-1].rawlink(self._waker(answered))
            await self._wait(answered)
        for result in results:
            if isinstance(result.exception, _OVER):
                raise self.end("it expired")
            if isinstance(result.exception, _DROPPED):
                raise result.exception
        return [result.exception or result.value for result in results]

    async def _wait(self, waiter: asyncio.Future[None]) -> None:
        self._require_alive()
        self._waiting.add(waiter)
        try:
            await waiter
        finally:
            self._waiting.discard(waiter)
        self._require_alive()

    def _require_alive(self) -> None:
        if self.ended.is_set():
            raise self.end(self._why)

    def _waker(self, waiter: asyncio.Future[None]) -> Callable[[Any], None]:
        return lambda _: self._soon(_wake, waiter)

    def _soon(self, callback: Callable[[Any], None], argument: Any) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(callback, argument)

    def _on_state(self, state: str) -> None:
        if self.ended.is_set():
            return
        self._timer.cancel()
        self.connected = state == KazooState.CONNECTED
        if self.connected:
            log.info("Connected to ZooKeeper at %s.", self._hosts)
            self._settled.set()
        elif state == KazooState.SUSPENDED:
            log.warning("Lost the connection to ZooKeeper at %s. Reconnecting.", self._hosts)
            self._settled.clear()
            # Only a server can say that a session has expired, and none may ever answer.
            self._timer = self._loop.call_later(
                self._timeout, self.end, "it was out of reach for longer than --zk_timeout"
            )
        else:
            self.end("it expired")

    async def _stop_client(self) -> None:
        worker = Worker("kairos-zookeeper-close")
        try:
            await worker.run(lambda: (self._client.stop(), self._client.close()))
        finally:
            worker.stop()


def _wake(waiter: asyncio.Future[None]) -> None:
    if not waiter.done():
        waiter.set_result(None)
