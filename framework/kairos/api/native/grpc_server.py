"""The native API as gRPC, with reflection and the health service."""

import asyncio
import socket
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from kairos.api.http.guards import Credentials
from kairos.api.http.middleware import MAX_BATCH_BODY
from kairos.api.messages import METHODS, SERVICE, from_protobuf, to_protobuf
from kairos.api.operations import Operations, feed
from kairos.model.errors import Refused

from .relay import Relay, Relayed
from .statuses import field_of, status_of

Context = grpc.aio.ServicerContext[Any, Any]

_OPTIONS = (
    ("grpc.so_reuseport", 0),  # Or a second Kairos would silently take half of the calls.
    ("grpc.max_receive_message_length", MAX_BATCH_BODY),
)
_HEALTH_INTERVAL = 1.0  # Seconds, for those who watch it. A check is always fresh.
_LONGEST_DETAILS = 2_000  # Bytes. They travel in a header, which clients hold to 8 KiB.


class Server:
    def __init__(
        self, operations: Operations, credentials: Credentials | None, relay: Relay
    ) -> None:
        self.port = 0
        self._operations = operations
        self._relay = relay
        self._server = grpc.aio.server(interceptors=[_Guard(credentials)], options=_OPTIONS)
        self._health = _Health(lambda: operations.runtime.health().ready)
        self._following: asyncio.Task[None] | None = None
        handlers = {name: self._handler(method) for name, method in METHODS.items()}
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)]
        )
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        names = (SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(names, self._server)

    async def listen(self, address: str, port: int, tls: tuple[Path, Path] | None) -> None:
        where = f"[{address}]:{port}" if ":" in address else f"{address}:{port}"
        try:
            # gRPC says only that it failed. Trying the same things first gives the cause.
            family = socket.AF_INET6 if ":" in address else socket.AF_INET
            socket.create_server((address, port), family=family).close()
            if tls:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(*tls, password="")
                chain, key = (path.read_bytes() for path in tls)
                secured = grpc.ssl_server_credentials([(key, chain)])
                self.port = self._server.add_secure_port(where, secured)
            else:
                self.port = self._server.add_insecure_port(where)
        except (OSError, RuntimeError) as error:
            cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
            raise OSError(
                f"Cannot serve gRPC on {where}: {cause}. Set --grpc_port; 0 turns it off."
            ) from None
        await self._server.start()
        self._following = asyncio.create_task(self._health.follow())

    async def stop(self) -> None:
        if self._following:
            self._following.cancel()
        await self._health.enter_graceful_shutdown()
        self._operations.feed.close()
        await self._server.stop(grace=1)
        await self._relay.close()

    def _handler(self, method: Any) -> Any:
        leader = self._operations.runtime.store.leader

        async def unary(request: bytes, context: Context) -> bytes:
            async with _reporting(context):
                if url := leader():
                    return await self._relay.call(url, method.name, request, _secret(context))
                message = from_protobuf(method.input_type, request)
                return to_protobuf(await self._operations.handlers[method.name](message))

        async def stream(request: bytes, context: Context) -> None:
            url = leader()
            source = (
                self._relay.stream(url, method.name, request, _secret(context))
                if url
                else self._events(method, request)
            )
            async with _reporting(context), aclosing(source):
                async for event in source:
                    try:
                        async with asyncio.timeout(feed.PATIENCE):
                            await context.write(event)
                    except TimeoutError:
                        # The status queues behind what is unread, and holds nothing else up.
                        context.set_code(grpc.StatusCode.RESOURCE_EXHAUSTED)
                        context.set_details("You read too slowly. Resume from your last cursor.")
                        return

        if method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(stream)
        return grpc.unary_unary_rpc_method_handler(unary)

    async def _events(self, method: Any, request: bytes) -> AsyncGenerator[bytes, None]:
        message: Any = from_protobuf(method.input_type, request)
        async with aclosing(self._operations.feed.watch(message)) as batches:
            async for batch in batches:
                for event in batch:
                    yield to_protobuf(event)


async def start(
    operations: Operations,
    *,
    address: str,
    port: int,
    credentials: Credentials | None,
    tls: tuple[Path, Path] | None,
    trusted: Sequence[Path] = (),
) -> Server:
    """`tls` is the certificate chain and its key. A standby trusts its leader by `trusted`.

    An `OSError` has a message for the operator.
    """
    server = Server(operations, credentials, Relay([*trusted, *(tls or ())[:1]]))
    await server.listen(address, port, tls)
    return server


class _Guard(grpc.aio.ServerInterceptor):
    def __init__(self, credentials: Credentials | None) -> None:
        self._credentials = credentials

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        headers = dict(handler_call_details.invocation_metadata)
        # Under TLS a page can reach HTTP/2 too. It cannot keep these out of a POST.
        if "origin" in headers or "sec-fetch-site" in headers:
            return _refusal(grpc.StatusCode.PERMISSION_DENIED, "Browsers must use the JSON API.")
        public = handler_call_details.method.startswith(f"/{health.SERVICE_NAME}/")
        if not (public or self._admits(headers.get("authorization", ""))):
            advice = "Send the metadata 'authorization: Basic <user:password in base64>'."
            return _refusal(grpc.StatusCode.UNAUTHENTICATED, advice)
        return await continuation(handler_call_details)

    def _admits(self, authorization: str) -> bool:
        return self._credentials is None or self._credentials.accepts(authorization)


class _Health(health.aio.HealthServicer):  # type: ignore[misc]
    def __init__(self, ready: Callable[[], bool]) -> None:
        super().__init__()
        self._ready = ready
        self._shown: bool | None = None

    async def Check(self, request: Any, context: Context) -> Any:
        await self._refresh()
        return await super().Check(request, context)

    async def follow(self) -> None:
        while True:
            await self._refresh()
            await asyncio.sleep(_HEALTH_INTERVAL)

    async def _refresh(self) -> None:
        if (ready := self._ready()) != self._shown:
            self._shown, answers = ready, health_pb2.HealthCheckResponse
            for name in ("", SERVICE.full_name):
                await self.set(name, answers.SERVING if ready else answers.NOT_SERVING)


def _refusal(code: grpc.StatusCode, details: str) -> Any:
    """As a stream, so that the refusal does not wait for a message of any size."""

    async def refuse(_: object, context: Context) -> None:
        await context.abort(code, details)

    return grpc.stream_stream_rpc_method_handler(refuse)


@asynccontextmanager
async def _reporting(context: Context) -> AsyncIterator[None]:
    try:
        yield
    except (Refused, Relayed) as error:
        code, field = (
            (error.code, error.field)
            if isinstance(error, Relayed)
            else (status_of(error).code, field_of(error))
        )
        details = str(error).encode()[:_LONGEST_DETAILS].decode(errors="ignore")
        named = [("field", field[:200])] if field.isascii() and field.isprintable() else []
        await context.abort(grpc.StatusCode[code], details, tuple(named if field else ()))


def _secret(context: Context) -> str:
    return str(dict(context.invocation_metadata() or ()).get("authorization", ""))
