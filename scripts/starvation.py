"""Shows work starving on one small Mesos agent, and what cures it.

Ten Kairos processes share the agent, under three offer policies:
Alone:  one of them runs a long job, and then has a short one to start.
Busy:   nine run a job every 2 to 8 s, and the tenth, which holds half the agent, starts its own.

One Kairos has it to itself, with and without holds:
Large:  small jobs keep the agent in use, and then one run needs all of it.
"""

import argparse
import random
import signal
import statistics
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from kairos.model.time.times import parse_time
from kairos_lab import ApiError, Kairos
from mesos_lab import Cluster, unavailable, wait_for

AGENT = "cpus:1;mem:512;disk:100"
REVIVE_INTERVAL = 5.0
REVIVER = "org.apache.mesos.chronos.scheduler.mesos.MesosOfferReviver."
SCENARIOS = ("alone", "busy", "large")
POLICIES = {
    "no revives": ["--disable_revive_offers_for_new_jobs"],
    "long declines": ["--revive_offers_for_new_jobs", "--decline_offer_duration", "3000000"],
    "defaults": [],
}
HOLDS = {"no holds": ["--hold_after", "1000d"], "defaults": []}
HOLD_AFTER = 60.0  # The default.
LONG = {"name": "test", "command": "sleep 500000", "schedule": "R//PT10M", "disk": "35", "mem": "1"}
SHORT = {"name": "starved", "command": "sleep 20", "schedule": "R//PT1M", "disk": "2", "mem": "1"}
TINY = {"command": "true", "cpus": 0.01, "mem": 1, "disk": 1, "schedule": "R0//P1D"}
HALF = {"name": "half", "command": "sleep 500000", "cpus": 0.5, "mem": 256, "disk": 50}


class Finding(NamedTuple):
    waits: list[float]  # Seconds from queued to running. Infinite if we gave up.
    offers: int  # To all frameworks.
    requests: int  # Of the one that waited, like `revives`.
    revives: int

    @property
    def wait(self) -> float:
        return statistics.median(self.waits)


def say(message: str) -> None:
    print(f"  {message}", file=sys.stderr, flush=True)


@contextmanager
def frameworks(master: str, flags: Sequence[str], number: int = 10) -> Iterator[list[Kairos]]:
    with tempfile.TemporaryDirectory(prefix="kairos-starvation-") as folder, ExitStack() as stack:
        fleet = []
        for index in range(number):
            name = ["--mesos_framework_name", f"starvation-{index}", "--grpc_port", "0"]
            fleet.append(Kairos(Path(folder, str(index)), "--master", master, *name, *flags))
            fleet[-1].launch()
            stack.callback(remove, fleet[-1])
        say(f"starting {number} of Kairos")
        for kairos in fleet:
            kairos.wait_ready()
        yield fleet


def remove(kairos: Kairos) -> None:
    """Kairos never tears its framework down, so this asks the master to. That kills its tasks."""
    try:
        cluster = kairos.api("GetCluster")
    except (OSError, ApiError):
        return
    finally:
        kairos.stop()
    if cluster["frameworkId"]:
        body = urllib.parse.urlencode({"frameworkId": cluster["frameworkId"]}).encode()
        urllib.request.urlopen(f"http://{cluster['master']}/master/teardown", body, 30).close()


def post(kairos: Kairos, job: Mapping[str, object]) -> None:
    reply = kairos.request("POST", "/v1/scheduler/iso8601", job)
    if reply.status != 204:
        raise RuntimeError(f"the job was refused: {reply.text}")


def wait_of(kairos: Kairos, name: str) -> float | None:
    """For the job's latest run that was queued."""
    for run in kairos.api("ListRuns", name=name)["runs"]:
        if run["queued"]:
            started = run["started"] and parse_time(run["started"])
            return (started - parse_time(run["queued"])) / 1000 if started else None
    return None


def await_start(kairos: Kairos, name: str, patience: float) -> float:
    with suppress(TimeoutError):
        wait_for(lambda: wait_of(kairos, name) is not None, name, patience)
    wait = wait_of(kairos, name)
    return float("inf") if wait is None else wait


def start_big_job(kairos: Kairos, job: Mapping[str, object]) -> None:
    post(kairos, job)
    name = str(job["name"])
    if await_start(kairos, name, 90) == float("inf"):
        raise RuntimeError(f"'{name}' did not start: {kairos.api('ExplainJob', name=name)}")
    say(f"'{name}' is running")


