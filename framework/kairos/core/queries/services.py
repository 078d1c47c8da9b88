"""Sums up a service or system job, and says where its requests should go."""

from collections.abc import Container, Iterator
from enum import StrEnum
from typing import NamedTuple

from kairos.core.ports.reasons import Reason, Why
from kairos.core.runs.backoff import CRASH_LOOP
from kairos.core.services import scaling, vacancies
from kairos.core.services.desired import Rollout, RolloutPhase
from kairos.core.services.instances import WHOLE_JOB, Service, Services
from kairos.core.services.moves import Stall
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.model.jobs.spec import JobType
from kairos.model.run import Phase, Run, Timer
from kairos.model.time.durations import format_duration


class Condition(StrEnum):
    HEALTHY = "healthy"
    STARTING = "starting"
    UPDATING = "updating"
    DEGRADED = "degraded"
    FAILING = "failing"
    STOPPED = "stopped"


class Summary(NamedTuple):
    condition: Condition
    message: str


def of(s: View, job: Job) -> Service | None:
    return s.of(Services).by_name.get(job.name) if job.spec.type.kept_alive else None


def wanted(service: Service) -> int:
    if service.job.spec.type is JobType.SERVICE:
        return scaling.wanted(service.job)
    return service.count - (WHOLE_JOB in service.newest)


def endpoints(job: Job) -> Iterator[Run]:
    return (run for run in job.runs.values() if job.serves(run))


def summary(s: View, service: Service) -> Summary:
    """`starting` and `updating` always give way to one of the others, within `update.timeout`."""
    job, desired, progress = service.job, service.desired, service.progress
    if not job.enabled:
        return Summary(Condition.STOPPED, "It is disabled.")
    if not job.instances:
        return Summary(Condition.STOPPED, "It asks for no instances.")
    if progress:
        rollout = progress.rollout
        count = f"The {rollout.kind} has replaced {rollout.replaced:,} of {rollout.total:,}."
        if not rollout.total:
            count = "No task has to be replaced. It waits for all of them to be healthy."
        return Summary(Condition.UPDATING, f"{count} {remark(s, service)}".rstrip())
    if desired.degraded:
        return Summary(Condition.DEGRADED, _degradation(service))
    if job.status.unsatisfiable:
        return Summary(Condition.FAILING, job.status.unsatisfiable)
    away = 0
    for instance in service.unready:
        run, old = service.newest[instance], service.previous.get(instance)
        # In a large cluster some agent is always away, and its task cannot go elsewhere.
        if run.phase is Phase.UNREACHABLE and job.spec.type is JobType.SYSTEM and service.serving:
            away += 1
        elif not (old and job.serves(old)) and (trouble := _trouble(s, service, run)):
            return Summary(Condition.FAILING, trouble)
    tally = f"{service.serving:,} of {wanted(service):,} instances are serving."
    if service.warming and service.looping:
        return Summary(Condition.STARTING, f"{tally} It has been crash-looping.")
    short = service.serving + away < wanted(service) or not service.count
    if short or service.warming or service.uncovered or WHOLE_JOB in service.newest:
        return Summary(Condition.STARTING, f"{tally} {remark(s, service)}".rstrip())
    if service.outdated and job.spec.type is JobType.SERVICE:
        return Summary(Condition.STARTING, f"{tally} {len(service.outdated):,} await an update.")
    if left := len(service.outdated):
        state = Condition.HEALTHY if left < service.count else Condition.DEGRADED
        return Summary(state, f"{tally} {left:,} stay outdated, on agents that are out of use.")
    return Summary(Condition.HEALTHY, tally)


def remark(s: View, service: Service) -> str:
    """What its moves wait for, or had to do."""
    if not s.link.subscribed:
        return "It waits for Mesos."
    if service.progress:
        return service.stalled or service.progress.fell_back
    return _lack_of_room(s, service) or service.stalled


def _lack_of_room(s: View, service: Service) -> str:
    """A move asks the batch size first, but a larger one would not help a stranded task."""
    if not (service.stalled and s.link.subscribed):
        return ""
    tasks = [service.newest[each] for each in service.leaving]
    return Stall.NO_ROOM if any(vacancies.stranded(s, tasks)) else ""


def remark_on(s: View, rollout: Rollout) -> str:
    service = s.of(Services).rolling.get(rollout.job)
    return remark(s, service) if service and rollout.phase is RolloutPhase.RUNNING else ""


def reasons(s: View, job: Job, phases: Container[Phase]) -> Iterator[Reason]:
    """What `why` says of the job as a service."""
    service = of(s, job)
    if service is None:
        return
    if service.looping and Phase.DELAYED not in phases:
        failures = service.newest[next(iter(service.looping))].attempt
        message = f"It is crash-looping, and is trying again after {failures} failures."
        yield Reason(Why.CRASH_LOOPING, f"{message} Last error: {job.status.last_message}")
    if service.desired.degraded and job.enabled:
        yield Reason(Why.DEGRADED, f"{_degradation(service)} Submit it again to try again.")
    if service.leaving:
        message = (
            f"Its tasks must leave agents that are being vacated: {len(service.leaving):,} to go."
        )
        hindrance = _lack_of_room(s, service) or remark(s, service)
        yield Reason(Why.DRAINING, f"{message} {hindrance}".rstrip())
    if service.progress:
        yield Reason(Why.UPDATING, summary(s, service).message)


def _degradation(service: Service) -> str:
    desired = service.desired
    stable = f" Replacements run version {desired.stable}." if desired.stable else ""
    return f"{desired.degraded.rstrip('.')}.{stable}"


def _trouble(s: View, service: Service, run: Run) -> str:
    """A version that has yet to prove itself gets no second chance, as in a rollout."""
    job = service.job
    proven = service.desired.stable and job.spec_at(service.desired.stable) is job.spec
    if run.attempt >= (CRASH_LOOP if proven else 1):
        return f"A task failed: {job.status.last_message}"
    if run.timer is Timer.UNFIT_GRACE:
        return run.message
    timeout = job.spec.fields.update.timeout
    since = max(run.due, s.of(Services).subscribed_at)
    if run.stop or not s.link.subscribed or s.now - since < timeout:
        return ""
    if run.phase is Phase.UNREACHABLE or run.healthy is False:
        state = "unhealthy" if run.healthy is False else run.phase
        return f"The task on {run.hostname} is {state}."
    what = f"The task on {run.hostname} was not healthy" if run.launched else "No room was found"
    return f"{what} within {format_duration(timeout)}."
