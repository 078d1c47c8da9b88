"""Registering, listing and reloading jobs, beside Nomad."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

import msgspec

from . import load
from .contenders import Server
from .figures import Figures, Row, at_least, at_most
from .measurement import Measurement, Setup, Work, expect, memory, seconds, until
from .nomad import isolated
from .subject import job, kairos, mesos

JOBS = 10_000


def works(setup: Setup) -> list[Work]:
    return [Work(f"job-{index:06}") for index in range(setup.scaled(JOBS))]


def start(server: Server, *paths: str) -> float:
    """Returns the seconds until it is ready, and answers these paths too."""
    began = time.time()
    server.launch()
    needed = (server.ready_path, *paths)
    return until(lambda: all(load.answers(server.port, path) for path in needed), "start") - began


def register(server: Server, setup: Setup, connections: int) -> Figures:
    started = start(server)
    time.sleep(1)
    messages = [server.registration(work, scheduled=True) for work in works(setup)]
    rate = len(messages) / seconds(lambda: load.send_all(server.port, messages, connections))
    return {"start": started, "rate": rate}


def one_connection(server: Server, setup: Setup) -> Figures:
    figures = register(server, setup, 1)
    expect("jobs stored", server.stored(), setup.scaled(JOBS))
    return figures


def many_connections(server: Server, setup: Setup) -> Figures:
    figures = register(server, setup, 16) | {"memory": memory(server.pid)}
    jobs = works(setup)
    for name, path in server.listings.items():
        listing = partial(load.ask, server.port, load.request("GET", path))
        first, *later = (seconds(listing) * 1000 for _ in range(6))
        figures |= {f"first {name}": first, name: median(later)}
        listed = load.get(server.port, path)
        expect(path, len(listed["jobs"] if isinstance(listed, dict) else listed), len(jobs))
    server.kill()
    figures["restart"] = start(server, server.job_path + jobs[-1].name)
    expect("jobs stored after kill -9", server.stored(), len(jobs))
    return figures


def on_kairos(work: Callable[[Server, Setup], Figures], setup: Setup) -> Figures:
    with mesos() as cluster, kairos(setup, cluster) as subject:
        return work(subject, setup)


def one_command(setup: Setup) -> Figures:
    jobs, path = [job(work) for work in works(setup)], setup.folder / "jobs.json"
    path.write_bytes(msgspec.json.encode(jobs))
    with mesos() as cluster, kairos(setup, cluster) as subject:
        subject.boot()
        time.sleep(1)
        took = seconds(lambda: subject.cli("job", "submit", path).check_returncode())
        expect("jobs stored", subject.stored(), len(jobs))
    return {"rate": len(jobs) / took}


def beside_nomad(label: str, unit: str, figure: str, bound: float, theirs: str = "") -> Row:
    target = at_least(bound) if unit.endswith("/s") else at_most(bound)
    return Row(label, unit, f"Kairos/{figure}", target, (f"Nomad/{theirs or figure}",))


REGISTER = Measurement(
    "register",
    "10,000 jobs scheduled for 2099, one request each, from the first request to the last reply, "
    "by the same client. Kairos takes Chronos's route, and both sync to disk before they reply. "
    "Start is from launch until Nomad lists jobs or Kairos is subscribed to Mesos.",
    {"Kairos": partial(on_kairos, one_connection), "Nomad": partial(isolated, one_connection)},
    [
        beside_nomad("Register 10,000 jobs, 1 connection", "jobs/s", "rate", 2),
        beside_nomad("Start to ready, empty", "s", "start", 0.5),
    ],
    minutes=0.7,
)

STORE = Measurement(
    "store",
    "As `register`, over 16 connections. Then the server's resident memory; the first listing and "
    "the median of five more, to the last byte, uncompressed; and after kill -9, launch until it "
    "is ready and serves the last job. `kairos job submit` is timed as a whole process, from JSON.",
    {
        "Kairos": partial(on_kairos, many_connections),
        "Nomad": partial(isolated, many_connections),
        "command": one_command,
    },
    [
        beside_nomad("Register 10,000 jobs, 16 connections", "jobs/s", "rate", 3),
        Row("The same in one submit", "jobs/s", "command/rate", at_least(8), ("Nomad/rate",)),
        beside_nomad("Memory with 10,000 jobs", "MiB", "memory", 0.25),
        beside_nomad("Start to ready after kill -9, 10,000 jobs", "s", "restart", 0.25),
        beside_nomad("List them, Chronos's route, first call", "ms", "first list", 0.5),
        beside_nomad("List them, Chronos's route, later calls", "ms", "list", 0.5),
        beside_nomad(
            "List native summaries, first call", "ms", "first summaries", 0.5, "first list"
        ),
        beside_nomad("List native summaries, later calls", "ms", "summaries", 0.5, "list"),
    ],
    minutes=0.6,
)