def finding(fleet: list[Kairos], waits: list[float]) -> Finding:
    counters = fleet[0].request("GET", "/metrics").json()["counters"]
    return Finding(
        waits,
        sum(kairos.api("GetCluster")["counters"]["offers_received"] for kairos in fleet),
        counters[REVIVER + "reviveOffersRequestCount"]["count"],
        counters[REVIVER + "reviveOffersCount"]["count"],
    )


def alone(master: str, flags: Sequence[str], patience: float) -> Finding:
    with frameworks(master, flags) as fleet:
        start_big_job(fleet[0], LONG)
        post(fleet[0], SHORT)
        say(f"waiting up to {patience:g} s for 'starved'")
        return finding(fleet, [await_start(fleet[0], "starved", patience)])


def busy(master: str, flags: Sequence[str], patience: float, samples: int) -> Finding:
    """Five neighbours have schedules, and four are asked to run at random moments."""
    chance = random.Random(0)
    with frameworks(master, flags) as fleet:
        tenth, scheduled, asked = fleet[0], fleet[1:6], fleet[6:]
        start_big_job(tenth, HALF)
        for kairos in (tenth, *asked):
            post(kairos, {**TINY, "name": "tiny"})
        for kairos, period in zip(scheduled, (2, 3, 5, 7, 8), strict=True):
            post(kairos, {**TINY, "name": "tiny", "schedule": f"R//PT{period}S"})
        next_runs = [time.monotonic() + chance.uniform(0, 5) for _ in asked]

        def work_for(seconds: float, unless_started: bool = False) -> None:
            end = time.monotonic() + seconds
            while (now := time.monotonic()) < end:
                if unless_started and wait_of(tenth, "tiny") is not None:
                    return
                for index, kairos in enumerate(asked):
                    if now >= next_runs[index]:
                        kairos.api("RunJob", name="tiny")
                        next_runs[index] = now + chance.uniform(2, 8)
                time.sleep(0.05)

        waits: list[float] = []
        while len(waits) < samples and float("inf") not in waits:
            work_for(REVIVE_INTERVAL + chance.uniform(0.2, 1))
            tenth.api("RunJob", name="tiny")
            work_for(patience, unless_started=True)
            waits.append(await_start(tenth, "tiny", 0))
            say(f"run {len(waits)}: {shown(waits[-1], patience)}")
        return finding(fleet, waits)


def large(master: str, flags: Sequence[str], patience: float) -> Finding:
    """Each small job always has its next run waiting, and no two of them end together."""
    with frameworks(master, flags, 1) as (kairos,):
        for seconds in range(3, 11):
            small = {
                "name": f"small-{seconds}",
                "command": f"sleep {seconds}.{seconds}",
                "cpus": 0.25,
            }
            post(kairos, {**TINY, **small, "schedule": "R//PT1S"})
        wait_for(lambda: kairos.api("GetCluster")["used"]["cpus"] == 1, "a full agent")
        post(kairos, {**TINY, "name": "large", "cpus": 1, "schedule": "R1//P1D"})
        say(f"waiting up to {patience:g} s for 'large'")
        return finding([kairos], [await_start(kairos, "large", patience)])


def shown(wait: float, patience: float) -> str:
    return f"not within {patience:g} s" if wait == float("inf") else f"{wait:.2f} s"


@contextmanager
def mesos(master: str | None) -> Iterator[str]:
    if master:
        yield master
    elif reason := unavailable():
        sys.exit(f"The local Mesos cannot run here ({reason}). Give --master HOST:PORT.")
    else:
        with Cluster(resources=AGENT) as cluster:
            yield cluster.address


def main() -> None:
    parser = argparse.ArgumentParser(
        "scripts/reproduce-starvation",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--master", metavar="HOST:PORT", help=f"with one agent of {AGENT}")
    parser.add_argument("--scenario", choices=SCENARIOS, help="default: all")
    parser.add_argument("--patience", type=float, default=30, help="seconds to wait for a job")
    parser.add_argument("--samples", type=int, default=7, help="runs to time when busy")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    rows: list[tuple[str, ...]] = [
        ("Scenario", "Settings", "Wait (median)", "Offers", "Revive requests", "Revives")
    ]
    with mesos(options.master) as master:
        for scenario in [options.scenario] if options.scenario else SCENARIOS:
            for policy, flags in (HOLDS if scenario == "large" else POLICIES).items():
                print(f"{scenario}, {policy}: {' '.join(flags)}", file=sys.stderr, flush=True)
                patience = options.patience + HOLD_AFTER * (scenario == "large")
                if scenario == "alone":
                    found = alone(master, flags, patience)
                elif scenario == "large":
                    found = large(master, flags, patience)
                else:
                    found = busy(master, flags, patience, options.samples)
                wait = shown(found.wait, patience)
                rows.append((scenario, policy, wait, *map(str, found[1:])))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
