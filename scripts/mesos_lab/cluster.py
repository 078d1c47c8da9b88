"""A real Mesos cluster on loopback, for tests and benchmarks."""

from __future__ import annotations

import compileall
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from .install import HERE, install
from .ports import free_port

RESOURCES = "cpus:4;mem:4096;disk:10000;ports:[31000-32000]"
DEFAULT_FLAGS = {
    "hostname": "localhost",
    "launcher": "posix",
    "isolation": "posix/cpu,posix/mem",
    "systemd_enable_support": "false",
    "registration_backoff_factor": "50ms",
    "executor_reregistration_timeout": "1secs",
}


def wait_for(condition: Callable[[], Any], what: str, seconds: float = 60) -> None:
    give_up = time.monotonic() + seconds
    while time.monotonic() < give_up:
        with suppress(OSError):
            if condition():
                return
        time.sleep(0.05)
    raise TimeoutError(f"waited {seconds} s for {what}")


class Node:
    """One process of the cluster. `kill` leaves its tasks running, as a crash would."""

    def __init__(self, command: list[str], env: dict[str, str], port: int, log: Path) -> None:
        self.command, self.env, self.log = command, env, log
        self.address = f"127.0.0.1:{port}"
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def freeze(self) -> None:
        """Returns once it has stopped. Until then, its threads could still answer."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def thaw(self) -> None:
        self.process.send_signal(signal.SIGCONT)


class Cluster:
    """A master with `agents` agents in its process. Other keywords are Mesos flags."""

    def __init__(
        self, agents: int = 1, resources: str = RESOURCES, port: int = 0, **flags: str
    ) -> None:
        self.home = install()
        self.folder = Path(tempfile.mkdtemp(prefix="mesos-lab-"))
        self.folder.chmod(0o755)  # Tasks may run as another user.
        self.nodes: list[Node] = []
        try:
            self._lay_stand_ins()
            self.master = self._launch([], agents, port, {"resources": resources, **flags})
            self.address = self.master.address
            self._wait_for_agents(agents)
        except BaseException:
            self.close()
            raise

    def add_agent(self, hostname: str, resources: str = RESOURCES, **flags: str) -> Node:
        """Starts an agent in its own process, whose address also answers as a standby master."""
        before = self.active_agents()
        leader = [f"master@{self.address}", (self.home / "detector-offset").read_text()]
        node = self._launch(leader, 1, 0, {"hostname": hostname, "resources": resources, **flags})
        self._wait_for_agents(before + 1)
        return node

    def add_phantoms(
        self, count: int, cpus: float = 16, mem: float = 65536, version: str = "1.11.0"
    ) -> Node:
        """Registers agents that only pretend to run tasks. The node's log lists each launch."""
        before, port = self.active_agents(), free_port()
        script = [sys.executable, str(HERE / "phantoms.py")]
        command = script + [str(value) for value in (self.address, port, count, cpus, mem, version)]
        self.nodes.append(Node(command, dict(os.environ), port, self.folder / f"{port}.log"))
        self._wait_for_agents(before + count)
        return self.nodes[-1]

    def operator(self, call: str, **body: Any) -> Any:
        """Sends a v1 operator call, such as `operator("GET_TASKS")`."""
        message = {"type": call, **({call.lower(): body} if body else {})}
        headers = {"Content-Type": "application/json", "Accept": "application/json"}
        request = urllib.request.Request(
            f"http://{self.address}/api/v1", json.dumps(message).encode(), headers
        )
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.loads(response.read() or "{}").get(call.lower(), {})

    def metrics(self, seconds: float = 60) -> dict[str, float]:
        url = f"http://{self.address}/metrics/snapshot"
        with urllib.request.urlopen(url, timeout=seconds) as response:
            snapshot: dict[str, float] = json.load(response)
        return snapshot

    def active_agents(self) -> int:
        return int(self.metrics().get("master/slaves_active", 0))

    def close(self) -> None:
        """Ends the cluster's processes and its tasks, and removes its folder."""
        for node in self.nodes:
            node.kill()
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"={self.folder}/".encode() in (process / "environ").read_bytes():
                    os.kill(int(process.name), signal.SIGKILL)
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self) -> Cluster:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _wait_for_agents(self, count: int) -> None:
        def ready() -> bool:
            for node in self.nodes[-1:]:
                if node.process.poll() is not None:
                    raise RuntimeError(f"Mesos exited:\n{node.log.read_text()[-2000:]}")
            metrics = self.metrics(5)  # A master that is starting may never answer a request.
            recovered = "registrar/state_store_ms" in metrics
            return recovered and metrics["master/slaves_active"] >= count

        wait_for(ready, f"{count} agents", 60 + count / 20)

    def _lay_stand_ins(self) -> None:
        package = shutil.copytree(HERE / "stand_ins", self.folder / "bin" / "stand_ins")
        compileall.compile_dir(package, quiet=2)
        python = os.path.realpath(sys.executable)
        for name in ("containerizer", "executor", "fetcher"):
            script = package.parent / f"mesos-{name}"
            script.write_text(f"#!{python} -SE\nfrom stand_ins import {name}\n{name}.main()\n")
            script.chmod(0o755)

    def _launch(self, arguments: list[str], agents: int, port: int, flags: dict[str, str]) -> Node:
        if port:  # Or we would take another master's answers for ours.
            socket.create_server(("127.0.0.1", port)).close()
        port = port or free_port()
        flags = {
            **DEFAULT_FLAGS,
            "num_slaves": str(agents),
            "work_dir": str(self.folder / str(port)),
            "launcher_dir": str(self.folder / "bin"),
            **flags,
        }
        env = {f"MESOS_{name.upper()}": value for name, value in flags.items()}
        env |= {"LIBPROCESS_IP": "127.0.0.1", "LIBPROCESS_PORT": str(port), "PATH": os.defpath}
        command = [str(self.home / "launcher"), *arguments]
        self.nodes.append(Node(command, env, port, self.folder / f"{port}.log"))
        return self.nodes[-1]
