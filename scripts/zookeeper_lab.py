"""A real, disposable ZooKeeper on the loopback interface, for tests and experiments."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

JARS = [Path("/usr/share/java/zookeeper.jar"), Path("/usr/share/java/slf4j-simple.jar")]

# Sessions expire on a tick, so a short one lets them time out when asked to.
CONFIG = """\
tickTime=100
minSessionTimeout=200
maxSessionTimeout=120000
dataDir={directory}/data
clientPortAddress=127.0.0.1
clientPort={port}
maxClientCnxns=0
admin.enableServer=false
4lw.commands.whitelist=srvr,mntr,cons
"""

JAVA_OPTIONS = [
    "-Xmx1g",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Dzookeeper.jmx.log4j.disable=true",
    "-Dzookeeper.preAllocSize=4096",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
]


def missing() -> str | None:
    """Why ZooKeeper cannot run here, if it cannot."""
    if shutil.which("java") and JARS[0].exists():
        return None
    return "ZooKeeper is not installed (apt-get install zookeeper)"


class ZooKeeper:
    """Runs while it is entered. Its data and address survive `kill` and `start`."""

    def __init__(self) -> None:
        self.port = 0
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        if reason := missing():
            raise RuntimeError(reason)
        self.directory = Path(tempfile.mkdtemp(prefix="kairos-zookeeper-"))
        # Bound but never listening: the port stays ours even while the server is down.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.port = self._reservation.getsockname()[1]
        config = CONFIG.format(directory=self.directory, port=self.port)
        (self.directory / "zoo.cfg").write_text(config)
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._reservation.close()
        shutil.rmtree(self.directory)

    def start(self) -> None:
        """Returns once it serves clients. Does nothing more if it is running."""
        if self._process is None:
            with (self.directory / "log").open("ab") as log:
                self._process = subprocess.Popen(
                    [
                        "java",
                        *JAVA_OPTIONS,
                        *("-cp", ":".join(map(str, JARS))),
                        "org.apache.zookeeper.server.ZooKeeperServerMain",
                        self.directory / "zoo.cfg",
                    ],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
        Retrying(
            retry=retry_if_exception_type(OSError),
            wait=wait_fixed(0.05),
            stop=stop_after_delay(90),
            reraise=True,
        )(self._require_serving, self._process)

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._process = None

    def freeze(self) -> None:
        """Returns once it has stopped. Until then, its threads may still answer."""
        self._signal(signal.SIGSTOP)
        if self._process is not None:
            os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def thaw(self) -> None:
        self._signal(signal.SIGCONT)

    def _signal(self, number: int) -> None:
        if self._process is not None:
            self._process.send_signal(number)

    def _require_serving(self, process: subprocess.Popen[bytes]) -> None:
        if process.poll() is not None:
            raise RuntimeError(f"ZooKeeper exited:\n{(self.directory / 'log').read_text()}")
        with socket.create_connection(("127.0.0.1", self.port), timeout=1) as connection:
            connection.sendall(b"srvr")
            if b"Mode: standalone" not in connection.makefile("rb").read():
                raise ConnectionError("ZooKeeper is not serving yet")
