"""Kairos's end of one supervisor, which it has started or adopted: sends orders, hears reports."""

import asyncio
import errno
import json
import logging
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Protocol

import kairos

from .orders import ADOPT, DRAIN, MAX_DRAIN_SECONDS, Report, Roll, decode, line, remove_pipes

log = logging.getLogger(__name__)

_START = (
    "import json, sys; sys.path.append(sys.argv[1]);"
    f"from {__package__}.supervisor import Supervisor; Supervisor(*json.loads(sys.argv[2])).run()"
)
# The loader may need its path to start Python at all. The rest is for fetching.
_PASSED_ON = {
    "ld_library_path",
    "path",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "ssl_cert_file",
    "ssl_cert_dir",
}


class Listener(Protocol):
    def on_report(self, report: Report) -> None: ...

    def on_adopted(self, link: "Link", roll: Roll) -> None:
        """For each task that an earlier Kairos left with the supervisor."""

    def on_end(self, link: "Link") -> None:
        """The supervisor and all its keepers have gone."""


def supervisors(root: str) -> set[str]:
    """The names of those that an earlier Kairos did not see end."""
    return {file.partition(".")[0] for file in os.listdir(f"{root}/supervisors")}


class Link:
    def __init__(
        self, root: str, listener: Listener, failover_timeout: float, name: str = ""
    ) -> None:
        """Adopts the supervisor of that name, or starts one."""
        self._root, self._listener, self._failover_timeout = root, listener, failover_timeout
        self._token = os.urandom(8).hex()
        self._stem = stem = f"{root}/supervisors/{name or self._token}"
        self._orders, self._reports = f"{stem}.orders", f"{stem}.reports"
        self._writer: asyncio.WriteTransport | None = None
        self._unsent = [line(ADOPT, self._token, failover_timeout)] if name else []
        self._process: subprocess.Popen[bytes] | None = None
        self._roll_called: asyncio.Future[None] = asyncio.Future()
        self._session = asyncio.create_task(self._converse(adopting=bool(name)))

    @property
    def dead(self) -> bool:
        """The supervisor that we started has ended, though its keepers may still be reporting."""
        if self._writer and self._writer.is_closing():
            return True
        return self._process is not None and self._process.poll() is not None

    def send(self, *fields: object) -> None:
        if self._writer is None:
            self._unsent.append(line(*fields))
        elif not self._writer.is_closing():
            self._writer.write(line(*fields))

    async def accounted_for(self) -> None:
        """Returns once its tasks are all adopted, or have all ended. Raises `OSError`."""
        either = [self._roll_called, self._session]
        for each in (await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED))[0]:
            each.result()

    async def close(self, *, stop_tasks: bool) -> None:
        if stop_tasks:
            self.send(DRAIN)
            await asyncio.wait([self._session], timeout=MAX_DRAIN_SECONDS + 5)
        self._session.cancel()
        await asyncio.wait([self._session])

    async def _converse(self, *, adopting: bool) -> None:
        try:
            with ExitStack() as held:
                async for each in await self._connect(held, adopting=adopting):
                    self._hear(each)
        except OSError as error:
            if not adopting:
                log.error("The embedded agent's supervisor could not start: %s", error)
            elif not isinstance(error, FileNotFoundError):  # That would mean it has just left.
                raise  # Its tasks may be alive, so they must not be reported as ended.
        remove_pipes(self._stem)  # If it was killed, it could not.
        if self._process and (code := await asyncio.to_thread(self._process.wait)):
            log.error(
                "The embedded agent's supervisor ended with status %d; see %s/log", code, self._root
            )
        self._listener.on_end(self)

    def _hear(self, data: bytes) -> None:
        try:
            heard = decode(data)
        except (ValueError, TypeError):  # The rest of a line that an earlier Kairos began to read.
            return
        if isinstance(heard, Report):
            self._listener.on_report(heard)
        elif heard.token == self._token and heard.task_id:
            self._listener.on_adopted(self, heard)
        elif heard.token == self._token:
            self._roll_called.set_result(None)

    async def _connect(self, held: ExitStack, *, adopting: bool) -> asyncio.StreamReader:
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        if not adopting:
            os.mkfifo(self._orders, 0o600)
            os.mkfifo(self._reports, 0o600)
        reports = _open(self._reports, os.O_RDONLY | os.O_NONBLOCK, "rb")
        # A reader is told of the end of a named pipe only when a writer leaves. So we are one for
        # a moment, in case there is no other.
        with _open(self._reports, os.O_WRONLY, "wb") as output:
            reading, _ = await loop.connect_read_pipe(
                lambda: asyncio.StreamReaderProtocol(reader), reports
            )
            held.callback(reading.close)
            orders = self._reopen() if adopting else await asyncio.to_thread(self._start, output)
        if orders:
            self._writer, _ = await loop.connect_write_pipe(asyncio.Protocol, orders)
            held.callback(self._writer.close)
            self._writer.write(b"".join(self._unsent))
            self._unsent = []
        return reader

    def _reopen(self) -> IO[bytes] | None:
        try:
            return _open(self._orders, os.O_WRONLY | os.O_NONBLOCK, "wb")
        except OSError as error:
            if error.errno != errno.ENXIO:
                raise
            return None  # The supervisor has died, and any keepers are ending their tasks.

    def _start(self, reports: IO[bytes]) -> IO[bytes] | None:
        # `subprocess` uses vfork, where the event loop's own launcher would copy all our memory.
        packages = str(Path(kairos.__file__).parent.parent)
        with (
            _open(self._orders, os.O_RDWR, "rb") as later_orders,
            # Not our own stderr: whoever reads that would wait for the supervisor to close it.
            open(f"{self._root}/log", "ab") as errors,
        ):
            settings = [self._root, self._stem, later_orders.fileno(), self._failover_timeout]
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-I",
                    "-S",
                    "-X",
                    "utf8",
                    "-c",
                    _START,
                    packages,
                    json.dumps(settings),
                ],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=reports,
                stderr=errors,
                cwd="/",
                env={name: text for name, text in os.environ.items() if name.lower() in _PASSED_ON},
                pass_fds=[later_orders.fileno()],
                start_new_session=True,  # Ctrl-C is for Kairos, which stops the tasks in order.
            )
        return self._process.stdin


def _open(path: str, flags: int, mode: str) -> IO[bytes]:
    return open(os.open(path, flags), mode, buffering=0)
