"""What every HTTP request passes through on its way to a route, and back."""

import asyncio
import gzip
import logging
import re
from typing import cast

import aiohttp
from aiohttp import web
from aiohttp.typedefs import Handler

from kairos.api import rights
from kairos.api.access.directory import ELECTION_SECONDS, find_leader
from kairos.api.access.throttle import TooManyFailures
from kairos.api.limits import BATCHES_AT_ONCE, MAX_BATCH_BODY, MAX_BODY, MIB
from kairos.core.teams.callers import Caller, Forbidden, Unauthenticated
from kairos.model.errors import Unavailable
from kairos.model.text.wording import quoted
from kairos.runtime.runtime import Runtime

from .connection import Connection
from .guards import Guard, refusal
from .proxy import FORWARDED, Proxy
from .streaming import COMPRESS

log = logging.getLogger(__name__)

BODY_SECONDS = 30.0
BATCH_BODY_SECONDS = 600.0
COMPRESS_FROM = 32 * 1024

CALLER = web.RequestKey[Caller]("caller")  # Absent only on /health, which strangers may ask.

_BATCH_PATH = "/api/v1/SubmitJobs"
_LOCAL_PATHS = ("/ping", "/metrics/prometheus")
_TAKES_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(?![.\d]*[1-9]))", re.IGNORECASE)


class Gate:
    def __init__(
        self, runtime: Runtime, guard: Guard, proxy: Proxy | None, compression: bool | None
    ) -> None:
        """There is a `proxy` if there are elections. No `compression` means for other machines."""
        self._runtime, self._guard, self._proxy = runtime, guard, proxy
        self._compression = compression
        self._batches = asyncio.Semaphore(BATCHES_AT_ONCE)

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        path = request.path
        if (refused := await self._identify(request)) is not None:
            # Whatever else a stranger sends is dropped unparsed, and so takes no memory.
            request.protocol.close()
            last = await handler(request) if path == "/health" else refused
            last.force_close()
            return last
        if path == "/health":
            return await handler(request)
        try:
            if (caller := request[CALLER]).user:
                rights.require_for_path(caller, path)
            if path == _BATCH_PATH and not _is_small(request):
                async with self._batches:
                    request = request.clone(client_max_size=MAX_BATCH_BODY)
                    return await self._answer(request, handler, BATCH_BODY_SECONDS)
            return await self._answer(request, handler, BODY_SECONDS)
        except Forbidden as error:
            return refusal(403, str(error))
        except web.HTTPRequestEntityTooLarge:
            return refusal(413, f"The request is larger than {request.client_max_size // MIB} MiB.")
        except web.RequestPayloadError:
            return refusal(400, "The body is not encoded as the headers say.")
        except web.HTTPException as error:
            if error.status < 400 or error.content_type == "application/json":
                raise
            response = refusal(error.status, _reason(request, error))
            if "Allow" in error.headers:
                response.headers["Allow"] = error.headers["Allow"]
            return response
        except Exception as error:
            if not isinstance(error, Unavailable | ConnectionError | aiohttp.ClientError):
                log.exception("A bug, in answering %s %r", request.method, path)
            if request.writer.output_size and request.transport:
                request.transport.close()  # Only this tells the client that the reply is cut short.
            if isinstance(error, Unavailable):
                return refusal(503, str(error))
            return refusal(500, "Kairos hit a bug. See its log.")

    async def _identify(self, request: web.Request) -> web.Response | None:
        """Notes the caller, or gives the refusal."""
        if (refused := self._guard.refuse(request)) is not None:
            return refused
        link, authenticator = cast(Connection, request.protocol), self._guard.authenticator
        signed = request.headers.get("Authorization", ""), request.headers.get(FORWARDED, "")
        try:
            last = link.admitted
            if not (last and last[0] == signed and authenticator.still_knows(last[1])):
                last = link.admitted = signed, await authenticator.identify(link.peer, *signed)
            request[CALLER] = last[1]
        except Unauthenticated as error:
            refused = refusal(401, str(error))
            refused.headers["WWW-Authenticate"] = self._guard.challenge
        except TooManyFailures as error:
            refused = refusal(429, str(error))
        except Unavailable as error:
            refused = refusal(503, str(error))
        return refused

    async def _answer(
        self, request: web.Request, handler: Handler, seconds: float
    ) -> web.StreamResponse:
        if (request.content_length or 0) > request.client_max_size:
            raise web.HTTPRequestEntityTooLarge(request.client_max_size, 0)
        leader = None
        if not self._runtime.loaded.is_set() and request.path not in _LOCAL_PATHS:
            leader = await find_leader(self._runtime, elected=self._proxy is not None)
        body_timer = None
        if not request.content.is_eof():
            body_timer = asyncio.get_running_loop().call_later(seconds, _time_out, request, seconds)
        try:
            if leader and self._proxy:
                return await self._forward(self._proxy, request, leader)
            request[COMPRESS] = self._should_compress
            response = await handler(request)
        finally:
            if body_timer:
                body_timer.cancel()
        if (
            isinstance(response, web.Response)
            and isinstance(body := response.body, bytes | bytearray)
            and len(body) >= COMPRESS_FROM
            and "Content-Encoding" not in response.headers
            and self._should_compress(request)
        ):
            response.body = await asyncio.to_thread(gzip.compress, body, 1)
            response.headers["Content-Encoding"] = "gzip"
            response.headers.add("Vary", "Accept-Encoding")
        return response

    async def _forward(self, proxy: Proxy, request: web.Request, leader: str) -> web.StreamResponse:
        """A frozen leader never closes its connections, so this ends when it is replaced."""
        signed = self._guard.authenticator.pass_on(
            request[CALLER], request.headers.get("Authorization", ""), leader
        )
        forwarding = asyncio.create_task(proxy.forward(request, leader, signed))
        try:
            while not (await asyncio.wait([forwarding], timeout=ELECTION_SECONDS))[0]:
                current = self._runtime.store.leader() or leader
                if current != leader or self._runtime.loaded.is_set():
                    raise Unavailable("The leader has changed. It may have acted on the request.")
            return forwarding.result()
        finally:
            forwarding.cancel()

    def _should_compress(self, request: web.Request) -> bool:
        wanted = self._compression
        if wanted is None:
            wanted = not (request.remote or "").startswith(("127.", "::1"))
        return wanted and _TAKES_GZIP.search(request.headers.get("Accept-Encoding", "")) is not None


def _reason(request: web.Request, error: web.HTTPException) -> str:
    if isinstance(error, web.HTTPMethodNotAllowed):
        return f"This path takes {' or '.join(sorted(error.allowed_methods))}."
    if error.status == 404:
        return f"There is no {quoted(request.path)}. The APIs are under /v1/scheduler and /api/v1."
    return error.text or error.reason


def _is_small(request: web.Request) -> bool:
    length = request.content_length
    return length is not None and length <= MAX_BODY and "Content-Encoding" not in request.headers


def _time_out(request: web.Request, seconds: float) -> None:
    if not request.content.is_eof():
        text = f"The body took more than {seconds:g} s to arrive."
        request.content.set_exception(web.HTTPRequestTimeout(text=text))
