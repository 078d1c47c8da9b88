"""Each job's cells: how it fared for each slot.

Only jobs that need them keep cells, so a lone scheduled job pays nothing. Until it does, its
cells are read off its history.
"""

from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice
from operator import attrgetter
from sys import intern
from typing import TYPE_CHECKING

from kairos.model.context import Context, Key
from kairos.model.pipeline_records import Cell
from kairos.model.run import PLACED, WAITING, Outcome, Run
from kairos.model.slots import context_of

from .graph import JobGraph
from .indexes import count
from .job_table import Job
from .parts import RunIndex, Stored

if TYPE_CHECKING:
    from .tables import State

MAX_SLOTS = 10_000  # Of one backfill. A job keeps as many cells that reruns and backfills made.
_KEPT = 400  # Other cells of one job: a year of days, with room for runs by hand...
_KEPT_IN_ALL = 1_000_000  # ...unless so many jobs keep cells that they would pass this.
_KEPT_AT_LEAST = 20
_KEPT_CUSTOM = 100
_MOST_PASSED_OVER = 20  # In trimming, or each new request would walk over all that wait.
# These say nothing of the work itself, so they do not take the place of a success.
NO_RESULT = frozenset(
    {Outcome.SKIPPED, Outcome.MISSED, Outcome.CANCELLED}
    | {Outcome.KILLED, Outcome.DROPPED, Outcome.INTERRUPTED}
)
_SLOT = attrgetter("slot")


class Cells:
    """Of one job. There may be millions in all, so the usual ones are only in lists."""

    __slots__ = ("by_slot", "by_variant", "custom", "live", "reruns", "serial")

    def __init__(self) -> None:
        self.by_slot: list[Cell] = []  # Those with no variant.
        self.by_variant: dict[Key, Cell] = {}  # The others.
        # Each is in the order of making, and is trimmed alone, so that a long backfill cannot
        # push out this year's slots.
        self.live: list[Cell] = []
        self.reruns: list[Cell] = []
        self.custom: Collection[Cell] = self.by_variant.values()
        self.serial = 0  # Of the cell that was made last.

    def __iter__(self) -> Iterator[Cell]:
        return chain(self.live, self.reruns, self.custom)

    def at(self, slot: int, variant: int = 0) -> Cell | None:
        if variant:
            return self.by_variant.get((slot, variant))
        cells = self.by_slot
        if not cells or slot > cells[-1].slot:
            return None
        cell = cells[bisect_left(cells, slot, key=_SLOT)]
        return cell if cell.slot == slot else None

    def since(self, slot: int) -> Iterator[Cell]:
        """Oldest first, without variants."""
        cells = self.by_slot
        return (cells[at] for at in range(bisect_left(cells, slot, key=_SLOT), len(cells)))

    def until(self, slot: int) -> Iterator[Cell]:
        """Newest first, without variants."""
        cells = self.by_slot
        return (cells[at] for at in reversed(range(bisect_right(cells, slot, key=_SLOT))))

    def share_of(self, cell: Cell) -> list[Cell]:
        """For a cell with no variant."""
        return self.reruns if cell.rerun else self.live

    def add(self, cell: Cell) -> None:
        self.serial = cell.serial
        if cell.variant:
            self.by_variant[cell.key] = cell
        else:
            self.share_of(cell).append(cell)
            insort(self.by_slot, cell, key=_SLOT)

    def remove(self, cell: Cell) -> None:
        if cell.variant:
            del self.by_variant[cell.key]
        else:
            self.share_of(cell).remove(cell)
            del self.by_slot[bisect_left(self.by_slot, cell.slot, key=_SLOT)]


