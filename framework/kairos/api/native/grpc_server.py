"""The native API as gRPC, with reflection and the health service."""

import asyncio
import socket
import traceback
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

import grpc
from google.protobuf.descriptor import MethodDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2_grpc

from kairos.api.access.authenticator import Authenticator
from kairos.api.access.certificate import Certificate
from kairos.api.access.peers import Peer
from kairos.api.http.proxy import Signed
from kairos.api.limits import (
    BATCHES_AT_ONCE,
    HANDSHAKE_SECONDS,
    IDLE_SECONDS,
    MAX_BATCH_BODY,
    MAX_BODY,
)
from kairos.api.messages import METHODS, SERVICE, to_protobuf
from kairos.api.operations import Operations, feed
from kairos.core.teams.callers import Caller, Forbidden
from kairos.model.errors import Invalid, Refused

from .relay import Relay, Relayed
from .request_bodies import read_protobuf
from .statuses import field_of, status_of

Context = grpc.aio.ServicerContext[Any, Any]

MAX_CONNECTIONS = 1024  # With those of HTTP, it fits Linux's default hard limit of 4,096 files.
_HEALTH_INTERVAL = 1.0  # Seconds, for those who watch it. A check is always fresh.
_LONGEST_DETAILS = 2_000  # Bytes. They travel in a header, which clients hold to 8 KiB.


class Server:
    def __init__(self, operations: Operations, authenticator: Authenticator, relay: Relay) -> None:
        self.port = 0
        self._operations = operations
        self._address = ""
        self._authenticator, self._relay = authenticator, relay
        self._batches = asyncio.Semaphore(BATCHES_AT_ONCE)
        self._server = grpc.aio.server(options=_options())
        self._health = _Health(lambda: operations.runtime.health().ready)
        handlers = {name: self._handler(method) for name, method in METHODS.items()}
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)]
        )
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection_pb2_grpc.add_ServerReflectionServicer_to_server(
            _Reflection(self._identify), self._server
        )

    async def listen(self, address: str, port: int, tls: tuple[Path, Path] | None) -> None:
        self._address = address
        where = f"[{address}]:{port}" if ":" in address else f"{address}:{port}"
        try:
            # gRPC says only that it failed. Trying the same things first gives the cause.
            family = socket.AF_INET6 if ":" in address else socket.AF_INET
            socket.create_server((address, port), family=family).close()
            if tls:
                self.port = self._server.add_secure_port(where, _secured(Certificate(*tls)))
            else:
                self.port = self._server.add_insecure_port(where)
        except (Invalid, OSError, RuntimeError) as error:
            cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
            raise OSError(
                f"Cannot serve gRPC on {where}: {cause}. Set --grpc_port; 0 turns it off."
            ) from None
        await self._server.start()

    async def stop(self) -> None:
        await self._health.enter_graceful_shutdown()
        self._operations.feed.close()
        await self._server.stop(grace=1)
        await self._relay.close()

    def _handler(self, method: MethodDescriptor) -> Any:
        """Declared to take a stream, so that no message is read from a caller who is refused."""
        answer = self._stream if method.server_streaming else self._unary

        async def handle(_: object, context: Context) -> bytes | None:
            try:
                caller = await self._identify(context)
                body = await context.read()
                if not isinstance(body, bytes):
                    raise Invalid("The call has no message.")
                if url := self._operations.runtime.store.leader():
                    signed = self._authenticator.pass_on(caller, _secret(context), url)
                    return await self._pass_on(method, body, context, url, signed)
                if len(body) <= MAX_BODY:
                    return await answer(method, body, caller, context)
                async with self._batches:
                    return await answer(method, body, caller, context)
            except (Refused, Relayed) as error:
                _report(error, context)
                return None if method.server_streaming else b""

        if method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(handle)
        return grpc.stream_unary_rpc_method_handler(handle)

    async def _identify(self, context: Context) -> Caller:
        """For each call: gRPC does not tell connections apart, and a port may change hands."""
        headers = dict(context.invocation_metadata() or ())
        # Under TLS a page can reach HTTP/2 too. It cannot keep these out of a POST.
        if "origin" in headers or "sec-fetch-site" in headers:
            raise Forbidden("Browsers must use the JSON API.")
        host, _, port = unquote(context.peer()).partition(":")[2].rpartition(":")
        peer = Peer((host.strip("[]"), int(port)), (self._address, self.port))
        return await self._authenticator.identify(peer, str(headers.get("authorization", "")))

    async def _unary(
        self, method: MethodDescriptor, body: bytes, caller: Caller, _: Context
    ) -> bytes | None:
        request = read_protobuf(method.input_type, body)
        return to_protobuf(await self._operations.handlers[method.name](request, caller))

    async def _stream(
        self, method: MethodDescriptor, body: bytes, caller: Caller, context: Context
    ) -> None:
        request: Any = read_protobuf(method.input_type, body)
        await _send(self._operations.feed.watch(request, caller, to_protobuf), context)

    async def _pass_on(
        self, method: MethodDescriptor, body: bytes, context: Context, url: str, signed: Signed
    ) -> bytes | None:
        if not method.server_streaming:
            return await self._relay.call(url, method.name, body, signed)
        await _send(self._relay.stream(url, method.name, body, signed), context)
        return None


