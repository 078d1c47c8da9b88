"""The pymesos transport. pymesos blocks, so one thread reads events and another sends calls."""

import asyncio
import logging
import re
import signal
import socket
import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from http.client import HTTPException
from queue import SimpleQueue
from typing import Any, NoReturn

from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message import Message

from kairos.drivers import mesos_pb2 as pb

from .address import Address
from .client import Client
from .transport import Broken, Declined

# Importing pymesos takes over SIGINT and adds a log handler, so both are put back.
_on_interrupt = signal.getsignal(signal.SIGINT)
import pymesos.process  # noqa: E402

signal.signal(signal.SIGINT, _on_interrupt)
logging.getLogger("pymesos").handlers = [logging.NullHandler()]
logging.getLogger("pymesos").propagate = False  # Its errors quote whole messages, secrets and all.
pymesos.process.PIPE_BUF = 1 << 18  # It copies all it holds at every read, of 4 KB by default.

_SOCKET_SECONDS = 75  # Only frees the threads: the session gives up sooner.
_REFUSAL = re.compile(r"Failed to send request (\d+): b.(.*).\n")


def _as_json(message: Message) -> dict[str, Any]:
    return MessageToDict(message, preserving_proto_field_name=True)


def _event_of(fields: dict[str, Any]) -> pb.Event:
    offers = fields.pop("offers", {}).get("offers", ())
    event = ParseDict(fields, pb.Event(), ignore_unknown_fields=True)
    for offer in offers:
        message = ParseDict(offer, pb.Offer(), ignore_unknown_fields=True)
        event.offers.offers.append(message.SerializeToString())
    return event


class _Driver(pymesos.MesosSchedulerDriver):  # type: ignore[misc]
    """Never started. pymesos's own loop reconnects without pause, interrupts the main thread at
    any error and then tears the framework down, so `stream` reads one connection in its place.
    """

    def __init__(self, address: Address, login: str | None) -> None:
        super().__init__(None, {}, str(address), failover=True, timeout=_SOCKET_SECONDS)
        self._master, self._basic_credential = str(address), login
        self._location = ""
        self._socket: socket.socket | None = None
        self._hung_up = False

    @property
    def framework(self) -> object:
        return self._framework  # As given: pymesos would edit the capabilities.

    def change_master(self, master: str) -> None:
        self._location = master

    def on_close(self) -> None:
        pass

    def stream(self, info: dict[str, Any], heard: Callable[[pb.Event], None]) -> None:
        self._framework = info
        self.process_event = lambda fields: heard(_event_of(fields))
        connection = pymesos.process.Connection(self._master, self)
        self._socket, parser = connection._sock, connection._parser
        connection._sock.settimeout(_SOCKET_SECONDS)
        detail = ""
        try:
            while not self._hung_up and connection.want_write() and connection.write():
                pass
            while not self._hung_up and connection.read():
                pass
        except Exception as error:  # It raises for most statuses, and not always as it means to.
            detail = str(error)
        finally:
            connection.close()
        status = parser.get_status_code()
        if status and status != 200:
            raise Declined(status, detail.partition(": ")[2], self._location)
        raise Broken(detail or "the connection was closed")

    def hang_up(self) -> None:
        self._hung_up = True
        if self._socket is not None:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def call(self, encoded: bytes) -> tuple[int, str]:
        try:
            # Fresh headers, because the default ones are shared by every driver in the process.
            self._send(_as_json(pb.Call.FromString(encoded)), headers={})
        except RuntimeError as error:  # Its text ends with the whole call, which must not spread.
            refusal = _REFUSAL.match(str(error))
            return (int(refusal[1]), refusal[2]) if refusal else (503, "")
        return 202, ""


class _Worker(threading.Thread):
    """Runs blocking work. What it reports, and then how it failed, comes out of `result`."""

    def __init__(self, work: Callable[[Callable[[Any], None]], None]) -> None:
        super().__init__(name="pymesos", daemon=True)
        self._work, self._loop = work, asyncio.get_running_loop()
        self._results: asyncio.Queue[Any] = asyncio.Queue()
        self.start()

    def run(self) -> None:
        try:
            self._work(self._report)
        except (HTTPException, ValueError) as error:
            self._report(Broken(repr(error)))
        except Exception as error:
            self._report(error)

    def _report(self, result: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._results.put_nowait, result)

    async def result(self) -> Any:
        result = await self._results.get()
        if isinstance(result, Exception):
            raise result
        return result


class PymesosTransport:
    def __init__(self, client: Client, address: Address) -> None:
        self._driver = _Driver(address, client.login.get("Authorization"))
        self._calls: SimpleQueue[bytes | None] = SimpleQueue()
        self._stopped = False

    async def events(self, subscribe: pb.Call) -> AsyncGenerator[list[pb.Event], None]:
        info = _as_json(subscribe.subscribe.framework_info)
        reader = _Worker(lambda report: self._driver.stream(info, report))
        try:
            while True:
                yield [await reader.result()]
        finally:
            self._driver.hang_up()

    def send(self, calls: list[bytes]) -> None:
        for call in calls:
            self._calls.put(call)

    async def carry(self, answered: Callable[[int, str], None]) -> NoReturn:
        sender = _Worker(self._deliver)
        try:
            while True:
                answered(*await sender.result())
        finally:
            self._stopped = True
            self._calls.put(None)

    def _deliver(self, report: Callable[[tuple[int, str]], None]) -> None:
        try:
            while (call := self._calls.get()) is not None and not self._stopped:
                report(self._driver.call(call))
        finally:
            self._driver._close()
