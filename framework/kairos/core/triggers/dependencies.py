"""Runs a job when its parents have succeeded.

Each run carries a cycle: which run of every branching ancestor it descends from. A parent's
success leaves that cycle as a mark on each child, and a child runs once it has a mark from every
parent and they agree wherever they name the same ancestor. Only an ancestor with several
children can be shared, so a plain chain carries nothing.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from heapq import nlargest

from kairos.core.runs import admission
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.errors import Invalid
from kairos.model.jobs.spec import Spec
from kairos.model.records import ParentSuccess
from kairos.model.run import Run, Trigger

Cycle = dict[str, int]

MAX_ANCESTORS = 200  # In a cycle. The most distant are dropped.
MAX_LEAD = 16  # How many cycles one branch may run ahead of another and still be joined.


def launch(s: State, job: Job, run: Run) -> Run:
    """Triggers a run. One started by hand belongs to the cycle that the job last ran in."""
    run.cycle = job.status.cycle if job.spec.parents else None
    return admission.trigger(s, job, run)


def on_success(s: State, job: Job, inherited: Cycle | None, serial: int) -> None:
    children = s.children.get(job.name)
    if not children:
        return
    cycle = inherited or {}
    if len(children) > 1:
        cycle = {**cycle, job.name: serial}
    if len(cycle) > MAX_ANCESTORS:
        cycle = dict(nlargest(MAX_ANCESTORS, cycle.items(), key=lambda entry: entry[1]))
    for child in children.values():
        if child.enabled and (joined := _join(s, child, job.name, cycle)) is not None:
            if (joined or None) != child.status.cycle:
                child.status.cycle = joined or None
                s.save(child.status)
            launch(s, child, admission.make(s, child, Trigger.PARENTS, s.now))


def on_started(s: State, job: Job) -> None:
    """Unrelated parents must succeed anew. A mark from a cycle still under way is kept."""
    lines: Counter[str] = Counter()
    for name in job.spec.parents:
        lines.update([name, *((name in s.jobs and s.jobs[name].status.cycle) or ())])
    for mark in list(job.marks.values()):
        if all(lines[ancestor] < 2 for ancestor in mark.cycles[-1]):
            unmark(s, job, mark.parent)


def unmark(s: State, child: Job, parent: str) -> None:
    if mark := child.marks.pop(parent, None):
        s.erase(mark)


def awaited(child: Job) -> list[str]:
    """The parents whose success the child still needs."""
    marks = [(name, mark.cycles[-1]) for name, mark in child.marks.items()]
    newest = dict(child.status.cycle or {})
    for _, cycle in marks:
        newest |= {name: max(serial, newest.get(name, 0)) for name, serial in cycle.items()}
    ready = {name for name, cycle in marks if _agree(newest, cycle)}
    return [name for name in child.spec.parents if name not in ready]


def check(s: State, specs: Mapping[str, Spec], doomed: Iterable[str]) -> None:
    """Refuses unknown parents and cycles, as things would stand with these jobs stored."""
    gone = set(doomed)
    gained: dict[str, list[str]] = {}
    for name, spec in specs.items():
        if spec.type.kept_alive and name in s.children:
            raise Invalid(f"'{name}' has children, and a {spec.type} job never finishes", "type")
        had = frozenset(s.jobs[name].spec.parents) if spec.parents and name in s.jobs else ()
        for parent in spec.parents:
            stored = s.jobs[parent].spec if parent in s.jobs and parent not in gone else None
            known = specs.get(parent, stored)
            # A child may go on waiting for a parent that was deleted before.
            if known is None and (parent not in had or parent in gone):
                raise Invalid(f"'{name}' names the parent '{parent}', which is unknown", "parents")
            if known and known.type.kept_alive:
                message = f"'{parent}', a parent of '{name}', is a {known.type} job and never ends"
                raise Invalid(message, "parents")
            if parent not in had:
                gained.setdefault(parent, []).append(name)

    if not gained:
        return

    def children(name: str) -> list[str]:
        kept = [
            child
            for child in s.children.get(name, ())
            if child not in gone and (child not in specs or name in specs[child].parents)
        ]
        return kept + gained.get(name, [])

    # Any new cycle passes through a job that has gained a parent.
    done: set[str] = set()
    for root in dict.fromkeys(name for names in gained.values() for name in names):
        path = {} if root in done else {root: children(root)}
        while path:
            name = next(reversed(path))
            if not path[name]:
                done.add(path.popitem()[0])
            elif (child := path[name].pop()) in path:
                loop = [*list(path)[list(path).index(child) :], child]
                shown = loop if len(loop) <= 12 else [*loop[:6], "...", *loop[-5:]]
                raise Invalid("the jobs would form a cycle: " + " -> ".join(shown), "parents")
            elif child not in done:
                path[child] = children(child)


def _join(s: State, child: Job, parent: str, cycle: Cycle) -> Cycle | None:
    """The cycle that this success completes. If it completes none, it is kept as a mark."""
    if len(child.spec.parents) == 1:
        return cycle
    mark = child.marks.setdefault(parent, ParentSuccess(child.name, parent, []))
    mark.cycles = [*(old for old in mark.cycles if old != cycle), cycle][-MAX_LEAD:]
    s.save(mark)
    if len(child.marks) < len(child.spec.parents):
        return None
    joined, used = dict(cycle), []
    for other in child.marks.values():
        fitting = [at for at, old in enumerate(other.cycles) if _agree(joined, old)]
        if not fitting:
            return None
        joined |= other.cycles[fitting[-1]]
        used.append((other, fitting))
    # Marks of other cycles stay: rerunning the parent that failed in one may yet complete it.
    for other, fitting in used:
        other.cycles = [old for at, old in enumerate(other.cycles) if at not in fitting]
        if other.cycles:
            s.save(other)
        else:
            unmark(s, child, other.parent)
    return joined


def _agree(one: Cycle, other: Cycle) -> bool:
    return all(one.get(name, serial) == serial for name, serial in other.items())
