"""Kairos as a contender, and the Mesos that it runs on."""

import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from typing import Any

import msgspec

from kairos_lab import Kairos
from mesos_lab import Cluster

from . import load
from .contenders import MEMORY, SLOTS
from .measurement import Setup, Work, Wrong, cpu_seconds, expect, until

Job = dict[str, Any]
FAR_OFF = "R/2099-01-01T00:00:00Z/P1D"
REVIVE_INTERVAL = 5.0  # Kairos's default, in seconds.
BATCH = 10_000  # Jobs to a request.


def mesos(phantoms: int = 0, agents: int = 1) -> Cluster:
    """A master with that many phantom agents, or else with that many real ones."""
    resources = f"cpus:{SLOTS};mem:{MEMORY};disk:100000"
    cluster = Cluster(0 if phantoms else agents, resources, logging_level="WARNING")
    try:
        if phantoms:
            cluster.add_phantoms(phantoms)
    except BaseException:
        cluster.close()
        raise
    return cluster


def ask_master(cluster: Cluster, path: str) -> Any:
    """Patiently, since a busy master may take long to answer."""
    if (code := cluster.master.process.poll()) is not None:
        raise Wrong(f"the Mesos master exited with {code}")
    return load.get(int(cluster.address.split(":")[1]), path)


def master_metric(cluster: Cluster, ending: str) -> float:
    metrics = ask_master(cluster, "/metrics/snapshot")
    return float(sum(value for name, value in metrics.items() if name.endswith(ending)))


def expect_finished(cluster: Cluster, runs: int) -> None:
    # master/tasks_finished misses a task whose end is first told with an earlier update.
    finished = master_metric(cluster, "/tasks/terminal/task_finished")
    expect("tasks finished, by the master", finished, runs)


def once_at(moment: float) -> str:
    return f"R1/{datetime.fromtimestamp(moment, UTC).isoformat(timespec='milliseconds')}/P1D"


def job(work: Work, schedule: str = FAR_OFF) -> Job:
    return work._asdict() | {"schedule": schedule}


class Subject(Kairos):
    ready_path, job_path = "/health", "/scheduler/job/"
    listings: Mapping[str, str] = {
        "list": "/scheduler/jobs",
        "summaries": "/api/v1/ListJobs?pageSize=10000",
    }

    def __init__(self, setup: Setup, *flags: object) -> None:
        env = {"PYTHONPATH": str(setup.checkout / "framework")} if setup.checkout else {}
        super().__init__(setup.folder / "state", *flags, env=env)
        self._profiles = (f"{setup.profile}-{n}.txt" for n in count(1)) if setup.profile else None
        self._spy: subprocess.Popen[bytes] | None = None

    def launch(self) -> None:
        super().launch()
        if self._profiles:
            options = ["--nonblocking", "--threads", "--format=raw", f"--pid={self.pid}"]
            command = ["py-spy", "record", *options, f"--output={next(self._profiles)}"]
            self._spy = subprocess.Popen(command, stdout=subprocess.DEVNULL)

    def stop(self, signal_number: int = signal.SIGTERM) -> int | None:
        if self._spy:
            self._spy.send_signal(signal.SIGINT)
            self._spy.wait()
            self._spy = None
        return super().stop(signal_number)

    def boot(self) -> float:
        """Returns the seconds until it was ready."""
        began = time.time()
        self.launch()
        self.wait_ready(300)
        return time.time() - began

    def call(self, method: str, /, **fields: object) -> Any:
        message = load.request("POST", f"/api/v1/{method}", fields)
        return msgspec.json.decode(load.ask(self.port, message))

    def submit(self, jobs: Sequence[Job]) -> None:
        for at in range(0, len(jobs), BATCH):
            batch = [{"job": each} for each in jobs[at : at + BATCH]]
            self.call("SubmitJobs", jobs=batch, brief=True)

    def submit_for_one_moment(self, jobs: Sequence[Job]) -> float:
        """Returns when they fall due: once they are stored, and a revive is allowed again."""
        due = round(time.time() + REVIVE_INTERVAL + 1 + len(jobs) / 4000)
        schedule = {"schedule": once_at(due)}
        self.submit([each | schedule for each in jobs])
        if time.time() > due - 0.5:
            raise Wrong("the jobs fell due before they were all stored")
        return due

    def registration(self, work: Work, /, *, scheduled: bool) -> bytes:
        body = job(work, FAR_OFF if scheduled else "R1//P1D")
        return load.request("POST", "/scheduler/iso8601", body)

    def stored(self) -> int:
        return int(self.call("GetCluster")["jobs"])

    def run(self, jobs: Sequence[Work]) -> float:
        return load.send_all(self.port, [self.registration(j, scheduled=False) for j in jobs])

    def live(self, *phases: str) -> int:
        return int(self.call("ListRuns", live=True, phase=phases, pageSize=1)["total"])

    def finish(self, total: int) -> float:
        """GetCluster walks every job, so polling it would slow the work that is being timed."""
        ended = 0.0

        def all_ended() -> bool:
            nonlocal ended
            idle, ended = not self.live(), time.time()
            return (
                idle
                and self.call("GetCluster")["counters"]["launches"] >= total
                and not self.live()
            )

        time.sleep(0.05)  # The runs may have fallen due only this moment.
        until(all_ended, f"{total} runs to end", 0.1 if total > 1000 else 0.05)
        return ended

    def succeeded(self) -> int:
        return int(self.call("ListRuns", outcome=["succeeded"], pageSize=1)["total"])

    def settle(self) -> float:
        """Returns the time since which it has used next to no CPU, once that is a second ago."""
        busy_at, used = time.time(), cpu_seconds(self.pid)

        def quiet() -> bool:
            nonlocal busy_at, used
            before, used = used, cpu_seconds(self.pid)
            if used > before + 0.015:  # More than one clock tick, which answering probes may take.
                busy_at = time.time()
            return time.time() > busy_at + 1

        until(quiet, "Kairos to go quiet", 0.1)
        return busy_at


@contextmanager
def kairos(setup: Setup, cluster: Cluster | None, *flags: object) -> Iterator[Subject]:
    """Not yet launched. Without a cluster it uses the embedded agent."""
    embedded = ("--local_cpus", SLOTS, "--local_mem", MEMORY)
    subject = Subject(setup, *(("--master", cluster.address) if cluster else embedded), *flags)
    try:
        yield subject
    except Exception as error:
        error.add_note(f"Kairos's log ends:\n{subject.log[-1500:]}")
        raise
    finally:
        subject.kill()
