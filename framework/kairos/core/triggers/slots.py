"""Which slot a request means, and which slots a job has had."""

from collections.abc import Iterable, Iterator
from datetime import UTC, tzinfo
from itertools import islice, takewhile

from kairos.core.runs.retries import FAILURES
from kairos.core.state.cell_table import CellTable
from kairos.core.state.graph import JobGraph
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.model.context import Context, format_slot
from kairos.model.errors import Invalid
from kairos.model.jobs.fields import JobType
from kairos.model.pipeline_records import Cell
from kairos.model.run import Outcome
from kairos.model.slots import Span, parse_span, zone_of
from kairos.model.text.wording import quoted
from kairos.model.time.durations import HOUR, SECOND
from kairos.model.time.zones import offset_at

NEVER_RAN = frozenset({Outcome.SKIPPED, Outcome.MISSED})
_SYSBATCH = JobType.SYSBATCH  # Every run of every job asks, and looking it up is slow.
LARGE_STEP = 3 * HOUR  # Of the clock. See `clock_steps`.
_LISTED = 3  # Slots in a message.


def keeps_cells(s: View, job: Job) -> bool:
    spec, fields = job.spec, job.spec.fields
    if spec.parents or spec.name in s.jobs.children or spec.name in s.of(CellTable).kept:
        return True
    if fields.alert.succeed_within or fields.alert.slower_than:
        return True
    return fields.type is _SYSBATCH or (fields.instances > 1 and fields.type is JobType.BATCH)


def counts(job: Job, cell: Cell | None) -> bool:
    """Whether the job's children may build on this."""
    if cell is None:
        return False
    soft = cell.outcome in FAILURES and job.spec.fields.soft_error
    return cell.outcome is Outcome.SUCCEEDED or soft


def is_under_way(job: Job, slot: int) -> bool:
    for run in job.runs.values():
        context = run.context or Context(run.due)
        if context.slot == slot and not context.variant:
            return True
    return False


def sources(s: View, job: Job) -> list[Job]:
    """The jobs at which its slots begin, which may be the job itself."""
    if not job.spec.parents:
        return [job]
    return s.jobs.among(sorted(s.of(JobGraph).sources(job.name)))


def zone(s: View, job: Job) -> tzinfo:
    """A dependent job has no zone of its own."""
    return next((zone_of(source.spec) for source in sources(s, job)), UTC)


def context_at(s: View, job: Job, slot: int) -> Context:
    cell = s.of(CellTable).of(job).at(slot)
    return Context(slot, cell.offset if cell else offset_at(zone(s, job), slot))


def fresh(s: View, job: Job) -> Context:
    """A slot for a request that names none. Two in one millisecond must not pass for one."""
    slot = s.now
    for source in sources(s, job):
        cells = s.of(CellTable).kept.get(source.name)
        if cells and (last := next(cells.until(s.now + SECOND), None)):
            slot = max(slot, last.slot + 1)
    return Context(slot, offset_at(zone(s, job), slot))


def latest(s: View, job: Job) -> Context:
    """The newest slot for which the job or one of its ancestors has started, or else a new one."""
    cell = newest_among(s, s.jobs.among(s.of(JobGraph).upstream(job.name)))
    return Context(cell.slot, cell.offset) if cell else fresh(s, job)


def newest_among(s: View, jobs: Iterable[Job]) -> Cell | None:
    newest = filter(None, (newest_cell(s, job) for job in jobs))
    return max(newest, key=lambda cell: cell.slot, default=None)


def newest_cell(s: View, job: Job) -> Cell | None:
    """A slot that is hours ahead was made while the clock was wrong."""
    return last_cell(s, job, s.now + LARGE_STEP)


def last_cell(s: View, job: Job, until: int) -> Cell | None:
    cells = s.of(CellTable).of(job).until(until)
    return next((cell for cell in cells if cell.outcome not in NEVER_RAN), None)


