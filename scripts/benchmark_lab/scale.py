"""Kairos alone, at 100,000 jobs and 10,000 phantom agents."""

import shutil
import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from statistics import median

from . import load
from .figures import Figures, Row, at_least, at_most, number, percentile
from .measurement import (
    Measurement,
    Setup,
    Work,
    Wrong,
    cpu_seconds,
    expect,
    memory,
    progress,
    seconds,
    sleep_until,
    until,
)
from .prober import probing
from .subject import Job, Subject, expect_finished, job, kairos, mesos

JOBS, AGENTS = 100_000, 10_000
STARTS = 10
RACKS = 20  # As phantoms have them.
ONE_JOB = "/api/v1/GetJob?name=job-000000"


def plain(index: int) -> Job:
    return job(Work(f"job-{index:06}"))


def varied(index: int) -> Job:
    """No two are the same size, and on average they are about as large as a plain one."""
    work = Work(f"job-{index:06}", cpus=(250 + index % 500) / 1000, mem=32 + index // 500)
    rack = f"rack-{index % RACKS}"
    rules = (["rack", "EQUALS", rack], ["rack", "LIKE", f"{rack}|none"], ["rack", "UNLIKE", rack])
    return job(work) | {"constraints": [rules[index % len(rules)]]}


def meet_agents(subject: Subject, agents: int) -> float:
    """Returns the seconds from ready until it has taken in every agent and is quiet."""
    subject.boot()
    began = time.time()
    until(lambda: subject.call("GetCluster")["agents"]["registered"] == agents, "agents", 0.2)
    return subject.settle() - began


def meet_offers(subject: Subject, agents: int) -> float:
    """As `meet_agents`, in a start that brings an offer of each.

    An idle Kairos sometimes suppresses before the master's first round, and gets none. That is
    half the work, so it could not be compared with another start.
    """
    for _ in range(STARTS):
        took = meet_agents(subject, agents)
        if subject.call("GetCluster")["counters"]["offers_received"] >= agents:
            return took
        progress("no offers came, so it starts again")
        subject.kill()
        shutil.rmtree(subject.state_dir)
    raise Wrong(f"in {STARTS} starts, it was never offered every agent")


def touch_one(subject: Subject, one: Job, label: str) -> Figures:
    read = load.request("GET", ONE_JOB)
    edits = [
        load.request("POST", "/api/v1/SubmitJobs", {"jobs": [{"job": one | {"description": text}}]})
        for text in (f"{label} {index}" for index in range(300))
    ]
    with closing(load.Link(subject.port)) as link:

        def typical(messages: Sequence[bytes]) -> float:
            return median(seconds(partial(link.ask, each)) for each in messages) * 1000

        figures = {f"read {label}": typical([read] * len(edits)), f"edit {label}": typical(edits)}
    stored = load.get(subject.port, ONE_JOB)["job"]["description"]
    expect("the last edit", stored, f"{label} {len(edits) - 1}")
    return figures


def idle_cpu(subject: Subject, duration: float) -> float:
    subject.settle()
    before = cpu_seconds(subject.pid)
    time.sleep(duration)
    return (cpu_seconds(subject.pid) - before) / duration * 100


def fall_due(subject: Subject, jobs: Sequence[Job], setup: Setup) -> Figures:
    due = subject.submit_for_one_moment(jobs)
    with probing(subject.port, ONE_JOB, setup.folder / "reads") as prober:
        sleep_until(due)
        ended = subject.finish(len(jobs))
        waits = [r.answered - r.due for r in prober.reads(ended) if due <= r.due <= ended]
    expect("runs succeeded", subject.succeeded(), len(jobs))
    took = ended - due
    return {"runs": took, "rate": len(jobs) / took, "p99": percentile(waits, 0.99) * 1000}


def bare_memory(setup: Setup) -> float:
    with mesos() as cluster, kairos(setup, cluster) as subject:
        meet_agents(subject, 1)
        size = memory(subject.pid)
    shutil.rmtree(subject.state_dir)
    return size


def populated(setup: Setup, *, share: float, shapes: bool) -> Figures:
    count, agents = setup.scaled(round(JOBS * share)), setup.scaled(round(AGENTS * share), RACKS)
    jobs = [(varied if shapes else plain)(index) for index in range(count)]
    few, due = max(count // 100, 1), max(count // 10, 1)
    empty = bare_memory(setup)
    with mesos(agents) as cluster, kairos(setup, cluster) as subject:
        figures = {"agents": meet_offers(subject, agents)}
        with_agents = memory(subject.pid)
        subject.submit(jobs[:few])
        figures |= touch_one(subject, jobs[0], "few")
        figures["submit"] = seconds(lambda: subject.submit(jobs[few:]))
        figures |= touch_one(subject, jobs[0], "all")
        figures["agent memory"] = with_agents - empty
        figures["job memory"] = memory(subject.pid) - with_agents
        if share == 1 and not shapes:
            figures["idle"] = idle_cpu(subject, setup.scaled(20, least=3))
        figures |= fall_due(subject, jobs[-due:], setup)
        figures |= {"memory": memory(subject.pid), "peak": memory(subject.pid, "VmHWM")}
        figures["shape memory"] = figures["memory"] - with_agents
        expect_finished(cluster, due)
        subject.kill()
        figures["restart"] = subject.boot()
        expect("jobs stored", subject.stored(), count)
    return figures


def million(setup: Setup) -> Figures:
    """Each job runs ten times, a tenth of them at a time, when their parent is marked a success."""
    group, figures = setup.scaled(JOBS // 10), Figures()
    parents = [job(Work(f"parent-{index}")) for index in range(10)]
    children = [
        Work(f"job-{index:06}")._asdict() | {"parents": [f"parent-{index // group}"]}
        for index in range(group * 10)
    ]
    history = setup.scaled(200_000)  # The default, at full scale.
    flags = ("--history_total", history, "--min_revive_offers_interval", 0)
    with mesos(setup.scaled(AGENTS)) as cluster, kairos(setup, cluster, *flags) as subject:
        subject.boot()
        subject.submit(parents + children)
        for tenth in range(1, 11):
            for index, parent in enumerate(parents, 1):
                subject.call("MarkSuccess", name=parent["name"])
                subject.finish(((tenth - 1) * 10 + index) * group)
            expect_finished(cluster, tenth * len(children))
            size = memory(subject.pid)
            state = sum(file.stat().st_size for file in subject.state_dir.rglob("*")) / 2**20
            figures |= {f"memory {tenth}": size, f"state {tenth}": state}
            progress(f"{tenth * len(children):,} runs: {number(size)} MiB, {number(state)} on disk")
    return figures


def tenfold(label: str, unit: str, figure: str, trial: str = "plain") -> Row:
    peer = f"{trial}-tenth/{figure}"
    return Row(f"Ten times the {label}", unit, f"{trial}/{figure}", at_most(12), (peer,))


def same_cost(label: str, figure: str) -> Row:
    label = f"{label} one job of 100,000, against one of 1,000"
    return Row(label, "ms", f"plain/{figure} all", at_most(1.25), (f"plain/{figure} few",))


SCALE = Measurement(
    "scale",
    "100,000 jobs and 10,000 phantom agents, and a tenth of both; plain, and with every job "
    "constrained and a different size. A tenth of the jobs fall due at one moment, and are timed "
    "until the last has ended. Meanwhile another process reads one job every 10 ms, counting from "
    "when each read should have been sent. Idle CPU is over 20 s. Growth in memory is what the "
    "agents or jobs add. Taking in the agents includes declining an offer of each. One job's cost "
    "is the median of 300, and within 25% counts as the same.",
    {
        "plain": partial(populated, share=1, shapes=False),
        "plain-tenth": partial(populated, share=0.1, shapes=False),
        "varied": partial(populated, share=1, shapes=True),
        "varied-tenth": partial(populated, share=0.1, shapes=True),
    },
    [
        Row("Memory, 100,000 jobs and 10,000 agents", "MiB", "plain/memory", at_most(600)),
        Row("The same at its peak", "MiB", "plain/peak", at_most(600)),
        Row("Idle CPU", "% of a core", "plain/idle", at_most(1)),
        Row("Read one job while 10,000 runs fall due, p99", "ms", "plain/p99", at_most(50)),
        tenfold("jobs: submitting", "s", "submit"),
        tenfold("jobs: restarting", "s", "restart"),
        tenfold("jobs: memory", "MiB", "job memory"),
        tenfold("agents: taking them in", "s", "agents"),
        tenfold("agents: memory", "MiB", "agent memory"),
        tenfold("runs and agents", "s", "runs"),
        tenfold("shapes and agents", "s", "runs", "varied"),
        tenfold("shapes: memory", "MiB", "shape memory", "varied"),
        same_cost("Read", "read"),
        same_cost("Edit", "edit"),
        Row(
            "Constrained, each its own size",
            "runs/s",
            "varied/rate",
            at_least(0.5),
            ("plain/rate",),
        ),
    ],
    minutes=1.7,
    repeats=1,
)

MILLION = Measurement(
    "million",
    "100,000 jobs run ten times each on 10,000 phantom agents, with no wait between revives. "
    "History is full after 200,000 runs, so flat means that the end is within 10% of the figure "
    "at 300,000.",
    {"Kairos": million},
    [
        Row(f"{label} after {tenth * JOBS:,} runs", "MiB", f"Kairos/{figure} {tenth}")._replace(
            target=at_most(1.1) if tenth == 10 else None,
            peers=(f"Kairos/{figure} 3",) if tenth == 10 else (),
        )
        for label, figure in (("Memory", "memory"), ("State", "state"))
        for tenth in range(1, 11)
    ],
    minutes=10,
    repeats=1,
    by_default=False,
)
