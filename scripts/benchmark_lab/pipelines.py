"""Backfills, shards and the grid, beside the same number of runs that have nothing in common."""

import time
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from statistics import median

from .contenders import SLOTS
from .figures import Figures, Row, at_least, at_most
from .measurement import Measurement, Setup, Work, cpu_seconds, expect, seconds, sleep_until, until
from .subject import Subject, job, kairos

YEAR = 365
NIGHTLY = {
    "extract": [],
    **{name: ["extract"] for name in ("t1", "t2", "t3")},
    "load": ["t1", "t2", "t3"],
    "report": ["load"],
}
_LAST_DAY = date(2025, 12, 31)


def _submit(subject: Subject, parents: dict[str, list[str]], **first: object) -> None:
    works = {name: Work(name, cpus=1) for name in parents}
    subject.submit(
        [
            works[name]._asdict() | {"parents": above} if above else job(works[name]) | first
            for name, above in parents.items()
        ]
    )


def _cost(subject: Subject, runs: int, work: Callable[[], object]) -> Figures:
    used = cpu_seconds(subject.pid)
    took = seconds(work)
    used = cpu_seconds(subject.pid) - used
    expect("tasks launched", subject.call("GetCluster")["counters"]["launches"], runs)
    return {"rate": runs / took, "time": took, "cpu": used}


def unrelated(setup: Setup) -> Figures:
    runs = setup.scaled(YEAR) * len(NIGHTLY)
    with kairos(setup, None) as subject:
        subject.boot()
        due = subject.submit_for_one_moment([job(Work(f"j{n}", cpus=1)) for n in range(runs)])
        sleep_until(due)
        took = subject.finish(runs) - due
        expect("runs succeeded", subject.succeeded(), runs)
    return {"rate": runs / took}


def backfill(setup: Setup, years: int) -> Figures:
    days = setup.scaled(YEAR) * years
    span = {"first": str(_LAST_DAY - timedelta(days - 1)), "last": str(_LAST_DAY)}
    with kairos(setup, None) as subject:
        subject.boot()
        _submit(subject, NIGHTLY)
        state = partial(subject.call, "GetBackfill", name="extract")

        def fill() -> None:
            subject.call("StartBackfill", name="extract", parallel=SLOTS, **span)
            until(lambda: state()["phase"] != "running", "the backfill", 0.05)

        figures = _cost(subject, days * len(NIGHTLY), fill)
        expect("slots succeeded", state()["succeeded"], days)
        load = partial(subject.call, "GetGrid", name="load", pageSize=YEAR)
        states = [cell["state"] for row in load()["rows"] for cell in row["cells"]]
        expect("cells succeeded", states.count("succeeded"), min(days, YEAR) * len(NIGHTLY))
        return figures | {"grid": median(seconds(load) for _ in range(5)) * 1000}


def shards(setup: Setup, count: int) -> Figures:
    count = setup.scaled(count, least=2)
    with kairos(setup, None) as subject:
        subject.boot()
        _submit(subject, {"map": [], "merge": ["map"]}, instances=count)
        time.sleep(0.5)

        def run() -> None:
            subject.call("RunJob", name="map")
            until(lambda: subject.call("GetJob", name="merge")["successCount"], "the merge", 0.05)

        return _cost(subject, count + 1, run)


PIPELINES = Measurement(
    "pipelines",
    "Runs of `sh -c true` on the embedded agent, with room for 32. The pipeline is extract, three "
    "transforms, load and report, backfilled 32 days at a time, from the request until it is "
    "done. The unrelated runs are as many jobs that fall due at one moment. The grid is one "
    "request for 365 rows. Shards are timed from the request until their child has succeeded.",
    {
        "unrelated": unrelated,
        "a year": partial(backfill, years=1),
        "ten years": partial(backfill, years=10),
        "1,000 shards": partial(shards, count=1_000),
        "10,000 shards": partial(shards, count=10_000),
    },
    [
        Row("A year's backfill", "runs/s", "a year/rate", at_least(0.8), ("unrelated/rate",)),
        Row("The year's grid", "ms", "a year/grid", at_most(200)),
        Row("Ten years' backfill", "s", "ten years/time", at_most(12), ("a year/time",)),
        Row("Kairos's CPU for it", "s", "ten years/cpu", at_most(12), ("a year/cpu",)),
        Row("10,000 shards", "s", "10,000 shards/time", at_most(12), ("1,000 shards/time",)),
        Row("Kairos's CPU for them", "s", "10,000 shards/cpu", at_most(12), ("1,000 shards/cpu",)),
    ],
    minutes=1.2,
)