async def start(
    operations: Operations,
    *,
    address: str,
    port: int,
    authenticator: Authenticator,
    tls: tuple[Path, Path] | None,
    trusted: Sequence[Path] = (),
) -> Server:
    """`tls` is the certificate chain and its key. A standby trusts its leader by `trusted`.

    An `OSError` has a message for the operator.
    """
    server = Server(operations, authenticator, Relay([*trusted, *(tls or ())[:1]]))
    await server.listen(address, port, tls)
    return server


def _options() -> list[tuple[str, int]]:
    return [
        ("grpc.so_reuseport", 0),  # Or a second Kairos would silently take half of the calls.
        ("grpc.max_receive_message_length", MAX_BATCH_BODY),
        ("grpc.max_allowed_incoming_connections", MAX_CONNECTIONS),
        ("grpc.server_handshake_timeout_ms", int(HANDSHAKE_SECONDS * 1000)),
        # Pings free the places of clients that have vanished. Not `max_connection_idle_ms`: it
        # makes a healthy client log an error, and fails a call that crosses the closing.
        ("grpc.keepalive_time_ms", int(IDLE_SECONDS * 1000)),
        ("grpc.keepalive_timeout_ms", int(IDLE_SECONDS * 1000)),
        ("grpc.http2.ping_timeout_ms", int(IDLE_SECONDS * 1000)),
        ("grpc.keepalive_permit_without_calls", 1),
    ]


def _secured(certificate: Certificate) -> grpc.ServerCredentials:
    in_use = None

    def renewed() -> Any:
        """gRPC asks for each new connection, on a thread of its own. None means no change."""
        nonlocal in_use
        if (loaded := certificate.current()) is in_use:
            return None
        in_use = loaded
        return grpc.ssl_server_certificate_configuration([(loaded.key, loaded.chain)])

    return grpc.dynamic_ssl_server_credentials(renewed(), renewed)


class _Reflection(reflection.aio.ReflectionServicer):  # type: ignore[misc]
    def __init__(self, identify: Callable[[Context], Awaitable[object]]) -> None:
        super().__init__((SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME))
        self._identify = identify

    async def ServerReflectionInfo(self, requests: Any, context: Context) -> AsyncIterator[Any]:
        try:
            await self._identify(context)
        except Refused as error:
            _report(error, context)
            return
        async for reply in super().ServerReflectionInfo(requests, context):
            yield reply


class _Health(health.aio.HealthServicer):  # type: ignore[misc]
    def __init__(self, ready: Callable[[], bool]) -> None:
        super().__init__()
        self._ready = ready
        self._shown: bool | None = None

    async def Check(self, request: Any, context: Context) -> Any:
        await self._refresh()
        return await super().Check(request, context)

    async def Watch(self, request: Any, context: Context) -> None:
        await self._refresh()
        following = asyncio.create_task(self._follow())
        try:
            await super().Watch(request, context)
        finally:
            following.cancel()

    async def _follow(self) -> NoReturn:
        while True:
            await asyncio.sleep(_HEALTH_INTERVAL)
            await self._refresh()

    async def _refresh(self) -> None:
        if (ready := self._ready()) != self._shown:
            self._shown, answers = ready, health_pb2.HealthCheckResponse
            for name in ("", SERVICE.full_name):
                await self.set(name, answers.SERVING if ready else answers.NOT_SERVING)


async def _send(source: AsyncGenerator[list[bytes], None], context: Context) -> None:
    async with aclosing(source):
        async for events in source:
            for event in events:
                try:
                    async with asyncio.timeout(feed.PATIENCE):
                        await context.write(event)
                except TimeoutError:
                    # The status queues behind what is unread, and holds nothing else up.
                    context.set_code(grpc.StatusCode.RESOURCE_EXHAUSTED)
                    context.set_details("You read too slowly. Resume from your last cursor.")
                    return


def _report(error: Refused | Relayed, context: Context) -> None:
    """Not by `abort`: gRPC keeps the exception that it raises, and with it the whole request."""
    code, field = (
        (error.code, error.field)
        if isinstance(error, Relayed)
        else (status_of(error).code, field_of(error))
    )
    context.set_code(grpc.StatusCode[code])
    context.set_details(str(error).encode()[:_LONGEST_DETAILS].decode(errors="ignore"))
    if field and field.isascii() and field.isprintable():
        context.set_trailing_metadata((("field", field[:200]),))
    traceback.clear_frames(error.__traceback__)  # They may be in a cycle, and hold the request.


def _secret(context: Context) -> str:
    return str(dict(context.invocation_metadata() or ()).get("authorization", ""))
