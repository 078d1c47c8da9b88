"""A job's runs by instance, sorted into what the reconciler asks about.

Whatever happens to a run marks its instance as changed, and only changed instances are looked at
again. So an event costs the same in a service of 50,000 instances as in one of five.
"""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from kairos.core.placement.revives import Revives
from kairos.core.placement.spread import Spread
from kairos.core.runs.backoff import CRASH_LOOP
from kairos.core.state.job_table import Job
from kairos.core.state.parts import RunIndex
from kairos.core.state.tables import State, View
from kairos.model.jobs.spec import JobType
from kairos.model.run import PLACED, WAITING, Run, Stop

from .desired import Desired, Rollout, RolloutKind, Rollouts

BUDGET = 500  # Starts and stops in one step, so that a large service cannot stall the API.
WHOLE_JOB = "*"  # The instance of a system job that has no agent yet.

Instances = dict[str, None]  # A set that keeps its order, so that decisions can be repeated.


@dataclass(slots=True, eq=False)
class Progress:
    """A rollout that is under way. Each instance that it is about is in one of the three."""

    rollout: Rollout
    found: set[str]  # The ids of the tasks that a restart is to replace.
    remaining: Instances = field(default_factory=dict)
    replaced: Instances = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # With the reason.
    finished: int = 0  # Batch runs that were replaced, and have ended since.
    spoilt: str = ""  # Why it cannot end as done.
    fell_back: str = ""  # That some task was stopped first, though its order is start-first.
    extending: bool = False  # No old task could try the target, so every agent it suits now does.
    updating: bool = field(init=False)  # Or else it is a restart.

    def __post_init__(self) -> None:
        self.updating = self.rollout.kind is RolloutKind.UPDATE


@dataclass(slots=True, eq=False)
class Service:
    """A service or system job. A batch job has one too, but only while it is being restarted."""

    job: Job
    desired: Desired
    newest: dict[str, Run] = field(default_factory=dict)  # Every instance's.
    previous: dict[str, Run] = field(default_factory=dict)  # The run that the newest is to replace.
    retiring: Instances = field(default_factory=dict)  # Unwanted, but their tasks have yet to end.
    changed: Instances = field(default_factory=dict)

    # `observe` keeps these, going by each instance's newest run.
    unready: Instances = field(default_factory=dict)  # Not serving.
    warming: OrderedDict[str, int] = field(default_factory=OrderedDict)  # Not steady: since when.
    unhealthy: Instances = field(default_factory=dict)
    looping: Instances = field(default_factory=dict)  # It has failed again and again.
    outdated: Instances = field(default_factory=dict)  # Either run is not the target's.
    leaving: Instances = field(default_factory=dict)  # Its agent is being vacated.

    # What the reconciler is in the middle of.
    unattended: Instances = field(default_factory=dict)  # Observed, but not yet acted on.
    missing: Iterator[str] | None = None  # Instances to create, for as long as there are too few.
    surplus: list[str] = field(default_factory=list)  # To remove if too many. Last first.
    uncovered: Instances = field(default_factory=dict)  # Agents that a system job must look at.
    progress: Progress | None = None
    batch: Instances = field(default_factory=dict)
    moving: bool = False  # A batch has begun, and its end has yet to be noticed.
    picked: list[str] = field(default_factory=list)  # For this batch, and yet to begin. Last first.
    quota: int = 0  # How many of those may.
    rested: int = 0  # When the wait after the last batch ends.
    stalled: str = ""  # Why the last try to begin a batch began nothing.
    recheck: bool = False  # Something has changed that may let an outdated task be updated.
    crowding: str = ""  # The id of a run that is to leave the fullest group.

    @property
    def count(self) -> int:
        return len(self.newest) - len(self.retiring)

    @property
    def empty(self) -> bool:
        return self.count == (WHOLE_JOB in self.newest)

    @property
    def updating(self) -> bool:
        return self.progress is not None and self.progress.updating

    @property
    def serving(self) -> int:
        covered = (
            each in self.unready and self.job.serves(run) for each, run in self.previous.items()
        )
        return self.count - len(self.unready) + sum(covered)

    @property
    def min_healthy(self) -> int:
        spec = self.job.spec
        return spec.fields.update.min_healthy if spec.type.kept_alive else 0

    def steady(self, instance: str) -> bool:
        return instance not in self.unready and instance not in self.warming

    def runs_of(self, instance: str) -> list[Run]:
        """Oldest first."""
        if instance in self.previous:
            return [self.previous[instance], self.newest[instance]]
        return [self.newest[instance]] if instance in self.newest else []

    def is_old(self, run: Run) -> bool:
        """Whether the rollout under way is to replace it."""
        progress = self.progress
        if progress is None or run.instance == WHOLE_JOB:
            return False
        if progress.updating:
            return self.job.outdated(run)
        return run.id in progress.found and run.phase in PLACED and not run.reported


