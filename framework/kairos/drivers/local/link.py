"""Kairos's end of the supervisor: starts it when first needed, sends orders, hears reports."""

import asyncio
import fcntl
import logging
import os
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import kairos

from .orders import DRAIN, MAX_DRAIN_SECONDS, Report, line

log = logging.getLogger(__name__)

HANDOVER_SECONDS = 10
_START = (
    "import sys; sys.path.append(sys.argv[1]);"
    f"from {__package__}.supervisor import Supervisor; Supervisor(sys.argv[2]).run()"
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


class Link:
    """`on_end` is called once the supervisor and all its keepers have gone."""

    def __init__(
        self, root: str, on_report: Callable[[Report], None], on_end: Callable[[], None]
    ) -> None:
        self._root, self._on_report, self._on_end = root, on_report, on_end
        self._lock: int | None = None
        self._session: asyncio.Task[None] | None = None
        self._writer: asyncio.StreamWriter | None = None
        self._unsent: list[bytes] = []

    async def take_over(self) -> None:
        """Waits for the keepers of a Kairos that has just died to record their tasks' ends."""
        if self._lock is None:
            self._lock = os.open(f"{self._root}/lock", os.O_CREAT | os.O_RDWR, 0o600)
        if await self._try_lock():
            return
        import tenacity

        await tenacity.AsyncRetrying(
            retry=tenacity.retry_if_not_result(bool),
            wait=tenacity.wait_fixed(0.02),
            stop=tenacity.stop_after_delay(HANDOVER_SECONDS),
            retry_error_callback=lambda _: log.warning("An earlier embedded agent is still ending"),
        )(self._try_lock)

    def send(self, *fields: object) -> None:
        if self._writer is None:
            self._unsent.append(line(*fields))
            self._session = self._session or asyncio.create_task(self._converse())
        elif not self._writer.is_closing():
            self._writer.write(line(*fields))

    async def close(self) -> None:
        if self._session:
            self.send(DRAIN)
            with suppress(TimeoutError):
                async with asyncio.timeout(MAX_DRAIN_SECONDS + 5):
                    await self._session
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    async def _try_lock(self) -> bool:
        assert self._lock is not None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    async def _converse(self) -> None:
        try:
            ours, theirs = socket.socketpair()
            with theirs:
                reader, writer = await asyncio.open_unix_connection(sock=ours)
                self._writer = writer
                writer.write(b"".join(self._unsent))
                supervisor = await asyncio.to_thread(self._start, theirs)
            with suppress(ConnectionError):
                async for each in reader:
                    self._on_report(Report.decode(each))
            if code := await asyncio.to_thread(supervisor.wait):
                log.error("The embedded agent's supervisor ended with status %d", code)
        except OSError as error:
            log.error("The embedded agent's supervisor could not start: %s", error)
        finally:
            if self._writer:
                self._writer.close()
            self._session, self._writer, self._unsent = None, None, []
            self._on_end()

    def _start(self, connection: socket.socket) -> subprocess.Popen[bytes]:
        # `subprocess` uses vfork, where the event loop's own launcher would copy all our memory.
        packages = str(Path(kairos.__file__).parent.parent)
        return subprocess.Popen(
            [sys.executable, "-I", "-S", "-X", "utf8", "-c", _START, packages, self._root],
            stdin=connection.fileno(),
            stdout=subprocess.DEVNULL,
            cwd="/",
            env={name: text for name, text in os.environ.items() if name.lower() in _PASSED_ON},
            pass_fds=[] if self._lock is None else [self._lock],
            start_new_session=True,  # Ctrl-C is for Kairos, which then stops the tasks in order.
        )
