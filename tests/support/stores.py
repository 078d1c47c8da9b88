"""Helpers for the tests of the stores."""

import asyncio
import contextlib
import random

from kairos.store.sqlite import SqliteStore
from kairos.store.zookeeper import ZooKeeperStore


def noise(size, seed=0):
    """Bytes that do not compress."""
    return random.Random(seed).randbytes(size)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


class Place:
    """Somewhere to keep state. Makes stores on it, and closes them all at the end."""

    def __init__(self):
        self.stores = []

    async def leader(self, **options):
        store = self.store(**options)
        await store.open()
        await store.lead()
        return store

    async def contents(self, **options):
        store = self.store(**options)
        await store.open(read_only=True)
        try:
            return await store.load()
        finally:
            await store.close()

    async def close(self):
        await asyncio.gather(*(store.close() for store in self.stores))


class Directory(Place):
    def __init__(self, path):
        super().__init__()
        self.path = path

    def store(self):
        self.stores.append(SqliteStore(self.path))
        return self.stores[-1]


class Znode(Place):
    def __init__(self, address, path):
        super().__init__()
        self.address = address
        self.path = path
        self.root = f"{path}/kairos"

    def store(self, hosts=None, timeout_ms=30_000, auth=None, url=None):
        url = url or f"http://scheduler-{len(self.stores)}"
        hosts = hosts or self.address
        self.stores.append(
            ZooKeeperStore(hosts, self.path, timeout_ms=timeout_ms, auth=auth, url=url)
        )
        return self.stores[-1]


class Cable:
    """Carries connections to a local ZooKeeper, and breaks at a chosen request."""

    def __init__(self, port):
        self.port = port
        self.unplugged = False
        self.breaks = 0
        self.to_ignore = 0  # Connections that will be left open, and never answered.
        self._plan = None
        self._losing = None  # The id of the request whose reply is to be lost.
        self._writers = []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._carry, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.unplug()

    def break_at(self, marker, *, delivered, skip=0, for_good=False):
        """Loses the request that contains `marker` or, if `delivered`, only its reply."""
        self._plan = {"marker": marker, "delivered": delivered, "skip": skip, "stays": for_good}

    def unplug(self):
        self.unplugged = True
        for writer in self._writers:
            writer.close()

    async def _carry(self, from_client, to_client):
        with contextlib.closing(to_client), contextlib.suppress(OSError, EOFError):
            if self.unplugged:
                return
            if self.to_ignore:
                self.to_ignore -= 1
                await from_client.read()
                return
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self.port)
            self._writers += [to_client, to_server]
            replies = asyncio.create_task(self._replies(from_server, to_client))
            try:
                await self._requests(from_client, to_server, replies)
            finally:
                replies.cancel()
                to_server.close()

    async def _replies(self, from_server, to_client):
        with contextlib.closing(to_client), contextlib.suppress(OSError, EOFError):
            while True:
                reply = await _frame(from_server)
                if reply[4:8] == self._losing:
                    self._losing = None
                    return
                to_client.write(reply)

    async def _requests(self, from_client, to_server, replies):
        while True:
            request = await _frame(from_client)
            plan = self._plan
            if plan and plan["marker"] in request:
                plan["skip"] -= 1
                if plan["skip"] < 0:
                    self._plan, self.unplugged = None, plan["stays"]
                    self.breaks += 1
                    if plan["delivered"]:
                        self._losing = request[4:8]
                        to_server.write(request)
                        await replies
                    return
            to_server.write(request)


async def _frame(stream):
    length = await stream.readexactly(4)
    return length + await stream.readexactly(int.from_bytes(length))
