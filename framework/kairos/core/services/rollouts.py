"""Begins and ends rollouts, and draws from their outcome what the job should now run."""

from itertools import islice

from kairos.core.placement import filters, fit
from kairos.core.placement.homes import Homes
from kairos.core.ports.notices import NoticeKind
from kairos.core.runs import admission, retries
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State, View
from kairos.model.errors import NotNow
from kairos.model.jobs.batches import batch_size
from kairos.model.jobs.spec import JobType
from kairos.model.resources import Size
from kairos.model.run import PLACED, WAITING, Outcome, Phase, Run, Stop

from . import scaling
from .desired import Desires, Rollout, RolloutKind, RolloutPhase, Rollouts
from .instances import Progress, Service, Services, observe

DEFAULT_TIMEOUT = 300_000
MAX_NOTES = 50


def latest(s: View, job: Job) -> Rollout | None:
    return s.of(Rollouts).rows.get(job.name)


def restart(s: State, job: Job, *, reschedule: bool, size: str, wait: int, timeout: int) -> Rollout:
    if reschedule and job.spec.type is JobType.SYSBATCH:
        raise NotNow("A sysbatch job cannot be rescheduled: each task belongs to its agent.")
    if job.name in s.of(Services).rolling:
        raise NotNow(
            f"Job '{job.name}' already has a rollout under way. Wait for it, or cancel it."
        )
    if not job.enabled:
        raise NotNow(f"Job '{job.name}' is disabled, so its tasks would not come back.")
    kind = RolloutKind.RESCHEDULE if reschedule else RolloutKind.RESTART
    return _begin(s, follow(s, job), kind, batch_size(size, max(1, job.placed)), wait, timeout)


def update(s: State, service: Service) -> None:
    desired, policy = s.of(Desires).edit(service.desired), service.job.spec.fields.update
    desired.try_again()
    desired.stable = desired.stable or working_version(s, service)
    size = batch_size(policy.batch_size, max(1, service.count))
    _begin(s, service, RolloutKind.UPDATE, size, policy.batch_wait, policy.timeout)


def cancel(s: State, job: Job) -> Rollout:
    service = s.of(Services).rolling.get(job.name)
    if not (service and service.progress):
        raise NotNow(f"Job '{job.name}' has no rollout under way.")
    rollout = service.progress.rollout
    give_up(s, service, RolloutPhase.CANCELLED, "An operator cancelled it.")
    return rollout


def follow(s: State, job: Job) -> Service:
    """Batch runs are sorted into instances only for the length of a restart."""
    services = s.of(Services)
    if job.name not in services.by_name:
        services.track(job)
        for run in job.runs.values():
            services.entered(job, run)
    return services.by_name[job.name]


def working_version(s: View, service: Service) -> int:
    """For a job whose instances were never all steady: the newest earlier version that works."""
    job = service.job
    working = (
        run.version
        for run in job.runs.values()
        if job.outdated(run) and job.serves(run)
        if not run.attempt or s.now - run.started >= service.min_healthy
    )
    return max(working, default=0)


def is_tried(job: Job) -> bool:
    """Whether some task that is to stay runs the target."""
    tasks = (run for run in job.runs.values() if run.phase in PLACED and not run.stop)
    return not all(map(job.outdated, tasks))


def has_left_agents(s: View, service: Service) -> bool:
    """Whether a system job's stable version would have somewhere to return to."""
    agents = s.of(Homes).usable(service.job.spec_at(service.desired.stable).shape)
    return any(each.id not in service.newest or each.id in service.retiring for each in agents)


def misfit(s: View, service: Service) -> str:
    """Why no agent could take the target, as far as the list of agents proves it."""
    job = service.job
    if found := fit.judge(s, job.spec, job.instances):
        return found.message
    if not s.agents.trusted or s.of(Homes).has_home(job.spec.shape):
        return ""
    # A system job with tasks on ineligible agents alone has none to lose: they are all skipped.
    agents = filter(None, (s.agents.get(run.agent_id) for run in job.runs.values()))
    harmless = job.spec.type is JobType.SYSTEM and all(map(s.agents.barred, agents))
    harmless = harmless and not has_left_agents(s, service)
    return "" if harmless else "No agent that suits it is eligible."


