"""The way in. Events only note what has changed; `settle` then draws the consequences."""

from collections.abc import Iterable
from itertools import takewhile

from kairos.core.placement import fit
from kairos.core.ports.notices import NoticeKind
from kairos.core.runs import backoff, retries
from kairos.core.runs.reconciliation import is_current
from kairos.core.state.agent_table import Agent
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State, View
from kairos.core.state.timers import Alarm
from kairos.model.jobs.spec import JobType
from kairos.model.run import Outcome, Run, Timer

from . import batches, moves, rollouts, scaling
from .desired import Desires, RolloutKind, RolloutPhase, Rollouts
from .instances import BUDGET, Service, Services, observe

_ASK_AGAIN = 1_000


def on_edited(s: State, job: Job, *, new_task: bool, retry: bool) -> None:
    """After a job of any type was created, changed, scaled, enabled or disabled."""
    services, name = s.of(Services), job.spec.name
    service = services.by_name.get(name)
    if service is None and name not in s.jobs.kept_alive:
        return
    desires = s.of(Desires)
    if service and (new_task or not job.enabled):
        why = "A newer version took over." if job.enabled else "The job was disabled."
        rollouts.finish(s, service, RolloutPhase.CANCELLED, why)
    if not job.spec.type.kept_alive:
        if job.name in desires.rows:  # It was a service until now.
            services.forget(job)
            desires.forget(job)
        return
    service = services.track(job)
    desired = desires.put(service.desired)
    _on_warm.cancel(s, job.name)  # `minHealthy` may have changed.
    services.review(service, service.newest)
    again = new_task or (retry and bool(desired.degraded))
    if again:
        rollouts.finish(s, service, RolloutPhase.CANCELLED, "An update took over.")
        desired.try_again()
    if service.empty:
        _start_afresh(s, service)
    elif again and job.enabled:
        rollouts.update(s, service)
    observe(s, service)
    if job.spec.type is JobType.SERVICE and service.count not in (0, scaling.wanted(job)):
        desired.rebalance = True
    scaling.plan(s, service)


def stable_version(s: View, job: Job) -> int:
    desired = s.of(Desires).rows.get(job.name)
    return desired.stable if desired else 0


def degraded(s: View, job: Job) -> str:
    desired = s.of(Desires).rows.get(job.name)
    return desired.degraded if desired else ""


def on_ended(s: State, job: Job, run: Run) -> None:
    service = s.of(Services).by_name.get(run.job)
    if service is None:
        return
    rollouts.on_ended(s, service, run)
    if not job.spec.type.kept_alive:
        return
    if run.outcome is Outcome.UNSATISFIABLE:
        # An extra run that fits nowhere takes nothing from the instance, and a version that is on
        # its way out says nothing about the job.
        harmless = run.instance in service.newest or (service.updating and job.outdated(run))
        if not (harmless or job.status.unsatisfiable):
            s.jobs.edit(job).unsatisfiable = run.message
            s.jobs.count_error(job, run.message)
            s.tell(NoticeKind.UNSATISFIABLE, job, run.message, run.id)
        return
    if run.outcome in retries.FAILURES:
        s.jobs.count_error(job, run.message)
        if run.attempt + 1 >= backoff.CRASH_LOOP and not job.status.failing:
            s.jobs.edit(job).failing = True
            s.tell(NoticeKind.CRASH_LOOPING, job, run.message, run.id)
    scaling.replace(s, service, run)


def on_stable(s: State, job: Job, run: Run) -> None:
    """The run has lasted long enough for the failures before it to be forgotten."""
    s.runs.edit(run).attempt = 0
    s.runs.set_timer(run, Timer.NONE)
    s.jobs.clear_errors(job)
    service = s.of(Services).by_name[job.name]
    s.of(Services).touch(run)
    observe(s, service)
    if job.status.failing and not service.looping:
        s.jobs.edit(job).failing = False
        s.tell(NoticeKind.RECOVERED, job, "Its tasks are stable again.")


def on_agents(s: State, changed: Iterable[Agent]) -> None:
    """After these agents have appeared or changed, or others have gone."""
    services, ids = s.of(Services), [agent.id for agent in changed]
    for service in services.by_name.values():
        job, s.subject = service.job, service.job.name
        if job.name in s.jobs.aside:
            continue
        if job.spec.type is JobType.SYSTEM and ids:
            service.uncovered.update(dict.fromkeys(ids))
            services.wake(service)
        if job.status.unsatisfiable and (s.agents.trusted or s.agents.closed):
            spec = job.spec_at(service.desired.stable)
            if not fit.judge(s, spec, job.instances):
                s.jobs.edit(job).unsatisfiable = ""
                scaling.plan(s, service)
                services.wake(service)
        if (
            service.stalled
            or service.outdated
            or service.desired.resumes
            or service.desired.rebalance
        ):
            service.stalled, service.recheck = "", True
            services.wake(service)
    s.subject = ""


def on_moving(s: State, tasks: Iterable[Run]) -> None:
    """These tasks must now leave their agent, or need no longer."""
    for run in tasks:
        s.of(Services).touch(run)


def on_subscribed(s: State) -> None:
    services = s.of(Services)
    services.subscribed_at = s.now
    for service in services.by_name.values():
        batches.on_subscribed(s, service)
        services.wake(service)


