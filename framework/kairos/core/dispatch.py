"""Which concerns hear of each thing that happens. Only this module knows them all."""

from collections.abc import Callable
from typing import Any

from kairos.model.run import PLACED, Phase, Run, Stop, Timer

from .agents import eligibility, inventory
from .jobs import takeover
from .placement import offers, revives
from .ports import events as ev
from .runs import admission, kills, reconciliation, retries, task_ids, task_status
from .runs.pool_table import Places
from .services import reconciler
from .services.instances import Services
from .state.job_table import Job
from .state.tables import State
from .triggers import backfills, clock_steps, dependencies, results, schedules

_ASK_AGAIN = 1_000


def on_start(s: State) -> None:
    """Timers that only stand for something stored are set again."""
    for job in s.jobs.values():
        schedules.arm(s, job)
        if job.blocked:
            admission.release(s, job)  # What set the job aside may be over.
    clock_steps.on_start(s)
    eligibility.on_start(s)
    reconciler.on_start(s)


def on_event(s: State, event: ev.Event) -> None:
    _EVENTS[type(event)](s, event)


def on_timer(s: State, run: Run) -> None:
    if run.phase in PLACED and not reconciliation.is_current(s, run):
        s.runs.postpone(run, s.now + _ASK_AGAIN)
    else:
        _TIMERS[run.timer](s, run)


def on_ended(s: State, job: Job | None, run: Run) -> None:
    if job is None:  # No index follows the task of a deleted job, but it has kept its places.
        s.of(Places).left(job, run)
    if run.agent_id:
        eligibility.on_ended(s, job, run)
        if job and run.outcome in retries.FAILURES:
            s.out.failed.append((run, job.spec_of(run)))
    namesake = s.jobs.get(run.job)
    if namesake is None or run.job in s.jobs.aside:
        return
    if namesake is job:
        reconciler.on_ended(s, job, run)
        if not (job.spec.type.kept_alive or run.reported):
            results.conclude(s, job, run, run.outcome)
        elif run.backfill:  # It reported while it ran, and only now leaves its slot free.
            backfills.on_concluded(s, run)
    admission.release(s, namesake)


def _on_subscribed(s: State, event: ev.Subscribed) -> None:
    if s.link.subscribed:
        _on_disconnected(s, ev.Disconnected(""))
    framework = s.edit_framework()
    if framework.master_id and event.master_id != framework.master_id:
        inventory.on_new_master(s)
    framework.id, framework.master_id = event.framework_id, event.master_id
    s.link.subscribed, s.link.trouble, s.link.master = True, "", event.master
    reconciliation.begin_round(s)
    kills.on_subscribed(s)
    reconciler.on_subscribed(s)
    revives.on_subscribed(s)


def _on_disconnected(s: State, event: ev.Disconnected) -> None:
    s.link.subscribed, s.link.trouble, s.agents.current = False, event.reason, False
    s.out.calls.clear()
    offers.on_disconnected(s)


def _on_offered(s: State, event: ev.Offered) -> None:
    inventory.learn(s, event.offers)
    offers.receive(s, event)


def _on_update(s: State, update: ev.Update) -> None:
    run = s.runs.get(update.task_id)
    s.subject = run.job if run else task_ids.job_name(update.task_id)
    if s.subject in s.jobs.aside:
        return reconciliation.heard(s, update.task_id)
    task_status.acknowledge(s, update)
    run = run or takeover.adopt(s, update)
    if run is None:
        return None if takeover.spares(s, update) else task_status.on_unknown(s, update)
    job, started = s.jobs.of(run), run.started
    task_status.on_update(s, job, run, update)
    if job and run.phase is not Phase.ENDED:
        if run.started and not started:
            dependencies.on_started(s, job, run)
        s.of(Services).heard_of(run)
    return None


def _on_clock_jumped(s: State, event: ev.ClockJumped) -> None:
    """Slots follow the calendar. Every wait keeps the time that it had left."""
    s.alarms.shift(event.by)
    for part in s.parts:
        part.shift(event.by)
    clock_steps.on_step_back(s, -event.by)


def _with_job(handle: Callable[[State, Job, Run], None]) -> Callable[[State, Run], None]:
    """For timers that a run loses when its job is deleted."""
    return lambda s, run: handle(s, s.jobs[run.job], run)


_EVENTS: dict[type, Callable[[State, Any], None]] = {
    ev.Subscribed: _on_subscribed,
    ev.Disconnected: _on_disconnected,
    ev.Offered: _on_offered,
    ev.Rescinded: lambda s, event: offers.rescind(s, event.offer_id),
    ev.Congested: offers.on_congested,
    ev.InverseOffer: eligibility.on_inverse_offer,
    ev.Update: _on_update,
    ev.Revived: lambda s, _: revives.on_revived(s),
    ev.Inventory: inventory.on_inventory,
    ev.InventoryClosed: inventory.on_closed,
    ev.ClockJumped: _on_clock_jumped,
}
_TIMERS: dict[Timer, Callable[[State, Run], None]] = {
    Timer.DELAY: _with_job(admission.admit),
    Timer.UNFIT_GRACE: _with_job(admission.on_unfit_too_long),
    Timer.PIN_CHECK: _with_job(inventory.check_pin),
    Timer.LAUNCH: lambda s, run: kills.stop(s, run, Stop.STUCK),
    Timer.TIME_LIMIT: lambda s, run: kills.stop(s, run, Stop.TIMEOUT),
    Timer.STABLE: _with_job(reconciler.on_stable),
    Timer.KILL: task_status.on_unconfirmed_kill,
    Timer.UNREACHABLE_GRACE: task_status.on_unreachable_too_long,
}