def obstacle(s: View, job: Job, kind: RolloutKind, run: Run) -> tuple[str, bool]:
    """Why the task is left as it is, if so, and whether the new version is to blame."""
    updating = kind is RolloutKind.UPDATE
    spec = job.spec if updating else job.spec_of(run)
    if run.phase not in PLACED or run.stop:
        return "", False
    if not job.enabled:
        return "the job is disabled", False
    if updating and spec.type is JobType.SERVICE:
        return "", False
    agent = s.agents.get(run.agent_id)
    if run.phase is Phase.UNREACHABLE or (agent is None and s.agents.whole):
        return "the agent is unreachable", False
    if kind is RolloutKind.RESCHEDULE and not spec.type.on_every_agent:
        homeless = s.agents.trusted and not s.of(Homes).has_home(spec.shape)
        return "no eligible agent could take its replacement" if homeless else "", False
    if agent is None:
        return "the agent is ineligible" if run.hostname in s.agents.cordons else "", False
    if s.agents.barred(agent) or not updating:
        return filters.obstacle(s, agent, spec.shape), False
    if not spec.shape.admits(agent.attributes):
        return "", False  # It is stopped for good.
    room = agent.total and agent.total.plus(Size(*run.size)).minus(s.runs.used(agent.id))
    if not filters.could_hold(agent, spec.shape) or (room and not room.holds(spec.shape.size)):
        return "the agent has no room for the new version", True
    return "", False


def on_ended(s: State, service: Service, run: Run) -> None:
    """Comes before the run is replaced, since a failed update changes what replaces it."""
    job, progress = service.job, service.progress
    if progress is None:
        return
    # A lost task says nothing about its version: agents do get lost.
    bad = run.outcome in retries.FAILURES and run.outcome is not Outcome.LOST
    if not (bad or run.outcome is Outcome.UNSATISFIABLE):
        return
    if progress.updating:
        # While stragglers catch up with a proven version, one crash of another task is no verdict.
        stable = service.desired.stable
        proven = stable and job.spec_at(stable) is job.spec
        bystander = proven and run.serial < progress.rollout.serial and not run.attempt
        ours = not (bystander or job.outdated(run))
    else:
        taken = run.instance in service.batch
        taken |= job.spec.type.kept_alive and run.instance in progress.replaced
        ours = taken and run.serial > progress.rollout.serial
    if ours:
        where = f" on {run.hostname}" if run.hostname else ""
        phase = RolloutPhase.FAILED if bad else RolloutPhase.BLOCKED
        give_up(s, service, phase, f"A replacement failed{where}: {run.message}")


def succeed(s: State, service: Service) -> None:
    job, progress = service.job, service.progress
    assert progress
    finish(s, service, RolloutPhase.DONE, progress.fell_back)
    if not progress.updating:
        return
    if job.status.unsatisfiable:  # That was said of the old version.
        s.jobs.edit(job).unsatisfiable = ""
    desired = s.of(Desires).edit(service.desired)
    if is_tried(job):
        desired.stable, desired.rebalance = job.version, True
        if job.status.errors_since_last_success:
            s.jobs.clear_errors(job)
        if job.status.failing:
            s.jobs.edit(job).failing = False
            s.tell(NoticeKind.RECOVERED, job, f"Version {job.version} is healthy.")
        return
    # No agent in use could try the target. The old version goes on only for the tasks that were
    # skipped, and not if it would come back to agents that the target does not suit.
    old = job.spec_at(desired.stable)
    tasks = any(run.phase in PLACED and not run.stop for run in job.runs.values())
    if old is not job.spec and not (tasks and old.shape.constraints == job.spec.shape.constraints):
        desired.stable = 0


def give_up(
    s: State, service: Service, phase: RolloutPhase, message: str, *, resumes: bool = False
) -> None:
    job, progress = service.job, service.progress
    assert progress
    finish(s, service, phase, message)
    if progress.updating:
        desired, failed = s.of(Desires).edit(service.desired), phase is RolloutPhase.FAILED
        desired.degraded = f"The rollout of version {job.version} {_ENDINGS[phase]}. {message}"
        desired.resumes = resumes
        desired.reverting = failed and job.spec.fields.update.revert and bool(desired.stable)
    if phase is not RolloutPhase.CANCELLED:
        s.tell(NoticeKind.ROLLOUT_FAILED, job, message)


_ENDINGS = {
    RolloutPhase.FAILED: "failed",
    RolloutPhase.BLOCKED: "is blocked",
    RolloutPhase.CANCELLED: "was cancelled",
}


