"""Every feature through every interface, on each store, small and large."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from statistics import median

import zookeeper_lab
from mesos_lab import Cluster

from . import sharing
from .figures import STALL, Figures
from .interfaces import Action, every_interface
from .measurement import Absent, Measurement, Setup, Work, Wrong, expect, progress, until
from .prober import INTERVAL, Prober, probing
from .scale import AGENTS, JOBS, RACKS, meet_agents, plain
from .subject import REVIVE_INTERVAL, Subject, expect_finished, job, kairos, master_metric, mesos

SYSTEM_JOBS = 5


class Stopwatch:
    """Goes on after a feature fails."""

    def __init__(self, prober: Prober, setup: Setup) -> None:
        self._prober, self._setup = prober, setup
        self._spans: dict[str, list[tuple[float, float]]] = {}

    def time(self, name: str, action: Action, times: int = 1) -> None:
        """An action may return when its work ended, if it had to wait longer to be sure."""
        spans = []
        try:
            for _ in range(times):
                began, ended = time.time(), action()
                spans.append((began, ended if isinstance(ended, float) else time.time()))
                if spans[-1][1] - began > 1:
                    break
        except Exception as error:
            self._setup.failures.append(f"{name}: {type(error).__name__}: {error}")
            progress(self._setup.failures[-1])
        else:
            self._spans[name] = spans

    def figures(self, through: float) -> Figures:
        reads, figures = self._prober.reads(through), {}
        for name, spans in self._spans.items():
            began, ended = spans[0][0], spans[-1][1] + INTERVAL  # So that there is at least one.
            stalls = [r.answered - r.sent for r in reads if r.sent < ended and r.answered > began]
            figures[name] = median(end - start for start, end in spans) * 1000
            figures[name + STALL] = max(stalls, default=0) * 1000
        return figures


def running(subject: Subject, tasks: int) -> float:
    return until(lambda: subject.live("running") == tasks, f"{tasks} running tasks", 0.1)


def filling(subject: Subject, jobs: int, agents: int) -> Iterator[tuple[str, Action]]:
    """Waits between the steps, so that none is timed waiting for a revive."""
    children = [Work(f"child-{n:06}")._asdict() | {"parents": ["root"]} for n in range(jobs // 10)]
    systems = [
        Work(f"system-{n}", "sleep 100000")._asdict() | {"type": "system"}
        for n in range(SYSTEM_JOBS)
    ]

    def fan_out() -> float:
        subject.call("MarkSuccess", name="root")
        return subject.finish(len(children))

    def on_every_agent(first: int, stop: int) -> float:
        subject.submit(systems[first:stop])
        return running(subject, stop * agents)

    yield "Submit all jobs", partial(subject.submit, [plain(n) for n in range(jobs)])
    yield "Submit a graph of dependents", partial(subject.submit, [job(Work("root")), *children])
    time.sleep(REVIVE_INTERVAL)
    yield "Run the dependents", fan_out
    time.sleep(REVIVE_INTERVAL)
    yield "Start a system job on every agent", partial(on_every_agent, 0, 1)
    time.sleep(REVIVE_INTERVAL)
    yield "Start four more system jobs", partial(on_every_agent, 1, SYSTEM_JOBS)
    subject.submit([job(Work("too-large", cpus=1000))])
    yield "Queue a run that fits no agent", partial(subject.call, "RunJob", name="too-large")


def emptying(subject: Subject, cluster: Cluster, agents: int) -> Iterator[tuple[str, Action]]:
    tasks = SYSTEM_JOBS * agents
    updates_sent = partial(master_metric, cluster, "/events/update")

    def reconcile(before: float) -> float:
        until(lambda: updates_sent() >= before + tasks, "the master's answers", 0.2)
        return subject.settle()

    def delete_system_job() -> float:
        subject.call("DeleteJob", name="system-0")
        until(lambda: master_metric(cluster, "/terminal/task_killed") == agents, "the kills", 0.2)
        return running(subject, tasks - agents)

    def restart() -> None:
        subject.boot()

    yield "Stop", subject.stop
    before = updates_sent()
    yield "Start again, to ready", restart
    yield "Then reconcile every task", partial(reconcile, before)
    expect("tasks running, by the master", master_metric(cluster, "master/tasks_running"), tasks)
    yield "Delete a system job, until its tasks are killed", delete_system_job
    yield "Delete the dependents' parent", partial(subject.call, "DeleteJob", name="root")


def tour(setup: Setup, *, share: float, zookeeper: bool) -> Figures:
    if zookeeper and (reason := zookeeper_lab.missing()):
        raise Absent(reason)
    jobs, agents = setup.scaled(round(JOBS * share), 10), setup.scaled(round(AGENTS * share), RACKS)
    with ExitStack() as stack:
        store = stack.enter_context(zookeeper_lab.ZooKeeper()) if zookeeper else None
        cluster = stack.enter_context(mesos(agents))
        flags: tuple[str, ...] = ("--zk_hosts", store.address) if store else ()
        flags += () if setup.checkout else sharing.flags(setup)
        subject = stack.enter_context(kairos(setup, cluster, *flags))
        meet_agents(subject, agents)
        prober = stack.enter_context(probing(subject.port, "/ping", setup.folder / "pings"))
        watch = Stopwatch(prober, setup)
        try:
            for name, action in filling(subject, jobs, agents):
                progress(f"  {name}")
                watch.time(name, action)
            expect_finished(cluster, jobs // 10)
            subject.settle()
            host = subject.call("ListAgents", pageSize=1)["agents"][0]["hostname"]
            with every_interface(subject, plain(jobs - 1)["name"], host) as actions:
                for name, action in actions.items():
                    watch.time(name, action, times=3)
            for name, action in emptying(subject, cluster, agents):
                progress(f"  {name}")
                watch.time(name, action)
            if not setup.checkout:  # An older Kairos may have none of these.
                for name, action, times in sharing.tour(subject, jobs, agents):
                    watch.time(name, action, times)
        except (Wrong, OSError) as error:
            setup.failures.append(f"the rest was not tried: {error}")
            return watch.figures(through=0)  # Kairos may be down.
        return watch.figures(through=time.time())


WIDE = Measurement(
    "wide",
    "Large is 100,000 jobs, 10,000 dependents of one job, and five system jobs on each of 10,000 "
    "phantom agents (50,000 tasks); small is a hundredth of that. A request, command or page is "
    "the median of three, or of fewer if one takes over a second, and its answer is checked. "
    "Another process asks for /ping every 10 ms, and the stall is its longest wait meanwhile. "
    "Reconciling lasts until the master has answered for every task and Kairos is quiet. "
    + sharing.METHOD,
    {
        f"{store}-{size}": partial(tour, share=share, zookeeper=store == "ZooKeeper")
        for size, share in (("small", 0.01), ("large", 1))
        for store in ("SQLite", "ZooKeeper")
    },
    rows=(),
    minutes=4,
    repeats=1,
    by_default=False,
)
