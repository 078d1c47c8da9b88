"""/metrics, in Chronos's shape, and /metrics/prometheus."""

import asyncio
import importlib
from collections.abc import AsyncIterator

import msgspec
from aiohttp import web

from kairos.report import dropwizard
from kairos.report.metrics import Metrics

from .streaming import joined, stream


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
        members = (entry and msgspec.json.encode({entry[0]: entry[1]})[1:-1] for entry in section)
        async for piece in joined(f',"{kind}":{{'.encode(), members, b"}"):
            yield piece
    yield b"}"
