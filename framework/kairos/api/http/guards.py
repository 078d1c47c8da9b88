"""The API runs commands, so a browser must not be tricked into calling it."""

import ipaddress
import re
from collections.abc import Iterable
from functools import lru_cache
from http import HTTPStatus

import msgspec
from aiohttp import web

from kairos.api.access.authenticator import Authenticator

_SAFE_METHODS = ("GET", "HEAD")
_PORT = re.compile(r":\d*$")
_DEFAULT_PORT = re.compile(r":(80|443)$")
_CODES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    405: "UNIMPLEMENTED",
    408: "DEADLINE_EXCEEDED",
    413: "RESOURCE_EXHAUSTED",
    429: "RESOURCE_EXHAUSTED",
    431: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
}

SECURITY_HEADERS = (
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Content-Security-Policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
)


def refusal(status: int, message: str) -> web.Response:
    """In a shape that clients of both APIs can read."""
    code = _CODES.get(status, "INVALID_ARGUMENT")
    body = {"code": code, "message": message, "status": HTTPStatus(status).phrase}
    return web.Response(
        status=status, body=msgspec.json.encode(body), content_type="application/json"
    )


class Guard:
    def __init__(
        self,
        authenticator: Authenticator,
        realm: str = "",
        *,
        own_names: Iterable[str] = (),
        allowed_hosts: Iterable[str] = (),
    ) -> None:
        """`allowed_hosts` are also accepted as origins, for a proxy that rewrites Host."""
        self.authenticator = authenticator
        realm = re.sub(r'[^ -~]|["\\]', "_", realm)
        self.challenge = f'Basic realm="{realm}", charset="UTF-8"'
        self._origins = {_site(host) for host in allowed_hosts}
        self._names = {_name(host) for host in ("localhost", *own_names, *self._origins)}

    def refuse(self, request: web.BaseRequest) -> web.Response | None:
        """None if the request may go on."""
        headers = request.headers
        host = headers.get("Host", "")
        origin = headers.get("Origin")
        if origin is not None and not self._is_own_origin(origin, host):
            return refusal(
                403,
                "Requests from another site's pages are refused. "
                "If a proxy serves Kairos under this origin, add it to --allowed_hosts.",
            )
        site = headers.get("Sec-Fetch-Site", "none")
        if site not in ("none", "same-origin") and request.method not in _SAFE_METHODS:
            return refusal(403, "Requests from another site's pages are refused.")
        # A page can point its own name at this address, and is then of the same origin.
        foreign = host and not _is_address(host) and _name(host) not in self._names
        if foreign and not self.authenticator.needs_password:
            return refusal(
                403,
                "Kairos does not go by the name in the Host header. "
                "Add it to --allowed_hosts, or set --http_credentials.",
            )
        return None

    def _is_own_origin(self, origin: str, host: str) -> bool:
        """The scheme is not compared, because a proxy may have ended TLS."""
        scheme, _, site = origin.partition("://")
        site = _site(site)
        return scheme in ("http", "https") and (site == _site(host) or site in self._origins)


def _site(host: str) -> str:
    return _DEFAULT_PORT.sub("", host.lower())


def _name(host: str) -> str:
    return _PORT.sub("", host.lower()).rstrip(".")


@lru_cache(maxsize=64)
def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(_name(host).strip("[]"))
    except ValueError:
        return False
    return True
