"""The one registry behind /metrics, Prometheus and Graphite."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from kairos.core.placement.holds import Holds
from kairos.core.placement.queue import Queue
from kairos.core.placement.revives import Revives
from kairos.core.placement.spares import Spares
from kairos.core.ports.notices import NoticeKind
from kairos.core.ports.output import Count, Output
from kairos.core.queries import status
from kairos.core.queries.status import Activity, Use
from kairos.core.runs.pool_table import Gated, Pauses
from kairos.core.state.job_table import Job
from kairos.core.triggers import alerts
from kairos.model.errors import Unavailable
from kairos.runtime.runtime import Runtime

from .disk import Disk
from .samples import Histogram, Timer
from .turns import collect

CHRONOS = "org.apache.mesos.chronos.scheduler"

_COUNTS = {
    Count.REVIVE_REQUESTS: "Revives asked for, before they are merged.",
    Count.REVIVES: "REVIVE calls that the master took.",
    Count.SUPPRESSES: "SUPPRESS calls.",
    Count.OFFERS_RECEIVED: "Offers received.",
    Count.OFFERS_USED: "Offers that launched a task.",
    Count.OFFERS_DECLINED: "Offers declined whole.",
    Count.OFFERS_KEPT: "Spare offers kept for a while.",
    Count.OFFERS_RESCINDED: "Offers that the master took back.",
    Count.LAUNCHES: "Tasks launched.",
    Count.SLOTS_MISSED: "Slots that passed without a run.",
    Count.SLOTS_SKIPPED: "Slots and successes of parents that found an earlier run in the way.",
    Count.STRAYS: "Tasks found that Kairos had no record of.",
}
_CHRONOS_NAMES = {
    ("revive_requests", ""): f"{CHRONOS}.mesos.MesosOfferReviver.reviveOffersRequestCount",
    ("revives", ""): f"{CHRONOS}.mesos.MesosOfferReviver.reviveOffersCount",
    ("runs_queued", "normal"): f"{CHRONOS}.jobs.TaskManager.queueSize",
    ("runs_queued", "high"): f"{CHRONOS}.jobs.TaskManager.highQueueSize",
}


class Figure(NamedTuple):
    """A counter or a gauge, perhaps split by one label."""

    name: str
    meaning: str
    values: dict[str, int]  # By the label's value, or under "" if there is no label.
    label: str = ""

    def dotted(self) -> Iterator[tuple[str, int]]:
        """Under the names that /metrics and Graphite use."""
        for part, value in self.values.items():
            ours = f"kairos.{self.name}.{part}".removesuffix(".")
            yield _CHRONOS_NAMES.get((self.name, part), ours), value


class Metrics:
    def __init__(self, runtime: Runtime, disk: Disk | None = None) -> None:
        self._runtime, self._disk = runtime, disk or Disk()
        self._counts: Counter[str] = Counter()
        self._news: Counter[str] = Counter()
        self._results = [0, 0]  # Failures, then successes.
        self._by_job: dict[str, tuple[int, int]] = {}  # The same.
        self._queue_wait, self._start_delay = Histogram(), Histogram()
        self.timers: dict[str, Timer] = {}  # By Chronos's name for the route.
        runtime.listeners.append(self._listen)

    def timer(self, route: str) -> Timer:
        return self.timers.setdefault(route, Timer(monotonic()))

    def counters(self) -> list[Figure]:
        outcomes = {"success": self._results[True], "failure": self._results[False]}
        news = {each.value: self._news[each] for each in NoticeKind}
        return [
            *(
                _single(each.value, meaning, self._counts[each])
                for each, meaning in _COUNTS.items()
            ),
            Figure("results", "Successes and final failures.", outcomes, "outcome"),
            Figure("notices", "Events that owners are told of.", news, "news"),
        ]

    def histograms(self) -> list[tuple[str, str, Histogram]]:
        return [
            ("queue_wait", "From queued to launched.", self._queue_wait),
            ("start_lateness", "From a slot to its task running.", self._start_delay),
        ]

    async def gauges(self) -> list[Figure]:
        """A process that holds no state, such as a standby, has only the first few."""
        health = self._runtime.health()
        figures = [
            _single("ready", "Whether /health passes.", health.ready),
            _single("leader", "Whether this process leads.", health.role == "leader"),
            _single("store_connected", "Whether it is in reach.", self._runtime.store.connected),
            _single("store_stalled", "Whether a write is overdue.", self._runtime.stalled),
        ]
        if (free := self._disk.free) is not None:
            figures.append(_single("state_free_bytes", "Room left on the state's disk.", free))
        try:
            return figures + await self._state_gauges()
        except Unavailable:
            return figures

    def watched(self) -> Iterator[tuple[str, int, int | None] | None]:
        """Each job with an `alert`, its last success and how long that took, for `in_turns`."""
        with suppress(Unavailable):
            for name in list(self._runtime.view().of(alerts.Watches).rows):
                job = self._runtime.view().jobs.get(name)
                took = next(alerts.durations(job), None) if job else None
                yield (name, job.status.last_success, took) if job else None

    def results_by_job(self) -> Iterator[tuple[Job, int, int] | None]:
        """Successes and failures since this process started, as work for `in_turns`."""
        for name in list(self._by_job):
            try:
                job = self._runtime.view().jobs.get(name)
            except Unavailable:
                return
            if job and (results := self._by_job.get(name)):
                yield job, results[True], results[False]
            else:
                self._by_job.pop(name, None)  # Another leader deleted it.
                yield None

    async def _state_gauges(self) -> list[Figure]:
        view = self._runtime.view
        agents = list(view().agents.values())
        uses = Counter(await collect(status.use(view(), agent) for agent in agents))
        kept = list(view().jobs.kept_alive.values())
        activities = await collect((job.name, status.activity(view(), job)) for job in kept)
        unfit = set(await collect(run.job for run in list(view().runs.unfit.values())))
        unfit.update(name for name, word in activities if word is Activity.UNSATISFIABLE)
        degraded = sum(word is Activity.DEGRADED for _, word in activities)
        looping = sum(word is Activity.CRASH_LOOPING for _, word in activities)
        s = view()
        queued = {"normal": len(s.of(Queue)) - s.of(Queue).high, "high": s.of(Queue).high}
        return [
            _single("subscribed", "Whether Kairos is subscribed to Mesos.", s.link.subscribed),
            _single("suppressed", "Whether offers are suppressed.", s.of(Revives).suppressed),
            _single("jobs", "Jobs of every type.", len(s.jobs)),
            _single("jobs_crash_looping", "Jobs whose tasks keep failing.", looping),
            _single("jobs_degraded", "Jobs whose latest version was not rolled out.", degraded),
            _single("jobs_unsatisfiable", "Jobs that no agent could hold.", len(unfit)),
            Figure("runs_queued", "Runs that wait for an offer.", queued, "priority"),
            _single("runs_gated", "Runs that wait for a pool or a pause.", len(s.of(Gated))),
            _single("paused", "Whether batch work is paused.", s.of(Pauses).current is not None),
            _single(
                "agents_kept", "Agents whose spare offers are in hand.", len(s.of(Spares).kept)
            ),
            _single(
                "agents_held",
                "Agents held for a run that was passed over.",
                len(s.of(Holds).by_agent),
            ),
            _single("tasks", "Tasks on agents.", sum(map(len, s.runs.on_agent.values()))),
            Figure("agents", "Agents by use.", {use.value: uses[use] for use in Use}, "use"),
        ]

    def _listen(self, output: Output) -> None:
        for count, number in output.counts.items():
            self._counts[count] += number
        for name, succeeded, _ in output.results:
            self._results[succeeded] += 1
            failures, successes = self._by_job.get(name, (0, 0))
            self._by_job[name] = failures + (not succeeded), successes + succeeded
        for notice in output.notices:
            self._news[notice.kind] += 1
            if notice.kind is NoticeKind.DELETED:
                self._by_job.pop(notice.spec.name, None)
        if output.queue_waits:
            self._queue_wait.add(output.queue_waits)
        if output.start_delays:
            self._start_delay.add(output.start_delays)


def _single(name: str, meaning: str, value: int) -> Figure:
    return Figure(name, meaning, {"": int(value)})
