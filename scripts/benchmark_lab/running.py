"""Starting runs promptly and in numbers, beside Nomad, pymesos and the floor."""

import random
import shlex
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import pairwise
from statistics import mean, median

from kairos.model.time.times import parse_time

from .bare import Floor, JsonFloor, ProtobufFloor, Pymesos
from .contenders import Runner
from .figures import Figures, Row, at_least, at_most
from .measurement import (
    Measurement,
    Setup,
    Trial,
    Work,
    Wrong,
    cpu_seconds,
    expect,
    sleep_until,
    until,
)
from .nomad import Nomad, isolated
from .subject import REVIVE_INTERVAL, expect_finished, job, kairos, mesos, once_at

Load = Callable[[Runner, Setup], Figures]
FLOORS = {"floor (protobuf)": ProtobufFloor, "floor (JSON)": JsonFloor}
PHANTOMS, PHANTOM_RUNS = 1000, 20_000


def stamping(setup: Setup, name: str) -> Work:
    return Work(name, f"date +%s.%N >> {shlex.quote(str(setup.folder / name))}")


def started(setup: Setup, name: str) -> float:
    """Fails unless the job ran exactly once."""
    return float((setup.folder / name).read_text())


def one_by_one(runner: Runner, setup: Setup, samples: int = 15, pause: float = 0) -> Figures:
    pauses, waits = random.Random(0), []
    for index in range(setup.scaled(samples, least=2)):
        time.sleep(pause + pauses.uniform(0.1, 0.4))  # Out of step with anyone's timers.
        work = stamping(setup, f"once-{index}")
        began = runner.run([work])
        runner.finish(index + 1)
        waits.append(started(setup, work.name) - began)
    expect("runs succeeded", runner.succeeded(), len(waits))
    return {"start": median(waits) * 1000, "runs": len(waits)}


def all_at_once(runner: Runner, setup: Setup, runs: int = 500, cpus: float = 1) -> Figures:
    jobs = [Work(f"job-{index:06}", cpus=cpus) for index in range(setup.scaled(runs))]
    began = runner.run(jobs)
    took = runner.finish(len(jobs)) - began
    expect("runs succeeded", runner.succeeded(), len(jobs))
    return {"rate": len(jobs) / took, "runs": len(jobs)}


def on_bare(
    framework: Callable[[str], Floor | Pymesos], work: Load, setup: Setup, phantoms: bool = False
) -> Figures:
    with (
        mesos(setup.scaled(PHANTOMS) if phantoms else 0) as cluster,
        closing(framework(cluster.address)) as runner,
    ):
        time.sleep(1)
        figures = work(runner, setup)
        expect_finished(cluster, int(figures["runs"]))
    return figures


def on_floors(work: Load, phantoms: bool = False) -> dict[str, Trial]:
    return {name: partial(on_bare, each, work, phantoms=phantoms) for name, each in FLOORS.items()}


def floors(figure: str) -> tuple[str, ...]:
    return tuple(f"{name}/{figure}" for name in FLOORS)


def booted(work: Load, nomad: Nomad, setup: Setup) -> Figures:
    nomad.boot()
    return work(nomad, setup)


def on_mesos(work: Load, setup: Setup, pause: float = REVIVE_INTERVAL + 0.5) -> Figures:
    with mesos() as cluster, kairos(setup, cluster) as subject:
        subject.boot()
        time.sleep(pause)  # Subscribing spends a revive.
        figures = work(subject, setup)
        expect_finished(cluster, int(figures["runs"]))
    return figures


def in_one_submit(setup: Setup) -> Figures:
    """As the floor is given them: all at once."""
    jobs = [job(Work(f"job-{index:06}", cpus=1), "R1//P1D") for index in range(setup.scaled(500))]
    with mesos() as cluster, kairos(setup, cluster) as subject:
        subject.boot()
        time.sleep(REVIVE_INTERVAL + 0.5)
        began = time.time()
        subject.submit(jobs)
        took = subject.finish(len(jobs)) - began
        expect("runs succeeded", subject.succeeded(), len(jobs))
        expect_finished(cluster, len(jobs))
    return {"rate": len(jobs) / took}


def chain(setup: Setup, hops: int = 10, agents: int = 1) -> Figures:
    links = [stamping(setup, f"link-{index}") for index in range(hops)]
    children = [child._asdict() | {"parents": [parent.name]} for parent, child in pairwise(links)]
    with mesos(agents=agents) as cluster, kairos(setup, cluster) as subject:
        subject.boot()
        time.sleep(REVIVE_INTERVAL + 0.5)
        subject.submit([job(links[0], "R1//P1D"), *children])
        subject.finish(hops)
        expect_finished(cluster, hops)
    gaps = [started(setup, b.name) - started(setup, a.name) for a, b in pairwise(links)]
    return {"hop": mean(gaps), "mean": mean(gaps) * 1000, "median": median(gaps) * 1000}


def replacement(setup: Setup) -> Figures:
    """A run is queued at the moment that its back-off ends."""
    stamps, count = setup.folder / "crasher", setup.scaled(8, least=2)
    service = Work(
        "crasher", f"echo $MESOS_TASK_ID $(date +%s.%N) >> {shlex.quote(str(stamps))}; exit 1"
    )
    fields = {"type": "service", "backoff": {"initial": "1s", "max": "1s"}}
    stamps.touch()
    with mesos(agents=5) as cluster, kairos(setup, cluster) as subject:
        subject.boot()
        time.sleep(REVIVE_INTERVAL + 0.5)
        subject.submit([service._asdict() | fields])
        until(lambda: stamps.read_text().count("\n") > count, "the replacements", 0.2)
        waits = [
            float(start) * 1000 - parse_time(subject.call("GetRun", runId=task)["queued"])
            for task, start in map(str.split, stamps.read_text().splitlines()[1 : count + 1])
        ]
    return {"start": median(waits)}


