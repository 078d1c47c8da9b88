"""Nomad, only ever inside private network and PID namespaces.

A default agent probes cloud metadata addresses and checks for updates. Here those are off, there is
no interface but loopback, and no process outlives the trial. It runs as `nobody`, so it makes no
cgroups or mounts.
"""

import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence

from . import load
from .contenders import MEMORY, SLOTS
from .figures import Figures
from .measurement import PATIENCE, Absent, Setup, Work, Wrong, until

NOBODY = 65534
MHZ = 1000  # To a core.
UNSHARE = ("unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child")
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "CHECKPOINT_DISABLE": "1"}
DENYLIST = (
    "env_aws,env_gce,env_azure,env_digitalocean,env_digital_ocean,"
    "consul,vault,nomad_plugins_cni,cni,bridge"
)
CONFIG = """\
data_dir                    = "%(folder)s/data"
bind_addr                   = "127.0.0.1"
disable_update_check        = true
disable_anonymous_signature = true
advertise {
  http = "127.0.0.1"
  rpc  = "127.0.0.1"
  serf = "127.0.0.1"
}
server {
  enabled          = true
  bootstrap_expect = 1
}
client {
  enabled           = true
  servers           = ["127.0.0.1:4647"]
  network_interface = "lo"
  alloc_mounts_dir  = "%(folder)s/mounts"
  cpu_total_compute = %(mhz)d
  memory_total_mb   = %(memory)d
  options = {
    "fingerprint.denylist" = "%(denylist)s"
    "driver.allowlist"     = "raw_exec"
  }
}
consul {
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}
plugin "raw_exec" {
  config {
    enabled = true
  }
}
"""


def require_isolation() -> None:
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"] or os.getpid() != 1 or os.readlink("/proc/self") != "1":
        raise RuntimeError(f"not in private network and PID namespaces (interfaces: {interfaces})")


class Nomad:
    """A server with Raft on disk, and a client, in one process."""

    port, ready_path, job_path = 4646, "/v1/jobs?per_page=1", "/v1/job/"
    listings: Mapping[str, str] = {"list": "/v1/jobs"}

    def __init__(self, setup: Setup) -> None:
        self._binary, self._folder = str(setup.nomad), setup.folder
        self._process: subprocess.Popen[bytes]

    @property
    def pid(self) -> int:
        return self._process.pid

    def launch(self) -> None:
        require_isolation()
        config = self._folder / "nomad.hcl"
        values = {"mhz": SLOTS * MHZ, "memory": MEMORY, "denylist": DENYLIST}
        config.write_text(CONFIG % {"folder": self._folder, **values})
        config.chmod(0o644)
        with (self._folder / "nomad.log").open("ab") as log:
            self._process = subprocess.Popen(
                [self._binary, "agent", "-config", config],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self._folder,
                env=ENVIRONMENT | dict.fromkeys(("HOME", "TMPDIR"), str(self._folder)),
                user=NOBODY,
                group=NOBODY,
                extra_groups=[],
            )

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def boot(self) -> None:
        """Returns once it can run jobs."""
        self.launch()
        until(lambda: load.answers(self.port, self.ready_path), "Nomad's API")
        time.sleep(1)
        if not self._node_ready():  # It lost a race with the new keyring, and would wait 20 s.
            self.kill()
            self.launch()
        until(self._node_ready, "Nomad's node", 0.1)
        time.sleep(1)

    def registration(self, job: Work, *, scheduled: bool) -> bytes:
        task = {
            "Name": "task",
            "Driver": "raw_exec",
            "Config": {"command": "/bin/sh", "args": ["-c", job.command]},
            "Resources": {"CPU": round(job.cpus * MHZ), "MemoryMB": round(job.mem)},
            "LogConfig": {"MaxFiles": 1, "MaxFileSizeMB": 1},
        }
        group = {"Name": "group", "EphemeralDisk": {"SizeMB": round(job.disk)}, "Tasks": [task]}
        body: dict[str, object] = {"ID": job.name, "Type": "batch", "TaskGroups": [group]}
        if scheduled:
            body["Periodic"] = {"Enabled": True, "SpecType": "cron", "Specs": ["0 0 0 1 1 * 2099"]}
        return load.request("PUT", "/v1/jobs", {"Job": body})

    def stored(self) -> int:
        return len(load.get(self.port, "/v1/jobs"))

    def run(self, jobs: Sequence[Work]) -> float:
        return load.send_all(self.port, [self.registration(job, scheduled=False) for job in jobs])

    def finish(self, total: int) -> float:
        return until(lambda: self.succeeded() >= total, "Nomad's runs", 0.25)

    def succeeded(self) -> int:
        jobs = load.get(self.port, "/v1/jobs")
        return sum(job["JobSummary"]["Summary"]["group"]["Complete"] for job in jobs)

    def _node_ready(self) -> bool:
        return load.answers(self.port, "/v1/nodes") and any(
            node["Status"] == "ready" for node in load.get(self.port, "/v1/nodes")
        )


def isolated(work: Callable[[Nomad, Setup], Figures], setup: Setup) -> Figures:
    """Does the work, client and all, as the first process of new namespaces."""
    return dict(json.loads(_inside(work, setup)))


def version(setup: Setup) -> str:
    return str(json.loads(_inside(_version, setup)))


def _version(_: Nomad, setup: Setup) -> str:
    command = [str(setup.nomad), "version"]
    return subprocess.check_output(command, env=ENVIRONMENT, text=True).splitlines()[0]


def _inside(work: Callable[[Nomad, Setup], object], setup: Setup) -> bytes:
    if setup.nomad is None:
        raise Absent("Nomad was not found (give --nomad PATH; conda-forge has it)")
    if os.geteuid() != 0 or not (shutil.which("unshare") and shutil.which("ip")):
        raise Absent("Nomad's private namespaces need root, `unshare` and `ip`")
    os.chown(setup.folder, NOBODY, NOBODY)
    done = subprocess.run(
        [*UNSHARE, sys.executable, "-c", f"import {__name__} as nomad; nomad.main()"],
        input=pickle.dumps((work, setup)),
        capture_output=True,
        timeout=3 * PATIENCE,
    )
    if done.returncode:
        log = setup.folder / "nomad.log"
        said = (log.read_bytes()[-500:] if log.exists() else b"") + done.stderr[-1000:]
        raise Wrong(said.decode(errors="replace"))
    return done.stdout


def main() -> None:
    """When this returns, the kernel ends every other process in the namespace."""
    require_isolation()
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    work, setup = pickle.load(sys.stdin.buffer)
    print(json.dumps(work(Nomad(setup), setup)))
