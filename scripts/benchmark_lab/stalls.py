"""Loads that could keep Kairos from answering, each with the longest wait of a /ping."""

import time
from collections.abc import Callable
from functools import partial

from mesos_lab import Cluster

from . import load
from .figures import STALL, Figures, Row, at_most
from .interfaces import Action
from .measurement import Measurement, Setup, Work, Wrong, expect, memory, until
from .prober import probing
from .scale import RACKS, meet_agents, plain
from .subject import REVIVE_INTERVAL, Job, Subject, job, kairos, master_metric, mesos
from .wide import Stopwatch, running

MOST_JOBS = MOST_TASKS = 100_000  # In one request.
# Prepares a load, and gives the action that is timed.
Load = Callable[[Subject, Cluster, Setup], Action]


def service(name: str, instances: int, **fields: object) -> Job:
    work = Work(name, "sleep 100000", cpus=0.1)
    return work._asdict() | {"type": "service", "instances": instances, **fields}


def like(index: int, pattern: str) -> Job:
    constraints = [["rack", "LIKE", f"{pattern}|none-{index}"]]
    return job(Work(f"like-{index}"), "R1//P1D") | {"constraints": constraints}


def slots(subject: Subject, cluster: Cluster, setup: Setup) -> Action:
    jobs = [job(Work(f"tick-{n}"), "R//PT1S") for n in range(setup.scaled(2_500))]

    def action() -> None:
        subject.submit(jobs)
        until(lambda: master_metric(cluster, "/task_finished") >= 4 * len(jobs), "runs", 0.5)

    return action


def group_by(subject: Subject, _: Cluster, setup: Setup) -> Action:
    agents = setup.scaled(200, least=RACKS)
    wide = service("wide", 10 * agents, constraints=[["hostname", "GROUP_BY", str(agents)]])
    time.sleep(REVIVE_INTERVAL)

    def action() -> float:
        subject.submit([wide])
        return running(subject, 10 * agents)

    return action


def too_many_tasks(subject: Subject, _: Cluster, __: Setup) -> Action:
    def action() -> None:
        try:
            subject.submit([service(f"huge-{n}", MOST_TASKS) for n in range(70)])
        except load.Refused:
            return expect("jobs stored", subject.stored(), 0)
        raise Wrong("seven million tasks were accepted")

    return action


def most_tasks(subject: Subject, _: Cluster, setup: Setup) -> Action:
    tasks = setup.scaled(MOST_TASKS)

    def action() -> None:
        subject.submit([service("huge", tasks, cpus=8)])
        until(
            lambda: subject.call("GetJob", name="huge")["summary"]["wanted"] == tasks, "runs", 0.2
        )

    return action


def most_jobs(subject: Subject, _: Cluster, setup: Setup) -> Action:
    batch = [{"job": plain(n)} for n in range(setup.scaled(MOST_JOBS))]
    message = load.request("POST", "/api/v1/SubmitJobs", {"jobs": batch, "brief": True})
    return partial(load.ask, subject.port, message)


def unmet_patterns(subject: Subject, cluster: Cluster, setup: Setup) -> Action:
    subject.submit([like(n, "nowhere") for n in range(setup.scaled(2_000))])
    agents = cluster.active_agents() + 1

    def action() -> float:
        cluster.add_phantoms(1)
        until(lambda: subject.call("ListAgents", pageSize=1)["total"] == agents, "the agent", 0.2)
        return subject.settle()

    return action


def distinct_patterns(subject: Subject, _: Cluster, setup: Setup) -> Action:
    jobs = [like(n, f"rack-{n % 20}") for n in range(setup.scaled(5_000))]
    time.sleep(REVIVE_INTERVAL)

    def action() -> float:
        subject.submit(jobs)
        return subject.finish(len(jobs))

    return action


