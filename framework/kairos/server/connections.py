"""Serves an application, within limits on how many clients connect and how slow they are."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, cast

from aiohttp import web
from aiohttp.abc import AbstractAccessLogger
from aiohttp.http import HttpProcessingError

from kairos.api.http.guards import refusal

from .addresses import BACKLOG, Listener

MAX_CONNECTIONS = 2048
MAX_HEADERS = 64
MAX_LINE_BYTES = 16 * 1024
MAX_HEAD_BYTES = 32 * 1024
IDLE_SECONDS = 75.0  # For a request's headers. Proxies commonly keep connections for 60.
HANDSHAKE_SECONDS = 10.0
STOP_SECONDS = 0.1  # aiohttp waits twice this for a stream before it cancels it.


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp logs a malformed request with a trace and the line, which may hold a password."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)


log = logging.getLogger(__name__)
log.addFilter(_is_our_fault)


class _AccessLog(AbstractAccessLogger):
    """Leaves out the query, which may hold a run's arguments."""

    def log(self, request: web.BaseRequest, response: web.StreamResponse, time: float) -> None:
        path = request.rel_url.raw_path
        log.debug("%s %r: %d in %.1f ms", request.method, path, response.status, time * 1000)


def _turn_away(transport: asyncio.Transport, status: int, message: str) -> None:
    response = refusal(status, message)
    body = cast(bytes, response.body)
    transport.write(
        b"HTTP/1.1 %d %s\r\nContent-Type: application/json\r\nConnection: close\r\n"
        b"Content-Length: %d\r\n\r\n%s" % (status, response.reason.encode(), len(body), body)
    )
    # Closing with the request unread would reset the connection, and lose the reply.
    asyncio.get_running_loop().call_later(STOP_SECONDS, transport.close)


class _Surplus(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        _turn_away(cast(asyncio.Transport, transport), 503, "Kairos has too many connections.")


class _Connection(web.RequestHandler):
    """aiohttp limits each header, but not their sum, which it holds before anyone is let in.

    Only the first request needs the limit, because the gate gives a stranger no second one.
    """

    _received = 0

    def data_received(self, data: bytes) -> None:
        if not self._request_count and self._received <= MAX_HEAD_BYTES:
            room = MAX_HEAD_BYTES - self._received
            self._received += len(data)
            super().data_received(data[:room])
            if not (data := data[room:]):
                return
            if not self._request_count and self.transport:
                _turn_away(self.transport, 431, f"The headers exceed {MAX_HEAD_BYTES >> 10} KiB.")
        if self._request_count:
            super().data_received(data)


@asynccontextmanager
async def serving(app: web.Application, listeners: Sequence[Listener]) -> AsyncIterator[None]:
    runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=STOP_SECONDS)
    await runner.setup()
    options: dict[str, Any] = {
        "loop": asyncio.get_running_loop(),
        "logger": log,
        "access_log": log if log.isEnabledFor(logging.DEBUG) else None,
        "access_log_class": _AccessLog,
        "keepalive_timeout": IDLE_SECONDS,
        "max_headers": MAX_HEADERS,
        "max_line_size": MAX_LINE_BYTES,
        "max_field_size": MAX_LINE_BYTES,
    }

    def connect() -> asyncio.Protocol:
        assert runner.server is not None
        full = len(runner.server.connections) >= MAX_CONNECTIONS
        return _Surplus() if full else _Connection(runner.server, **options)

    servers = []
    try:
        for _, sock, tls in listeners:
            if hasattr(socket, "TCP_USER_TIMEOUT"):  # Drops a client that stops reading.
                sock.setsockopt(socket.SOL_TCP, socket.TCP_USER_TIMEOUT, int(IDLE_SECONDS * 1000))
            server = await asyncio.get_running_loop().create_server(
                connect,
                sock=sock.dup(),
                backlog=BACKLOG,
                ssl=tls,
                ssl_handshake_timeout=HANDSHAKE_SECONDS if tls else None,
            )
            servers.append(server)
        yield
    finally:
        for server, listener in zip(servers, listeners, strict=False):
            server.close()
            listener.socket.close()
        await runner.cleanup()