def on_start(s: State) -> None:
    """At a start. All that the reconciler was in the middle of follows from the runs."""
    services, desires = s.of(Services), s.of(Desires)
    running = {
        name: rollout
        for name, rollout in s.of(Rollouts).rows.items()
        if rollout.phase is RolloutPhase.RUNNING
    }
    for job in map(s.jobs.__getitem__, {**s.jobs.kept_alive, **running}):
        service, s.subject = rollouts.follow(s, job), job.name
        if job.name in desires.rows:
            service.desired = desires.rows[job.name]
        elif job.spec.type.kept_alive:
            _infer(s, service)
        if rollout := running.get(job.name):
            rollouts.resume(s, service, rollout)
            if not service.batch and rollout.replaced:
                service.rested = min(rollout.deadline, s.now + rollout.batch_wait)
        service.batch.update(dict.fromkeys(service.previous))
        service.moving = bool(service.batch)
        # When a task turned healthy is not stored, so one that may be new warms up again.
        for instance, run in service.newest.items():
            if instance in service.batch or s.now - run.started < service.min_healthy:
                service.unready[instance] = None
        observe(s, service)
        if job.spec.type.kept_alive and job.name not in s.jobs.aside:
            scaling.plan(s, service)
        services.wake(service)


def begin_step(s: State) -> None:
    services = s.of(Services)
    services.budget = BUDGET
    if services.postponed:
        # The first to be postponed is the one that spent the budget, so the others have their turn
        # before it.
        served, *waiting = services.postponed.items()
        services.awake.update([*waiting, served])
        services.postponed = {}
    if services.heard:
        services.awake.update(services.heard)
        services.heard = {}


def settle(s: State) -> None:
    """Returns early if it ends runs, so that the caller can first draw their consequences."""
    services = s.of(Services)
    while services.awake and not s.runs.ended:
        name, service = services.awake.popitem(last=False)
        s.subject = name
        observe(s, service)
        if name in s.jobs.aside:
            continue
        if services.budget > 0:
            services.budget -= _reconcile(s, service, services.budget)
        if services.budget <= 0 and name in services.by_name:
            services.postponed[name] = service


def _reconcile(s: State, service: Service, budget: int) -> int:
    """Each part acts only on what is observed. If it changes anything, we are woken again."""
    done, empty = 0, service.empty
    if empty and not service.progress:
        _start_afresh(s, service)
    if service.missing or service.surplus or service.uncovered:
        done = scaling.carry_out(s, service, budget)
    if done:
        return done
    while service.unattended and done < budget:
        done += moves.attend(s, service, service.unattended.popitem()[0])
    if service.warming and _on_warm.due(s, service.desired.job) is None:
        since = next(iter(service.warming.values()))
        _on_warm.set(s, since + service.min_healthy, service.job.name)
    if done or not (s.link.subscribed or empty):
        return done
    if service.progress is None:
        _consider_target(s, service)
    rolling, desired = service.progress, service.desired
    if not (rolling or service.moving or service.leaving or desired.reverting or desired.rebalance):
        return 0
    done = batches.advance(s, service, budget)
    if done:
        s.of(Services).wake(service)
    return done


def _consider_target(s: State, service: Service) -> None:
    job, desired = service.job, service.desired
    if job.status.failing and not service.looping:  # Those instances were removed or reverted.
        s.jobs.edit(job).failing = False
    unproven = desired.stable < job.status.task_version
    if desired.degraded or service.outdated:
        came_up = not (service.outdated or service.unready or service.empty)
        if (
            (service.recheck or came_up)
            and (desired.resumes or not desired.degraded)
            and _can_update(s, service)
        ):
            rollouts.update(s, service)
        service.recheck = False
    elif unproven and not (service.unready or service.warming) and service.count:
        s.of(Desires).edit(desired).stable = job.version


def _start_afresh(s: State, service: Service) -> None:
    """With no task to protect, nobody expects an older version to start before the latest."""
    job, desired = service.job, service.desired
    if not desired.degraded and job.spec_at(desired.stable) is not job.spec:
        s.of(Desires).edit(desired).stable = 0


def _can_update(s: State, service: Service) -> bool:
    """Whether a rollout would now get further, or would at least find out that it is blocked."""
    job, blocked = service.job, bool(service.desired.degraded)
    # A list that has closed does not show that what blocked it has gone.
    sure = s.agents.trusted or (s.agents.closed and not (blocked and service.outdated))
    if not sure or (blocked and rollouts.misfit(s, service)):
        return False
    for run in map(service.newest.__getitem__, service.outdated):
        # A rollout would not wait for a system job's run that has yet to find room.
        if not run.stop and (run.launched or job.spec.type is JobType.SERVICE):
            why, blamed = rollouts.obstacle(s, job, RolloutKind.UPDATE, run)
            if not why or (blamed and not blocked):
                return True
    return not service.outdated


def _infer(s: State, service: Service) -> None:
    """Format 1 has no `Desired`. Its tasks stay as they are, so a failed update is not reverted."""
    job, rollout = service.job, rollouts.latest(s, service.job)
    desired = s.of(Desires).put(service.desired)
    desired.stable = rollouts.working_version(s, service)
    stopped = rollout and rollout.phase in (RolloutPhase.FAILED, RolloutPhase.CANCELLED)
    mixed = any(map(job.outdated, job.runs.values()))
    if rollout and stopped and mixed and rollout.version >= job.status.task_version:
        desired.degraded = f"The rollout of version {job.version} stopped. {rollout.message}"


@Alarm
def _on_warm(s: State, name: str) -> None:
    services = s.of(Services)
    service = services.by_name.get(name)
    if service is None:
        return
    warming, latest = service.warming, s.now - service.min_healthy
    for instance in list(takewhile(lambda each: warming[each] <= latest, warming)):
        del warming[instance]
        if not is_current(s, service.newest[instance]):
            warming[instance] = latest + _ASK_AGAIN
        elif instance in service.batch or instance in service.previous:
            service.unattended[instance] = None
    if not warming:
        warming.clear()  # To free its memory.
    services.wake(service)
