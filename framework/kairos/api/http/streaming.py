"""Reads a long request, and sends a long answer as it is made, without holding either twice."""

import asyncio
import io
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from contextlib import suppress

from aiohttp import web

from kairos.api.limits import MAX_BODY
from kairos.report.turns import in_turns

# The gate leaves here its rule for whether a request's reply is compressed.
COMPRESS = web.RequestKey[Callable[[web.Request], bool]]("compress")


async def read_body(request: web.Request) -> bytes:
    """Once only. `request.read` would decompress in pieces as large as the limit."""
    content = request.content
    if content.is_eof() and content.total_bytes <= request.client_max_size:
        return content.read_nowait()  # It came with the headers, as most do.
    if request.client_max_size <= MAX_BODY:
        return await request.read()
    body = io.BytesIO()
    async for piece in content.iter_any():
        if body.tell() + len(piece) > request.client_max_size:
            body.close()
            raise web.HTTPRequestEntityTooLarge(request.client_max_size, 0)
        body.write(piece)
        await asyncio.sleep(0)
    return body.getvalue()


async def stream(
    request: web.Request, pieces: AsyncIterable[bytes], content_type: str = "application/json"
) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": content_type})
    if COMPRESS in request and request[COMPRESS](request):
        response.enable_compression(web.ContentCoding.gzip)
        response.headers["Vary"] = "Accept-Encoding"
    with suppress(ConnectionError):  # The reader left.
        await response.prepare(request)
        if request.method != "HEAD":
            async for piece in pieces:
                await response.write(piece)
    return response


async def joined(
    opening: bytes, members: Iterable[bytes | None], closing: bytes
) -> AsyncIterator[bytes]:
    """A JSON array or object, from work for `in_turns`.

    Members come encoded. Objects that lasted a turn would set off full garbage collections.
    """
    yield opening
    comma = b""
    async for made in in_turns(members):
        yield comma + b",".join(made)
        comma = b","
    yield closing
