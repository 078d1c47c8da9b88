"""Runs a job when its parents have succeeded.

Each run carries a lineage: which run of every branching ancestor it descends from. A parent's
success is noted on each child with that lineage, and a child runs once it has a success of every
parent and they agree wherever they name the same ancestor. Only an ancestor with several children
can be shared, so a plain chain carries nothing.
"""

from collections import Counter
from heapq import nlargest

from msgspec import field

from kairos.core.runs import admission
from kairos.core.state.indexes import file_under, unfile
from kairos.core.state.job_table import Job
from kairos.core.state.parts import Part, Stored
from kairos.core.state.tables import State, View
from kairos.model.records import Record
from kairos.model.run import Run, Trigger

from . import overlap

Lineage = dict[str, int]

MAX_ANCESTORS = 200  # In a lineage. The most distant are dropped.
MAX_LEAD = 16  # How many runs one branch may be ahead of another and still be joined.


class ParentSuccess(Record):
    """Successes of a parent that its child has yet to use, oldest first."""

    prefix = "mark"

    child: str
    parent: str
    lineages: list[dict[str, int]] = field(name="cycles")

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
            self.set(job.name, parent, [])
        for child in self._s.jobs.children.get(job.name, ()):
            self.set(child, job.name, [])

    def of(self, child: str) -> dict[str, ParentSuccess]:
        return self.by_child.get(child, {})

    def set(self, child: str, parent: str, lineages: list[Lineage]) -> None:
        if old := self.of(child).get(parent):
            unfile(self.by_child, child, parent)
            self._s.journal.erase(old)
        if lineages:
            new = ParentSuccess(child, parent, lineages)
            file_under(self.by_child, child, parent, new)
            self._s.journal.save(new)


def launch(s: State, job: Job, run: Run) -> Run:
    """Triggers a run. One started by hand has the lineage that the job last ran with."""
    run.lineage = job.status.lineage if job.spec.parents else None
    return overlap.trigger(s, job, run)


def on_success(s: State, job: Job, inherited: Lineage | None, serial: int) -> None:
    children = s.jobs.children.get(job.name)
    if not children:
        return
    lineage = inherited or {}
    if len(children) > 1:
        lineage = {**lineage, job.name: serial}
    if len(lineage) > MAX_ANCESTORS:
        lineage = dict(nlargest(MAX_ANCESTORS, lineage.items(), key=lambda entry: entry[1]))
    for child in children.values():
        s.subject = child.name
        if (joined := _join(s, child, job.name, lineage)) is not None:
            if (joined or None) != child.status.lineage:
                s.jobs.edit(child).lineage = joined or None
            launch(s, child, admission.make(s, child, Trigger.PARENTS, s.now))
    s.subject = job.name


def on_started(s: State, job: Job) -> None:
    """Unrelated parents must succeed anew. A success whose join is still under way is kept."""
    successes = s.of(Successes)
    if not successes.of(job.name):
        return
    lines: Counter[str] = Counter()
    for name in job.spec.parents:
        lines.update([name, *((name in s.jobs and s.jobs[name].status.lineage) or ())])
    for success in list(successes.of(job.name).values()):
        if all(lines[ancestor] < 2 for ancestor in success.lineages[-1]):
            successes.set(job.name, success.parent, [])


def on_edited(s: State, job: Job) -> None:
    successes, parents = s.of(Successes), job.spec.parents
    for parent in set(successes.of(job.name)).difference(parents if len(parents) > 1 else ()):
        successes.set(job.name, parent, [])


def awaited(s: View, child: Job) -> list[str]:
    """The parents whose success the child still needs."""
    latest = {name: each.lineages[-1] for name, each in s.of(Successes).of(child.name).items()}
    newest = dict(child.status.lineage or {})
    for lineage in latest.values():
        newest |= {name: max(serial, newest.get(name, 0)) for name, serial in lineage.items()}
    ready = {name for name, lineage in latest.items() if _agree(newest, lineage)}
    return [name for name in child.spec.parents if name not in ready]


def _join(s: State, child: Job, parent: str, lineage: Lineage) -> Lineage | None:
    """The lineage that this success completes. If it completes none, it is kept for later.

    A disabled child keeps it too, so that it counts once the child is enabled again.
    """
    ready = child.enabled and child.name not in s.jobs.aside
    if len(child.spec.parents) == 1:
        return lineage if ready else None
    table, name = s.of(Successes), child.name
    own = table.of(name).get(parent)
    earlier = [old for old in own.lineages if old != lineage] if own else []
    table.set(name, parent, [*earlier, lineage][-MAX_LEAD:])
    if len(table.of(name)) < len(child.spec.parents) or not ready:
        return None
    joined, unused = dict(lineage), {}
    for other in table.of(name).values():
        fitting = [old for old in other.lineages if _agree(joined, old)]
        if not fitting:
            return None
        joined |= fitting[-1]
        # The others stay: rerunning the parent that failed in one may yet complete it.
        unused[other.parent] = [old for old in other.lineages if old not in fitting]
    for each, rest in unused.items():
        table.set(name, each, rest)
    return joined


def _agree(one: Lineage, other: Lineage) -> bool:
    return all(one.get(name, serial) == serial for name, serial in other.items())
