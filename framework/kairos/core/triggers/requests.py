"""Runs and results that come by request."""

from collections import OrderedDict
from collections.abc import Mapping
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from kairos.core.runs import admission, task_ids
from kairos.core.state.cell_table import CellTable
from kairos.core.state.job_table import Job
from kairos.core.state.parts import Part, Stored
from kairos.core.state.tables import State, View
from kairos.model.context import Context
from kairos.model.errors import Invalid, NotFound, NotNow, Unavailable
from kairos.model.jobs.spec import JobType
from kairos.model.records import Record
from kairos.model.run import PLACED, WAITING, Outcome, Phase, Run, Trigger
from kairos.model.slots import context_of
from kairos.model.text.wording import quoted

from . import dependencies, joins, results, slots

KEPT_KEYS = 10_000
MAX_WAITING = 100_000  # Reruns of one job, which `overlap` never drops.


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


class Request(NamedTuple):
    """What a run by request may have of its own."""

    arguments: str | None
    slot: str  # A date or a time.
    params: Mapping[str, str]
    alone: bool  # It triggers no children.


def run_now(s: State, name: str, request: Request, key: str = "") -> Run:
    """Returns the run, which is already in the history if overlap made it skip."""
    job, keys = s.jobs.named(name), s.of(IdempotencyKeys)
    if key and (known := keys.records.get((name, key))) and known.serial > job.status.born:
        return _fanned_out(job, known.serial) or task_ids.lookup(s, known.run_id) or _bygone(known)
    require_runnable(s, job)
    context = _context(s, job, request)
    made = admission.make(s, job, Trigger.MANUAL, s.now)
    made.arguments, made.context = request.arguments, context
    if context and (request.arguments is not None or request.params):
        made.context = replace(context, variant=made.serial)
    sources = joins.lineage_at(s, job, context.slot) if context else None
    run = dependencies.launch(s, job, made, sources)
    run = _fanned_out(job, run.origin) or run
    if key:
        keys.add(IdempotencyRecord(name, key, run.id, made.serial))
    return run


def require_runnable(s: View, job: Job) -> None:
    if job.spec.type.kept_alive:
        raise NotNow(f"Job '{job.name}' is a {job.spec.type} job, which always runs. Restart it.")
    if not job.enabled:
        raise NotNow(f"Job '{job.name}' is disabled.")
    if s.framework.adopting:
        raise Unavailable("Kairos is still listing the tasks that Chronos left running.")


def mark_success(s: State, name: str, slot: str = "") -> None:
    """Counts a success without a task. Retries that wait for the same slot are withdrawn."""
    job = s.jobs.named(name)
    if job.spec.type.kept_alive:
        raise NotNow(f"Job '{name}' is a {job.spec.type} job, which never finishes.")
    retries = [run for run in job.runs.values() if run.attempt and run.phase in WAITING]
    context = (
        replace(slots.resolve(s, job, slot), rerun=True) if slot else _to_mark(s, job, retries)
    )
    mark = admission.make(s, job, Trigger.MARKED, s.now)
    mark.context = context
    for run in retries:
        if context_of(run, job.spec).key == context.key:
            s.runs.end(run, Outcome.CANCELLED, "The slot was marked as successful.")
            if job.status.rounds:  # Shards that have failed for good are covered too.
                (s.jobs.edit(job).rounds or {}).pop(run.origin, None)
    if slot or slots.keeps_cells(s, job):
        dependencies.expect(s, job, context, joins.lineage_at(s, job, context.slot), whole=True)
        table = s.of(CellTable)
        table.edit(table.get_or_add(job, context)).unfinished = None
    s.history.record(job, mark, Outcome.SUCCEEDED, "It was marked as successful.")
    results.count(s, job, mark, Outcome.SUCCEEDED)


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


def _context(s: View, job: Job, request: Request) -> Context | None:
    """None for a plain run of a lone job. Raises before anything has changed."""
    declared = job.spec.fields.params
    for name in request.params:
        if name not in declared:
            known = f"; it has {', '.join(sorted(declared)[:20])}" if declared else ""
            message = f"job '{job.name}' declares no parameter {quoted(name)}{known}"
            raise Invalid(message, "params")
    custom = request.arguments is not None or bool(request.params)
    if request.slot:
        context = slots.resolve(s, job, request.slot)
    elif job.spec.parents and not custom:
        context = slots.latest(s, job)
    elif custom or request.alone or slots.keeps_cells(s, job):
        context = slots.fresh(s, job)
    else:
        return None
    rerun = custom or bool(request.slot) or request.alone
    if rerun and len(job.blocked or ()) >= MAX_WAITING:
        raise NotNow(f"Job '{job.name}' has {MAX_WAITING:,} runs that wait their turn already.")
    params = tuple(sorted(request.params.items()))
    return replace(context, params=params, rerun=rerun, alone=request.alone)


def _to_mark(s: View, job: Job, retries: list[Run]) -> Context:
    """The latest slot, if that is in trouble. For a source in good order, a new one."""
    if job.spec.parents:
        return slots.latest(s, job)
    for run in reversed(retries):
        if not run.backfill:
            return replace(context_of(run, job.spec), alone=False)
    last = slots.newest_cell(s, job)
    if last and last.outcome is not Outcome.SUCCEEDED:
        return Context(last.slot, last.offset)
    return slots.fresh(s, job)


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
