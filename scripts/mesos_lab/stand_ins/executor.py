"""Stands in for the command executor, which the package does not ship.

It runs one task through the executor HTTP API: environment, kill policy,
`max_completion_time`, health checks, and re-subscription after an agent restart.
It keeps its imports few because it starts once per task.
"""

from __future__ import annotations

import binascii
import json
import os
import select
import signal
import socket
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Json = dict[str, Any]

RECOVERY_SECONDS = 60
NEVER = float("inf")


def log(text: str) -> None:
    """Writes to the sandbox's stderr in glog's format, where the real executor keeps its log."""
    now = time.time()
    stamp = f"{time.strftime('%m%d %H:%M:%S', time.localtime(now))}.{int(now % 1 * 1e6):06}"
    os.write(2, f"I{stamp} {os.getpid():5} executor.py:1] {text}\n".encode())


def variables(holder: Json) -> dict[str, str]:
    entries = holder.get("environment", {}).get("variables", [])
    return {entry["name"]: entry.get("value", "") for entry in entries}


def program(command: Json) -> str:
    return "/bin/sh" if command.get("shell", True) else str(command["value"])


def argv(command: Json) -> list[str]:
    if command.get("shell", True):
        return ["sh", "-c", command["value"]]
    return command.get("arguments") or [command["value"]]


def spawn(command: Json) -> int:
    environment = {**os.environ, **variables(command)}
    restored = [signal.SIGPIPE, signal.SIGXFSZ]
    return os.posix_spawnp(
        program(command), argv(command), environment, setpgroup=0, setsigdef=restored
    )


def seconds(duration: Json) -> float:
    return int(duration["nanoseconds"]) / 1e9


def connect(host: str, port: int, timeout: float) -> socket.socket:
    connection = socket.socket()
    connection.settimeout(timeout)
    connection.connect((host.encode(), port))
    return connection


def is_healthy(check: Json) -> bool:
    timeout = check.get("timeout_seconds", 20)
    if "command" in check:
        pid = spawn(check["command"])
        with open(os.pidfd_open(pid)) as exit_event:
            if not select.select([exit_event], [], [], timeout)[0]:
                os.killpg(pid, signal.SIGKILL)
        return os.waitpid(pid, 0)[1] == 0
    target = check.get("http") or check["tcp"]
    try:
        with connect("127.0.0.1", target["port"], timeout) as connection:
            if "tcp" in check:
                return True
            connection.sendall(f"GET {target.get('path') or '/'} HTTP/1.0\r\n\r\n".encode())
            return connection.recv(64)[9:10] in (b"2", b"3")
    except OSError:
        return False


