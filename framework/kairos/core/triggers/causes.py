"""What keeps a job from succeeding for a slot."""

from collections.abc import Iterator
from itertools import islice

from kairos.core.state.cell_table import CellTable
from kairos.core.state.graph import JobGraph
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.model.jobs.masking import scrub
from kairos.model.run import Outcome

from . import slots

_NAMED = 3
_MAX_MESSAGE = 300
_VERBS = {
    Outcome.FAILED: "failed",
    Outcome.MISSED: "missed it",
    Outcome.UNSATISFIABLE: "could not be placed",
    Outcome.UNREPORTED: "has yet to report its result",
}


def describe(s: View, job: Job, slot: int) -> str:
    """Names the earliest steps that are to blame, as those after them only wait."""
    return " ".join(islice(_causes(s, job, slot), _NAMED))


def _causes(s: View, job: Job, slot: int) -> Iterator[str]:
    todo, seen = [(job, slot)], {job.name}
    while todo:
        step, slot = todo.pop()
        cell = s.of(CellTable).of(step).at(slot)
        ours = step.spec.team == job.spec.team  # Whoever reads this may not read other teams' jobs.
        who = f"'{step.name}'" if ours or step.name in job.spec.parents else "Another team's job"
        if slots.is_under_way(step, slot):
            yield f"{who} {'is still running' if step.placed else 'is waiting to run'}."
        elif cell and cell.outcome:
            run = step.find(cell.run_id) if ours else None
            message = scrub(run.message, step.spec)[:_MAX_MESSAGE].rstrip(". \n") if run else ""
            verb = _VERBS.get(cell.outcome, f"was {cell.outcome}")
            yield f"{who} {verb}{f': {message}' if message else ''}."
        elif not step.enabled:
            yield f"{who} is disabled."
        elif any(name not in s.jobs for name in step.spec.parents):
            yield f"{who} has a parent that was deleted."
        elif lacking := list(_lacking(s, step, slot)):
            todo += [each for each in reversed(lacking) if each[0].name not in seen]
            seen.update(parent.name for parent, _ in lacking)
        else:
            yield f"{who} did not run."


def _lacking(s: View, child: Job, slot: int) -> Iterator[tuple[Job, int]]:
    table, one_source = s.of(CellTable), len(s.of(JobGraph).sources(child.name)) == 1
    for name in child.spec.parents:
        parent = s.jobs[name]
        cell = table.of(parent).at(slot) if one_source else slots.last_cell(s, parent, slot)
        if not slots.counts(parent, cell):
            yield parent, cell.slot if cell else slot
