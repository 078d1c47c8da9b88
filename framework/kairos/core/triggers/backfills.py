"""Runs a job and its descendants for a range of past slots, a few slots at a time.

Only how far it has got is stored. Which steps a slot needs is read from the cells when that slot's
turn comes, so a backfill holds no more runs than its slots under way have, however long it is.
"""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from kairos.core.runs import admission
from kairos.core.state.cell_table import MAX_SLOTS, CellTable
from kairos.core.state.graph import JobGraph
from kairos.core.state.job_table import Job
from kairos.core.state.parts import Stored, Table
from kairos.core.state.tables import State, View
from kairos.core.state.timers import Alarm
from kairos.model.context import Context
from kairos.model.errors import Invalid, NotFound, NotNow
from kairos.model.pipeline_records import Backfill, BackfillPhase, Cell
from kairos.model.run import WAITING, Outcome, Run, Trigger
from kairos.model.slots import day_of, parse_span, zone_of
from kairos.model.text.wording import quoted
from kairos.model.time.schedule import parse_schedule

from . import dependencies, joins, slots

MAX_PARALLEL = 1_000
_LISTED_FAILURES = 100
_SLOTS_AT_ONCE = 20
_LOOK_AGAIN = 2_000  # At a slot that waits for runs which are not the backfill's own.
_CANNOT_RUN = "Its job was disabled, or can no longer run."


class Backfills(Table[Backfill]):
    stores = (Backfill,)

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.running: dict[int, Backfill] = {}  # By serial.

    def restore(self, stored: Stored) -> None:
        super().restore(stored)
        rows = self.rows.values()
        self.running = {row.serial: row for row in rows if row.phase is BackfillPhase.RUNNING}
        self._wake_all()

    def forget(self, job: Job) -> None:
        if own := self.rows.get(job.name):
            _stop(self._s, own, "")
            self.drop(job.name)
        self._wake_all()  # It may have been the step that a slot was waiting for.

    def _wake_all(self) -> None:
        for backfill in self.running.values():
            _advance.set(self._s, self._s.now, backfill.job)


def plan(s: View, job: Job, first: str, last: str, parallel: int, everything: bool) -> Backfill:
    """Checks a request, and changes nothing."""
    if not 1 <= parallel <= MAX_PARALLEL:
        raise Invalid(f"must be from 1 to {MAX_PARALLEL:,}", "parallel")
    source = _calendar(s, job)
    spec, anchor, zone = source.spec, source.status.anchor, zone_of(source.spec)
    start, end = parse_span(first, zone, "first"), parse_span(last, zone, "last")
    if start.first > end.last:
        raise Invalid(f"The range is reversed: {quoted(first)} is after {quoted(last)}.")
    if max(start.first, end.first) > s.now:
        raise Invalid(f"The range reaches into the future, to {quoted(last)}.")
    # A slot that is due and has yet to start, as with `jitter`, is still the schedule's to run.
    upcoming = source.status.next_slot if source.name in s.jobs.slots.times else None
    until = min(end.last, s.now, upcoming - 1 if upcoming else s.now)
    between = spec.schedule.between(start.first, until, anchor) if spec.schedule else ()
    found = list(islice(between, MAX_SLOTS + 1))
    if not found:
        raise Invalid(f"'{job.name}' has no past slot from {quoted(first)} to {quoted(last)}.")
    if len(found) > MAX_SLOTS:
        raise Invalid(f"The range has more than {MAX_SLOTS:,} slots. Backfill it in parts.")
    if not everything:
        _require_remembered(s, job, found)
    return Backfill(
        *(job.name, 0, spec.when, spec.zone, anchor, found[0], found[-1], len(found)),
        *(parallel, everything, s.now, BackfillPhase.PLANNED),
    )


def start(s: State, planned: Backfill) -> Backfill:
    table = s.of(Backfills)
    if (old := table.rows.get(planned.job)) and old.serial in table.running:
        raise NotNow(f"Job '{planned.job}' is being backfilled. Wait for that, or cancel it.")
    backfill = table.put(replace(planned, serial=s.next_serial(), phase=BackfillPhase.RUNNING))
    table.running[backfill.serial] = backfill
    _advance.ring(s, backfill.job)
    return backfill


def latest(s: View, job: Job) -> Backfill:
    if backfill := s.of(Backfills).rows.get(job.name):
        return backfill
    raise NotFound(f"Job '{job.name}' has had no backfill")


def cancel(s: State, job: Job) -> Backfill:
    if (backfill := latest(s, job)).phase is not BackfillPhase.RUNNING:
        raise NotNow(f"The backfill of '{job.name}' has ended already: it is {backfill.phase}.")
    _stop(s, backfill, "Tasks that had started may finish.")
    return backfill


def is_called_off(s: View, run: Run) -> bool:
    return bool(run.backfill) and run.backfill not in s.of(Backfills).running


