"""The default transport: events on one connection, and calls pipelined in order on another."""

import asyncio
import re
import socket
import sys
from collections import deque
from collections.abc import AsyncGenerator, Callable
from typing import NoReturn

from kairos.drivers import mesos_pb2 as pb

from .client import PROTOBUF, Client, require_ok
from .masters import Address
from .recordio import Records
from .transport import SCHEDULER_PATH, Broken

# Mesos 1.11 can overflow its stack and crash when thousands of calls wait on one connection.
WINDOW = 512
_IDLE_SECONDS = 50  # Firewalls forget idle connections silently, so we close ours first.
_MAX_ANSWER = 1 << 20
_STATUS = re.compile(rb"HTTP/1\.[01] (\d{3})")
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d{1,9})", re.IGNORECASE)
_CHUNKED = re.compile(rb"\r\ntransfer-encoding: *chunked", re.IGNORECASE)


class Answers:
    """Splits the answers to pipelined calls, which no HTTP client library will send."""

    def __init__(self) -> None:
        self._rest = b""
        self._plain = b"HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n"

    def feed(self, data: bytes) -> list[tuple[int, str]]:
        """The status and body of each answer that `data` completes."""
        data, at, answers = self._rest + data, 0, []
        while True:
            # Nearly all answers are the same bytes, but for the date.
            while data.startswith(self._plain, at):
                answers.append((202, ""))
                at += len(self._plain)
            if (start := data.find(b"\r\n\r\n", at) + 4) < 4:
                break
            if not (status := _STATUS.match(data, at)):
                raise Broken("the answer to a call is not HTTP")
            if _CHUNKED.search(data, at, start):  # Only from a proxy, whose words we skip.
                if (last := data.find(b"\r\n0\r\n\r\n", start - 2)) < 0:
                    break
                start = end = last + 7
            else:
                length = _LENGTH.search(data, at, start)
                end = start + (int(length[1]) if length else 0)
            if end > len(data):
                break
            answers.append((int(status[1]), data[start:end].decode(errors="replace")))
            if answers[-1] == (202, ""):
                self._plain = data[at:end]
            at = end
        self._rest = data[at:]
        if len(self._rest) > _MAX_ANSWER:
            raise Broken(f"the answer to a call is over {_MAX_ANSWER} bytes")
        return answers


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
            _, host, port = self._address
            reader, writer = await asyncio.open_connection(host, port, ssl=self._client.tls)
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
