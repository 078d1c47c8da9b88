"""Runs and results that come by request."""

from collections import OrderedDict
from operator import attrgetter

from kairos.core.runs import admission, task_ids
from kairos.core.state.job_table import Job
from kairos.core.state.parts import Part, Stored
from kairos.core.state.tables import State
from kairos.model.errors import Invalid, NotFound, NotNow, Unavailable
from kairos.model.jobs.spec import JobType
from kairos.model.records import Record
from kairos.model.run import PLACED, Outcome, Phase, Run, Trigger

from . import dependencies, results

KEPT_KEYS = 10_000


class IdempotencyRecord(Record):
    """Remembers which run a key made."""

    prefix = "receipt"

    job: str
    key: str
    run_id: str
    serial: int

    @property
    def identity(self) -> str:
        return f"{self.serial:012}"


class IdempotencyKeys(Part):
    stores = (IdempotencyRecord,)

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.records: OrderedDict[tuple[str, str], IdempotencyRecord] = OrderedDict()

    def restore(self, stored: Stored) -> None:
        for record in sorted(stored[IdempotencyRecord], key=attrgetter("serial")):
            self.records[record.job, record.key] = record

    def add(self, record: IdempotencyRecord) -> None:
        journal = self._s.journal
        if stale := self.records.pop((record.job, record.key), None):
            journal.erase(stale)
        self.records[record.job, record.key] = record
        journal.save(record)
        if len(self.records) > KEPT_KEYS:
            journal.erase(self.records.popitem(last=False)[1])


def run_now(s: State, name: str, arguments: str | None = None, key: str = "") -> Run:
    """Returns the run, which is already in the history if overlap made it skip."""
    job, keys = s.jobs.named(name), s.of(IdempotencyKeys)
    if key and (known := keys.records.get((name, key))) and known.serial > job.status.born:
        return _fanned_out(job, known.serial) or task_ids.lookup(s, known.run_id) or _bygone(known)
    if job.spec.type.kept_alive:
        raise NotNow(f"Job '{name}' is a {job.spec.type} job, which always runs. Restart it.")
    if not job.enabled:
        raise NotNow(f"Job '{name}' is disabled.")
    if s.framework.adopting:
        raise Unavailable("Kairos is still listing the tasks that Chronos left running.")
    made = admission.make(s, job, Trigger.MANUAL, s.now)
    made.arguments = arguments
    run = dependencies.launch(s, job, made)
    run = _fanned_out(job, run.origin) or run
    if key:
        keys.add(IdempotencyRecord(name, key, run.id, made.serial))
    return run


def mark_success(s: State, name: str) -> None:
    job = s.jobs.named(name)
    if job.spec.type.kept_alive:
        raise NotNow(f"Job '{name}' is a {job.spec.type} job, which never finishes.")
    results.succeed(s, job, job.status.lineage if job.spec.parents else None, s.next_serial())


def report(s: State, run_id: str, status: int) -> None:
    """Takes a run's result from the API, as async jobs give it. A repeat changes nothing."""
    run = task_ids.find_run(s, run_id)
    job = s.jobs.of(run)
    awaited = run.phase in PLACED or run.outcome is Outcome.UNREPORTED
    if job is None or job.spec.type is not JobType.BATCH or run.reported or not awaited:
        return
    outcome = Outcome.FAILED if status else Outcome.SUCCEEDED
    s.runs.edit(run).reported, run.exit_code = True, status
    run.message = f"It reported status {status}."
    if run.phase is Phase.ENDED:
        s.history.resolve(job, run, outcome)
    results.conclude(s, job, run, outcome)


def add_progress(s: State, name: str, run_id: str, elements: int) -> None:
    if not s.jobs.named(name).spec.fields.data_processing_job_type:
        raise Invalid(f"job '{name}' does not set it", "dataProcessingJobType")
    if not 0 <= elements < 2**53:
        raise Invalid("must be a count, and not negative", "numAdditionalElementsProcessed")
    run = task_ids.find_run(s, run_id)
    if run.job != name:
        raise NotFound(f"Run '{run_id}' does not belong to job '{name}'")
    s.runs.edit(run).processed = min((run.processed or 0) + elements, 2**63 - 1)


def _fanned_out(job: Job, origin: int) -> Run | None:
    """A sysbatch run gives way to one for each agent. The first of those stands for it."""
    if job.spec.type is not JobType.SYSBATCH:
        return None
    same = (run for run in (*job.history, *job.runs.values()) if run.origin == origin)
    return min(same, key=attrgetter("serial"), default=None)


def _bygone(known: IdempotencyRecord) -> Run:
    """A key outlasts the history, and then the run's id is all that is left to tell."""
    run = Run(known.run_id, known.job, known.serial, 0, Trigger.MANUAL, 0, known.serial, "")
    run.phase, run.message = Phase.ENDED, "It has ended, and is no longer in the history."
    return run
