"""A cluster in steady use: how soon work starts, and what that costs other frameworks."""

import random
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from statistics import median
from threading import Event

from mesos_lab import Cluster

from .bare import Offer, ProtobufFloor
from .contenders import Runner
from .figures import Figures, Row, at_most, percentile
from .measurement import Measurement, Setup, Work, expect, sleep_until
from .nomad import isolated
from .running import booted, stamping, started
from .subject import REVIVE_INTERVAL, kairos, mesos

FLEETS = (1, 12, 60)  # Agents, for the bystander.


def arrivals(runner: Runner, setup: Setup) -> Figures:
    """The same moments for every contender, whether or not the last job has started."""
    gaps, due, sent = random.Random(0), time.time(), {}
    for index in range(setup.scaled(40, least=3)):
        due += gaps.expovariate(1)
        sleep_until(due)
        work = stamping(setup, f"steady-{index}")
        sent[work.name] = runner.run([work])
    runner.finish(len(sent))
    expect("runs succeeded", runner.succeeded(), len(sent))
    waits = [(started(setup, name) - began) * 1000 for name, began in sent.items()]
    return {"median": median(waits), "p90": percentile(waits, 0.9)}


@contextmanager
def busy_neighbours(setup: Setup, cluster: Cluster, number: int, *flags: object) -> Iterator[None]:
    """Kairos processes that each get one job a second, at random."""
    with ExitStack() as stack:
        neighbours = []
        for index in range(number):
            own = replace(setup, folder=setup.folder / f"neighbour-{index}", profile=None)
            neighbours.append(stack.enter_context(kairos(own, cluster, "--grpc_port", 0, *flags)))
            neighbours[-1].launch()
        for neighbour in neighbours:
            neighbour.wait_ready()
        over, chance = Event(), random.Random(1)

        def feed() -> None:
            for index in count():
                if not neighbours or over.wait(chance.expovariate(number)):
                    return
                chance.choice(neighbours).run([Work(f"busy-{index}")])

        feeding = stack.enter_context(ThreadPoolExecutor(1)).submit(feed)
        stack.callback(over.set)
        yield
        over.set()
        feeding.result()


def in_steady_use(setup: Setup, *, agents: int, neighbours: int = 0) -> Figures:
    with (
        mesos(agents=agents) as cluster,
        busy_neighbours(setup, cluster, neighbours),
        kairos(setup, cluster) as subject,
    ):
        subject.boot()
        time.sleep(REVIVE_INTERVAL + 0.5)  # Subscribing spends a revive.
        return arrivals(subject, setup)


class Bystander(ProtobufFloor):
    """The floor, which can also wait for every agent, as a job that only one suits may have to."""

    awaited = 0

    def __init__(self, master: str) -> None:
        self._seen: set[str] = set()
        super().__init__(master)

    def offered(self, offers: Iterable[Offer]) -> None:
        if not self.awaited:
            return super().offered(offers)
        offers = list(offers)
        self._seen.update(offer.agent for offer in offers)
        ids = [{"value": offer.id} for offer in offers]
        return self.call("DECLINE", {"offer_ids": ids, "filters": {"refuse_seconds": 3600}})

    def meet(self, agents: int) -> float:
        """The seconds until it has been offered so many different agents."""
        self.awaited, self._seen = agents, set()
        began = self.enqueue([])
        self._work_until(lambda: len(self._seen) >= agents)
        return time.time() - began


def beside_nine(setup: Setup, *, agents: int, flags: tuple[object, ...] = ()) -> Figures:
    pauses, waits = random.Random(0), []
    with (
        mesos(agents) as cluster,
        closing(Bystander(cluster.address)) as bystander,
        busy_neighbours(setup, cluster, 9, *flags),
    ):
        time.sleep(REVIVE_INTERVAL + 0.5)
        for index in range(setup.scaled(15, least=2)):
            time.sleep(pauses.uniform(0.3, 1.1))
            began = bystander.run([Work(f"bystander-{index}")])
            waits.append((bystander.finish(index + 1) - began) * 1000)
        expect("runs succeeded", bystander.succeeded(), len(waits))
        figures = {"median": median(waits), "allowed": median(waits) + 50}
        if not flags:
            figures["worst"] = max(bystander.meet(agents) for _ in range(setup.scaled(2)))
    return figures


def _beside_nomad(label: str, trial: str, figure: str, bound: float) -> Row:
    label = f"One job a second, {label}, {figure}"
    return Row(label, "ms", f"{trial}/{figure}", at_most(bound), (f"Nomad/{figure}",))


STEADY = Measurement(
    "steady",
    "40 jobs arrive at random, one a second on average, at the same moments for each contender. "
    "From just before a job is handed over to the time that its own `date` prints. The agents are "
    "real. The neighbour is another Kairos, under the same load.",
    {
        "5 agents": partial(in_steady_use, agents=5),
        "20 agents": partial(in_steady_use, agents=20, neighbours=1),
        "1 agent": partial(in_steady_use, agents=1),
        "Nomad": partial(isolated, partial(booted, arrivals)),
    },
    [
        _beside_nomad("5 agents", "5 agents", "median", 0.5),
        _beside_nomad("5 agents", "5 agents", "p90", 1),
        _beside_nomad("20 agents and a neighbour", "20 agents", "median", 0.5),
        _beside_nomad("20 agents and a neighbour", "20 agents", "p90", 1),
        _beside_nomad("one agent", "1 agent", "median", 1),
        Row("One job a second, one agent, p90", "ms", "1 agent/p90", at_most(1000)),
    ],
    minutes=3.4,
    repeats=1,
)

BYSTANDERS = Measurement(
    "bystanders",
    "Nine Kairos processes each get one job a second, on phantom agents. The floor stands by, and "
    "runs 15 jobs, one at a time; the median from its request to the end of the task. It may wait "
    "50 ms longer than when the nine have `--spare_offers 0`, so that is added to the figure it is "
    "compared with. The worst case is the longer of two waits until it has been offered "
    "every agent.",
    {
        f"{name}-{agents}": partial(beside_nine, agents=agents, flags=flags)
        for agents in FLEETS
        for name, flags in (("spare", ()), ("none", ("--spare_offers", 0)))
    },
    [
        *(
            Row(
                f"A bystander's wait, agents: {n}",
                "ms",
                f"spare-{n}/median",
                at_most(1),
                (f"none-{n}/allowed",),
            )
            for n in FLEETS
        ),
        *(Row(f"Its worst wait for one agent of {n}", "s", f"spare-{n}/worst") for n in FLEETS),
    ],
    minutes=2.6,
    repeats=1,
    comparable=False,
)
