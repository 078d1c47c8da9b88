"""What an operator can do to a job's runs."""

from kairos.core.jobs import takeover
from kairos.core.runs import admission, retries
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.errors import Invalid, NotFound, NotNow, Unavailable
from kairos.model.jobs.spec import JobType
from kairos.model.records import IdempotencyRecord
from kairos.model.run import PLACED, WAITING, Outcome, Phase, Run, Stop, Trigger

from . import dependencies

KEPT_RECEIPTS = 10_000


def run_now(s: State, name: str, arguments: str | None = None, key: str = "") -> Run:
    """Returns the run, which is already in the history if overlap made it skip."""
    job = s.job(name)
    if key and (receipt := s.receipts.get((name, key))) and receipt.serial > job.status.born:
        return _fanned_out(job, receipt.serial) or find_run(s, receipt.run_id)
    if job.spec.type.kept_alive:
        raise NotNow(f"Job '{name}' is a {job.spec.type} job, which always runs. Restart it.")
    if not job.enabled:
        raise NotNow(f"Job '{name}' is disabled.")
    if s.framework.adopting:
        raise Unavailable("Kairos is still listing the tasks that Chronos left running.")
    run = admission.make(s, job, Trigger.MANUAL, s.now)
    run.arguments = arguments
    receipt = IdempotencyRecord(name, key, "", run.serial)
    run = dependencies.launch(s, job, run)
    if key:
        receipt.run_id = run.id
        if stale := s.receipts.pop((name, key), None):
            s.erase(stale)
        s.receipts[name, key] = receipt
        s.save(receipt)
        if len(s.receipts) > KEPT_RECEIPTS:
            s.erase(s.receipts.popitem(last=False)[1])
    return _fanned_out(job, run.origin) or run


def _fanned_out(job: Job, origin: int) -> Run | None:
    """A sysbatch run gives way to one for each agent. The first of those stands for it."""
    if job.spec.type is not JobType.SYSBATCH:
        return None
    same = (run for run in (*job.history, *job.runs.values()) if run.origin == origin)
    return min(same, key=lambda run: run.serial, default=None)


def kill(s: State, name: str, *, waiting_too: bool = False, run_id: str = "") -> list[Run]:
    """A service's or system job's tasks are replaced. To stop one for good, disable it."""
    job = s.job(name)
    waiting_too &= not job.spec.type.kept_alive
    victims = [
        run
        for run in job.runs.values()
        if (waiting_too or run.phase in PLACED) and run_id in ("", run.id)
    ]
    for run in victims:
        admission.withdraw(s, run, Stop.USER, "It was cancelled on request.")
    return victims


def clear_queue(s: State) -> None:
    """Withdraws every batch run that is ready and waiting for an agent."""
    for run in list(s.runs.values()):
        ready = run.phase in WAITING and run.phase is not Phase.DELAYED
        if ready and not s.jobs[run.job].spec.type.kept_alive:
            s.end(run, Outcome.CANCELLED, "The queue was emptied on request.")


def mark_success(s: State, name: str) -> None:
    job = s.job(name)
    if job.spec.type.kept_alive:
        raise NotNow(f"Job '{name}' is a {job.spec.type} job, which never finishes.")
    cycle = job.status.cycle if job.spec.parents else None
    retries.succeed(s, job, cycle, s.next_serial())


def report(s: State, run_id: str, status: int) -> None:
    """Takes a run's result from the API, as async jobs give it. A repeat changes nothing."""
    run = find_run(s, run_id)
    job = s.job_of(run)
    awaited = run.phase in PLACED or run.outcome is Outcome.UNREPORTED
    if job is None or job.spec.type is not JobType.BATCH or run.reported or not awaited:
        return
    outcome = Outcome.FAILED if status else Outcome.SUCCEEDED
    run.reported, run.exit_code = True, status
    run.message = f"It reported status {status}."
    if run.phase is Phase.ENDED:
        run.outcome = outcome
    s.save(run)
    retries.conclude(s, job, run, outcome)


def add_progress(s: State, name: str, run_id: str, elements: int) -> None:
    if not s.job(name).spec.message.data_processing_job_type:
        raise Invalid(f"job '{name}' does not set it", "dataProcessingJobType")
    if not 0 <= elements < 2**53:
        raise Invalid("must be a count, and not negative", "numAdditionalElementsProcessed")
    run = find_run(s, run_id)
    if run.job != name:
        raise NotFound(f"Run '{run_id}' does not belong to job '{name}'")
    run.processed = min((run.processed or 0) + elements, 2**63 - 1)
    s.save(run)


def find_run(s: State, run_id: str) -> Run:
    job = s.jobs.get(takeover.job_name(run_id))
    run = s.runs.get(run_id) or (job.find(run_id) if job else None)
    if run is None:
        raise NotFound(f"Run '{run_id}' not found")
    return run