def last_slot_counts(s: View, job: Job, until: int) -> Cell | None:
    """The cell of the job's last slot at or before `until`, if it counts.

    A slot that left no cell, because something was disabled or not yet created, is a slot still.
    """
    cells = s.of(CellTable).of(job).until(until)
    cell = next((each for each in cells if each.outcome is not Outcome.SKIPPED), None)
    due = min((_last_slot(s, source, until) for source in sources(s, job)), default=0)
    return cell if cell and cell.slot >= due and counts(job, cell) else None


def resolve(s: View, job: Job, text: str) -> Context:
    """The one slot that a date or a time names."""
    local = zone(s, job)
    span = parse_span(text, local, "slot")
    found = _within(s, job, span)
    if not any(map(recurs, sources(s, job))):
        # With no schedule to say otherwise, any past time is a slot, and so any date has one.
        found = [each for each in found if _has_come(s, job, each)] or [span.first]
    if len(found) > 1:
        listed = ", ".join(format_slot(each, offset_at(local, each)) for each in found[:_LISTED])
        more = " and more" if len(found) > _LISTED else ""
        message = f"'{job.name}' has several slots on {quoted(text)}. Name one: {listed}{more}"
        raise Invalid(message, "slot")
    if not _has_come(s, job, (found or span)[0]):
        raise Invalid(f"{quoted(text)} is in the future", "slot")
    if not found:
        before = max((_last_slot(s, source, span.first) for source in sources(s, job)), default=0)
        hint = f". The one before is {format_slot(before, offset_at(local, before))}" * bool(before)
        raise Invalid(f"'{job.name}' has no slot at {quoted(text)}{hint}", "slot")
    return context_at(s, job, found[0])


def ran_within(s: View, job: Job, span: Span) -> list[int]:
    """The first few slots in a span of which the job or its sources have a cell."""
    origins = sources(s, job)
    own = _few(_recorded(s, [job], span))
    return own if own and len(origins) > 1 else _few(_recorded(s, [job, *origins], span))


def _within(s: View, job: Job, span: Span) -> list[int]:
    """The first few slots that a span could mean.

    They are the schedule's, unless the job ran just once in the span at another time: on request,
    under an earlier schedule, or after several sources.
    """
    origins, recorded = sources(s, job), ran_within(s, job, span)
    if len(origins) > 1 and any(_recorded(s, [job], span)):
        return recorded
    on_demand = not any(map(recurs, origins))
    scheduled = _few(slot for source in origins for slot in _scheduled(source, span))
    if recorded and (on_demand or not scheduled or len(scheduled) == len(recorded) == 1):
        return recorded
    return scheduled


def recurs(job: Job) -> bool:
    """Whether its schedule makes slots again and again."""
    schedule = job.spec.schedule
    return schedule is not None and schedule.repeats not in (0, 1)


def _has_come(s: View, job: Job, slot: int) -> bool:
    """The clock may have gone back since the job ran for it."""
    return slot <= s.now or s.of(CellTable).of(job).at(slot) is not None


def _last_slot(s: View, source: Job, until: int) -> int:
    schedule = source.spec.schedule
    cell = next(s.of(CellTable).of(source).until(until), None)
    endless = schedule is not None and schedule.repeats is None
    due = schedule.latest(until, source.status.anchor) if schedule and endless else None
    if cell and cell.outcome is Outcome.SKIPPED:
        return 0  # An earlier run stood for it.
    return max(due or 0, cell.slot if cell else 0)


def _scheduled(job: Job, span: Span) -> Iterable[int]:
    schedule = job.spec.schedule
    return islice(schedule.between(*span, job.status.anchor), _LISTED + 1) if schedule else ()


def _recorded(s: View, jobs: Iterable[Job], span: Span) -> Iterator[int]:
    for job in jobs:
        slots = (cell.slot for cell in s.of(CellTable).of(job).since(span.first))
        yield from islice(takewhile(span.last.__ge__, slots), _LISTED + 1)


def _few(slots: Iterable[int]) -> list[int]:
    return sorted(set(slots))[: _LISTED + 1]
