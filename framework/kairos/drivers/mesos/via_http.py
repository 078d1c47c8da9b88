"""The default transport: events on one connection, and calls pipelined in order on another."""

import asyncio
import socket
import sys
from collections import deque
from collections.abc import AsyncGenerator, Callable
from typing import NoReturn

import httptools

from kairos.drivers import mesos_pb2 as pb

from .address import Address
from .client import PROTOBUF, Client, require_ok
from .recordio import Records
from .transport import SCHEDULER_PATH, Broken

# Mesos 1.11 can overflow its stack and crash when thousands of calls wait on one connection.
WINDOW = 512
_IDLE_SECONDS = 50  # Firewalls forget idle connections silently, so we close ours first.
_MAX_ANSWER = 1 << 20


class Answers:
    """Reads the answers to pipelined calls, which no HTTP client library will send."""

    def __init__(self) -> None:
        self._parser = httptools.HttpResponseParser(self)
        self._complete: list[tuple[int, str]] = []
        self._body = b""
        self._pending = 0  # Bytes since the last feed that completed an answer.

    def feed(self, data: bytes) -> list[tuple[int, str]]:
        """The status and body of each answer that `data` completes."""
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            if not self._complete:  # Otherwise those go out first, and the next feed fails too.
                raise Broken("the answer to a call is not HTTP") from None
        answers, self._complete = self._complete, []
        self._pending = 0 if answers else self._pending + len(data)
        if self._pending > _MAX_ANSWER:
            raise Broken(f"the answer to a call is over {_MAX_ANSWER} bytes")
        return answers

    def on_body(self, part: bytes) -> None:
        self._body += part

    def on_message_complete(self) -> None:
        body = self._body.decode(errors="replace") if self._body else ""
        self._complete.append((self._parser.get_status_code(), body))
        self._body = b""


class HttpTransport:
    def __init__(self, client: Client, address: Address) -> None:
        self._client, self._address = client, address
        self._head = b""
        self._writer: asyncio.StreamWriter | None = None
        self._unsent: deque[bytes] = deque()
        self._wanted = asyncio.Event()  # There are calls to connect for.
        self._unanswered = 0

    async def events(self, subscribe: pb.Call) -> AsyncGenerator[list[pb.Event], None]:
        headers = {"Content-Type": PROTOBUF, **self._client.login}
        async with self._client.session.post(
            self._address.url(SCHEDULER_PATH),
            data=subscribe.SerializeToString(),
            headers={"Accept": PROTOBUF, **headers},
            allow_redirects=False,
            server_hostname=self._address.tls_name,
        ) as response:
            await require_ok(response)
            headers["Host"] = str(self._address)
            headers["Mesos-Stream-Id"] = response.headers.get("Mesos-Stream-Id", "")
            lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            self._head = f"POST {SCHEDULER_PATH} HTTP/1.1\r\n{lines}Content-Length: ".encode()
            records = Records()
            async for data in response.content.iter_any():
                try:
                    whole = records.feed(data)
                except ValueError as error:
                    raise Broken(f"the event stream is garbled: {error}") from None
                yield list(map(pb.Event.FromString, whole))

    def send(self, calls: list[bytes]) -> None:
        self._unsent.extend(calls)
        self._wanted.set()
        self._fill_window()

    def _fill_window(self) -> None:
        count = min(len(self._unsent), WINDOW - self._unanswered)
        # A writer that is closing means that `carry` is about to notice, and connect again.
        if count and self._writer and not self._writer.is_closing():
            head, calls = self._head, [self._unsent.popleft() for _ in range(count)]
            self._unanswered += count
            self._writer.write(b"".join([b"%b%d\r\n\r\n%b" % (head, len(c), c) for c in calls]))

    async def carry(self, answered: Callable[[int, str], None]) -> NoReturn:
        while True:
            while not self._unsent:
                self._wanted.clear()
                await self._wanted.wait()
            address = self._address
            reader, writer = await asyncio.open_connection(
                address.host, address.port, ssl=self._client.tls, server_hostname=address.tls_name
            )
            try:
                self._writer = writer
                self._fill_window()
                await self._read(reader, writer, answered)
            finally:
                self._writer = None
                writer.transport.abort()
            if self._unanswered:  # They may or may not have acted, so they cannot be sent again.
                raise Broken("the connection for calls was closed")

    async def _read(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        answered: Callable[[int, str], None],
    ) -> None:
        """Returns when the connection has ended or is idle."""
        answers = Answers()
        while True:
            try:
                async with asyncio.timeout(_IDLE_SECONDS) as idle:
                    data = await reader.read(1 << 18)
            except OSError:
                if idle.expired() and self._unanswered:
                    continue
                return
            if not data:
                return
            for status, body in answers.feed(data):
                if not self._unanswered:  # A proxy's farewell to an idle connection.
                    return
                self._unanswered -= 1
                answered(status, body)
            self._fill_window()
            if sys.platform == "linux" and self._unanswered and not writer.is_closing():
                # The master holds small answers until we acknowledge the last, 40 ms by default.
                link = writer.get_extra_info("socket")
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
