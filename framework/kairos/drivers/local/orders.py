"""What passes between Kairos and its supervisor, as lines of JSON on one socket."""

import json
import os
from contextlib import suppress
from typing import Any, NamedTuple

SOCKET = 0  # Its descriptor in the supervisor and the keepers.
MAX_MESSAGE = 500  # Keepers share the socket, so a report must go in one write.
MAX_DRAIN_SECONDS = 10

LAUNCH, KILL, DRAIN = "launch", "kill", "drain"


class Download(NamedTuple):
    uri: str
    name: str  # Relative to the sandbox.
    executable: bool
    extract: bool


class Order(NamedTuple):
    """All that a keeper needs to run a task. Durations are in seconds."""

    task_id: str
    program: str
    argv: list[str]
    environment: dict[str, str]
    user: str  # Empty is the scheduler's own.
    downloads: list[Download]
    kill_grace: float
    time_limit: float  # 0 is none.
    check: dict[str, Any] | None  # The fields of a `HealthCheck`, with its port filled in.


class Report(NamedTuple):
    task_id: str
    state: str  # A `TaskState`.
    message: str = ""
    reason: str = ""
    healthy: bool | None = None

    def encode(self) -> bytes:
        return line(*self._replace(message=self.message[:MAX_MESSAGE]))

    @classmethod
    def decode(cls, data: bytes) -> "Report":
        return cls(*json.loads(data))

    def send(self) -> None:
        with suppress(OSError):  # Kairos is gone. Its successor reads the record.
            os.write(SOCKET, self.encode())


def abandoned(task_id: str) -> Report:
    message = "Kairos or its embedded agent stopped unexpectedly, and the task was ended with it"
    return Report(task_id, "TASK_FAILED", message, "REASON_EXECUTOR_TERMINATED")


def line(*fields: object) -> bytes:
    return json.dumps(fields).encode() + b"\n"
