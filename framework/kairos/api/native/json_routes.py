"""The native API over HTTP. api.proto describes the mapping.

A standby relays gRPC calls to its leader through these routes too, since a leader is known only
by its URL. Such a call and its reply are protobuf messages, with a stream's in base64 lines.
"""

import asyncio
import re
from base64 import b64encode
from collections.abc import Callable
from contextlib import aclosing
from typing import Any

import msgspec
from aiohttp import web
from google.protobuf.descriptor_pb2 import MethodOptions

from kairos.api.messages import METHODS, from_protobuf, struct_of, to_json, to_protobuf
from kairos.api.operations import Operations
from kairos.api.operations.feed import PATIENCE, Feed
from kairos.model.errors import Invalid, NotFound, Refused
from kairos.model.text.decoding import decode_json
from kairos.model.text.wording import quoted, suggestion

from .statuses import field_of, status_of

PREFIX = "/api/v1/"
PROTOBUF = "application/x-protobuf"

_NO_STORE = {"Cache-Control": "no-store"}
_READ_ONLY = {
    name
    for name, method in METHODS.items()
    if method.GetOptions().idempotency_level == MethodOptions.NO_SIDE_EFFECTS
}


def add_routes(app: web.Application, operations: Operations) -> None:
    async def call(request: web.Request) -> web.StreamResponse:
        try:
            return await _call(operations, request)
        except Refused as error:
            status = status_of(error)
            return _error(status.http, status.code, str(error), field_of(error))

    async def end_streams(_: web.Application) -> None:
        operations.feed.close()

    app.router.add_route("*", PREFIX + "{method:.*}", call)
    app.on_shutdown.append(end_streams)


async def _call(operations: Operations, request: web.Request) -> web.StreamResponse:
    name = request.match_info["method"]
    if name not in METHODS:
        raise NotFound(f"There is no method {quoted(name)}{suggestion(name, METHODS)}")
    allowed = ("GET", "POST") if name in _READ_ONLY else ("POST",)
    if request.method not in allowed:
        refusal = _error(405, "UNIMPLEMENTED", f"{name} takes {' or '.join(allowed)}.")
        refusal.headers["Allow"] = ", ".join(allowed)
        return refusal

    relayed = request.content_type == PROTOBUF
    message = await _read(request, METHODS[name], relayed)
    if METHODS[name].server_streaming:
        line = (lambda event: b64encode(to_protobuf(event))) if relayed else to_json
        return await _stream(request, operations.feed, message, line)
    reply = await operations.handlers[name](message)
    return web.Response(
        body=to_protobuf(reply) if relayed else to_json(reply),
        content_type=PROTOBUF if relayed else "application/json",
        headers=_NO_STORE,
    )


async def _read(request: web.Request, method: Any, relayed: bool) -> Any:
    kind = method.input_type
    if request.method == "GET":
        lists = {field.json_name for field in kind.fields if field.is_repeated}
        query = request.query
        return _convert({k: query.getall(k) if k in lists else query[k] for k in query}, kind)
    if request.query:  # Ignoring `?dryRun=true` would do what was only to be tried.
        raise Invalid("A POST takes its fields in the body, and none in the URL.")
    body = await request.read()
    if not relayed:
        return _convert(decode_json(body) if body.strip() else {}, kind)
    return from_protobuf(kind, body)


def _convert(document: object, kind: Any) -> Any:
    if not isinstance(document, dict):
        raise Invalid('The request must be a JSON object, such as {"name": "report"}.')
    known = [field.json_name for field in kind.fields]
    for key in document:
        if key not in known:
            raise Invalid(f"{kind.name} has no such field{suggestion(key, known)}", key[:80])
    try:
        fields = {key: value for key, value in document.items() if value is not None}
        return msgspec.convert(fields, struct_of(kind), strict=False)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$.")
        cause = re.sub(r"^Object contains", "it has", cause[:200])
        raise Invalid(cause[0].lower() + cause[1:], path.rstrip("`")) from None


async def _stream(
    request: web.Request, feed: Feed, message: Any, line: Callable[[Any], bytes]
) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson", **_NO_STORE})
    async with aclosing(feed.watch(message)) as stream:
        ready = await anext(stream)  # Until now, a refusal can still have its status.
        try:
            await response.prepare(request)
            while True:
                async with asyncio.timeout(PATIENCE):
                    await response.write(b"".join([line(event) + b"\n" for event in ready]))
                ready = await anext(stream)
        except TimeoutError:
            if request.transport:
                request.transport.abort()
        except (Refused, ConnectionError):
            pass  # The reader learns why when it comes back.
    return response


def _error(status: int, code: str, message: str, field: str = "") -> web.Response:
    body = to_json({"code": code, "message": message, "field": field})
    return web.Response(status=status, body=body, content_type="application/json")