def blocked_runs(subject: Subject, _: Cluster, setup: Setup) -> Action:
    subject.submit([job(Work("slow", "sleep 100000"))])
    runs = setup.scaled(70_000)
    bodies = ({"name": "slow", "arguments": str(n)} for n in range(runs))
    load.send_all(subject.port, [load.request("POST", "/api/v1/RunJob", each) for each in bodies])
    expect("runs waiting or running", subject.live(), runs)

    def action() -> float:
        subject.call("KillJob", name="slow")
        return until(lambda: not subject.live(), "the runs to end", 0.2)

    return action


def leap_days(subject: Subject, _: Cluster, setup: Setup) -> Action:
    jobs = [job(Work(f"leap-{n}"), "0 0 29 2 *") for n in range(setup.scaled(10_000))]
    return partial(subject.submit, jobs)


def bulky_launches(subject: Subject, _: Cluster, setup: Setup) -> Action:
    tasks = setup.scaled(2_000)
    labels = [{"key": "label", "value": f"{n:0999}"} for n in range(240)]
    bulky = service(
        "bulky", tasks, container={"type": "DOCKER", "image": "none", "parameters": labels}
    )

    def action() -> float:
        subject.submit([bulky])
        return running(subject, tasks)

    return action


def system_jobs(subject: Subject, cluster: Cluster, _: Setup) -> Action:
    jobs = [Work(f"system-{n}", "sleep 100000")._asdict() | {"type": "system"} for n in range(4)]

    def action() -> float:
        subject.submit(jobs)
        return running(subject, len(jobs) * agents)

    agents = cluster.active_agents()
    return action


def under(prepare: Load, agents: int, setup: Setup) -> Figures:
    agents = setup.scaled(agents, least=min(agents, RACKS))
    with mesos(agents) as cluster, kairos(setup, cluster) as subject:
        meet_agents(subject, agents)
        action, before = prepare(subject, cluster, setup), memory(subject.pid)
        with probing(subject.port, "/ping", setup.folder / "pings") as prober:
            watch = Stopwatch(prober, setup)
            watch.time("took", action)
            figures = watch.figures(through=time.time())
        return figures | {"growth": memory(subject.pid, "VmHWM") - before}


# Each trial's label, load and agents, and the longest stall allowed.
_LOADS: dict[str, tuple[str, Load, int, int]] = {
    "slots": ("2,500 slots a second", slots, 200, 250),
    "group-by": ("2,000 instances grouped over 200 agents", group_by, 200, 250),
    "too-many": ("70 services of 100,000 instances, refused", too_many_tasks, 1, 250),
    "most-tasks": ("100,000 instances in one request", most_tasks, 20, 1000),
    "most-jobs": ("100,000 jobs in one request", most_jobs, 1, 1000),
    "unmet": ("An agent joins 2,500 while 2,000 patterns are unmet", unmet_patterns, 2_500, 250),
    "patterns": ("5,000 distinct patterns are placed", distinct_patterns, 500, 250),
    "blocked": ("70,000 waiting runs are killed", blocked_runs, 1, 250),
    "leap-days": ("10,000 jobs for 29 February", leap_days, 1, 250),
    "bulky": ("2,000 instances of a 240 kB job", bulky_launches, 200, 250),
    "system": ("Four system jobs on 10,000 agents", system_jobs, 10_000, 250),
}

STALLS = Measurement(
    "stalls",
    "Each load meets a fresh Kairos on phantom agents. Another process asks for /ping every 10 ms, "
    "and the stall is its longest wait until the work is done. Memory is the growth to its peak.",
    {name: partial(under, prepare, agents) for name, (_, prepare, agents, _) in _LOADS.items()},
    [
        *(
            Row(f"Stall: {label}", "ms", f"{name}/took{STALL}", at_most(bound))
            for name, (label, _, _, bound) in _LOADS.items()
        ),
        Row("Placing the grouped instances", "ms", "group-by/took"),
        Row("Placing the distinct patterns", "ms", "patterns/took"),
        Row("Memory for the 240 kB launches", "MiB", "bulky/growth"),
        Row("Memory for 100,000 jobs in one request (12 MiB)", "MiB", "most-jobs/growth"),
    ],
    minutes=2,
    repeats=1,
    comparable=False,
)