def finish(s: State, service: Service, phase: RolloutPhase, message: str) -> None:
    progress, job, services = service.progress, service.job, s.of(Services)
    if progress is None:
        return
    rollout = s.of(Rollouts).edit(progress.rollout)
    record(s, progress)
    cancelled = phase is RolloutPhase.CANCELLED
    rollout.replaced += sum(
        _as_good_as_replaced(service, rollout, each, cancelled)
        for each in service.batch
        if each in progress.remaining
    )
    rollout.phase, rollout.message, rollout.ended, rollout.deadline = phase, message, s.now, 0
    # An instance must not stay down for want of room on the agent it came from.
    for run in [run for each in service.batch for run in service.runs_of(each)]:
        if run.stop is Stop.RESTART:
            s.runs.set_stop(run, Stop.RESCHEDULE)
        if run.pin and not job.spec.type.on_every_agent:
            if run.phase in WAITING:
                admission.unpin(s, job, run)
            else:
                s.runs.edit(run).pin = ""
    service.picked, service.rested = [], 0
    service.batch = dict.fromkeys(each for each in service.batch if each in service.previous)
    service.moving = bool(service.batch)
    services.set_progress(service, None)
    if job.spec.type.kept_alive:
        # Its end changes nothing for a lone task that serves on the target.
        services.review(service, [*service.unready, *service.outdated, *service.previous])
        scaling.plan(s, service)  # The version that now counts may fit where the other did not.
    else:
        services.forget(job)


def record(s: State, progress: Progress) -> None:
    """Keeps the stored counts true."""
    rollout, skipped = progress.rollout, len(progress.skipped)
    replaced = len(progress.replaced) + progress.finished
    counts = replaced + skipped + len(progress.remaining), replaced, skipped
    if skipped != rollout.skipped:
        rollout.notes = tuple(islice(progress.skipped.values(), MAX_NOTES))
    if counts != (rollout.total, rollout.replaced, rollout.skipped):
        rollout.total, rollout.replaced, rollout.skipped = counts
        s.of(Rollouts).edit(rollout)


def resume(s: State, service: Service, rollout: Rollout) -> None:
    """At a start. Whichever instances have had a new run since the batch began are in it."""
    progress = Progress(rollout, _found(service.job, rollout))
    s.of(Services).set_progress(service, progress)
    for instance, run in service.newest.items():
        fresh = run.serial > rollout.serial and run.serial != run.origin and not service.is_old(run)
        if instance in service.retiring:
            continue
        if fresh and (run.serial > rollout.batch_from or instance in service.previous):
            service.batch[instance] = progress.remaining[instance] = None
        elif fresh:
            progress.replaced[instance] = None
        elif run.stop and service.is_old(run):
            service.batch[instance] = None
    if not service.job.spec.type.kept_alive:
        back = sum(service.newest[each].phase is Phase.RUNNING for each in progress.remaining)
        progress.finished = max(0, rollout.replaced - len(progress.replaced) - back)


def _begin(
    s: State, service: Service, kind: RolloutKind, size: int, wait: int, timeout: int
) -> Rollout:
    job, services = service.job, s.of(Services)
    rollout = Rollout(job.name, s.next_serial(), kind, job.version, s.now, 0, size, wait, timeout)
    rollout.batch_from, rollout.deadline = rollout.serial, s.now + timeout
    rollout.last_launch = max((run.launched for run in job.runs.values()), default=0)
    progress = Progress(s.of(Rollouts).put(rollout), _found(job, rollout))
    service.batch, service.picked, service.rested, service.crowding = {}, [], 0, ""
    service.moving = False
    services.set_progress(service, progress)
    services.review(service, service.newest)
    observe(s, service)
    record(s, progress)
    return rollout


def _found(job: Job, rollout: Rollout) -> set[str]:
    """The tasks that a restart is to replace. Runs that were waiting when it began are spared."""
    if rollout.kind is RolloutKind.UPDATE:
        return set()
    return {run.id for run in job.runs.values() if rollout.found(run)}


def _as_good_as_replaced(
    service: Service, rollout: Rollout, instance: str, cancelled: bool
) -> bool:
    """For an instance that was in the middle of its move when the rollout ended."""
    runs = service.runs_of(instance)
    if not runs or any(service.is_old(run) and not run.stop for run in runs):
        return False
    if not cancelled:
        return service.job.serves(runs[-1])
    # Any task that follows a restarted one is new. Only one that is launched stays updated.
    new = runs[-1].phase in PLACED and not runs[-1].stop
    return new or rollout.kind is not RolloutKind.UPDATE
