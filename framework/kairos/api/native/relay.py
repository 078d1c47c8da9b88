"""Takes a standby's gRPC calls to the leader, of which only the HTTP address is known."""

from base64 import b64decode
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import aiohttp
import msgspec

from kairos.api.http.proxy import CONNECT_SECONDS, FORWARDED, Proxy, Signed
from kairos.model.errors import Unavailable

from .json_routes import PREFIX, PROTOBUF

_TIMEOUT = aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=60)
_LONGEST_LINE = 4 * 1024 * 1024  # An event about a job with the most parents.


class Relayed(Exception):
    """The leader's refusal."""

    def __init__(self, code: str, message: str, field: str = "") -> None:
        super().__init__(message)
        self.code, self.field = code, field


class Relay(Proxy):
    async def call(self, leader: str, method: str, request: bytes, signed: Signed) -> bytes:
        async with self._post(leader, method, request, signed) as response:
            return await response.read()

    async def stream(
        self, leader: str, method: str, request: bytes, signed: Signed
    ) -> AsyncGenerator[list[bytes], None]:
        async with self._post(leader, method, request, signed) as response:
            async for line in response.content:
                yield [b64decode(line)]
        raise Unavailable(f"The leader at {leader} ended the stream.")

    @asynccontextmanager
    async def _post(
        self, leader: str, method: str, request: bytes, signed: Signed
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        headers = {"Content-Type": PROTOBUF, "Authorization": signed[0], FORWARDED: signed[1]}
        try:
            async with self._client().post(
                leader + PREFIX + method,
                data=request,
                headers=headers,
                ssl=self._context() if leader.startswith("https:") else True,
                timeout=_TIMEOUT,
                read_bufsize=_LONGEST_LINE,
            ) as response:
                if response.status != 200:
                    raise _refusal(leader, response.status, await response.read())
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(
                f"The leader at {leader} did not answer ({error}). It may have acted on the call."
            ) from None


def _refusal(leader: str, status: int, body: bytes) -> Exception:
    error: dict[str, Any] = {}
    with suppress(msgspec.DecodeError):
        error = msgspec.json.decode(body, type=dict[str, Any])
    if "code" in error:
        return Relayed(error["code"], error.get("message", ""), error.get("field", ""))
    return Unavailable(f"The leader at {leader} answered {status}. {error.get('message', '')}")
