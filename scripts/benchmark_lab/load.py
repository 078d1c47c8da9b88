"""The one HTTP client for every contender. Requests are encoded beforehand and replies are not
parsed, so it takes little of the cores that it shares with the server."""

import selectors
import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Any

import msgspec

from .measurement import PATIENCE, Wrong


class Refused(Wrong):
    """The status was not one of success."""


def request(method: str, path: str, body: object = None) -> bytes:
    data = b"" if body is None else msgspec.json.encode(body)
    head = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(data)}\r\n\r\n".encode() + data


class Link:
    """A keep-alive connection."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._replies = self.socket.makefile("rb", 1 << 16)

    def close(self) -> None:
        self._replies.close()
        self.socket.close()

    def ask(self, message: bytes) -> bytes:
        self.socket.sendall(message)
        return self.reply()

    def reply(self) -> bytes:
        status = self._replies.readline()
        if not status:
            raise ConnectionResetError("the server hung up")
        headers = dict(
            line.lower().split(b":", 1) for line in iter(self._replies.readline, b"\r\n")
        )
        if b"transfer-encoding" in headers:
            body = b"".join(iter(self._chunk, b""))
        else:
            body = self._replies.read(int(headers.get(b"content-length", 0)))
        if status[9:10] != b"2":
            raise Refused(f"{status.decode().strip()}: {body[:300]!r}")
        return body

    def _chunk(self) -> bytes:
        data = self._replies.read(int(self._replies.readline(), 16))
        self._replies.readline()
        return data


def ask(port: int, message: bytes) -> bytes:
    with closing(Link(port)) as link:
        return link.ask(message)


def get(port: int, path: str) -> Any:
    return msgspec.json.decode(ask(port, request("GET", path)))


def answers(port: int, path: str) -> bool:
    try:
        ask(port, request("GET", path))
    except (Refused, ConnectionError):
        return False
    return True


def send_all(port: int, messages: Sequence[bytes], connections: int = 16) -> float:
    """Returns when it began. Each connection waits for a reply before its next request."""
    began, waiting = time.time(), iter(messages)
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        for _, first in zip(range(connections), waiting, strict=False):
            link = stack.enter_context(closing(Link(port)))
            selector.register(link.socket, selectors.EVENT_READ, link)
            link.socket.sendall(first)
        while selector.get_map():
            if not (ready := selector.select(PATIENCE)):
                raise TimeoutError("the server stopped answering")
            for key, _ in ready:
                key.data.reply()
                if message := next(waiting, None):
                    key.data.socket.sendall(message)
                else:
                    selector.unregister(key.fileobj)
    return began
