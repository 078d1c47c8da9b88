"""Jobs that record their own executions, and a client that logs what it was promised."""

import itertools
import random
import shlex
import threading
import time
from typing import Any

from kairos.model.time.times import format_time
from kairos_lab import ApiError
from mesos_lab import wait_for

from .evidence import RETRIES, Entry, Evidence, Mark
from .site import NO_ANSWER, Site, in_doubt

# Name, how many, seconds between slots, what each does, and its overlap.
SCHEDULED = (
    ("queue", 20, 4, "true", "queue"),
    ("skip", 10, 4, "sleep 0.3", "skip"),
    ("allow", 12, 4, "true", "allow"),
    ("flaky", 6, 6, f"test $CHRONOS_JOB_RUN_ATTEMPT = {RETRIES}", "queue"),
    ("hopeless", 2, 6, "false", "queue"),
    ("long", 6, 8, "sleep 9", "queue"),
)
CHAINS = 6  # Each has a scheduled job, its child and its grandchild.
REQUEST_SECONDS = 0.4
DRAIN_SECONDS = 180


class Workload:
    def __init__(self, site: Site, seed: int) -> None:
        self.evidence = Evidence()
        self._site = site
        self._random = random.Random(seed)
        self._marks = site.folder / "executions"
        self._marks.touch()
        self._scheduled: list[dict[str, Any]] = []

    def marks(self) -> list[Mark]:
        return [Mark.parse(line) for line in self._marks.read_text().split("\n")[:-1]]

    def executions(self) -> int:
        return sum(mark.status is None for mark in self.marks())

    def begin(self) -> None:
        evidence, soon = self.evidence, _now() + 3_000
        for kind, count, seconds, action, overlap in SCHEDULED:
            for name in (f"{kind}-{n}" for n in range(count)):
                first = soon + self._random.randrange(seconds * 1000)
                schedule = f"R/{format_time(first)}/PT{seconds}S"
                self._scheduled.append(self._job(name, action, schedule=schedule, overlap=overlap))
                evidence.slots[name] = range(first, first, seconds * 1000)
                if overlap != "allow":
                    evidence.exclusive.add(name)
        for n in range(CHAINS):
            evidence.parents |= {f"child-{n}": f"queue-{n}", f"grandchild-{n}": f"child-{n}"}
        children = [self._job(name, parents=[parent]) for name, parent in evidence.parents.items()]
        jobs = [*self._scheduled, *children, self._job("manual")]
        self._site.api("SubmitJobs", jobs=[{"job": job} for job in jobs])
        evidence.acknowledged_jobs.update(job["name"] for job in jobs)

    def keep_asking(self, stop: threading.Event) -> None:
        """Asks any scheduler, leader or not. A run in doubt is asked for again under its key."""
        evidence = self.evidence
        for n in itertools.count():
            if stop.wait(REQUEST_SECONDS):
                return
            kairos = self._random.choice(self._site.schedulers)
            try:
                if n % 3:
                    key = f"request-{len(evidence.acknowledged_runs)}"
                    run = kairos.api("RunJob", name="manual", arguments=key, idempotencyKey=key)
                    evidence.acknowledged_runs[key] = run["id"]
                else:
                    name = f"once-{n}"
                    evidence.one_offs.add(name)
                    kairos.api("SubmitJobs", jobs=[{"job": self._job(name, schedule="R1//P1Y")}])
                    evidence.acknowledged_jobs.add(name)
            except (ApiError, *NO_ANSWER) as error:
                if not in_doubt(error):
                    raise

    def finish(self) -> Evidence:
        """Takes the schedules away, lets every run end, and gathers both accounts."""
        site, evidence = self._site, self.evidence
        site.api("GetCluster")
        until = _now()
        time.sleep(2)  # For the leader to come to every slot before `until`.
        unscheduled = [
            {"job": job | {"schedule": "R/2999-01-01T00:00:00Z/P1D"}} for job in self._scheduled
        ]
        site.api("SubmitJobs", jobs=unscheduled)
        for name, slots in evidence.slots.items():
            evidence.slots[name] = range(slots.start, until, slots.step)
        try:
            wait_for(lambda: not site.api("ListRuns", live=True)["total"], "runs", DRAIN_SECONDS)
        except TimeoutError:
            print("Some runs will not end.")  # The checks name them.
        evidence.history = [Entry.of(run) for run in site.list_all("ListRuns", "runs")]
        for job in site.list_all("ExportJobs", "jobs"):
            evidence.successes[job["name"]] = job.get("successCount", 0)
        evidence.marks = self.marks()
        return evidence

    def _job(self, name: str, action: str = "true", **fields: object) -> dict[str, Any]:
        file = shlex.quote(str(self._marks))
        # The last word makes a comment of a run's arguments.
        command = (
            f"echo $MESOS_TASK_ID >>{file}; {action}; status=$?; "
            f"echo $MESOS_TASK_ID $status >>{file}; exit $status #"
        )
        size = {"cpus": 0.1, "mem": 32, "disk": 1}
        usual = {"name": name, "command": command, "retries": RETRIES, "overlap": "allow"}
        return usual | size | fields


def _now() -> int:
    return time.time_ns() // 1_000_000
