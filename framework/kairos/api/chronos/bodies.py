"""Reads requests and writes short answers."""

from string import punctuation
from urllib.parse import quote

import msgspec
from aiohttp import web

from kairos.api.http.streaming import read_body
from kairos.model.errors import Invalid
from kairos.model.text.decoding import decode_json

WARNING_HEADER = "Kairos-Warning"
_MAX_HEADER = 2_000  # Proxies refuse an answer whose headers outgrow a small buffer.
_PLAIN = " " + punctuation.replace("%", "")


async def read_json(request: web.Request) -> object:
    return decode_json(await read_body(request))


async def read_number(request: web.Request, field: str, bits: int) -> int:
    """From a body that is an object with this one field."""
    body = await read_json(request)
    value = body.get(field) if isinstance(body, dict) else None
    try:
        number = msgspec.convert(value, int, strict=False)
    except msgspec.ValidationError:
        raise Invalid("is required, and must be a whole number", field) from None
    if number.bit_length() >= bits:
        raise Invalid("is too large", field)
    return number


def json_response(document: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(document)
    return web.Response(body=body, status=status, content_type="application/json")


def done(warnings: list[str] | None = None) -> web.Response:
    response = web.Response(status=204)
    if warnings:
        response.headers[WARNING_HEADER] = quote(" | ".join(warnings), _PLAIN)[:_MAX_HEADER]
    return response
