"""Each job's cells: how it fared for each slot.

Only jobs that need them keep cells, so a lone scheduled job pays nothing. Until it does, its
cells are read off its history.
"""

from bisect import bisect_left, bisect_right, insort
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum, auto
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING

from kairos.model.context import Context, Key
from kairos.model.pipeline_records import Cell
from kairos.model.run import PLACED, WAITING, Outcome, Run
from kairos.model.slots import context_of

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
_NO_RESULT = frozenset({Outcome.SKIPPED, Outcome.MISSED, Outcome.CANCELLED, Outcome.KILLED})


class _Share(IntEnum):  # A plain Enum is hashed in Python, which is slow.
    """Each is trimmed alone, so that a long backfill cannot push out this year's slots."""

    LIVE = auto()
    RERUN = auto()
    CUSTOM = auto()

    @classmethod
    def of(cls, cell: Cell) -> "_Share":
        return cls.CUSTOM if cell.variant else cls.RERUN if cell.rerun else cls.LIVE


class Cells:
    """Of one job."""

    __slots__ = ("by_key", "serial", "shares", "slots")

    def __init__(self) -> None:
        self.by_key: dict[Key, Cell] = {}
        self.slots: list[int] = []  # Of the cells with no variant, in order.
        # Each in the order of making.
        self.shares: dict[_Share, OrderedDict[Key, Cell]] = defaultdict(OrderedDict)
        self.serial = 0  # Of the cell that was made last.

    def at(self, slot: int, variant: int = 0) -> Cell | None:
        return self.by_key.get((slot, variant))

    def since(self, slot: int) -> Iterator[Cell]:
        """Oldest first, without variants."""
        slots = self.slots
        return (self.by_key[slots[at], 0] for at in range(bisect_left(slots, slot), len(slots)))

    def until(self, slot: int) -> Iterator[Cell]:
        """Newest first, without variants."""
        slots = self.slots
        return (self.by_key[slots[at], 0] for at in reversed(range(bisect_right(slots, slot))))

    def add(self, cell: Cell) -> None:
        key, self.serial = cell.key, cell.serial
        self.by_key[key] = self.shares[_Share.of(cell)][key] = cell
        if not cell.variant:
            insort(self.slots, cell.slot)

    def remove(self, cell: Cell) -> None:
        del self.by_key[cell.key], self.shares[_Share.of(cell)][cell.key]
        if not cell.variant:
            del self.slots[bisect_left(self.slots, cell.slot)]


class CellTable(RunIndex):
    stores = (Cell,)
    phases = WAITING | PLACED

    def __init__(self, s: "State") -> None:
        super().__init__(s)
        self.kept: dict[str, Cells] = {}  # By job.
        # The runs of all jobs that have a context and have not ended, by slot and backfill.
        self.under_way: Counter[tuple[int, int]] = Counter()
        self.backfill_runs = 0

    def restore(self, stored: Stored) -> None:
        for cell in sorted(stored[Cell], key=attrgetter("serial")):
            if cell.job not in self.kept:
                self.kept[cell.job] = Cells()
            self.kept[cell.job].add(cell)

    def entered(self, job: Job, run: Run) -> None:
        if run.context:
            self._count(run.context, 1)

    def left(self, job: Job, run: Run) -> None:
        if run.context:
            self._count(run.context, -1)

    def forget(self, job: Job) -> None:
        for run in job.runs.values():  # An index hears no more of runs that outlive their job.
            self.left(job, run)
        if cells := self.kept.pop(job.name, None):
            for cell in cells.by_key.values():
                self._s.journal.erase(cell)

    def of(self, job: Job) -> Cells:
        """For reading."""
        return self.kept.get(job.spec.name) or _from_history(job)

    def keep(self, job: Job) -> Cells:
        """From now on its cells are stored."""
        if (cells := self.kept.get(job.name)) is None:
            cells = self.kept[job.name] = _from_history(job)
            for each in cells.by_key.values():
                self.edit(each)
        return cells

    def edit(self, cell: Cell) -> Cell:
        self._s.journal.save(cell)
        return cell

    def open(self, job: Job, context: Context, sources: dict[str, int] | None = None) -> Cell:
        """A result is to come, in place of any that the cell has."""
        cell = self.edit(self.get_or_add(job, context))
        cell.outcome, cell.run_id, cell.slow = Outcome.NONE, "", False
        cell.sources = sources or cell.sources
        return cell

    def close(self, job: Job, context: Context, outcome: Outcome, run_id: str) -> Cell:
        cell = self.get_or_add(job, context)
        if not (outcome in _NO_RESULT and cell.outcome is Outcome.SUCCEEDED):
            self.edit(cell).outcome, cell.run_id = outcome, run_id
        return cell

    def get_or_add(self, job: Job, context: Context) -> Cell:
        cells = self.keep(job)
        if (cell := cells.by_key.get(context.key)) is None:
            cell = _new(job, context, cells.serial + 1)
            self._make_room(cells, _Share.of(cell))
            cells.add(self.edit(cell))
        return cell

    def _count(self, context: Context, change: int) -> None:
        key = context.slot, context.backfill
        self.backfill_runs += change * bool(context.backfill)
        self.under_way[key] += change
        if not self.under_way[key]:
            del self.under_way[key]

    def _make_room(self, cells: Cells, share: _Share) -> None:
        most = {
            _Share.LIVE: min(_KEPT, max(_KEPT_AT_LEAST, _KEPT_IN_ALL // len(self.kept))),
            _Share.RERUN: MAX_SLOTS,
            _Share.CUSTOM: _KEPT_CUSTOM,
        }[share]
        if len(members := cells.shares[share]) < most:
            return
        # A slot that some run still works on may yet be joined, however far this job is ahead.
        doomed, in_use = [], 0
        for cell in islice(members.values(), len(members) + 1 - most):
            if (cell.slot, 0) not in self.under_way:
                doomed.append(cell)
            elif (in_use := in_use + 1) > _MOST_PASSED_OVER:
                break
        for cell in doomed:
            cells.remove(cell)
            self._s.journal.erase(cell)


def _new(job: Job, context: Context, serial: int) -> Cell:
    return Cell(job.name, context.slot, serial, context.offset, context.variant, context.rerun)


def _from_history(job: Job) -> Cells:
    cells = Cells()
    # A dependent job's run without a context is from before runs had one. Its slot is unknown.
    runs: Iterable[Run] = (*job.history, *job.runs.values())
    for run in (run for run in runs if run.context or not job.spec.parents):
        context = context_of(run, job.spec)
        if (cell := cells.by_key.get(context.key)) is None:
            cells.add(cell := _new(job, context, len(cells.by_key) + 1))
        if not (run.outcome in _NO_RESULT and cell.outcome is Outcome.SUCCEEDED):
            cell.outcome, cell.run_id = run.outcome, run.id
    return cells
