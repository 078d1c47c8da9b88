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

from kairos.api.http.connection import Connection, turn_away
from kairos.api.limits import HANDSHAKE_SECONDS, IDLE_SECONDS

from .addresses import BACKLOG, Listener

MAX_CONNECTIONS = 2048
MAX_HEADERS = 64
MAX_LINE_BYTES = 16 * 1024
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


class _Surplus(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        turn_away(cast(asyncio.Transport, transport), 503, "Kairos has too many connections.")


def _make_room(connections: Sequence[web.RequestHandler]) -> bool:
    """Drops the oldest that has not been let in, so that strangers cannot keep others out."""
    for each in cast(Sequence[Connection], connections):
        if not each.admitted and each.transport and not each.transport.is_closing():
            each.transport.abort()
            return True
    return False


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
        held = runner.server.connections
        full = len(held) >= MAX_CONNECTIONS and not _make_room(held)
        return _Surplus() if full else Connection(runner.server, **options)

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
