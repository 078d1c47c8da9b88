"""A pipeline's slots down, and its steps across."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from heapq import merge
from itertools import groupby, takewhile
from operator import attrgetter
from typing import NamedTuple

from kairos.core.runs import shards
from kairos.core.state.cell_table import Cells, CellTable
from kairos.core.state.graph import JobGraph
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.core.triggers import slots
from kairos.model.context import Context, Key
from kairos.model.jobs.spec import Spec
from kairos.model.pipeline_records import Cell
from kairos.model.run import PLACED, Outcome, Phase, Run
from kairos.model.slots import context_of, zone_of
from kairos.model.time.times import END_OF_TIME
from kairos.model.time.zones import offset_at

MAX_STEPS = 100


class Pending(StrEnum):
    """The states of a step that has no outcome for a slot."""

    RUNNING = "running"
    QUEUED = "queued"
    RETRYING = "retrying"
    WAITING = "waiting"  # For an earlier step that is under way.
    BLOCKED = "blocked"  # An earlier step did not succeed.
    MISSING = "missing"  # Nothing ran, and nothing will.
    NO_SLOT = ""


class Square(NamedTuple):
    state: Outcome | Pending
    run_id: str = ""
    detail: str = ""


_ON_ITS_WAY = frozenset(
    {Pending.RUNNING, Pending.QUEUED, Pending.RETRYING, Pending.WAITING, Outcome.UNREPORTED}
)


class _Column(NamedTuple):
    job: Job
    cells: Cells
    live: dict[Key, list[Run]]
    since: int  # Its oldest slot that is known. It may not have existed before.
    due: range  # The moments at which its present schedule's slots should have made a run.


class Grid:
    """Good until the state next changes."""

    def __init__(self, s: View, job: Job) -> None:
        names = s.of(JobGraph).pipeline(job.name, MAX_STEPS + 1)
        self.truncated = len(names) > MAX_STEPS
        if self.truncated:
            names = s.of(JobGraph).pipeline(job.name, MAX_STEPS)
        self.steps = [name for name in names if name in s.jobs]
        self._columns = [_column(s, s.jobs[name]) for name in self.steps]

    def rows(self, first: int, before: Key) -> Iterator[Context]:
        """Newest first."""
        last = before[0]
        streams = [each for column in self._columns for each in _slots_of(column, last)]
        for key, same in groupby(merge(*streams, key=_KEY, reverse=True), _KEY):
            if key[0] < first:
                return
            if key < before:
                row = next(iter(same))
                yield Context(row.slot, row.offset, row.variant)

    def squares(self, row: Context) -> list[Square]:
        key = row.key
        states: dict[str, Outcome | Pending] = {}
        squares = []
        for column in self._columns:
            cell = column.cells.at(*key)
            if runs := column.live.get(key):
                square = _live(runs, shards.progress(cell))
            elif cell and cell.outcome:
                square = Square(cell.outcome, cell.run_id, shards.progress(cell))
            else:
                square = Square(_unstarted(column, row, states, expected=cell is not None))
            counts = not runs and slots.counts(column.job, cell)
            states[column.job.name] = Outcome.SUCCEEDED if counts else square.state
            squares.append(square)
        return squares


def holes(s: View, job: Job) -> Iterator[Context]:
    """The slots, newest first, that the job lacks because it or an ancestor did not succeed."""
    own = s.of(CellTable).of(job)
    names = s.of(JobGraph).upstream(job.name)[-MAX_STEPS:]
    upstream = [s.jobs[name] for name in names if name in s.jobs]
    failures = [
        [
            cell
            for cell in s.of(CellTable).of(step).until(END_OF_TIME)
            if cell.outcome not in (Outcome.NONE, Outcome.SUCCEEDED, Outcome.SKIPPED)
            and (step is job or not slots.counts(step, cell))
        ]
        for step in upstream
    ]
    for (slot, _), same in groupby(merge(*failures, key=_KEY, reverse=True), _KEY):
        cell = own.at(slot)
        if not ((cell and cell.outcome is Outcome.SUCCEEDED) or slots.is_under_way(job, slot)):
            yield Context(slot, next(same).offset)


_KEY = attrgetter("key")


def _column(s: View, job: Job) -> _Column:
    cells = s.of(CellTable).of(job)
    live: dict[Key, list[Run]] = {}
    for run in job.runs.values():
        live.setdefault(context_of(run, job.spec).key, []).append(run)
    since = cells.by_slot[0].slot if cells.by_slot else job.versions[0].submitted
    due = range(0)
    if (schedule := job.spec.schedule) and schedule.repeats is None:
        timing = _timing(job.spec)
        same = takewhile(lambda v: _timing(Spec(v.encoded)) == timing, reversed(job.versions))
        began = min(version.submitted for version in same)
        # Before its oldest cell, a slot may have had one that has since been trimmed.
        oldest = min((c.slot for c in cells if not c.rerun), default=began)
        upcoming = job.status.next_slot if job.enabled else None
        due = range(max(began, oldest), min(s.now + 1, upcoming or END_OF_TIME))
    return _Column(job, cells, live, since, due)


def _timing(spec: Spec) -> tuple[str, str]:
    return spec.when, spec.zone


def _slots_of(column: _Column, last: int) -> Iterator[Iterable[Context | Cell]]:
    yield column.cells.until(last)
    yield sorted(column.cells.custom, key=_KEY, reverse=True)
    yield _due_slots(column, last)


def _due_slots(column: _Column, last: int) -> Iterator[Context]:
    """These make a day on which nothing ran a row too."""
    spec, anchor, due = column.job.spec, column.job.status.anchor, column.due
    slot: int | None = min(last + 1, due.stop)
    while slot and spec.schedule and (slot := spec.schedule.latest(slot - 1, anchor)):
        if slot < due.start:
            return
        yield Context(slot, offset_at(zone_of(spec), slot))


def _live(runs: list[Run], detail: str) -> Square:
    if placed := next((run for run in runs if run.phase in PLACED), None):
        return Square(Pending.RUNNING, placed.id, detail)
    retrying = all(run.phase is Phase.DELAYED and run.attempt for run in runs)
    return Square(Pending.RETRYING if retrying else Pending.QUEUED, runs[0].id, detail)


def _unstarted(
    column: _Column, row: Context, states: dict[str, Outcome | Pending], expected: bool
) -> Pending:
    spec = column.job.spec
    if not spec.parents:
        scheduled = row.slot in column.due and not row.variant and _is_slot(column.job, row.slot)
        return Pending.MISSING if expected or scheduled else Pending.NO_SLOT
    above = {states[name] for name in spec.parents if name in states}
    if Pending.NO_SLOT in above and not expected:
        return Pending.NO_SLOT
    above -= {Outcome.SUCCEEDED, Pending.NO_SLOT}
    if above:
        return Pending.WAITING if above <= _ON_ITS_WAY else Pending.BLOCKED
    return Pending.MISSING if expected or row.slot >= column.since else Pending.NO_SLOT


def _is_slot(job: Job, moment: int) -> bool:
    schedule = job.spec.schedule
    return schedule is not None and schedule.latest(moment, job.status.anchor) == moment
