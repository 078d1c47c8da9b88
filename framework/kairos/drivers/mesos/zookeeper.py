"""Follows the masters' election in ZooKeeper, and takes no part in it."""

import asyncio
import re
from contextlib import suppress
from typing import NoReturn

import msgspec
from kazoo.client import KazooClient
from kazoo.exceptions import KazooException, NoNodeError
from kazoo.handlers.threading import KazooTimeoutError

from kairos.model.errors import Invalid

from .address import Address
from .transport import Broken

_URL = re.compile(r"zk://(?:(?P<login>.*:.*)@)?(?P<hosts>[^/@]+)(?P<path>/[^@]+?)/*")
_CANDIDATE = re.compile(r"json\.info_\d{10}")
_PATIENCE = 5  # Seconds.


class _Place(msgspec.Struct):
    port: int
    hostname: str = ""
    ip: str = ""


class _MasterInfo(msgspec.Struct):
    address: _Place


class ZooKeeperMasters:
    def __init__(self, url: str, scheme: str) -> None:
        invalid = Invalid("expected zk://[USER:PASSWORD@]HOST:PORT[,HOST:PORT]/PATH", "--master")
        if not (parts := _URL.fullmatch(url)):
            raise invalid
        try:
            self._client = KazooClient(
                parts["hosts"].replace(" ", ""),
                auth_data=[("digest", parts["login"])] if parts["login"] else None,
                connection_retry={"max_tries": -1, "max_delay": 2},
            )
        except ValueError:
            raise invalid from None
        self.scheme = scheme
        self._hosts, self._path = parts["hosts"], parts["path"]
        self._leader: Address | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._stirred = asyncio.Event()
        self._client.add_listener(self._stir)

    async def next(self) -> Address:
        if self._loop is None:
            self._loop, self._stirred = asyncio.get_running_loop(), asyncio.Event()
            await asyncio.to_thread(self._client.start_async().wait, 1)
        try:
            self._leader = await asyncio.to_thread(self._read)
        except Broken:
            if self._leader is None:  # Otherwise the last one known is still worth a try.
                raise
        return self._leader

    async def watch(self) -> NoReturn:
        while True:
            await self._stirred.wait()
            self._stirred.clear()
            try:
                leader = await asyncio.to_thread(self._read)
            except Broken:
                continue  # Trouble in ZooKeeper is no reason to leave a master that answers.
            if leader != self._leader:
                raise Broken(f"{leader} has taken the lead")

    async def close(self) -> None:
        if self._loop is not None:
            self._loop = None
            await asyncio.to_thread(self._client.stop)
            self._client.close()

    def _stir(self, _: object) -> None:
        """Runs in kazoo's thread, when the candidates or the connection have changed."""
        if loop := self._loop:
            loop.call_soon_threadsafe(self._stirred.set)

    def _read(self) -> Address:
        client, path = self._client, self._path
        if not client.connected:
            raise Broken(f"cannot reach ZooKeeper at {self._hosts}")
        try:
            children = []
            if client.exists_async(path, self._stir).get(timeout=_PATIENCE):
                children = client.get_children_async(path, self._stir).get(timeout=_PATIENCE)
            for child in sorted(filter(_CANDIDATE.fullmatch, children)):
                with suppress(NoNodeError):  # It has just stepped down.
                    data, _ = client.get_async(f"{path}/{child}").get(timeout=_PATIENCE)
                    place = msgspec.json.decode(data or b"", type=_MasterInfo).address
                    # Agents use the IP too, so a cluster works though its names do not resolve.
                    return Address(
                        self.scheme, place.ip or place.hostname, place.port, place.hostname
                    )
        except (KazooException, KazooTimeoutError, msgspec.DecodeError) as error:
            raise Broken(f"cannot read the leading master from ZooKeeper: {error!r}") from error
        raise Broken(f"ZooKeeper at {self._hosts} lists no master under {path}")
