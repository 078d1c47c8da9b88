"""Whether a parent's success is the last that a child was waiting for.

Parents that have a common ancestor are a family. They are joined from their cells, so a success
writes nothing for each of its children, and no lead of one branch over another is too long.
Between families there is no slot in common to go by. So a family that is complete leaves a
`ParentSuccess` for each of its members, and the child runs when it holds one of every parent.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from kairos.core.state.cell_table import CellTable
from kairos.core.state.graph import JobGraph
from kairos.core.state.indexes import file_under, unfile
from kairos.core.state.job_table import Job
from kairos.core.state.parts import Part, Stored
from kairos.core.state.tables import State, View
from kairos.model.context import Context
from kairos.model.pipeline_records import Cell
from kairos.model.records import Record
from kairos.model.run import Run
from kairos.model.time.times import END_OF_TIME

from . import slots

Lineage = dict[str, int]  # The slot of each source that a cell descends from.
_TRIED = 10  # Pairings of a child's peers, before it waits instead.


class ParentSuccess(Record):
    """A parent's latest success, which its child has yet to use."""

    prefix = "mark"

    child: str
    parent: str
    slot: int
    offset: int = 0
    held: bool = False  # It would have started the child, which waited for its peers instead.

    @property
    def identity(self) -> str:
        return f"{self.child}/{self.parent}"


class Successes(Part):
    stores = (ParentSuccess,)

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.by_child: dict[str, dict[str, ParentSuccess]] = {}  # And then by parent.

    def restore(self, stored: Stored) -> None:
        for success in stored[ParentSuccess]:
            file_under(self.by_child, success.child, success.parent, success)

    def forget(self, job: Job) -> None:
        for parent in list(self.of(job.name)):
            self.drop(job.name, parent)
        for child in self._s.jobs.children.get(job.name, ()):
            self.drop(child, job.name)

    def of(self, child: str) -> dict[str, ParentSuccess]:
        return self.by_child.get(child, {})

    def put(self, success: ParentSuccess) -> None:
        self.drop(success.child, success.parent)
        file_under(self.by_child, success.child, success.parent, success)
        self._s.journal.save(success)

    def drop(self, child: str, parent: str) -> None:
        if old := self.of(child).get(parent):
            unfile(self.by_child, child, parent)
            self._s.journal.erase(old)


class Joined(NamedTuple):
    context: Context  # For the child's run.
    sources: Lineage | None  # For its cell.


def offer(s: State, child: Job, cell: Cell, context: Context) -> Joined | None:
    """Takes a parent's success. A disabled child does not start, so it uses nothing up."""
    if len(child.spec.parents) == 1:
        return Joined(context, cell.sources) if _may_start(s, child) else None
    if context.rerun:
        return _offer_rerun(s, child, cell, context)
    inputs = _join_family(s, child, cell)
    if inputs and not s.of(JobGraph).join(child.name).is_one_family(cell.job):
        inputs = _join_families(s, child, inputs)
    if not (inputs and _may_start(s, child)):
        return None
    newest = max(inputs, key=lambda each: each.slot)
    context = replace(context, slot=newest.slot, offset=newest.offset)
    return Joined(context, _merged(s, child, inputs))


def on_started(s: State, job: Job, run: Run) -> None:
    """A parent that is related to no other must succeed anew after each start of its child."""
    successes, families = s.of(Successes), s.of(JobGraph).join(job.name).families
    used = [parent for parent in successes.of(job.name) if len(families[parent].parents) == 1]
    # One trigger may start many tasks, hours apart and in any order. Only the first counts.
    others = (each for each in chain(reversed(job.history), job.runs.values()) if each is not run)
    if used and not any(each.started and each.origin == run.origin for each in others):
        for parent in used:
            successes.drop(job.name, parent)


def awaited(s: View, child: Job) -> list[str]:
    """The parents whose success the child's next run still needs."""
    parents = child.spec.parents
    if not parents:
        return []
    lacking: set[str] = set()
    ran_for = cell.slot if (cell := slots.newest_cell(s, child)) else 0
    for family in set(s.of(JobGraph).join(child.name).families.values()):
        if all(name in s.of(Successes).of(child.name) for name in family.parents):
            continue
        members = s.jobs.among(family.parents)
        lead = slots.newest_among(s, members)
        lacking.update(family.parents)
        if lead and lead.slot > ran_for and len(family.parents) > 1:
            lineage = lineage_of(s, lead)
            lacking -= {each.name for each in members if _counting(s, each.name, lineage)}
    return [name for name in parents if name in lacking]


