"""The HTTP application, before the APIs and the UI add their routes."""

import msgspec
from aiohttp import web

from kairos.api.limits import MAX_BODY
from kairos.runtime.runtime import Runtime

from .guards import SECURITY_HEADERS, Guard
from .middleware import CALLER, Gate
from .proxy import Proxy

_UNCACHED = {"Cache-Control": "must-revalidate,no-cache,no-store"}


def make_app(
    runtime: Runtime, guard: Guard, *, proxy: Proxy | None = None, compression: bool | None = None
) -> web.Application:
    async def ping(_: web.Request) -> web.Response:
        return web.Response(text="pong\n", headers=_UNCACHED)

    async def health(request: web.Request) -> web.Response:
        """Open to any load balancer. The reason may name hosts and paths, so that is guarded."""
        found = runtime.health()
        told = found._asdict() if CALLER in request else {"ready": found.ready}
        return web.Response(
            status=200 if found.ready else 503,
            body=msgspec.json.encode(told),
            content_type="application/json",
            headers=_UNCACHED,
        )

    gate = Gate(runtime, guard, proxy, compression)
    app = web.Application(middlewares=[gate.admit], client_max_size=MAX_BODY)
    app.router.add_get("/ping", ping)
    app.router.add_get("/health", health)
    app.on_response_prepare.append(_add_security_headers)
    if proxy:
        app.on_cleanup.append(lambda _: proxy.close())
    return app


async def _add_security_headers(_: web.Request, response: web.StreamResponse) -> None:
    headers = response.headers
    for name, value in SECURITY_HEADERS if response.status != 204 else ():  # They guard a body.
        headers.setdefault(name, value)
    headers["Server"] = "Kairos"