def on_embedded_agent(setup: Setup) -> Figures:
    with kairos(setup, None) as subject:
        subject.boot()
        time.sleep(1)
        return all_at_once(subject, setup)


def lateness(setup: Setup) -> Figures:
    """Pairs of runs: the first finds a quiet cluster, and spends the revive before the second."""
    pairs, due = range(setup.scaled(3)), {}
    with mesos() as cluster, kairos(setup, cluster) as subject:
        subject.boot()
        first = round(time.time() + REVIVE_INTERVAL + 1.5)
        for index in pairs:  # The thirds of a second move each pair along the allocator's cycle.
            due[f"quiet-{index}"] = first + index * 8.333
            due[f"spent-{index}"] = first + index * 8.333 + 2
        subject.submit([job(stamping(setup, name), once_at(at)) for name, at in due.items()])
        sleep_until(max(due.values()) + 1.5)
        subject.finish(len(due))
        expect_finished(cluster, len(due))
    late = {name: (started(setup, name) - at) * 1000 for name, at in due.items()}
    if min(late.values()) < 0:
        raise Wrong(f"a run started early: {late}")
    return {
        "quiet": median(late[f"quiet-{index}"] for index in pairs),
        "spent": max(late[f"spent-{index}"] for index in pairs),
    }


def through_phantoms(setup: Setup) -> Figures:
    jobs = [job(Work(f"job-{index:06}")) for index in range(setup.scaled(PHANTOM_RUNS))]
    with mesos(setup.scaled(PHANTOMS)) as cluster, kairos(setup, cluster) as subject:
        subject.boot()
        due = subject.submit_for_one_moment(jobs)
        used = cpu_seconds(subject.pid)
        sleep_until(due)
        took = subject.finish(len(jobs)) - due
        used = cpu_seconds(subject.pid) - used
        expect("runs succeeded", subject.succeeded(), len(jobs))
        expect_finished(cluster, len(jobs))
    return {"rate": len(jobs) / took, "cpu": used / len(jobs) * 1e6}


LATENCY = Measurement(
    "latency",
    "From just before a job is handed over, or from when it is due, to the time that its own "
    "`date` prints; the median of one job at a time on an idle agent. Kairos gets 5 jobs, each "
    "after its revive interval has passed, and its peers 15. The run that is due 2 s after a "
    "revive is the worst of 3. A hop is the time between two starts in a chain of ten jobs "
    "that end at once. A replacement is timed from the end of a crashing service's back-off of "
    "1 s, and is the median of 8.",
    {
        "Kairos": partial(
            on_mesos, partial(one_by_one, samples=5, pause=REVIVE_INTERVAL), pause=0.5
        ),
        "Nomad": partial(isolated, partial(booted, one_by_one)),
        **on_floors(one_by_one),
        "scheduled": lateness,
        "chain": chain,
        "chain-5": partial(chain, agents=5),
        "replacement": replacement,
    },
    [
        Row("Submit to process start", "ms", "Kairos/start", at_most(0.5), ("Nomad/start",)),
        Row("Submit to process start", "ms", "Kairos/start", at_most(1.3), floors("start")),
        Row("Lateness on a quiet cluster", "ms", "scheduled/quiet", at_most(1.5), floors("start")),
        Row("Lateness just after a revive", "ms", "scheduled/spent", at_most(1300)),
        Row("One hop of a chain, one agent, mean", "s", "chain/hop", at_most(1.2)),
        Row("One hop, 5 agents, median", "ms", "chain-5/median", at_most(2), floors("start")),
        Row("One hop, 5 agents, mean", "ms", "chain-5/mean", at_most(2), floors("start")),
        Row("Replacing a crashed task", "ms", "replacement/start", at_most(2), floors("start")),
    ],
    minutes=2.2,
)

_phantom_runs = partial(all_at_once, runs=PHANTOM_RUNS, cpus=Work("").cpus)
THROUGHPUT = Measurement(
    "throughput",
    "20,000 runs of half a core through the real master, on 1,000 phantom agents that start no "
    "process. From the moment they are all due (Kairos has the jobs stored, the others in memory) "
    "until the framework knows that the last has ended.",
    {
        "Kairos": through_phantoms,
        "pymesos": partial(on_bare, Pymesos, _phantom_runs, phantoms=True),
        **on_floors(_phantom_runs, phantoms=True),
    },
    [
        Row("20,000 runs on phantoms", "runs/s", "Kairos/rate", at_least(2), ("pymesos/rate",)),
        Row("20,000 runs on phantoms", "runs/s", "Kairos/rate", at_least(0.8), floors("rate")),
        Row("Kairos's CPU for each", "µs", "Kairos/cpu"),
    ],
    minutes=1.6,
)

PROCESSES = Measurement(
    "processes",
    "500 runs of `sh -c true`, with their output kept, on one agent with room for 32. From the "
    "first of 500 requests over 16 connections (the floor has no API) until all are known to have "
    "ended. On Mesos the executor is the local cluster's stand-in.",
    {
        "Kairos": partial(on_mesos, all_at_once),
        "one submit": in_one_submit,
        **on_floors(all_at_once),
        "embedded": on_embedded_agent,
        "Nomad": partial(isolated, partial(booted, all_at_once)),
    },
    [
        Row("500 processes on Mesos", "runs/s", "Kairos/rate", at_least(0.95), floors("rate")),
        Row("The same in one submit", "runs/s", "one submit/rate", at_least(0.9), floors("rate")),
        Row("500 processes, embedded", "runs/s", "embedded/rate", at_least(10), ("Nomad/rate",)),
    ],
    minutes=2.4,
)
