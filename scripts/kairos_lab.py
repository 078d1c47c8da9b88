"""A real `kairos serve` process on free ports, for tests and experiments."""

import base64
import http.client
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from email.message import Message
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

from mesos_lab import free_port
from mesos_lab.ports import GRPC_OFFSET

COMMAND = (sys.executable, "-m", "kairos")
PATIENCE = 60.0  # Seconds.


class Reply(NamedTuple):
    status: int
    headers: Message
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def json(self) -> Any:
        return json.loads(self.body)


class ApiError(Exception):
    def __init__(self, method: str, reply: Reply) -> None:
        super().__init__(f"{method} gave {reply.status}: {reply.text}")
        self.status, self.reply = reply.status, reply


def clean_environment() -> dict[str, str]:
    """Ours, less whatever would set a flag."""
    prefixes = ("KAIROS_", "CHRONOS_", "MESOSPHERE_")
    return {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}


class Kairos:
    """Keeps its ports across restarts. Requests carry --http_credentials, if that is given."""

    def __init__(
        self, state_dir: Path | str, *flags: object, env: Mapping[str, str] | None = None
    ) -> None:
        self.state_dir = Path(state_dir)
        self.flags = [str(flag) for flag in flags]
        self.env = clean_environment() | dict(env or {})
        self.port = int(self._flag("http_port") or free_port())
        self.url = f"http://127.0.0.1:{self.port}"
        self.grpc_address = f"127.0.0.1:{self._flag('grpc_port') or self.port + GRPC_OFFSET}"
        self.credentials = self._flag("http_credentials")
        self.process: subprocess.Popen[bytes] | None = None
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - read after the process ends.

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_: object) -> None:
        """Leaves no embedded task: any that an earlier stop left end once their pipes have gone."""
        self.stop(signal.SIGINT)
        shutil.rmtree(self.state_dir / "sandboxes" / "supervisors", ignore_errors=True)

    def __del__(self) -> None:
        with suppress(AttributeError):
            self._log.close()

    @property
    def pid(self) -> int:
        assert self.process is not None, "never started"
        return self.process.pid

    @property
    def log(self) -> str:
        """Of every start so far."""
        descriptor = self._log.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def launch(self) -> None:
        """Starts the process, and waits for nothing."""
        assert self.process is None or self.process.poll() is not None, "already running"
        own = ["--state_dir", str(self.state_dir), "--http_port", str(self.port)]
        self.process = subprocess.Popen(
            [*COMMAND, "serve", *own, *self.flags],
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
        )

    def start(self) -> Self:
        """Returns once HTTP and gRPC answer. It may not have subscribed yet: see `wait_ready`."""
        earlier = len(self.log)
        self.launch()
        self._wait(lambda: self.request("GET", "/ping").status, "HTTP")
        if self._flag("grpc_port") != "0" and self._flag("log_level") in ("", "debug", "info"):
            self._wait(lambda: "gRPC" in self.log[earlier:], "gRPC")
        return self

    def wait_ready(self, seconds: float = PATIENCE) -> Self:
        """Until it takes requests. A candidate passes /health before anyone has been elected."""

        def ready() -> bool:
            health = self.request("GET", "/health")
            if health.status == 200 and health.json().get("role") == "standby":
                return self.request("GET", "/scheduler/job/none").status != 503
            return health.status == 200

        self._wait(ready, "/health", seconds)
        return self

    def stop(self, signal_number: int = signal.SIGTERM) -> int | None:
        """Returns the exit code. A process that does not stop in time is killed, with an error."""
        if self.process is None:
            return None
        self.process.send_signal(signal_number)
        self.process.send_signal(signal.SIGCONT)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.process.wait()

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def freeze(self) -> None:
        """Returns once it has stopped, which is some time after the signal is sent."""
        os.kill(self.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def thaw(self) -> None:
        os.kill(self.pid, signal.SIGCONT)

    def request(
        self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        """A body other than text or bytes is sent as JSON. An empty header is left out."""
        sent = {"Content-Type": "" if body is None else "application/json"}
        if self.credentials:
            sent["Authorization"] = "Basic " + base64.b64encode(self.credentials.encode()).decode()
        sent = {name: value for name, value in {**sent, **(headers or {})}.items() if value}
        if body is not None and not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as link:
            link.request(method, path, body, sent)
            response = link.getresponse()
            return Reply(response.status, response.headers, response.read())

    def api(self, method: str, /, **fields: object) -> dict[str, Any]:
        """Calls the native API as JSON. Raises `ApiError` unless it succeeds."""
        reply = self.request("POST", f"/api/v1/{method}", fields)
        if reply.status != 200:
            raise ApiError(method, reply)
        return dict(reply.json())

    def cli(self, *arguments: object, input: str = "") -> subprocess.CompletedProcess[str]:
        env = self.env | {"KAIROS_URL": self.url}
        if self.credentials:
            env["KAIROS_CREDENTIALS"] = self.credentials
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(
            command, env=env, input=input, capture_output=True, text=True, timeout=2 * PATIENCE
        )

    def _flag(self, name: str) -> str:
        words = [
            w for flag in self.flags for w in (flag.split("=", 1) if flag[:2] == "--" else [flag])
        ]
        value = self.env.get(f"KAIROS_{name.upper()}", "") if name != "http_port" else ""
        for word, following in pairwise(words):
            if word.replace("-", "_") == f"__{name}":
                value = following
        return value

    def _wait(self, condition: Callable[[], object], what: str, seconds: float = PATIENCE) -> None:
        assert self.process is not None, "never started"
        give_up = time.monotonic() + seconds
        while self.process.poll() is None:
            with suppress(OSError, http.client.HTTPException):
                if condition():
                    return
            if time.monotonic() > give_up:
                raise TimeoutError(f"waited {seconds} s for Kairos's {what}:\n{self.log}")
            time.sleep(0.01)
        raise RuntimeError(f"Kairos exited with {self.process.returncode}:\n{self.log}")
