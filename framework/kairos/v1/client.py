"""Connects the generated gRPC client to a Kairos server."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from .api_pb2_grpc import KairosStub


@contextmanager
def connect(
    address: str = "127.0.0.1:9080",
    *,
    credentials: str = "",
    tls: grpc.ChannelCredentials | None = None,
) -> Iterator[KairosStub]:
    """`credentials` is "user:password". `tls` comes from `grpc.ssl_channel_credentials`."""
    options = [("grpc.max_receive_message_length", -1)]
    with (
        grpc.secure_channel(address, tls, options)
        if tls
        else grpc.insecure_channel(address, options)
    ) as channel:
        signed = grpc.intercept_channel(channel, _Signer(credentials)) if credentials else channel
        yield KairosStub(signed)


class _Signer(grpc.UnaryUnaryClientInterceptor, grpc.UnaryStreamClientInterceptor):
    """gRPC's own call credentials work only under TLS."""

    def __init__(self, credentials: str) -> None:
        self._header = ("authorization", f"Basic {b64encode(credentials.encode()).decode()}")

    def intercept_unary_unary(self, send: Callable[..., Any], details: Any, request: Any) -> Any:
        return send(details._replace(metadata=[*(details.metadata or ()), self._header]), request)

    intercept_unary_stream = intercept_unary_unary