def must_leave(s: View, job: Job, run: Run) -> bool:
    cordon = s.agents.cordons.get(run.hostname)
    if not ((cordon and cordon.drain_by) or run.agent_id in s.agents.vacating):
        return False
    return job.spec.type is JobType.SERVICE and run.phase in PLACED


class Services(RunIndex):
    phases = WAITING | PLACED

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.by_name: dict[str, Service] = {}
        # To be reconciled, in this order, once the present event is over.
        self.awake: OrderedDict[str, Service] = OrderedDict()
        self.heard: dict[str, Service] = {}  # To be reconciled in the next step.
        self.postponed: dict[str, Service] = {}  # Those too, as the budget ran out.
        self.rolling: dict[str, Service] = {}
        self.budget = BUDGET  # What is left of it.
        self.subscribed_at = 0

    def track(self, job: Job) -> Service:
        service = self.by_name.get(job.name)
        if service is None:
            service = self.by_name[job.name] = Service(job, Desired(job.name))
        return service

    def entered(self, job: Job, run: Run) -> None:
        service = self.by_name.get(run.job)
        if service is None:
            if run.job not in self._s.jobs.kept_alive:
                return
            service = self.track(job)
        instance = run.instance
        other = service.newest.setdefault(instance, run)
        if other is not run:
            assert instance not in service.previous, f"{run.id} would be a third copy"
            older = other.serial < run.serial
            service.previous[instance] = other if older else run
            service.newest[instance] = run if older else other
        self._mark(service, instance)

    def left(self, job: Job, run: Run) -> None:
        if (service := self.by_name.get(run.job)) is None:
            return
        instance = run.instance
        previous = service.previous.pop(instance, None)
        if previous is None:
            del service.newest[instance]
        elif previous is not run:
            service.newest[instance] = previous
            if job.serves(previous):  # It has all along, so it need not warm up again.
                service.unready.pop(instance, None)
        self._mark(service, instance)

    def touch(self, run: Run) -> None:
        """After a change that `entered` and `left` do not hear of, such as in its health."""
        service = self.by_name.get(run.job)
        if service and run.id in service.job.runs:
            self._mark(service, run.instance)

    stopping = touch

    def heard_of(self, run: Run) -> None:
        """After a live task's status update. They come in bursts, which one step can share."""
        if service := self.by_name.get(run.job):
            service.changed[run.instance] = None
            self.heard[run.job] = service

    def set_progress(self, service: Service, progress: Progress | None) -> None:
        name, expecting = service.job.name, self._s.of(Revives).expecting
        service.progress = progress
        if progress:
            self.rolling[name] = service
            expecting.add(name)  # So that freed room is offered without a revive.
        else:
            self.rolling.pop(name, None)
            expecting.discard(name)

    def wake(self, service: Service) -> None:
        self.awake[service.desired.job] = service

    def review(self, service: Service, instances: Iterable[str]) -> None:
        """After a change in what is wanted, which bears on these."""
        service.changed.update(dict.fromkeys(instances))
        service.stalled = ""
        self.wake(service)

    def forget(self, job: Job) -> None:
        if service := self.by_name.get(job.name):
            self.set_progress(service, None)
        for index in (self.by_name, self.awake, self.heard, self.postponed):
            index.pop(job.name, None)
        if not self.by_name:  # Steps renew it only while there are services.
            self.budget = BUDGET

    def shift(self, by: int) -> None:
        self.subscribed_at += by
        for service in self.by_name.values():
            service.rested += by
            for instance in service.warming:
                service.warming[instance] += by

    def _mark(self, service: Service, instance: str) -> None:
        run = service.newest.get(instance)
        if (
            run
            and run.stop
            and run.stop is service.previous.get(instance, run).stop is Stop.UNWANTED
        ):
            service.retiring[instance] = None
        else:
            service.retiring.pop(instance, None)
        service.changed[instance] = None
        self.awake[service.desired.job] = service


