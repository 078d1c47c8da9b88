"""/metrics, in Chronos's shape, and /metrics/prometheus."""

import asyncio
import importlib
from collections.abc import AsyncIterator

import msgspec
from aiohttp import web

from kairos.report import dropwizard
from kairos.report.metrics import Metrics
from kairos.report.turns import in_turns

from .streaming import spliced, stream


def add_routes(app: web.Application, metrics: Metrics) -> None:
    async def as_chronos(request: web.Request) -> web.StreamResponse:
        return await stream(request, _document(metrics))

    async def as_prometheus(request: web.Request) -> web.Response:
        # The library is slow to load, so neither start-up nor the event loop waits for that.
        prometheus = await asyncio.to_thread(importlib.import_module, "kairos.report.prometheus")
        headers = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
        return web.Response(body=await prometheus.render(metrics), headers=headers)

    app.router.add_get("/metrics", as_chronos)
    app.router.add_get("/metrics/prometheus", as_prometheus)


async def _document(metrics: Metrics) -> AsyncIterator[bytes]:
    yield b'{"version":"3.0.0"'  # Of the layout.
    for kind, section in (await dropwizard.sections(metrics, "seconds")).items():
        parts = (msgspec.json.encode(dict(entries)) async for entries in in_turns(section))
        async for piece in spliced(f',"{kind}":{{'.encode(), parts, b"}"):
            yield piece
    yield b"}"