def is_working_on(s: View, job: Job, slot: int) -> bool:
    """Whether a backfill has yet to judge that slot by the job's cells, or by those near it."""
    sources = s.of(JobGraph).sources
    return any(
        slot in each.under_way and not sources(each.job).isdisjoint(sources(job.name))
        for each in s.of(Backfills).running.values()
    )


def on_disabled(s: State, job: Job) -> None:
    if backfill := s.of(Backfills).rows.get(job.name):
        _stop(s, backfill, _CANNOT_RUN)


def on_concluded(s: State, run: Run) -> None:
    """By an alarm, which rings once the children of all that ended in this step have started."""
    backfill, busy = s.of(Backfills).running.get(run.backfill), s.of(CellTable).under_way
    if backfill and run.context and (run.context.slot, run.backfill) not in busy:
        _advance.set(s, s.now, backfill.job)


def remaining(backfill: Backfill) -> Iterator[int]:
    schedule = parse_schedule(backfill.schedule, backfill.zone)
    first = max(backfill.first, backfill.reached + 1)
    return iter(schedule.between(first, backfill.last, backfill.anchor))


def work_for(
    s: View, backfill: Backfill, slot: int, steps: list[Job]
) -> tuple[Context, Iterator[Job]]:
    """Which of the steps a slot needs. They are found lazily, as a dry run shows only the first."""
    job = s.jobs.named(backfill.job)
    if not s.of(CellTable).of(job).at(slot):
        slot = _as_it_ran(s, backfill, job, slot)
    return _context(s, backfill, slot), (
        step for step in steps if backfill.everything or not _has_succeeded(s, job, step, slot)
    )


def _as_it_ran(s: View, backfill: Backfill, job: Job, slot: int) -> int:
    """A day's only slot may have run at another hour, on request or under an earlier schedule."""
    schedule = parse_schedule(backfill.schedule, backfill.zone)
    day = day_of(slot, schedule.zone)
    ran = slots.ran_within(s, job, day)
    only = len(ran) == 1 and all(each == slot for each in schedule.between(*day, backfill.anchor))
    return ran[0] if only else slot


def _context(s: View, backfill: Backfill, slot: int) -> Context:
    plain = slots.context_at(s, s.jobs[backfill.job], slot)
    return replace(plain, rerun=True, backfill=backfill.serial)


@Alarm
def _advance(s: State, name: str) -> None:
    table = s.of(Backfills)
    backfill = table.rows.get(name)
    if backfill is None or backfill.serial not in table.running:
        return None
    s.subject, job = name, s.jobs[name]
    if not job.enabled or job.spec.type.kept_alive or name in s.jobs.aside:
        return _stop(s, backfill, _CANNOT_RUN)
    own, steps = s.of(CellTable).under_way, steps_of(s, job)
    for slot in backfill.under_way:
        if (slot, backfill.serial) not in own:
            _review(s, backfill, slot, steps)
    upcoming = remaining(backfill)
    for _ in range(_SLOTS_AT_ONCE):
        if len(backfill.under_way) >= backfill.parallel:
            return None
        if (reached := next(upcoming, None)) is None:
            break
        table.edit(backfill).reached = reached
        context, lacking = work_for(s, backfill, reached, steps)
        if needed := list(lacking):
            backfill.under_way += (context.slot,)
            _take_up(s, backfill, context, needed)
        else:
            backfill.left_out += 1
    else:
        return _advance.set(s, s.now, name)
    if not backfill.under_way:
        _end(s, backfill, BackfillPhase.FAILED if backfill.failed else BackfillPhase.DONE)
    return None


def _take_up(s: State, backfill: Backfill, context: Context, steps: list[Job]) -> None:
    cells, job = s.of(CellTable), s.jobs[backfill.job]
    for step in steps:
        cell = cells.open(step, context)
        if backfill.everything:
            cell.unfinished = None
    opened = {step.name for step in steps}
    if not _start(s, job, context, [it for it in steps if opened.isdisjoint(it.spec.parents)]):
        _advance.set(s, s.now, backfill.job)  # Nothing could start, so no end will wake it.


def _start(s: State, job: Job, context: Context, steps: list[Job]) -> bool:
    """Starts those that are due and ready. Says whether the backfill has a run for the slot."""
    for step in steps:
        due = dependencies.is_due_in_backfill(s, step, context)
        if due and (joined := _ready(s, job, step, context)):
            run = admission.make(s, step, Trigger.BACKFILL, s.now)
            run.context = context
            dependencies.launch(s, step, run, joined.sources)
    return (context.slot, context.backfill) in s.of(CellTable).under_way