class CellTable(RunIndex):
    stores = (Cell,)
    phases = WAITING | PLACED

    def __init__(self, s: "State") -> None:
        super().__init__(s)
        self.kept: dict[str, Cells] = {}  # By job.
        # The runs of all jobs that have a context and have not ended, by slot and backfill.
        self.under_way: Counter[tuple[int, int]] = Counter()
        self.working: Counter[tuple[str, int, int]] = Counter()  # The same, by job and key.
        self.backfill_runs = 0

    def restore(self, stored: Stored) -> None:
        for cell in sorted(stored[Cell], key=attrgetter("serial")):
            cell.job = intern(cell.job)
            if cell.job not in self.kept:
                self.kept[cell.job] = Cells()
            self.kept[cell.job].add(cell)

    def entered(self, job: Job, run: Run) -> None:
        if run.context:
            self._count(run.job, run.context, 1)

    def left(self, job: Job, run: Run) -> None:
        if run.context:
            self._count(run.job, run.context, -1)

    def forget(self, job: Job) -> None:
        for run in job.runs.values():  # An index hears no more of runs that outlive their job.
            self.left(job, run)
        for cell in self.kept.pop(job.name, ()):
            self._s.journal.erase(cell)

    def of(self, job: Job) -> Cells:
        """For reading."""
        return self.kept.get(job.spec.name) or _from_history(job)

    def stored(self, name: str, context: Context) -> Cell | None:
        cells = self.kept.get(name)
        return cells.at(context.slot, context.variant) if cells else None

    def keep(self, job: Job) -> Cells:
        """From now on its cells are stored."""
        if (cells := self.kept.get(job.name)) is None:
            cells = self.kept[job.name] = _from_history(job)
            for each in cells:
                self.edit(each)
        return cells

    def edit(self, cell: Cell) -> Cell:
        self._s.journal.save(cell)
        return cell

    def open(self, job: Job, context: Context, sources: dict[str, int] | None = None) -> Cell:
        """A result is to come, in place of any that the cell has."""
        cell = self.edit(self.get_or_add(job, context))
        if cell.outcome and not cell.earlier:
            cell.earlier = cell.outcome, cell.run_id
        cell.outcome, cell.run_id, cell.slow, cell.alone = Outcome.NONE, "", False, False
        cell.sources = sources or cell.sources
        return cell

    def close(self, job: Job, context: Context, outcome: Outcome, run_id: str) -> Cell:
        cell = self.get_or_add(job, context)
        if not (outcome in NO_RESULT and cell.outcome is Outcome.SUCCEEDED):
            self.edit(cell).outcome, cell.run_id = outcome, run_id
        if outcome not in NO_RESULT:
            cell.earlier = None
            for child in self._s.jobs.children.get(job.name, {}).values():
                self.on_new_input(child, context)
        return cell

    def on_new_input(self, job: Job, context: Context) -> None:
        """Neither an earlier result nor the shards that have succeeded are any good now."""
        if (cell := self.stored(job.name, context)) and (cell.earlier or cell.unfinished):
            self.edit(cell).earlier = cell.unfinished = None

    def on_worked(self, job: Job, context: Context) -> None:
        """A task has had a result, so there is no going back even if the rest are cancelled."""
        if (cell := self.stored(job.name, context)) and cell.earlier:
            self.edit(cell).earlier = None

    def put_back(self, job: Job, context: Context) -> bool:
        """Undoes `open`, unless a run may yet give the cell a result, or a parent lacks one."""

        def lacks_result(parent: str) -> bool:
            above = self.stored(parent, context)
            return above is not None and (not above.outcome or above.outcome in NO_RESULT)

        cell = self.stored(job.name, context)
        if not (cell and cell.earlier) or (job.name, *context.key) in self.working:
            return False
        if self._s.of(JobGraph).join(job.name).everyone.first(lacks_result):
            return False
        self.edit(cell).outcome, cell.run_id = cell.earlier
        cell.earlier = None
        if cell.outcome is Outcome.SUCCEEDED:
            cell.unfinished = None
        return True

    def get_or_add(self, job: Job, context: Context) -> Cell:
        cells = self.keep(job)
        if (cell := cells.at(context.slot, context.variant)) is None:
            cell = _new(job, context, cells.serial + 1)
            self._make_room(cells, cell)
            cells.add(self.edit(cell))
        return cell

    def _count(self, name: str, context: Context, change: int) -> None:
        self.backfill_runs += change * bool(context.backfill)
        count(self.under_way, (context.slot, context.backfill), change)
        count(self.working, (name, context.slot, context.variant), change)

    def _make_room(self, cells: Cells, new: Cell) -> None:
        usual = min(_KEPT, max(_KEPT_AT_LEAST, _KEPT_IN_ALL // len(self.kept)))
        most = _KEPT_CUSTOM if new.variant else MAX_SLOTS if new.rerun else usual
        members = cells.custom if new.variant else cells.share_of(new)
        if len(members) < most:
            return
        # A slot that some run still works on may yet be joined, however far this job is ahead.
        doomed, in_use = [], 0
        for cell in islice(members, len(members) + 1 - most):
            if (cell.slot, 0) not in self.under_way:
                doomed.append(cell)
            elif (in_use := in_use + 1) > _MOST_PASSED_OVER:
                break
        for cell in doomed:
            cells.remove(cell)
            self._s.journal.erase(cell)


def _new(job: Job, context: Context, serial: int) -> Cell:
    cell = Cell(job.name, context.slot, serial, context.offset, context.variant, context.rerun)
    cell.alone = context.alone
    return cell


def _from_history(job: Job) -> Cells:
    cells = Cells()
    # A dependent job's run without a context is from before runs had one. Its slot is unknown.
    runs = (*job.history, *job.runs.values())
    for run in (run for run in runs if run.context or not job.spec.parents):
        context = context_of(run, job.spec)
        if (cell := cells.at(context.slot, context.variant)) is None:
            cells.add(cell := _new(job, context, cells.serial + 1))
        if not (run.outcome in NO_RESULT and cell.outcome is Outcome.SUCCEEDED):
            cell.outcome, cell.run_id = run.outcome, run.id
    return cells