def lineage_of(s: View, cell: Cell) -> Lineage:
    sources = s.of(JobGraph).sources(cell.job)
    return cell.sources or (dict.fromkeys(sources, cell.slot) if len(sources) == 1 else {})


def lineage_at(s: View, job: Job, slot: int) -> Lineage | None:
    """For a run that no join began. It builds on what each source had last done by that slot."""
    origins = slots.sources(s, job)
    if len(origins) == 1:
        return None
    if (cell := s.of(CellTable).of(job).at(slot)) and cell.sources:
        return cell.sources
    return {each.name: last.slot for each in origins if (last := slots.last_cell(s, each, slot))}


def agreeing(s: View, job: Job, lineage: Lineage) -> Cell | None:
    """The job's newest cell that descends from the same slots of the sources that they share."""
    cells, sources = s.of(CellTable).of(job), s.of(JobGraph).sources(job.name)
    shared = sources.intersection(lineage)
    # A cell's slot is the latest of its sources' slots.
    floor = max(map(lineage.__getitem__, shared), default=0)
    if len(shared) == len(sources):
        cell = cells.at(floor)
        return cell if cell and _agree(lineage, cell.sources) else None
    found = None
    for cell in cells.until(END_OF_TIME):
        if cell.slot < floor:
            break
        if (cell.sources or cell.slot == floor) and _agree(lineage, cell.sources):
            if slots.counts(job, cell):
                return cell
            found = found or cell
    return found


def _input(s: View, parent: str, context: Context, via: Cell) -> Cell | None:
    """In a rerun that reaches the child through `via`, the cell of another parent, if it counts."""
    if (job := s.jobs.get(parent)) is None:
        return None
    # Every step within the rerun has a cell for its key, which was opened when it began.
    if cell := s.of(CellTable).of(job).at(*context.key):
        return cell if slots.counts(job, cell) else None
    if s.of(JobGraph).sources(parent).isdisjoint(s.of(JobGraph).sources(via.job)):
        return slots.last_slot_counts(s, job, context.slot)
    return _counting(s, parent, lineage_of(s, via))


def _join_rerun(s: State, child: Job, via: Cell, context: Context) -> Joined | None:
    everyone = s.of(JobGraph).join(child.name).everyone
    if everyone.first(lambda parent: not _input(s, parent, context, via)):
        return None
    inputs = [cell for parent in everyone.parents if (cell := _input(s, parent, context, via))]
    if not context.variant:
        # Or each later run would pair one parent's new slot with another's old one.
        for cell in inputs:
            success = s.of(Successes).of(child.name).get(cell.job)
            if success and success.slot <= cell.slot:
                s.of(Successes).drop(child.name, cell.job)
    return Joined(context, _merged(s, child, inputs))


def _offer_rerun(s: State, child: Job, cell: Cell, context: Context) -> Joined | None:
    if _may_start(s, child) and (joined := _join_rerun(s, child, cell, context)):
        return joined
    # A rerun of the newest slot stands for the live run, which another parent may yet join.
    newest = cell is slots.newest_cell(s, s.jobs[cell.job])
    if newest and not (context.backfill or s.of(JobGraph).join(child.name).is_one_family(cell.job)):
        _remember(s, child, _join_family(s, child, cell))
    return None


def _join_family(s: View, child: Job, cell: Cell) -> list[Cell]:
    """A cell of each parent in this one's family, or none if any of them is lacking."""
    graph = s.of(JobGraph)
    family = graph.join(child.name).families[cell.job]
    if len(family.parents) == 1:
        return [cell]
    sources = graph.sources(cell.job)

    def lacking(parent: str) -> bool:
        """A quick look, which settles it for parents with just the same sources."""
        if (job := s.jobs.get(parent)) is None:
            return True
        alike = graph.sources(parent) is sources
        return alike and not slots.counts(job, s.of(CellTable).of(job).at(cell.slot))

    if family.first(lacking):
        return []
    inputs, lineage = [cell], lineage_of(s, cell)
    todo = [parent for parent in family.parents if parent != cell.job]
    while todo:
        # A parent that is related only through another is matched after that one.
        linked = {parent for parent in todo if not graph.sources(parent).isdisjoint(lineage)}
        for parent in (parent for parent in todo if parent in linked or not linked):
            if graph.sources(parent) is sources:
                found = s.of(CellTable).of(s.jobs[parent]).at(cell.slot)
                if not (found and _agree(lineage, found.sources)):
                    return []
            elif found := _counting(s, parent, lineage):
                lineage = lineage | lineage_of(s, found)
            else:
                return []
            inputs.append(found)
        todo = [parent for parent in todo if linked and parent not in linked]
    return inputs


