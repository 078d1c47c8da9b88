"""Takes a standby's gRPC calls to the leader, of which only the HTTP address is known."""

from base64 import b64decode
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
import msgspec
from google.protobuf.message import Message

from kairos.model.errors import Unavailable

from .json_routes import PREFIX, PROTOBUF


class Relayed(Exception):
    """The leader's refusal."""

    def __init__(self, code: str, message: str, field: str = "") -> None:
        super().__init__(message)
        self.code, self.field = code, field


class Relay:
    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None

    async def call(self, leader: str, method: str, request: Message, authorization: str) -> bytes:
        async with self._post(leader, method, request, authorization) as response:
            return await response.read()

    async def stream(
        self, leader: str, method: str, request: Message, authorization: str
    ) -> AsyncGenerator[bytes, None]:
        async with self._post(leader, method, request, authorization) as response:
            async for line in response.content:
                yield b64decode(line)
        raise Unavailable(f"The leader at {leader} ended the stream.")

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    @asynccontextmanager
    async def _post(
        self, leader: str, method: str, request: Message, authorization: str
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        self._session = self._session or aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(sock_connect=5, sock_read=120), read_bufsize=1 << 22
        )
        headers = {"Content-Type": PROTOBUF}
        if authorization:
            headers["Authorization"] = authorization
        url, body = f"{leader.rstrip('/')}{PREFIX}{method}", request.SerializeToString()
        try:
            async with self._session.post(url, data=body, headers=headers) as response:
                if response.status != 200:
                    raise _refusal(leader, response.status, await response.read())
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(f"The leader at {leader} did not answer: {error}") from None


def _refusal(leader: str, status: int, body: bytes) -> Exception:
    try:
        error = msgspec.json.decode(body, type=dict[str, str])
        return Relayed(error["code"], error["message"], error["field"])
    except (msgspec.DecodeError, KeyError):
        return Unavailable(f"The leader at {leader} answered with HTTP status {status}.")
