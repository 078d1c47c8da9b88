"""Serves the web UI: plain files, which talk to the native JSON API."""

import functools
import hashlib
from pathlib import Path
from typing import NamedTuple

from aiohttp import web

STATIC = Path(__file__).parent / "static"

# Not left to `mimetypes`, which takes the host's word, and browsers refuse a mislabelled module.
CONTENT_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

HEADERS = {
    # Browsers ask before each use of a copy, so an upgrade never mixes old and new modules.
    "Cache-Control": "no-cache",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Asset(NamedTuple):
    body: bytes
    content_type: str
    # Of the content: sizes and times can repeat from one release to the next.
    etag: str


def add_routes(app: web.Application) -> None:
    app.router.add_get("/", _serve)
    app.router.add_get("/ui/{name:.+}", _serve)


@functools.cache
def _assets() -> dict[str, Asset]:
    assets = {}
    for path in STATIC.rglob("*"):
        if content_type := CONTENT_TYPES.get(path.suffix):
            body = path.read_bytes()
            name = path.relative_to(STATIC).as_posix()
            assets[name] = Asset(body, content_type, hashlib.sha256(body).hexdigest()[:32])
    return assets


async def _serve(request: web.Request) -> web.Response:
    asset = _assets().get(request.match_info.get("name", "index.html"))
    if asset is None:
        raise web.HTTPNotFound
    if any(tag.value == asset.etag for tag in request.if_none_match or ()):
        response = web.Response(status=304, headers=HEADERS)
    else:
        response = web.Response(
            body=asset.body, content_type=asset.content_type, charset="utf-8", headers=HEADERS
        )
    response.etag = asset.etag
    return response
