"""The wide table's rows for pools, pipelines, services and teams, in a Kairos that is full."""

import base64
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from kairos.v1.client import connect

from .interfaces import Action, apis, command, holding, label, pages
from .measurement import Setup, Work, progress, until
from .scale import plain
from .subject import Subject, job

METHOD = (
    "Last come 10,000 runs that wait for a pool, a service of 1,000 instances, and 500 each of "
    "users, secrets and deleted jobs. A row with a plus sign does something and undoes it."
)
YEAR = {"first": "2025-01-01", "last": "2025-12-31"}
CRONTAB = "".join(f"{n % 60} 2 * * * bin/step-{n}\n" for n in range(1000))

Call = tuple[str, dict[str, Any]]


class Row(NamedTuple):
    name: str
    action: Action
    times: int = 3


def flags(setup: Setup) -> tuple[str, ...]:
    """With ZooKeeper, Kairos makes no key for secrets by itself."""
    key = setup.folder / "secret.key"
    key.touch(0o600)
    key.write_bytes(base64.b64encode(os.urandom(32)))
    return "--secret_key_file", str(key)


def tour(subject: Subject, jobs: int, agents: int) -> Iterator[Row]:
    """The server still has the plain jobs and the dependents, but no longer their parent."""
    for row in filling(subject, jobs, agents):
        progress(f"  {row.name}")
        yield row
    subject.settle()
    with connect(subject.grpc_address) as stub:
        for api, ask in apis(subject, stub).items():
            for calls, wanted in requests(instances(agents)):
                name = " + ".join(label(*each) for each in calls)
                yield Row(f"{api} {name}", in_turn([partial(ask, *each) for each in calls], wanted))
    for line, text, wanted in commands(instances(agents)):
        steps = [partial(command, subject, words, text) for words in line.split(" + ")]
        yield Row(f"kairos {line}", in_turn(steps, wanted))
    with pages(subject, PAGES) as visits:
        yield from (Row(*visit) for visit in visits.items())
    yield from emptying(subject, jobs)


def instances(agents: int) -> int:
    return max(2, agents // 10)


def in_turn(steps: Sequence[Callable[[], bytes]], wanted: str) -> Action:
    return partial(holding, wanted, lambda: b"".join(step() for step in steps))


def filling(subject: Subject, jobs: int, agents: int) -> Iterator[Row]:
    many, gated = range(max(2, jobs // 200)), jobs // 10
    pooled = [job(Work(f"pooled-{n:06}"), "R1//P1D") | {"pools": ["db"]} for n in range(gated)]
    web = Work("web", "sleep 100000")._asdict() | {"type": "service", "ports": [0]}

    def each(method: str, fields: Callable[[int], dict[str, Any]]) -> Row:
        def calls() -> None:
            for n in many:
                subject.call(method, **fields(n))

        return Row(f"{method}, many times", calls, 1)

    def queue_at_the_pool() -> float:
        subject.call("SetPool", name="db", size=0)
        subject.submit(pooled)
        return until(lambda: subject.live("gated") == gated, "the runs to be gated", 0.1)

    def serve() -> float:
        subject.submit([web | {"instances": instances(agents)}])
        listed = partial(subject.call, "ListEndpoints", name="web")
        return until(lambda: len(listed()["addresses"]) == instances(agents), "endpoints", 0.1)

    daily = job(Work("root"), "R/2099-01-01T02:00:00Z/P1D")
    yield Row("Bring back the dependents' parent", partial(subject.submit, [daily]), 1)
    yield Row("Submit jobs that wait for a pool", queue_at_the_pool, 1)
    yield Row("Start a service", serve, 1)
    yield each("AddUser", lambda n: {"name": f"user-{n}", "read": [f"team-{n}"]})
    yield each("SetSecret", lambda n: {"name": f"secret-{n}", "value": "s" * 100})
    yield each("DeleteJob", lambda n: {"name": plain(n)["name"]})


def requests(count: int) -> list[tuple[list[Call], str]]:
    root, web, gone = {"name": "root"}, {"name": "web"}, {"name": plain(0)["name"]}
    other = {"name": "other"}
    return [
        ([("CheckJob", {"job": plain(0)})], "job-000000"),
        ([("ListPools", {})], "db"),
        ([("SetPool", other | {"size": 1}), ("DeletePool", other)], "other"),
        ([("ExplainJob", {"name": "pooled-000000"})], "db"),
        ([("PauseCluster", {}), ("ResumeCluster", {})], "Z"),
        ([("GetGrid", root)], "child-"),
        ([("StartBackfill", root | YEAR | {"dryRun": True})], "2025-12-31"),
        ([("ListRuns", {"since": "12h"})], "Z"),
        ([("ListRuns", {"since": "12h", "outcome": ["failed"]})], ""),
        ([("ListEndpoints", web)], "phantom"),
        ([("GetJob", web)], "web"),
        ([("ScaleJob", web | {"instances": n}) for n in (count + 1, count)], "web"),
        ([("ListJobs", {"team": ["nobody"]})], ""),
        ([("GetCaller", {})], ""),
        ([("ListUsers", {})], "user-1"),
        ([("AddUser", other), ("DeleteUser", other)], "other"),
        ([("ListSecrets", {})], "secret-1"),
        ([("SetSecret", other | {"value": "s"}), ("DeleteSecret", other)], "other"),
        ([("RekeySecrets", {})], "secret-1"),
        ([("ListAudit", {})], "Z"),
        ([("ListAudit", {"name": "too-large"})], "too-large"),
        ([("ListDeletedJobs", {})], "job-0000"),
        ([("RevertJob", gone), ("DeleteJob", gone)], "job-000000"),
    ]


def commands(count: int) -> list[tuple[str, str, str]]:
    """Each with its standard input, and what it must print."""
    year = f"--from {YEAR['first']} --to {YEAR['last']}"
    return [
        ("job convert - --zone UTC", CRONTAB, "step-999"),
        ("pool list", "", "db"),
        ("pool set other 1 + pool delete other", "", "other"),
        ("cluster pause + cluster resume", "", "paused"),
        ("job grid root", "", "child-"),
        (f"job backfill root {year} --dry-run", "", "2025"),
        ("job history --since 12h", "", "ct:"),
        ("job endpoints web", "", "phantom"),
        (f"job scale web {count + 1} + job scale web {count}", "", "web"),
        ("user list", "", "user-1"),
        ("user add other + user delete other", "", "other"),
        ("secret list", "", "secret-1"),
        ("secret set other + secret delete other", "s", "other"),
        ("audit --since 12h", "", "too-large"),
        ("job revert job-000000 + job delete job-000000", "", "job-000000"),
    ]


PAGES = {
    "jobs/root/grid": "child-",
    "jobs/web": "phantom",
    "jobs/too-large/audit": "create",
    "history": "ago",
    "pools": "db",
    "deleted": "job-0000",
    "secrets": "secret-1",
    "users": "user-1",
    "audit": "job-0000",
}


def emptying(subject: Subject, jobs: int) -> Iterator[Row]:
    def open_the_pool() -> float:
        subject.call("SetPool", name="db", size=jobs)
        return until(lambda: not subject.live("gated"), "the pool's runs to be let in", 0.1)

    def backfill() -> None:
        subject.call("StartBackfill", name="root", **YEAR)
        subject.call("CancelBackfill", name="root")

    yield Row("Start a year's backfill of the dependents + cancel it", backfill, 1)
    yield Row("Open the pool", open_the_pool, 1)