def _ready(s: State, job: Job, step: Job, context: Context) -> joins.Joined | None:
    """The job itself starts whatever its parents did, as it does on request."""
    if step is job:
        return joins.Joined(context, joins.lineage_at(s, job, context.slot))
    graph, parents = s.of(JobGraph), s.jobs.among(step.spec.parents)
    related = (each for each in parents if graph.sources(each.name) & graph.sources(job.name))
    parent = next(related, None)
    cell = _cell(s, job, parent, context.slot) if parent else None
    if not (parent and cell and slots.counts(parent, cell)):
        return None
    return joins.offer(s, step, cell, context)


def _review(s: State, backfill: Backfill, slot: int, steps: list[Job]) -> None:
    """For a slot that has no run of the backfill's own left."""
    job = s.jobs[backfill.job]
    lacking = [step for step in steps if not _has_succeeded(s, job, step, slot)]
    newcomers = []  # Added or enabled since the slot was taken up.
    for step in lacking:
        cell = _cell(s, job, step, slot)
        if slots.is_under_way(step, slot) or (cell and cell.outcome is Outcome.UNREPORTED):
            return _advance.set(s, s.now + _LOOK_AGAIN, backfill.job)
        if cell is None:
            newcomers.append(step)
    if newcomers:
        return _take_up(s, backfill, _context(s, backfill, slot), newcomers)
    # A parent's success may have started nothing: its run was another's, or the step was disabled.
    below = [step for step in lacking if step is not job]
    if below and _start(s, job, _context(s, backfill, slot), below):
        return None
    s.of(Backfills).edit(backfill)
    backfill.under_way = tuple(other for other in backfill.under_way if other != slot)
    if lacking:
        backfill.failed += 1
        backfill.failed_slots = tuple(sorted((*backfill.failed_slots, slot)))[:_LISTED_FAILURES]
    else:
        backfill.succeeded += 1
    return None


def _stop(s: State, backfill: Backfill, why: str) -> None:
    """A task is not killed, as a load that is cut short may be worse than one that finishes."""
    if backfill.phase is BackfillPhase.RUNNING:
        _end(s, backfill, BackfillPhase.CANCELLED)
        backfill.message, backfill.under_way = why, ()
        for run in [run for run in s.runs.values() if run.backfill == backfill.serial]:
            if run.phase in WAITING:
                s.runs.end(run, Outcome.CANCELLED, "The backfill was cancelled.")


def _end(s: State, backfill: Backfill, phase: BackfillPhase) -> None:
    table = s.of(Backfills)
    table.edit(backfill).phase, backfill.ended = phase, s.now
    del table.running[backfill.serial]


def _calendar(s: View, job: Job) -> Job:
    """The job whose schedule says what this one's slots are."""
    origins = slots.sources(s, job)
    if not origins:
        raise NotNow(f"Job '{job.name}' has no schedule, and its parents have been deleted.")
    for other in origins[1:]:
        if (other.spec.when, other.spec.zone) != (origins[0].spec.when, origins[0].spec.zone):
            raise NotNow(
                f"Job '{job.name}' follows '{origins[0].name}' and '{other.name}', whose "
                "schedules differ. Backfill one of those."
            )
    return origins[0]


def _require_remembered(s: View, job: Job, wanted: list[int]) -> None:
    """A slot whose success has been forgotten would be run again, to everyone's surprise."""
    cells = s.of(CellTable).of(job)
    known = sum(cell.outcome is Outcome.SUCCEEDED for cell in cells)
    if job.status.success_count <= known:
        return
    live = (cell.slot for cell in cells.since(0) if not cell.rerun)
    oldest = job.versions[0]  # Only the first version says when the job began.
    began = oldest.submitted if oldest.number == 1 and not job.status.inherited else 0
    forgotten = range(began, next(live, s.now))
    if unknown := [slot for slot in wanted if slot in forgotten and not cells.at(slot)]:
        raise NotNow(
            f"Job '{job.name}' no longer remembers which of its slots up to "
            f"{slots.context_at(s, job, unknown[-1]).text} succeeded. Start after that, or add "
            "--all to run every slot of the range."
        )


def steps_of(s: View, job: Job) -> list[Job]:
    """The job and its descendants, without those that a disabled job keeps from running."""
    steps: list[Job] = []
    barred: set[str] = set()
    for name in s.of(JobGraph).downstream(job.name):
        step = s.jobs[name]
        if step.enabled and barred.isdisjoint(step.spec.parents):
            steps.append(step)
        else:
            barred.add(name)
    return steps


def _cell(s: View, job: Job, step: Job, slot: int) -> Cell | None:
    """A step with further sources may have run for this slot under a later one of theirs."""
    if cell := s.of(CellTable).of(step).at(slot):
        return cell
    if len((graph := s.of(JobGraph)).sources(step.name)) == 1:
        return None
    return joins.agreeing(s, step, dict.fromkeys(graph.sources(job.name), slot))


def _has_succeeded(s: View, job: Job, step: Job, slot: int) -> bool:
    cell = _cell(s, job, step, slot)
    return cell is not None and cell.outcome is Outcome.SUCCEEDED
