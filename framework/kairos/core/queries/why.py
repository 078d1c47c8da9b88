"""Why a job is not running. The answer is worked out when asked, from what is already known."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sized
from typing import NamedTuple

from kairos.core.placement.revives import Revives
from kairos.core.ports.reasons import Reason, Why
from kairos.core.runs import backoff, gates
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.core.triggers import joins
from kairos.model.job_status import Halt
from kairos.model.run import Outcome, Phase, Run, Timer
from kairos.model.time.durations import format_duration
from kairos.model.time.times import format_time

from . import pipeline_reasons, queueing, services
from .funnel import ELIGIBLE, Stage, funnel
from .queueing import some


class Explanation(NamedTuple):
    reasons: list[Reason]  # Never empty. The most telling comes first.
    funnel: list[Stage]  # For a run that waits for an agent.


def explain(s: View, job: Job) -> Explanation:
    phases: dict[Phase, list[Run]] = defaultdict(list)
    for run in job.runs.values():
        phases[run.phase].append(run)
    unplaced = phases.get(Phase.UNFIT) or phases.get(Phase.QUEUED)
    stages = funnel(s, job, unplaced[0]) if unplaced else []
    if job.status.unsatisfiable:
        stages = funnel(s, job, None)

    reasons = [*_hindrances(s, job), *services.reasons(s, job, phases)]
    for phase, tell in _PHASES.items():
        if phase in phases:
            reasons += tell(s, job, phases[phase], stages)
    if job.enabled and not job.runs:
        reasons += _idleness(s, job)
    if awaited := s.history.unreported.get(job.name):
        message = f"{_count(awaited, 'run')} finished, but yet to report a result"
        reasons.insert(0, Reason(Why.UNREPORTED, f"{message} through the API. Its children wait."))
    if job.status.last_error > job.status.last_success and not job.spec.type.kept_alive:
        reasons.append(_last_failure(job))
    reasons += pipeline_reasons.reasons(s, job)
    return Explanation(reasons, stages)


def _last_failure(job: Job) -> Reason:
    status = job.status
    last = next((run for run in reversed(job.history) if run.ended <= status.last_error), None)
    cause = f": {status.last_message}" if status.last_message else "."
    if last and last.outcome is Outcome.UNSATISFIABLE:
        return Reason(Why.UNSATISFIABLE, f"Its last run was cancelled{cause}")
    return Reason(Why.LAST_RUN_FAILED, f"Its last run failed{cause}")


def _hindrances(s: View, job: Job) -> Iterator[Reason]:
    status = job.status
    if bug := s.jobs.aside.get(job.name):
        yield Reason(Why.SET_ASIDE, bug)
    if job.disabled:
        yield Reason(Why.DISABLED, "It is disabled.")
    elif status.halt is Halt.FAILURES:
        count = status.errors_since_last_success
        yield Reason(Why.DISABLED, f"It was disabled after {count} failed runs in a row.")
    if not s.link.subscribed:
        yield Reason(Why.DISCONNECTED, f"Kairos is disconnected from Mesos: {s.link.trouble}")
    if s.framework.adopting:
        yield Reason(Why.TAKEOVER, "Kairos is still listing the tasks that Chronos left running.")
    if status.unsatisfiable:
        yield Reason(Why.UNSATISFIABLE, f"{status.unsatisfiable} It resumes when it can fit.")


def _idleness(s: View, job: Job) -> Iterator[Reason]:
    due = s.jobs.slots.times.get(job.name)
    if job.spec.type.kept_alive:
        if not job.instances:
            yield Reason(Why.NO_INSTANCES, "It asks for no instances.")
        elif not job.status.unsatisfiable:
            yield Reason(Why.NO_AGENT, "No eligible agent matches it.")
    elif deleted := [name for name in job.spec.parents if name not in s.jobs]:
        message = f"It is blocked until a deleted parent exists again: {some(deleted)}."
        yield Reason(Why.PARENT_DELETED, message)
    elif job.spec.parents:
        names = joins.awaited(s, job) or list(job.spec.parents)
        yield Reason(Why.PARENTS, f"It waits for a success of {some(names)}.")
    elif due is not None:
        yield Reason(Why.NOT_DUE, f"It is not due until {_when(s, due)}.", due)
    elif job.status.fired:
        yield Reason(Why.FINISHED, "Its schedule has no runs left.")
    elif not s.framework.adopting:
        yield Reason(Why.ON_DEMAND, "Its schedule has no slots, so it runs only on request.")


def _delayed(s: View, job: Job, runs: list[Run], _: list[Stage]) -> Iterator[Reason]:
    run = min(runs, key=lambda each: each.timer_at)
    when = _when(s, run.timer_at)
    error = next((each.message for each in reversed(job.history) if each.launched), "")
    if run.drops:
        message = f"Mesos dropped {run.drops} launches in a row. The next is at {when}. "
        yield Reason(Why.RETRY, f"{message}The last one ended: {error}", run.timer_at)
        return
    if not job.spec.type.kept_alive:
        message = f"Attempt {run.attempt + 1} starts at {when}. The last one ended: {error}"
        yield Reason(Why.RETRY, message, run.timer_at)
        return
    looping = max(each.attempt for each in runs) >= backoff.CRASH_LOOP
    failures = "a failure" if run.attempt == 1 else f"{run.attempt} failures in a row"
    message = (
        f"{'It is crash-looping. ' if looping else ''}{_count(runs, 'instance')} in back-off "
        f"after {failures}. The next attempt is at {when}. "
        f"Last error: {run.message or error}"
    )
    yield Reason(Why.CRASH_LOOPING if looping else Why.BACKOFF, message, run.timer_at)


def _unfit(s: View, job: Job, runs: list[Run], _: list[Stage]) -> Iterator[Reason]:
    run = runs[0]
    if run.timer is Timer.UNFIT_GRACE:
        message = f"{run.message} Unless that changes, it is cancelled at {_when(s, run.timer_at)}."
        yield Reason(Why.UNSATISFIABLE, message, run.timer_at)
    else:
        yield Reason(Why.NO_AGENT, run.message)


def _queued(s: View, job: Job, runs: list[Run], stages: list[Stage]) -> Iterator[Reason]:
    if not s.link.subscribed:
        return
    yield from (waits := list(queueing.reasons(s, runs)))
    pace = s.of(Revives)
    waited = (s.now - runs[0].queued) // 1000 * 1000
    start = f"{_count(runs, 'run')} queued" + (f" for {format_duration(waited)}" if waited else "")
    if last := next((stage for stage in stages if not stage.agents), None):
        detail = f" ({last.detail})" if last.detail else ""
        message = f"{start}. No agent passes the test '{last.test}'{detail}."
        for stage in stages:
            if stage.test == ELIGIBLE and stage.detail and stage is not last:
                message += f" Mesos keeps some from us ({stage.detail})."
        yield Reason(Why.NO_OFFER, message)
    elif pace.requested and pace.allowed > s.now and runs[0].queued >= pace.sent:
        message = f"{start}. The revive interval lets Kairos ask for offers at "
        yield Reason(Why.REVIVE_INTERVAL, f"{message}{_when(s, pace.allowed)}.", pace.allowed)
    elif any(each.code is Why.HELD_BACK for each in waits):
        yield Reason(Why.NO_OFFER, f"{start}, and Mesos has offered no other agent that suits.")
    else:
        yield Reason(Why.NO_OFFER, f"{start}, and Mesos has yet to offer an agent that suits.")


def _blocked(s: View, job: Job, runs: list[Run], _: list[Stage]) -> Iterator[Reason]:
    closed = gates.first_closed(s, job, runs[0])
    if closed and closed.code is not Why.SET_ASIDE:  # That is said of the whole job.
        yield Reason(closed.code, closed.message)


def _unreachable(s: View, job: Job, runs: list[Run], _: list[Stage]) -> Iterator[Reason]:
    until = min(run.timer_at for run in runs)
    message = f"{_count(runs, 'task')} unreachable on {_hosts(runs)}, and taken to be alive"
    yield Reason(Why.UNREACHABLE, f"{message} until {_when(s, until)}.", until)


def _placed(s: View, job: Job, runs: list[Run], _: list[Stage]) -> Iterator[Reason]:
    if stopping := [run for run in runs if run.stop]:
        message = f"{_count(stopping, 'task')} being killed on {_hosts(stopping)}."
        yield Reason(Why.STOPPING, message)
    going = [run for run in runs if not run.stop]
    if sick := [run for run in going if run.healthy is False]:
        message = f"{_count(sick, 'task')} failing the health check on {_hosts(sick)}."
        yield Reason(Why.UNHEALTHY, message)
    if well := [run for run in going if run.healthy is not False]:
        code = Why.RUNNING if runs[0].phase is Phase.RUNNING else Why.LAUNCHING
        yield Reason(code, f"{_count(well, 'task')} {code} on {_hosts(well)}.")
    if outdated := [run for run in going if job.outdated(run)]:
        message = f"{_count(outdated, 'task')} on an outdated version, on {_hosts(outdated)}."
        yield Reason(Why.OUTDATED, message)


_PHASES: dict[Phase, Callable[[View, Job, list[Run], list[Stage]], Iterator[Reason]]] = {
    Phase.UNFIT: _unfit,
    Phase.DELAYED: _delayed,
    Phase.QUEUED: _queued,
    Phase.UNREACHABLE: _unreachable,
    Phase.GATED: _blocked,
    Phase.BLOCKED: _blocked,
    Phase.LAUNCHING: _placed,
    Phase.RUNNING: _placed,
}


def _when(s: View, time: int) -> str:
    seconds = max(0, -((s.now - time) // 1000))
    return f"{format_time(time)} (in {format_duration(seconds * 1000)})"


def _count(runs: Sized, noun: str) -> str:
    return f"1 {noun} is" if len(runs) == 1 else f"{len(runs)} {noun}s are"


def _hosts(runs: list[Run]) -> str:
    return some(list(dict.fromkeys(run.hostname or run.agent_id for run in runs)))
