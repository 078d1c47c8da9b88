"""One client's connection: who holds it, and how much it may send before it is let in."""

import asyncio
from functools import cached_property
from typing import cast

from aiohttp import web

from kairos.api.access.peers import Peer
from kairos.core.teams.callers import Caller

from .guards import refusal

MAX_HEAD_BYTES = 32 * 1024
_LINGER_SECONDS = 0.1
_END_OF_HEAD = b"\r\n\r\n"


def turn_away(transport: asyncio.Transport, status: int, message: str) -> None:
    response = refusal(status, message)
    body = cast(bytes, response.body)
    transport.write(
        b"HTTP/1.1 %d %s\r\nContent-Type: application/json\r\nConnection: close\r\n"
        b"Content-Length: %d\r\n\r\n%s" % (status, response.reason.encode(), len(body), body)
    )
    # Closing with the request unread would reset the connection, and lose the reply.
    asyncio.get_running_loop().call_later(_LINGER_SECONDS, transport.close)


class Connection(web.RequestHandler):
    """aiohttp limits each header, but not their sum, which it holds before anyone is let in.

    Only the first request needs the limit, because the gate gives a stranger no second one.
    """

    # The headers by which its last request was let in, and who that was.
    admitted: tuple[tuple[str, str], Caller] | None = None

    _head_ended = False
    _head_room = MAX_HEAD_BYTES
    _head_tail = b""  # The end of the head may straddle two reads.

    @cached_property
    def peer(self) -> Peer:
        ends = [
            self.transport and self.transport.get_extra_info(e) for e in ("peername", "sockname")
        ]
        remote, local = (end[:2] if end else ("", 0) for end in ends)
        return Peer(remote, local)

    def data_received(self, data: bytes) -> None:
        if not self._head_ended:
            if self._head_room < 0:
                return
            # The parser skips empty lines before a request, so those end nothing.
            seen = self._head_tail + data[: self._head_room]
            seen = seen if self._head_tail else seen.lstrip(b"\r\n")
            self._head_ended, self._head_tail = _END_OF_HEAD in seen, seen[-3:]
            self._head_room -= len(data)
            if not self._head_ended and self._head_room < 0 and self.transport:
                turn_away(self.transport, 431, f"The headers exceed {MAX_HEAD_BYTES >> 10} KiB.")
                return
        super().data_received(data)