def observe(s: State, service: Service) -> None:
    """Sorts the changed instances anew."""
    if not service.changed:
        return
    changed, service.changed = service.changed, {}
    job, unready, progress = service.job, service.unready, service.progress
    target, min_healthy = job.status.task_version, service.min_healthy
    spread, kept_alive = s.of(Spread), job.spec.type.kept_alive
    vacating = s.agents.cordons or s.agents.vacating
    # With one version and no move under way there is nothing to attend to, which is the usual case.
    calm = not (service.batch or service.previous) and not 0 < service.desired.stable < target
    for instance in changed:
        run, previous = service.newest.get(instance), service.previous.get(instance)
        if previous:
            spread.set_outgoing(previous, bool(previous.stop or not (run and run.stop)))
        if run and run.launched and kept_alive and (run.stop or run.id in spread.outgoing):
            spread.set_outgoing(run, bool(run.stop))
        if run is None or instance in service.retiring:
            _drop(service, instance)
            continue
        if not job.serves(run):
            unready[instance] = None
            service.warming.pop(instance, None)
        elif instance in unready:
            del unready[instance]
            if min_healthy:
                service.warming[instance] = s.now
        if run.healthy is False or service.unhealthy:
            _file(service.unhealthy, instance, run.healthy is False and not run.stop)
        if run.attempt or service.looping:
            _file(service.looping, instance, run.attempt >= CRASH_LOOP)
        if vacating or service.leaving:
            _file(service.leaving, instance, not run.stop and must_leave(s, job, run))
        if run.version < target or previous or instance in service.outdated:
            outdated = job.outdated(run) and instance != WHOLE_JOB
            if previous and not previous.stop:
                outdated = outdated or job.outdated(previous)
            _file(service.outdated, instance, outdated)
            service.recheck |= outdated
        # A later launch may share a millisecond with the last that a restart found, or follow a
        # step back of the clock.
        restart = progress and not progress.updating and run.id not in progress.found
        if progress and restart and progress.rollout.found(run):
            s.of(Rollouts).edit(progress.rollout).spared += (run.serial,)
        # One that is moving stays among the remaining, until `moves` ends its move.
        if progress and not (instance in service.batch and instance in progress.remaining):
            count(service, progress, instance)
        if run.version < target or not calm:
            moving = previous or instance in service.batch
            if (moving and not run.stop) or not run.launched:
                service.unattended[instance] = None
    if not unready:
        unready.clear()  # A dict keeps its memory until it is cleared.


def count(service: Service, progress: Progress, instance: str) -> None:
    """An instance is replaced once its old task is stopping and, if it is moving, it is steady."""
    run, previous = service.newest[instance], service.previous.get(instance)
    if service.is_old(run) or (previous and not previous.stop and service.is_old(previous)):
        # It may have been replaced, if an agent was then lost and the stable version came back.
        progress.replaced.pop(instance, None)
        if instance not in progress.skipped:
            progress.remaining[instance] = None
    elif instance in progress.skipped or (
        instance in progress.remaining and instance not in service.batch
    ):
        progress.skipped.pop(instance, None)
        progress.remaining.pop(instance, None)
        progress.replaced[instance] = None


def _drop(service: Service, instance: str) -> None:
    for index in (
        service.unready,
        service.warming,
        service.unhealthy,
        service.looping,
        service.outdated,
        service.leaving,
        service.batch,
        service.unattended,
    ):
        index.pop(instance, None)
    if progress := service.progress:
        progress.remaining.pop(instance, None)
        progress.skipped.pop(instance, None)
        if instance in progress.replaced:
            del progress.replaced[instance]
            progress.finished += not service.job.spec.type.kept_alive


def _file(index: Instances, instance: str, belongs: bool) -> None:
    if belongs:
        index[instance] = None
    else:
        index.pop(instance, None)
