"""Times a failover, with Kairos's and Mesos's default flags."""

import os
import re
import signal
import statistics
import time

from kairos.model.time.times import format_time
from kairos_lab import Kairos
from mesos_lab import wait_for

from .site import Site, running_site

JOBS = 10_000
PULSES = 4  # Jobs that take turns within each second, so that a run is always about to be due.
ROUNDS = 5
SESSION_SECONDS = 10  # The default --zk_timeout.
TARGETS = {signal.SIGKILL: SESSION_SECONDS + 2, signal.SIGTERM: 2}
_LAUNCHES = re.compile(r"^kairos_launches_total (\S+)", re.MULTILINE)


def time_failovers() -> bool:
    """Says whether every round met its target."""
    print(f"Starting ZooKeeper, Mesos and 2 schedulers, with {JOBS} jobs")
    met = True
    with running_site(2, 1, ()) as site:
        soon = time.time_ns() // 1_000_000 + 5_000
        pulses = [f"R/{format_time(soon + n * 1000 // PULSES)}/PT1S" for n in range(PULSES)]
        idle = [f"R/{format_time(soon + 86_400_000 + n * 1000)}/P1D" for n in range(JOBS - PULSES)]
        jobs = [
            {"job": {"name": f"job-{n}", "command": "true", "schedule": schedule}}
            for n, schedule in enumerate(pulses + idle)
        ]
        site.api("SubmitJobs", jobs=jobs, brief=True)
        for number, target in TARGETS.items():
            times = [_fail_over(site, number, n) for n in range(ROUNDS)]
            each = " ".join(f"{seconds:.2f}" for seconds in times)
            median = statistics.median(times)
            print(f"{number.name}: median {median:.2f} s, target {target} s ({each})")
            met &= max(times) < target
    return met


def _fail_over(site: Site, number: signal.Signals, round_: int) -> float:
    """From the signal to the standby's first ACCEPT, as its own counter has it."""
    leader = site.leader()
    assert leader is not None
    (standby,) = (each for each in site.schedulers if each is not leader)
    wait_for(lambda: _launches(leader), "the leader to launch")
    time.sleep(1 + round_)  # Rounds meet different moments of the revive interval.
    began = time.monotonic()
    os.kill(leader.pid, number)
    wait_for(lambda: _launches(standby), "the standby to launch")
    took = time.monotonic() - began
    print(f"  {number.name} {took:.2f} s")
    leader.stop()
    leader.start().wait_ready()
    return took


def _launches(kairos: Kairos) -> float:
    found = _LAUNCHES.search(kairos.request("GET", "/metrics/prometheus").text)
    return float(found[1]) if found else 0
