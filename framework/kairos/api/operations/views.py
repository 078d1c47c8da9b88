"""The core's records, as the API shows them."""

from functools import lru_cache

from kairos.api.messages import api, maybe
from kairos.core.queries import services, status
from kairos.core.services.desired import Rollout, Rollouts
from kairos.core.state.agent_table import Cordon
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.core.teams.deleted_jobs import DeletedJob, DeletedJobs
from kairos.model.jobs.rendering import differences
from kairos.model.resources import Size
from kairos.model.run import Phase, Run, Trigger
from kairos.model.slots import context_of
from kairos.model.time.times import format_time
from kairos.v1 import job_pb2


@lru_cache(maxsize=1024)  # Jobs in a listing mostly share their next slot.
def time(ms: int | None) -> str:
    return format_time(ms) if ms else ""


def resources(size: tuple[int, int, int, int] | Size) -> api.Resources:
    cpus, mem, disk, gpus = size
    return api.Resources(cpus=cpus / 1000, mem=mem / 1000, disk=disk / 1000, gpus=gpus / 1000)


def summary(s: View, job: Job) -> api.JobSummary:
    spec = job.spec
    # A listing makes thousands, and Python is far slower at a call with over 15 keywords.
    row = api.JobSummary(
        name=spec.name,
        type=spec.type,
        team=spec.team,
        version=job.version,
        activity=status.activity(s, job),
        last_outcome=status.verdict(job),
        last_run=time(status.last_run(job)),
        next_run=time(status.next_run(s, job)),
        schedule=spec.when,
        schedule_time_zone=spec.zone,
        parents=spec.parents,
        disabled=not job.enabled,
        running=job.placed,
        wanted=len(job.runs),
        incarnation=job.status.born,
    )
    if spec.type.kept_alive and (service := services.of(s, job)):
        row.wanted, row.healthy = services.wanted(service), service.serving
        row.outdated = len(service.outdated)
    return row


def changes(old: job_pb2.Job, new: job_pb2.Job) -> list[api.Difference]:
    return [
        api.Difference(field=field, before=before, after=after)
        for field, before, after in differences(old, new)
    ]


def owner(s: View, name: str, serial: int) -> Job | DeletedJob | None:
    """The job that had this name at that serial. It may have gone, and a new one taken the name."""
    job = s.jobs.get(name)
    if job and serial >= job.status.born:
        return job
    return s.of(DeletedJobs).rows.get(name) or job


def run(s: View, run: Run) -> api.Run:
    job = s.jobs.of(run)
    spec = found.spec if (found := job or owner(s, run.job, run.serial)) else None
    context = None if run.trigger is Trigger.KEEP_ALIVE else context_of(run, spec)
    return api.Run(
        id=run.id,
        job=run.job,
        team=spec.team if spec else "",
        type=spec.type if spec else "",
        version=run.version,
        outdated=job is not None and run.phase is not Phase.ENDED and job.outdated(run),
        trigger=run.trigger,
        phase=run.phase,
        outcome=run.outcome,
        message=run.message,
        exit_code=maybe(run.exit_code),
        attempt=run.attempt,
        origin=run.origin,
        instance=run.instance,
        arguments=maybe(run.arguments),
        slots=run.slots,
        due=time(run.due),
        queued=time(run.queued),
        launched=time(run.launched),
        started=time(run.started),
        ended=time(run.ended),
        deadline=time(run.timer_at),
        duration_ms=maybe(max(0, run.ended - run.started) if run.started and run.ended else None),
        agent_id=run.agent_id,
        hostname=run.hostname,
        resources=maybe(resources(run.size) if run.launched else None),
        ports=run.ports,
        healthy=maybe(run.healthy),
        stop=run.stop,
        serving=job is not None and job.serves(run),
        peak_memory=run.peak_memory,
        left_behind=run.left_behind,
        slot=context.text if context else "",
        params=dict(context.params if context else ()),
        shard=maybe(run.shard),
        backfill=run.backfill,
    )


def rollout(s: View, rollout: Rollout) -> api.Rollout:
    latest = s.of(Rollouts).rows.get(rollout.job)  # An event may be about an earlier one.
    remark = services.remark_on(s, rollout) if latest and latest.serial == rollout.serial else ""
    return api.Rollout(
        job=rollout.job,
        id=rollout.serial,
        kind=rollout.kind,
        phase=rollout.phase,
        version=rollout.version,
        total=rollout.total,
        replaced=rollout.replaced,
        skipped=rollout.skipped,
        notes=rollout.notes,
        batch_size=rollout.batch_size,
        began=time(rollout.began),
        deadline=time(rollout.deadline),
        ended=time(rollout.ended),
        message=rollout.message or remark,
    )


def service_status(s: View, job: Job) -> api.ServiceStatus | None:
    if (service := services.of(s, job)) is None:
        return None
    condition, message = services.summary(s, service)
    return api.ServiceStatus(
        state=condition,
        message=message,
        target_version=job.status.task_version,
        stable_version=service.desired.stable,
        order=job.spec.fields.update.order,
    )


def host(s: View, hostname: str, cordon: Cordon | None) -> api.Host:
    agents = s.agents.by_hostname.get(hostname, ())
    return api.Host(
        hostname=hostname,
        eligibility="eligible" if not cordon else "draining" if cordon.drain_by else "ineligible",
        drain_by=time(cordon.drain_by if cordon else 0),
        tasks=sum(len(s.runs.on_agent.get(agent_id, ())) for agent_id in agents),
    )
