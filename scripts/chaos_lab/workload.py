"""Jobs that record their own executions, and a client that logs what it was promised."""

import itertools
import random
import shlex
import threading
import time
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from kairos.model.time.times import format_time
from kairos_lab import ApiError
from mesos_lab import wait_for

from .evidence import (
    BACKFILL_PARALLEL,
    BACKFILLED_DAYS,
    INSTANCES,
    POOL_SIZE,
    RETRIES,
    TOO_EARLY,
    Entry,
    Evidence,
    Mark,
)
from .site import NO_ANSWER, Site, in_doubt

# Name, how many, seconds between slots, what each does, and its overlap.
SCHEDULED = (
    ("queue", 20, 4, "true", "queue"),
    ("skip", 10, 4, "sleep 0.3", "skip"),
    ("allow", 12, 4, "true", "allow"),
    ("flaky", 6, 6, f"test $CHRONOS_JOB_RUN_ATTEMPT = {RETRIES}", "queue"),
    ("hopeless", 2, 6, "false", "queue"),
    ("long", 6, 8, "sleep 9", "queue"),
    ("pooled", 5, 4, "sleep 1", "queue"),
)
CHAINS = 6  # Each has a scheduled job, its child and its grandchild.
PIPELINE = {"extract": [], "left": ["extract"], "right": ["extract"], "load": ["left", "right"]}
SERVICE = "web"
REQUESTS_PER_DEPLOY = 40
REQUEST_SECONDS = 0.4
DRAIN_SECONDS = 180
_SIZE = {"cpus": 0.1, "mem": 32, "disk": 1}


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

    def begin(self, runs: int) -> None:
        """A short run, of few `runs`, gets a short backfill."""
        evidence, soon = self.evidence, _now() + 3_000
        self._site.api("SetPool", name="narrow", size=POOL_SIZE)
        for kind, count, seconds, action, overlap in SCHEDULED:
            for name in (f"{kind}-{n}" for n in range(count)):
                first = soon + self._random.randrange(seconds * 1000)
                schedule = f"R/{format_time(first)}/PT{seconds}S"
                job = self._job(name, action, schedule=schedule, overlap=overlap)
                if kind == "pooled":
                    job["pools"] = ["narrow"]
                    evidence.pooled.add(name)
                self._scheduled.append(job)
                evidence.slots[name] = range(first, first, seconds * 1000)
                if overlap != "allow":
                    evidence.exclusive.add(name)
        for n in range(CHAINS):
            evidence.parents |= {f"child-{n}": f"queue-{n}", f"grandchild-{n}": f"child-{n}"}
        children = [self._job(name, parents=[parent]) for name, parent in evidence.parents.items()]
        jobs = [*self._scheduled, *children, self._job("manual"), self._service(0)]
        self._site.api("SubmitJobs", jobs=[{"job": job} for job in jobs])
        evidence.acknowledged_jobs.update(job["name"] for job in jobs)
        self._backfill(max(1, min(BACKFILLED_DAYS, runs // 30)))

    def keep_asking(self, stop: threading.Event) -> None:
        """Asks any scheduler, leader or not. A run in doubt is asked for again under its key."""
        evidence = self.evidence
        for n in itertools.count():
            if stop.wait(REQUEST_SECONDS):
                return
            kairos = self._random.choice(self._site.schedulers)
            try:
                if n % REQUESTS_PER_DEPLOY == REQUESTS_PER_DEPLOY - 1:
                    kairos.api("SubmitJobs", jobs=[{"job": self._service(n)}])
                elif n % 3:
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
        last = self._service(-1)
        site.api("SubmitJobs", jobs=[*unscheduled, {"job": last}])
        evidence.service_command = last["command"]
        for name, slots in evidence.slots.items():
            evidence.slots[name] = range(slots.start, until, slots.step)
        with suppress(TimeoutError):  # The checks name what is wrong.
            wait_for(self._settled, "runs", DRAIN_SECONDS)
        runs = site.list_all("ListRuns", "runs")
        evidence.history = [Entry.of(run) for run in runs if run["job"] != SERVICE]
        evidence.backfill_phase = site.api("GetGrid", name="extract")["backfill"]["phase"]
        versions = site.api("ListVersions", name=SERVICE)["versions"]
        commands = {each["version"]: each["job"]["command"] for each in versions}
        for run in site.api("ListRuns", name=SERVICE, live=True)["runs"]:
            evidence.service_runs[run["id"]] = commands.get(run["version"], "a forgotten version")
        evidence.service_tasks = self._service_tasks()
        for job in site.list_all("ExportJobs", "jobs"):
            evidence.successes[job["name"]] = job.get("successCount", 0)
        evidence.marks = self.marks()
        return evidence

    def _settled(self) -> bool:
        live = {run["id"] for run in self._site.api("ListRuns", live=True)["runs"]}
        state = self._site.api("GetJob", name=SERVICE)["service"]["state"]
        return state == "healthy" and len(live) == INSTANCES and live == self._service_tasks()

    def _service_tasks(self) -> set[str]:
        tasks = self._site.mesos.operator("GET_TASKS").get("tasks", [])
        alive = (task["task_id"]["value"] for task in tasks if task["state"] == "TASK_RUNNING")
        return {task_id for task_id in alive if task_id.split(":")[3] == SERVICE}

    def _service(self, version: int) -> dict[str, Any]:
        return {
            "name": SERVICE,
            "type": "service",
            "command": f"exec sleep 86400 # version {version}",
            "instances": INSTANCES,
            "ports": [0],
            "update": {"minHealthy": "500ms", "stopDelay": "200ms"},
            **_SIZE,
        }

    def _backfill(self, days: int) -> None:
        """Each step leaves a file for its date, and fails if it lacks one from a parent."""
        evidence, folder = self.evidence, shlex.quote(str(self._site.folder))
        jobs = []
        for step, parents in PIPELINE.items():
            needs = "".join(f"test -e $KAIROS_DATE.{up} || exit {TOO_EARLY}; " for up in parents)
            action = f"(cd {folder}; {needs}sleep {days / 10}; touch $KAIROS_DATE.{step})"
            trigger = {"parents": parents} if parents else {"schedule": _daily_but_not_soon()}
            jobs.append({"job": self._job(step, action, **trigger)})
        self._site.api("SubmitJobs", jobs=jobs)
        evidence.steps = list(PIPELINE)
        evidence.dates = [str(date(2020, 2, 15) + timedelta(n)) for n in range(days)]
        span = {"first": evidence.dates[0], "last": evidence.dates[-1]}
        self._site.api("StartBackfill", name="extract", parallel=BACKFILL_PARALLEL, **span)

    def _job(self, name: str, action: str = "true", **fields: object) -> dict[str, Any]:
        file = shlex.quote(str(self._marks))
        # The last word makes a comment of a run's arguments.
        command = (
            f"echo $MESOS_TASK_ID >>{file}; {action}; status=$?; "
            f"echo $MESOS_TASK_ID $status >>{file}; exit $status #"
        )
        usual = {"name": name, "command": command, "retries": RETRIES, "overlap": "allow"}
        return usual | _SIZE | fields


def _daily_but_not_soon() -> str:
    return f"0 {(time.gmtime().tm_hour + 12) % 24} * * *"


def _now() -> int:
    return time.time_ns() // 1_000_000
