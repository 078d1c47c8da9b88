"""Takes the ports, and works out the URLs that lead to them."""

import ipaddress
import os
import socket
import ssl
from pathlib import Path
from typing import NamedTuple

from kairos.api.access.certificate import Certificate
from kairos.model.errors import Invalid

from .configuration import hostname
from .reading import Flags

GRPC_OFFSET = 1000
BACKLOG = 1024


class Listener(NamedTuple):
    host: str  # As the operator gave it.
    socket: socket.socket
    tls: ssl.SSLContext | None

    @property
    def port(self) -> int:
        return int(self.socket.getsockname()[1])

    @property
    def ip(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
        return ipaddress.ip_address(self.socket.getsockname()[0])

    def url(self, host: str) -> str:
        return f"{'https' if self.tls else 'http'}://{host_port(host, self.port)}"


def host_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def tls_files(flags: Flags) -> tuple[Path, Path] | None:
    return (flags.ssl_cert_file, flags.ssl_key_file) if flags.ssl_cert_file else None


def open_listeners(flags: Flags) -> list[Listener]:
    """HTTP comes first. Clients can connect from now on, and are answered once it is served."""
    wanted: list[tuple[str, str, int, ssl.SSLContext | None]] = []
    if not flags.disable_http:
        wanted.append(("http", flags.http_address, flags.http_port, None))
    if files := tls_files(flags):
        address = flags.https_address or flags.http_address
        wanted.append(("https", address, flags.https_port, Certificate(*files).context()))
    if flags.ssl_ca_file:
        try:
            ssl.create_default_context(cafile=flags.ssl_ca_file)
        except ssl.SSLError:
            raise Invalid("the file holds no PEM certificate", "--ssl_ca_file") from None
    return [
        Listener(host, _listen(flags, scheme, host, port), tls)
        for scheme, host, port, tls in wanted
    ]


def advertised_url(flags: Flags, listeners: list[Listener]) -> str:
    """For standbys and Mesos's UI. A certificate is more likely for a name than an address."""
    listener = listeners[-1]
    by_name = listener.ip.is_unspecified or (listener.tls and flags.hostname)
    return listener.url(hostname(flags) if by_name else listener.host)


def chronos_leader(flags: Flags, listeners: list[Listener]) -> str:
    listener = listeners[0]
    by_name = listener.ip.is_unspecified or flags.hostname
    return host_port(hostname(flags) if by_name else listener.host, listener.port)


def grpc_port(flags: Flags, beside: Listener) -> int:
    """0 if gRPC is off. Raises `Invalid` if the port cannot be had."""
    port: int = flags.given.get("grpc_port", beside.port + GRPC_OFFSET)
    if port > 65535:
        raise Invalid(f"its default, {port}, is not a port", "--grpc_port")
    if port:
        _listen(flags, "grpc", str(beside.ip), port).close()
    return port


def _listen(flags: Flags, scheme: str, host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Invalid(f"cannot find the address of {host}", f"--{scheme}_address") from None
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    ip = ipaddress.ip_address(address[0])
    if not (ip.is_loopback or flags.http_credentials or flags.allow_unauthenticated):
        raise Invalid(
            f"Anyone who can reach {host} could run commands. Set --http_credentials, "
            "or --allow_unauthenticated if something else keeps them out."
        )
    both = family == socket.AF_INET6 and ip.is_unspecified and socket.has_dualstack_ipv6()
    try:
        return socket.create_server(address, family=family, backlog=BACKLOG, dualstack_ipv6=both)
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise Invalid(
            f"cannot listen on {host_port(host, port)}: {why}", f"--{scheme}_port"
        ) from None
