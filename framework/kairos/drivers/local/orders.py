"""What passes between Kairos and a supervisor, as lines of JSON.

The Kairos that starts a supervisor gives orders on its standard input. A later one uses the named
pipe NAME.orders, and may be a later version: so ADOPT, KILL, DRAIN, `Roll` and `Report` must keep
their forms. Reports go to the named pipe NAME.reports, which every keeper holds open.
"""

import json
import os
from contextlib import suppress
from typing import Any, NamedTuple

FIRST_ORDERS, REPORTS = 0, 1  # Descriptors in the supervisor and the keepers.
MAX_MESSAGE = 500  # Keepers share a pipe, which keeps only a short write in one piece.
MAX_DRAIN_SECONDS = 10

LAUNCH, KILL, DRAIN, ADOPT = "launch", "kill", "drain", "adopt"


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
    peak_memory: int = 0

    def encode(self) -> bytes:
        return line(*self._replace(message=self.message[:MAX_MESSAGE]))

    @classmethod
    def decode(cls, data: bytes) -> "Report":
        return cls(*json.loads(data))

    def send(self) -> None:
        _send(self.encode())


class Roll(NamedTuple):
    """The answer to ADOPT is one of these for each task, and then one with no task."""

    token: str  # From the order. The pipe may still hold part of the answer to an earlier one.
    task_id: str = ""
    room: Any = None  # As it came with LAUNCH.

    def send(self) -> None:
        _send(json.dumps(self._asdict()).encode() + b"\n")


def decode(data: bytes) -> Report | Roll:
    fields = json.loads(data)
    return Roll(**fields) if isinstance(fields, dict) else Report(*fields)


def abandoned(task_id: str) -> Report:
    message = "The embedded agent or its machine stopped unexpectedly, and the task ended with it"
    return Report(task_id, "TASK_FAILED", message, "REASON_EXECUTOR_TERMINATED")


def remove_pipes(stem: str) -> None:
    for kind in ("orders", "reports"):
        with suppress(OSError):
            os.unlink(f"{stem}.{kind}")


def line(*fields: object) -> bytes:
    return json.dumps(fields).encode() + b"\n"


def _send(data: bytes) -> None:
    with suppress(OSError):  # Kairos is away. Its successor asks again, or reads the record.
        os.write(REPORTS, data)
