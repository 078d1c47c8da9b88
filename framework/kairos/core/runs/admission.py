"""The life of a run up to its launch: made, held back for overlap or size, then queued."""

from zlib import crc32

from kairos.core.placement import fit, revives
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.jobs.spec import JobType, Overlap
from kairos.model.run import WAITING, Outcome, Phase, Run, Stop, Trigger

from . import kills

_ASK_AGAIN = 5_000  # While the inventory cannot be trusted.


def scatter(*seed: object) -> float:
    """A number in [0, 1) that differs from job to job, yet is the same after a restart."""
    return crc32(repr(seed).encode()) * 2654435761 % 2**32 / 2**32


def make(s: State, job: Job, trigger: Trigger, due: int, instance: str = "") -> Run:
    """A first attempt, not yet in the task table."""
    serial = s.next_serial()
    name = job.spec.name
    return Run(
        f"ct:{due}:0:{name}:k{serial}",
        name,
        serial,
        job.version,
        trigger,
        due,
        serial,
        instance or str(serial),
    )


def successor(s: State, job: Job, old: Run, attempt: int, instance: str = "", due: int = 0) -> Run:
    """The run that takes an ended one's place. It has an id of its own, as Mesos requires."""
    run = make(s, job, old.trigger, due or old.due, instance or old.instance)
    run.id = f"ct:{run.due}:{attempt}:{run.job}:k{run.serial}"
    run.origin, run.attempt, run.arguments, run.cycle = (
        old.origin,
        attempt,
        old.arguments,
        old.cycle,
    )
    return run


def start(s: State, job: Job, run: Run, delay: int = 0) -> None:
    if delay:
        run.deadline = s.now + delay
        s.save(run)
    s.enter(run)
    if not delay:
        admit(s, job, run)


def trigger(s: State, job: Job, run: Run) -> Run:
    """Starts a batch or sysbatch run as the job's `overlap` allows. Returns its record."""
    overlap = job.spec.overlap if job.runs else Overlap.ALLOW
    if overlap is Overlap.SKIP or (overlap is Overlap.QUEUE and job.blocked):
        return _skip(s, job, run)
    if overlap is Overlap.REPLACE:
        for other in list(job.runs.values()):
            withdraw(s, other, Stop.OVERLAP, "A newer run replaced it.")
    s.enter(run)
    if overlap is Overlap.ALLOW or len(job.runs) == 1:
        admit(s, job, run)
    else:
        s.move(run, Phase.BLOCKED)
    return run


def release(s: State, job: Job) -> None:
    """Lets a blocked run go once nothing is in its way."""
    while job.blocked and (not job.active or job.spec.overlap is Overlap.ALLOW):
        admit(s, job, job.blocked[0])


def record(s: State, job: Job, run: Run, outcome: Outcome, message: str) -> None:
    """Writes into the history a run that never entered the task table."""
    run.phase, run.outcome, run.message, run.ended = Phase.ENDED, outcome, message, s.now
    s.save(run)
    s.archive(job, run)


def withdraw(s: State, run: Run, stop: Stop, message: str) -> None:
    if run.phase in WAITING:
        s.end(run, Outcome.CANCELLED, message)
    else:
        kills.stop(s, run, stop)


def admit(s: State, job: Job, run: Run) -> None:
    """Queues a run whose turn has come, unless no agent could ever take it."""
    # After an edit, or a result that came through the API, a run can find another in its way.
    crowded = job.spec.type is JobType.BATCH and job.active > 1
    if crowded and job.spec.overlap is not Overlap.ALLOW:
        return s.move(run, Phase.BLOCKED)
    if not run.pin:
        spec = job.spec_of(run)
        misfit = fit.judge(s, spec)
        if misfit:
            return _park(s, run, misfit)
        if spec.type.on_every_agent:
            return _fan_out(s, job, run)
    elif job.spec.type is JobType.SYSBATCH:
        agent = s.fleet.agents.get(run.pin)
        if agent and not agent.could_hold(job.spec.shape):
            return s.end(run, Outcome.CANCELLED, "Its agent no longer suits the job.")
    if run.phase is not Phase.QUEUED:
        run.queued, run.message = s.now, ""
        s.move(run, Phase.QUEUED, s.now + s.settings.launch_timeout if run.pin else 0)
        revives.request(s)
    return None


def unpin(s: State, job: Job, run: Run) -> None:
    """Lets a waiting run go to any agent."""
    delayed = run.phase is Phase.DELAYED
    s.move(run, Phase.DELAYED, run.deadline if delayed else 0, pin="")
    if not delayed:
        admit(s, job, run)


def on_grace_over(s: State, job: Job, run: Run) -> None:
    if not s.fleet.trusted:
        return s.postpone(run, s.now + _ASK_AGAIN)
    misfit = fit.judge(s, job.spec_of(run))
    if misfit and misfit.limit is not fit.Limit.AUTOSCALER:
        return s.end(run, Outcome.UNSATISFIABLE, misfit.message)
    return admit(s, job, run)


def _park(s: State, run: Run, misfit: fit.Misfit) -> None:
    if misfit.certain:
        return s.end(run, Outcome.UNSATISFIABLE, misfit.message)
    deadline = 0
    if misfit.limit is fit.Limit.SIZE:
        already = run.deadline if run.phase is Phase.UNFIT else 0
        deadline = already or s.now + s.settings.unsatisfiable_grace
    return _hold(s, run, misfit.message, deadline)


def _hold(s: State, run: Run, message: str, deadline: int) -> None:
    if (run.phase, run.message, run.deadline) != (Phase.UNFIT, message, deadline):
        run.message = message
        s.move(run, Phase.UNFIT, deadline)


def _fan_out(s: State, job: Job, run: Run) -> None:
    """A run with no agent stands for the whole job until there are agents to give one each."""
    system = job.spec.type is JobType.SYSTEM
    agents = [agent.id for agent in s.fleet.usable(job.spec.shape)]
    # A round that began while agents were still registering would leave them out.
    unsure = not (system or s.fleet.trusted or s.fleet.closed)
    if unsure or not (agents or (system and len(job.runs) > 1)):
        return _hold(s, run, "It waits for an eligible agent that matches.", 0)
    s.discard(job, run)
    for agent_id in agents:
        instance = agent_id if system else f"{run.origin}/{agent_id}"
        if instance not in job.runs:
            copy = successor(s, job, run, 0, instance)
            copy.pin = agent_id
            start(s, job, copy)
    return None


def _skip(s: State, job: Job, run: Run) -> Run:
    """Skips in a row share one entry, or a stuck job's would push its real runs out of history."""
    last = job.history[-1] if job.history else None
    if (
        last
        and (last.outcome, last.trigger) == (Outcome.SKIPPED, run.trigger)
        and all(other.origin < last.serial for other in job.runs.values())
    ):
        last.slots += 1
        s.save(last)
        return last
    record(s, job, run, Outcome.SKIPPED, "The previous run was still active.")
    return run
