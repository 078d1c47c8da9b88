"""Sends a long answer as it is made, so that it never sits whole in memory."""

from collections.abc import AsyncIterable, AsyncIterator
from contextlib import suppress

from aiohttp import web


async def stream(
    request: web.Request, pieces: AsyncIterable[bytes], content_type: str = "application/json"
) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": content_type})
    with suppress(ConnectionError):  # The reader left.
        await response.prepare(request)
        if request.method != "HEAD":
            async for piece in pieces:
                await response.write(piece)
    return response


async def spliced(
    opening: bytes, parts: AsyncIterable[bytes], closing: bytes
) -> AsyncIterator[bytes]:
    """One JSON array or object, from smaller ones of which none is empty."""
    yield opening
    comma = b""
    async for part in parts:
        yield comma + part[1:-1]
        comma = b","
    yield closing
