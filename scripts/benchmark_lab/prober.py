"""Reads one path a hundred times a second, from a process that the harness cannot hold up."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from .load import Link, request
from .measurement import Wrong, sleep_until, until

INTERVAL = 0.01


class Read(NamedTuple):
    due: float  # Counting from here charges a stall to every read that it kept from being sent.
    sent: float
    answered: float


class Prober:
    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        self._process, self._log = process, log

    def reads(self, through: float) -> list[Read]:
        """Waits for those that were due by then."""

        def caught_up() -> bool:
            if self._process.poll() is not None:
                raise Wrong("a read was refused")
            return any(read.due >= through for read in self._parse(self._log.read_bytes()[-200:]))

        until(caught_up, "the prober", 0.05)
        return self._parse(self._log.read_bytes())

    @staticmethod
    def _parse(text: bytes) -> list[Read]:
        return [Read(*map(float, line.split())) for line in text.split(b"\n")[1:-1]]


@contextmanager
def probing(port: int, path: str, log: Path) -> Iterator[Prober]:
    command = [sys.executable, "-m", __name__, str(port), path]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output) as process:
        try:
            prober = Prober(process, log)
            prober.reads(time.time())
            yield prober
        finally:
            process.kill()


def main(port: int, path: str) -> None:
    message = request("GET", path)
    while True:
        with suppress(ConnectionError), closing(Link(port)) as link:  # The server may restart.
            due = time.time()
            while True:
                sent = time.time()
                link.ask(message)
                print(due, sent, time.time(), flush=True)
                due += INTERVAL
                sleep_until(due)
        time.sleep(INTERVAL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
