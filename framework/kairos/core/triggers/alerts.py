"""A job's `alert`: tells its owner of a slot that is late, and of a run that is slow."""

from collections.abc import Iterator
from itertools import islice

from kairos.core.ports.notices import NoticeKind
from kairos.core.state.cell_table import CellTable
from kairos.core.state.graph import JobGraph
from kairos.core.state.job_table import Job
from kairos.core.state.parts import Stored, Table
from kairos.core.state.tables import State, View
from kairos.core.state.timers import Alarm
from kairos.model.records import Record
from kairos.model.run import PLACED, Outcome, Run
from kairos.model.slots import context_of
from kairos.model.time.durations import SECOND, format_duration

from . import causes, slots

_SLOTS_AT_ONCE = 500
_USUAL_OF = 20  # The latest successes, whose median is a job's usual duration.


class Watch(Record):
    """Every job with an `alert` has one."""

    prefix = "watch"

    job: str
    settled: int = 0  # Slots up to this one succeeded in time, or were told of. 0: not yet begun.
    # The next, once it has come. It is kept, as the cell that it was read from may be trimmed.
    awaited: int = 0

    @property
    def identity(self) -> str:
        return self.job


class Watches(Table[Watch]):
    stores = (Watch,)

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self._by_source: dict[str, list[str]] = {}
        self._generation = -1

    def restore(self, stored: Stored) -> None:
        super().restore(stored)
        s = self._s
        for name in self.rows:
            _check.set(s, s.now, name)
            for run in s.jobs[name].runs.values():
                on_started(s, s.jobs[name], run)

    def forget(self, job: Job) -> None:
        self.drop(job.name)

    def put(self, row: Watch) -> Watch:
        self._generation = -1
        return super().put(row)

    def shift(self, by: int) -> None:
        """A deadline follows its slot, and so the calendar."""
        s = self._s
        for watch in self.rows.values():
            if watch.settled > s.now:
                self.edit(watch).settled, watch.awaited = s.now, 0
            _check.set(s, s.now, watch.job)

    def downstream_of(self, source: str) -> list[str]:
        graph = self._s.of(JobGraph)
        if self._generation != graph.generation:
            self._generation, self._by_source = graph.generation, {}
            for name in self.rows:
                for each in graph.sources(name):
                    self._by_source.setdefault(each, []).append(name)
        return self._by_source.get(source, [])


def on_changed(s: State, job: Job) -> None:
    watches, alert, name = s.of(Watches), job.spec.fields.alert, job.spec.name
    if alert.succeed_within or alert.slower_than:
        watch = watches.rows.get(name) or watches.put(Watch(name))
        if not alert.succeed_within:
            watches.edit(watch).settled = watch.awaited = 0
        _check.set(s, s.now, name)
        for run in job.runs.values():
            on_started(s, job, run)
    elif watches.rows:
        watches.drop(name)


def on_slot(s: State, source: Job) -> None:
    for name in s.of(Watches).downstream_of(source.name):
        _check.set(s, s.now, name)


def on_success(s: State, job: Job) -> None:
    if job.spec.fields.alert.succeed_within:
        _check.set(s, s.now, job.name)


def on_started(s: State, job: Job, run: Run) -> None:
    if job.spec.fields.alert.slower_than and run.started and (limit := _limit(job)):
        _slow.set(s, run.started + limit, run.id)


def on_ended(s: State, job: Job, run: Run) -> None:
    if job.spec.fields.alert.slower_than:
        _slow.cancel(s, run.id)


def durations(job: Job) -> Iterator[int]:
    """Of the successes in its history, newest first."""
    done = (run for run in reversed(job.history) if run.outcome is Outcome.SUCCEEDED)
    return (max(0, run.ended - run.started) for run in done if run.started)


