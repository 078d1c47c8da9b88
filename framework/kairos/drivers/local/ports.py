"""Which ports other programs on this machine are using."""

import errno
import socket
from collections.abc import Iterable

# Linux finds a holder of any address by the wildcard. macOS does so only by the same address.
_ADDRESSES = ((socket.AF_INET, ""), (socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::"))


def in_use(ports: Iterable[int]) -> list[int]:
    kinds = socket.SOCK_STREAM, socket.SOCK_DGRAM
    return [
        port
        for port in ports
        if any(_is_bound(family, kind, host, port) for kind in kinds for family, host in _ADDRESSES)
    ]


def _is_bound(family: int, kind: int, host: str, port: int) -> bool:
    try:
        with socket.socket(family, kind) as probe:
            # As servers do, so that the closed connections of an earlier task do not count.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, kind == socket.SOCK_STREAM)
            probe.bind((host, port))
    except OSError as error:  # Any other error, such as having no IPv6, says nothing of the port.
        return error.errno == errno.EADDRINUSE
    return False
