"""Lets a standby answer for the leader."""

import ssl
from collections.abc import Sequence
from pathlib import Path

import aiohttp
import msgspec
from aiohttp import web
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from kairos.api.access.certificate import Renewable, trusting
from kairos.core.teams.callers import User
from kairos.model.errors import Unavailable

from .streaming import read_body

Signed = tuple[str, str]  # From `Authenticator.pass_on`.

FORWARDED = "Kairos-Forwarded"
CONNECT_SECONDS = 5.0

_ONE_HOP = frozenset(
    ("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect")
)
# The standby has judged where the request came from, and has decompressed its body.
_CONSUMED = _ONE_HOP | {"host", "origin", "sec-fetch-site", "content-length", "content-encoding"}


class Proxy:
    def __init__(self, trusted: Sequence[Path] = ()) -> None:
        """The leader's certificate may come from `trusted` PEM files, or the system's."""
        self._trusted = trusted
        self._tls: Renewable[ssl.SSLContext] | None = None  # Slow to load, so only when needed.
        self._session: aiohttp.ClientSession | None = None

    async def forward(
        self, request: web.Request, leader: str, signed: Signed
    ) -> web.StreamResponse:
        if FORWARDED in request.headers:
            raise Unavailable(
                f"The leader's URL, {leader}, led to a standby. Try again. If this lasts, give "
                "each scheduler an --http_address and --hostname that the others can reach."
            )
        headers = _without(request.headers, _CONSUMED)
        headers["Authorization"], headers[FORWARDED] = signed
        body = await read_body(request)
        try:
            reply = await self._client().request(
                request.method,
                URL(leader + request.rel_url.raw_path_qs, encoded=True),
                headers=headers,
                data=body or None,
                allow_redirects=False,
                ssl=self._context() if leader.startswith("https:") else True,
            )
        except aiohttp.ClientConnectorCertificateError:
            raise Unavailable(
                f"The certificate of the leader at {leader} is not trusted for that name. "
                "Check --ssl_ca_file and the leader's --hostname."
            ) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            raise Unavailable(f"The leader at {leader} cannot be reached. Try again.") from None
        except aiohttp.ClientError:
            raise Unavailable(
                f"The leader at {leader} did not answer. It may have acted on the request."
            ) from None
        async with reply:
            response = web.StreamResponse(
                status=reply.status, headers=_without(reply.headers, _ONE_HOP)
            )
            await response.prepare(request)
            async for data in reply.content.iter_any():
                await response.write(data)
        return response

    async def ask_for_user(self, leader: str, authorization: str) -> User | None:
        try:
            async with self._client().get(
                f"{leader}/api/v1/GetCaller",
                headers={"Authorization": authorization, FORWARDED: "unchecked"},
                ssl=self._context() if leader.startswith("https:") else True,
                timeout=aiohttp.ClientTimeout(total=2 * CONNECT_SECONDS),
            ) as reply:
                if reply.status in (401, 429):
                    return None
                reply.raise_for_status()
                found = msgspec.json.decode(await reply.read(), type=dict[str, object])
        except (aiohttp.ClientError, TimeoutError, msgspec.DecodeError):
            raise Unavailable(
                f"The leader at {leader}, which checks tokens, cannot be reached. Try again."
            ) from None
        # Enough for what a standby answers itself. The leader judges all that is passed on.
        return msgspec.convert(found | {"digest": b""}, User)

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _client(self) -> aiohttp.ClientSession:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            middlewares=(_only_once,),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
        )
        return self._session

    def _context(self) -> ssl.SSLContext:
        if self._tls is None:
            try:
                self._tls = Renewable(self._trusted, trusting)
            except OSError:
                raise Unavailable(
                    "This standby cannot read its --ssl_ca_file or --ssl_cert_file, by which it "
                    "trusts the leader."
                ) from None
        return self._tls.current()


async def _only_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """After these errors aiohttp would send a PUT again, and a PUT is how Chronos starts a run."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError("the connection was lost") from error


def _without(headers: CIMultiDictProxy[str], names: frozenset[str]) -> CIMultiDict[str]:
    return CIMultiDict((name, text) for name, text in headers.items() if name.lower() not in names)