class Executor:
    stream: socket.socket

    def __init__(self) -> None:
        self.buffer = b""
        self.task: Json = {}
        self.unacknowledged: dict[str, Json] = {}
        self.unheard_of: list[Json] = []  # Our task, until the agent has taken any word of it.
        self.pid = self.exit_event = 0
        self.done = self.reports_killing = False
        self.ending: tuple[str, Json] | None = None  # What to report once a signalled task exits.
        self.started = 0.0
        self.deadline = self.sigkill_at = self.check_at = NEVER
        self.healthy: bool | None = None
        self.failed_checks = 0

    def post(self, kind: str, body: Json) -> socket.socket:
        call = json.dumps(
            {
                "type": kind.upper(),
                kind: body,
                "framework_id": {"value": os.environ["MESOS_FRAMEWORK_ID"]},
                "executor_id": {"value": os.environ["MESOS_EXECUTOR_ID"]},
            }
        ).encode()
        agent, _, address = os.environ["MESOS_SLAVE_PID"].partition("@")
        host, port = address.split(":")
        connection = connect(host, int(port), 10)
        connection.sendall(
            f"POST /{agent}/api/v1/executor HTTP/1.1\r\nHost: {address}\r\n"
            "Content-Type: application/json\r\nAccept: application/json\r\n"
            f"Content-Length: {len(call)}\r\n\r\n".encode()
            + call
        )
        return connection

    def subscribe(self) -> None:
        give_up = time.monotonic() + RECOVERY_SECONDS
        while time.monotonic() < give_up:
            updates = [{"status": status} for status in self.unacknowledged.values()]
            body = {"unacknowledged_updates": updates, "unacknowledged_tasks": self.unheard_of}
            try:
                self.stream = self.post("subscribe", body)
                head = b""
                while b"\r\n\r\n" not in head and (data := self.stream.recv(65536)):
                    head += data
                if head[9:12] == b"200":
                    self.buffer = head.partition(b"\r\n\r\n")[2]
                    return
            except OSError:
                pass
            if os.environ.get("MESOS_CHECKPOINT") != "1":
                break
            time.sleep(0.2)
        self.exit()

    def events(self) -> Iterator[Json]:
        """Yields the buffered events. The agent sends one RecordIO record per HTTP chunk."""
        while b"\r\n" in self.buffer:
            size, _, rest = self.buffer.partition(b"\r\n")
            length = int(size, 16)
            if len(rest) < length + 2:
                return
            self.buffer = rest[length + 2 :]
            if length:
                yield json.loads(rest[:length].partition(b"\n")[2])

    def report(self, state: str, **fields: Any) -> None:
        raw = bytearray(os.urandom(16))
        raw[6], raw[8] = raw[6] & 0x0F | 0x40, raw[8] & 0x3F | 0x80  # A version 4 UUID.
        uuid = binascii.b2a_base64(raw, newline=False).decode()
        status = {
            "task_id": self.task["task_id"],
            "executor_id": {"value": os.environ["MESOS_EXECUTOR_ID"]},
            "state": state,
            "source": "SOURCE_EXECUTOR",
            "timestamp": time.time(),
            "uuid": uuid,
            **fields,
        }
        self.unacknowledged[uuid] = status
        try:
            while True:
                with self.post("update", {"status": status}) as connection:
                    if connection.recv(4096)[9:12] != b"503":
                        break
                time.sleep(0.2)  # A recovering agent takes subscriptions, but no updates.
        except OSError:
            pass  # Sent again with the next subscription.

    def launch(self, task: Json) -> None:
        self.task, self.unheard_of = task, [task]
        log(f"Starting task {task['task_id']['value']}")
        self.report("TASK_STARTING")
        try:
            self.pid = spawn(task["command"])
        except OSError as error:
            self.done = True
            self.report("TASK_FAILED", message=f"Failed to execute command: {error}")
            return
        log(f"Forked command at {self.pid}")
        self.exit_event = os.pidfd_open(self.pid)
        self.started = time.monotonic()
        if "max_completion_time" in task:
            self.deadline = self.started + seconds(task["max_completion_time"])
        if "health_check" in task:
            self.check_at = self.started + task["health_check"].get("delay_seconds", 15)
        self.report("TASK_RUNNING")

    def kill(self, policy: Json | None, state: str = "TASK_KILLED", **fields: Any) -> None:
        if not self.pid or self.ending:
            return
        self.ending = state, fields
        self.deadline = self.check_at = NEVER
        grace = (policy or self.task.get("kill_policy", {})).get("grace_period")
        self.sigkill_at = time.monotonic() + (seconds(grace) if grace else 3)
        if self.reports_killing:
            self.report("TASK_KILLING")
        log(f"Sending SIGTERM to process tree at pid {self.pid}")
        os.killpg(self.pid, signal.SIGTERM)

    def reap(self) -> None:
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        how = f"terminated with signal {signal.strsignal(-code)}" if code < 0 else None
        message = f"Command {how or f'exited with status {code}'}"
        log(f"{message} (pid: {self.pid})")
        self.pid = self.exit_event = 0
        self.deadline = self.sigkill_at = self.check_at = NEVER
        self.done = True
        state, fields = self.ending or ("TASK_FAILED" if code else "TASK_FINISHED", {})
        self.report(state, message=message, **fields)

    def check_health(self) -> None:
        check = self.task["health_check"]
        healthy = is_healthy(check)
        now = time.monotonic()
        self.check_at = now + check.get("interval_seconds", 10)
        in_grace = now - self.started < check.get("grace_period_seconds", 10)
        if not healthy and self.healthy is None and in_grace:
            return
        self.failed_checks = 0 if healthy else self.failed_checks + 1
        if not (healthy and self.healthy):
            self.report(
                "TASK_RUNNING", healthy=healthy, reason="REASON_TASK_HEALTH_CHECK_STATUS_UPDATED"
            )
        self.healthy = healthy
        if self.failed_checks >= check.get("consecutive_failures", 3):
            self.kill(None, healthy=False)

    def handle(self, event: Json) -> None:
        if event["type"] not in ("ACKNOWLEDGED", "HEARTBEAT"):
            log(f"Received {event['type']} event")
        if event["type"] == "SUBSCRIBED":
            log(f"Subscribed executor on {event['subscribed']['agent_info']['hostname']}")
            capabilities = event["subscribed"]["framework_info"].get("capabilities", [])
            self.reports_killing = {"type": "TASK_KILLING_STATE"} in capabilities
        elif event["type"] == "LAUNCH":
            self.launch(event["launch"]["task"])
        elif event["type"] == "KILL":
            self.kill(event["kill"].get("kill_policy"))
        elif event["type"] == "ACKNOWLEDGED":
            self.unacknowledged.pop(event["acknowledged"]["uuid"], None)
            self.unheard_of = []
        elif event["type"] == "SHUTDOWN":
            if not self.pid:
                self.exit()
            self.kill(None)

    def on_time(self) -> None:
        now = time.monotonic()
        if now >= self.deadline:
            at_once = {"grace_period": {"nanoseconds": 0}}
            self.kill(at_once, "TASK_FAILED", reason="REASON_MAX_COMPLETION_TIME_REACHED")
        if now >= self.sigkill_at:
            self.sigkill_at = NEVER
            os.killpg(self.pid, signal.SIGKILL)
        if now >= self.check_at:
            self.check_health()

    def exit(self) -> None:
        if self.pid:
            os.killpg(self.pid, signal.SIGKILL)
        os._exit(0)

    def run(self) -> None:
        self.subscribe()
        while True:
            for event in self.events():
                self.handle(event)
            if self.done and not self.unacknowledged:
                self.exit()
            wake = min(self.deadline, self.sigkill_at, self.check_at, time.monotonic() + 60)
            sources = [self.stream.fileno()] + ([self.exit_event] if self.pid else [])
            ready = select.select(sources, [], [], max(0, wake - time.monotonic()))[0]
            if self.pid and self.exit_event in ready:
                self.reap()
            if self.stream.fileno() in ready:
                self.receive()
            self.on_time()

    def receive(self) -> None:
        try:
            data = self.stream.recv(65536)
        except OSError:
            data = b""
        self.buffer += data
        if not data:
            self.subscribe()


def main() -> None:
    Executor().run()
