"""The native API over HTTP. api.proto describes the mapping.

A standby relays gRPC calls to its leader through these routes too, since a leader is known only
by its URL. Such a call and its reply are protobuf messages, with a stream's in base64 lines.
"""

import asyncio
from base64 import b64encode
from collections.abc import Callable, Sequence
from contextlib import aclosing
from typing import Any

from aiohttp import web
from google.protobuf.descriptor_pb2 import MethodOptions

from kairos.api.http.middleware import CALLER
from kairos.api.http.streaming import read_body
from kairos.api.messages import METHODS, api, to_json, to_protobuf
from kairos.api.operations import Operations
from kairos.api.operations.feed import PATIENCE, Feed
from kairos.model.errors import Invalid, NotFound, Problem, Refused
from kairos.model.text.wording import quoted, suggestion

from .request_bodies import keys_of, read_document, read_json, read_protobuf
from .statuses import status_of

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
            problems = error.problems if isinstance(error, Invalid) else ()
            return _error(status.http, status.code, str(error), problems)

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

    relayed = request.headers.get("Content-Type") == PROTOBUF
    message = await _read(request, METHODS[name], relayed)
    if METHODS[name].server_streaming:
        line = _base64_line if relayed else _json_line
        return await _stream(request, operations.feed, message, line)
    reply = await operations.handlers[name](message, request[CALLER])
    return web.Response(
        body=to_protobuf(reply) if relayed else to_json(reply),
        content_type=PROTOBUF if relayed else "application/json",
        headers=_NO_STORE,
    )


async def _read(request: web.Request, method: Any, relayed: bool) -> Any:
    kind = method.input_type
    if request.method == "GET":
        query, is_list = request.query, keys_of(kind).get
        return read_document(kind, {k: query.getall(k) if is_list(k) else query[k] for k in query})
    if request.query:  # Ignoring `?dryRun=true` would do what was only to be tried.
        raise Invalid("A POST takes its fields in the body, and none in the URL.")
    return (read_protobuf if relayed else read_json)(kind, await read_body(request))


def _json_line(event: api.Event) -> bytes:
    return to_json(event) + b"\n"


def _base64_line(event: api.Event) -> bytes:
    return b64encode(to_protobuf(event)) + b"\n"


async def _stream(
    request: web.Request, feed: Feed, message: Any, line: Callable[[api.Event], bytes]
) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson", **_NO_STORE})
    async with aclosing(feed.watch(message, request[CALLER], line)) as stream:
        ready = await anext(stream)  # Until now, a refusal can still have its status.
        try:
            await response.prepare(request)
            while True:
                async with asyncio.timeout(PATIENCE):
                    await response.write(b"".join(ready))
                ready = await anext(stream)
        except TimeoutError:
            if request.transport:
                request.transport.abort()
        except (Refused, ConnectionError):
            pass  # The reader learns why when it comes back.
    return response


def _error(status: int, code: str, message: str, problems: Sequence[Problem] = ()) -> web.Response:
    error = {"code": code, "message": message, "field": problems[0].field if problems else ""}
    listed = {"problems": [each._asdict() for each in problems]} if problems else {}
    return web.Response(
        status=status, body=to_json(error | listed), content_type="application/json"
    )