@Alarm
def _check(s: State, name: str) -> None:
    watches = s.of(Watches)
    watch = watches.rows.get(name)
    if watch is None or name in s.jobs.aside:
        return
    s.subject, job = name, s.jobs[name]
    if not (within := job.spec.fields.alert.succeed_within):
        return
    if not watch.settled:  # A slot that is due as the job is submitted is watched too.
        armed = (each for each in slots.sources(s, job) if each.name in s.jobs.slots.times)
        due = (each.status.next_slot for each in armed)
        watches.edit(watch).settled = min([s.now, *filter(None, due)]) - 1
    late: list[int] = []
    for _ in range(_SLOTS_AT_ONCE):
        if not (slot := watch.awaited or _next_slot(s, job, watch.settled)):
            break
        if not _is_met(s, job, slot):
            if s.now < slot + within:
                if slot <= s.now and not watch.awaited:
                    watches.edit(watch).awaited = slot
                _check.set(s, slot + within, name)
                break
            late.append(slot)
        watches.edit(watch).settled, watch.awaited = slot, 0
    else:
        _check.set(s, s.now, name)
    if late and job.enabled:
        more = f", nor for {len(late) - 1:,} later ones" * (len(late) > 1)
        what = f"slot {slots.context_at(s, job, late[0]).text} within {format_duration(within)}"
        cause = causes.describe(s, job, late[0])
        s.tell(NoticeKind.LATE, job, f"It has not succeeded for the {what}{more}. {cause}")


def _next_slot(s: View, job: Job, after: int) -> int:
    """With several sources, the job is due once each of them has been. 0 is none in sight."""
    upcoming = [_next_of_source(s, job, source, after) for source in slots.sources(s, job)]
    return max(upcoming) if upcoming and all(upcoming) else 0


def _next_of_source(s: View, job: Job, source: Job, after: int) -> int:
    """A slot that has come has a cell, unless its job was disabled, which is worth an alert."""
    status, schedule = source.status, source.spec.schedule
    cells = s.of(CellTable).of(source).since(after + 1)
    cell = next((each for each in cells if source is job or not each.alone), None)
    due = None if status.used_up else status.next_slot
    if due and due <= after:
        endless = schedule and schedule.repeats is None
        due = schedule.after(after, status.anchor) if schedule and endless else None
    return min(filter(None, (due, cell.slot if cell else 0)), default=0)


def _is_met(s: View, job: Job, slot: int) -> bool:
    table, graph = s.of(CellTable), s.of(JobGraph)
    since = (cell for cell in table.of(job).since(slot) if cell.outcome is Outcome.SUCCEEDED)
    if (success := next(since, None)) is None:
        return False
    if success.slot == slot or len(graph.sources(job.name)) > 1:
        return True
    # Where `overlap` dropped the slot, a later one stands for it. After a failure it does not.
    cells = (table.of(step).at(slot) for step in s.jobs.among(graph.upstream(job.name)))
    return any(cell and cell.outcome is Outcome.SKIPPED for cell in cells)


@Alarm
def _slow(s: State, run_id: str) -> None:
    run = s.runs.get(run_id)
    job = s.jobs.of(run) if run else None
    if not (run and job and run.phase in PLACED and (limit := _limit(job))):
        return
    s.subject = job.name
    table, context = s.of(CellTable), context_of(run, job.spec)
    if not (cell := table.get_or_add(job, context)).slow:  # Once for all its shards and retries.
        table.edit(cell).slow = True
        took = format_duration(max(limit, (s.now - run.started) // SECOND * SECOND))
        detail = f"Its run for the slot {context.text} has taken {took} so far, and goes on."
        s.tell(NoticeKind.SLOW, job, detail, run.id)


def _limit(job: Job) -> int | None:
    slowness = job.spec.fields.alert.slower_than
    if slowness is None or slowness.factor is None:
        return slowness and slowness.duration
    usual = list(islice(durations(job), _USUAL_OF))
    # A task of a few milliseconds takes twice as long for no reason at all.
    return max(int(sorted(usual)[len(usual) // 2] * slowness.factor), SECOND) if usual else None
