"""Runs that need a whole agent, on a cluster that small ones keep full."""

import random
import time
from itertools import count
from statistics import mean

from kairos.model.time.times import parse_time

from .figures import Figures, Row, at_least, at_most
from .measurement import Measurement, Setup, Work, Wrong
from .subject import REVIVE_INTERVAL, job, kairos, master_metric, mesos

AGENTS, CPUS = 20, 16  # As phantoms have.
BACKLOG = 60  # Small runs that are kept queued.
HOLD_AFTER = 60  # Kairos's default, in seconds.


def workload(setup: Setup) -> Figures:
    """A smaller scale shortens every duration, since it is time that this takes."""
    chance = random.Random(0)
    hold_after, longest = setup.scaled(HOLD_AFTER), setup.scaled(15, least=3)
    small = [
        Work(f"small-{n}", f"sleep {chance.randint(longest // 3, longest)}", chance.choice((2, 4)))
        for n in range(40)
    ]
    large = [Work(f"large-{n}", f"sleep {longest // 3}", CPUS) for n in range(10)]
    flags = ("--hold_after", f"{hold_after}s") if hold_after != HOLD_AFTER else ()
    with mesos(AGENTS) as cluster, kairos(setup, cluster, *flags) as subject:
        subject.boot()
        subject.submit([job(each) | {"overlap": "allow"} for each in small + large])
        time.sleep(REVIVE_INTERVAL + 0.5)
        full = time.time() + 3  # By then the small runs have filled the cluster.
        last_arrival = full + 2 * longest
        numbers, shares, waits = count(1), [], []
        waiting: list[str] = []
        while (now := time.time()) < last_arrival or waiting:
            if now > last_arrival + 3 * (hold_after + longest):
                raise Wrong(f"{len(waiting)} whole-agent runs starved")
            for _ in range(BACKLOG + len(waiting) - subject.live("queued")):
                subject.call("RunJob", name=chance.choice(small).name)
                if next(numbers) % 19 == 0 and full < now < last_arrival:
                    waiting.append(subject.call("RunJob", name=chance.choice(large).name)["id"])
            for run in [subject.call("GetRun", runId=each) for each in waiting]:
                if run["started"]:
                    waiting.remove(run["id"])
                    waits.append((parse_time(run["started"]) - parse_time(run["queued"])) / 1000)
            if now > full:
                shares.append(master_metric(cluster, "master/cpus_used") / (AGENTS * CPUS))
            time.sleep(0.37)  # Out of step with the allocator.
    return {
        "wait": max(waits),
        "allowed": hold_after + longest,
        "use": mean(shares) * 100,
        "runs": len(waits),
    }


MIXED = Measurement(
    "mixed",
    "20 phantom agents of 16 cpus. Forty jobs of 2 or 4 cpus that take 5 to 15 s always have 60 "
    "runs queued. For 30 s, every twentieth new run needs a whole agent for 5 s. The longest wait "
    "of those is compared with `--hold_after` plus 15 s. The cpus in use are the master's figure, "
    "averaged until the last of them has started.",
    {"Kairos": workload},
    [
        Row(
            "A whole-agent run's longest wait", "s", "Kairos/wait", at_most(1), ("Kairos/allowed",)
        ),
        Row("Cpus in use meanwhile", "%", "Kairos/use", at_least(85)),
    ],
    minutes=1.9,
    repeats=1,
    comparable=False,
)