def _join_families(s: State, child: Job, family: Sequence[Cell]) -> list[Cell]:
    successes = s.of(Successes)
    before = successes.of(child.name).get(family[0].job)
    _remember(s, child, family)
    if len(successes.of(child.name)) < len(child.spec.parents) or not _may_start(s, child):
        return []
    inputs = []
    for parent, success in successes.of(child.name).items():
        cell = s.of(CellTable).of(s.jobs[parent]).at(success.slot)
        inputs.append(cell or Cell(parent, success.slot, 0, success.offset))  # If it was trimmed.
    in_step = _in_step(s, child, family[0], inputs)
    # Each parent is held only once, so that no peer can starve the child.
    if not (in_step or (before and before.held)):
        for cell in family:
            successes.put(replace(successes.of(child.name)[cell.job], held=True))
        return []
    for parent in child.spec.parents:
        successes.drop(child.name, parent)
    return in_step or inputs


def _in_step(s: View, child: Job, arrived: Cell, inputs: list[Cell]) -> list[Cell]:
    """The inputs as the child's peers have paired them, or none if it has missed that pairing.

    Which slots of unrelated sources go together is a matter of timing. Peers that paired them
    differently would do so for good, and a job below both would never find two that agree.
    """
    if not (rivals := _rivals(s, child, inputs)):
        return inputs
    own = _merged(s, child, inputs) or {}
    # For an earlier slot than the one that has just arrived, it would be a round late for good.
    last = slots.newest_cell(s, child)
    earliest = max(arrived.slot, last.slot + 1 if last else 0)
    for theirs in rivals[:_TRIED]:
        found = [cell for name in child.spec.parents if (cell := _counting(s, name, own | theirs))]
        whole = len(found) == len(inputs) and max(cell.slot for cell in found) >= earliest
        if whole and not _rivals(s, child, found):
            return found
    return []


def _rivals(s: View, child: Job, inputs: list[Cell]) -> list[Lineage]:
    """The pairings of its peers that use one of the inputs, but not with the others."""
    graph = s.of(JobGraph)
    if not (peers := graph.peers(child.name)):
        return []
    own, rivals = _merged(s, child, inputs) or {}, []
    for peer in map(s.jobs.__getitem__, peers):
        if not agreeing(s, peer, own):
            lineages = (lineage_of(s, cell) for cell in inputs)
            shared = (each for each in lineages if not graph.sources(peer.name).isdisjoint(each))
            cells = (agreeing(s, peer, each) for each in shared)
            rivals += [cell.sources for cell in cells if cell and cell.sources]
        elif graph.sources(peer.name) is graph.sources(child.name):
            return []
    return rivals


def _remember(s: State, child: Job, family: Sequence[Cell]) -> None:
    for cell in family:
        known = s.of(Successes).of(child.name).get(cell.job)
        if known is None or known.slot < cell.slot:
            s.of(Successes).put(ParentSuccess(child.name, cell.job, cell.slot, cell.offset))


def _may_start(s: View, child: Job) -> bool:
    return child.enabled and child.spec.name not in s.jobs.aside


def _counting(s: View, name: str, lineage: Lineage) -> Cell | None:
    cell = agreeing(s, s.jobs[name], lineage)
    return cell if slots.counts(s.jobs[name], cell) else None


def _agree(lineage: Lineage, other: Lineage | None) -> bool:
    if other is None or other is lineage or other == lineage:
        return True
    return all(lineage.get(source, slot) == slot for source, slot in other.items())


def _merged(s: View, child: Job, inputs: Sequence[Cell]) -> Lineage | None:
    sources = s.of(JobGraph).sources(child.name)
    if len(sources) == 1:
        return None
    first = inputs[0].sources
    if first and all(cell.sources is first or cell.sources == first for cell in inputs):
        return first  # Shared, which spares memory.
    lineages = (lineage_of(s, cell) for cell in inputs)
    return {name: slot for each in lineages for name, slot in each.items() if name in sources}
