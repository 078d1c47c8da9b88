"""Starts a batch run for a slot, and its children when it has succeeded."""

from kairos.core.runs import admission
from kairos.core.state.cell_table import CellTable
from kairos.core.state.graph import JobGraph
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.context import Context
from kairos.model.jobs.spec import Spec
from kairos.model.pipeline_records import Cell
from kairos.model.run import Outcome, Run, Trigger
from kairos.model.slots import context_of

from . import alerts, joins, overlap, slots
from .joins import Lineage, Successes


def launch(s: State, job: Job, run: Run, sources: Lineage | None = None) -> Run:
    """Starts a run as the job's `overlap` allows. Returns the record that stands for it."""
    asked = run.context  # Once a slot of a lone job is run again, its slots are worth keeping.
    keeps = (asked and asked.rerun and not asked.variant) or slots.keeps_cells(s, job)
    if keeps:
        run.context = context_of(run, job.spec)
        s.of(CellTable).keep(job)
    standing = overlap.merge(s, job, run) if job.runs else None
    if keeps:
        _note(s, job, run, sources, standing)
    if standing:
        return standing
    overlap.start(s, job, run)
    return run


def _note(s: State, job: Job, run: Run, sources: Lineage | None, standing: Run | None) -> None:
    """Writes into the cells that the run is about to start, or else that it was skipped."""
    table, context = s.of(CellTable), context_of(run, job.spec)
    if standing:
        if standing.outcome and not table.of(job).at(*context.key):
            table.close(job, context, Outcome.SKIPPED, standing.id)
        return
    # A backfill has opened its cells, and a run with no children leaves the others' as they are.
    if not (context.backfill or context.alone):
        expect(s, job, context, sources, whole=run.trigger is Trigger.MANUAL)
    elif context.alone:
        alerts.on_slot(s, job)
    cell = table.get_or_add(job, context)
    if sources:
        table.edit(cell).sources = sources
    if run.trigger is Trigger.PARENTS:
        table.on_new_input(job, context)


def expect(s: State, job: Job, context: Context, sources: Lineage | None, *, whole: bool) -> None:
    """Opens the job's cell for a slot, and those of its descendants that will run again.

    Otherwise a join would take one branch's old success for the new one, and run too early. With
    `whole`, a rerun opens them all, which is how a join tells the parents within it from others.
    """
    table, graph = s.of(CellTable), s.of(JobGraph)
    old = table.keep(job).at(*context.key)
    again = old is not None and bool(old.outcome)
    table.open(job, context, sources)
    if whole and context.rerun:
        for name in graph.downstream(job.name)[1:]:
            table.open(s.jobs[name], context)
    elif again:
        todo = [job.name]
        while todo:
            for child in s.jobs.children.get(parent := todo.pop(), {}).values():
                cell = table.of(child).at(*context.key)
                # A child that also has unrelated parents waits for a new slot of theirs.
                if cell and cell.outcome and graph.join(child.name).is_one_family(parent):
                    table.open(child, context)
                    todo.append(child.name)
    if not job.spec.parents:
        alerts.on_slot(s, job)


def expect_no_more(s: State, job: Job, context: Context) -> bool:
    """After a run that was stopped: the cells that were opened for it get their results back.

    A step whose parent has had a new result stays open, and so do those below it. Their work is
    out of date, so no join may build on it, and the next backfill has to repeat it. Says whether
    the job's own result is back.
    """
    table, children = s.of(CellTable), s.jobs.children
    if not table.put_back(job, context):
        return False
    todo = [job]
    while todo:
        below = children.get(todo.pop().name, {}).values()
        todo += [child for child in below if table.put_back(child, context)]
    return True


def on_success(s: State, job: Job, cell: Cell, context: Context) -> None:
    for child in s.jobs.children.get(job.name, {}).values():
        s.subject = child.name
        if context.alone or (context.backfill and not is_due_in_backfill(s, child, context)):
            continue
        if joined := joins.offer(s, child, cell, context):
            run = admission.make(s, child, Trigger.PARENTS, s.now)
            run.context = joined.context
            launch(s, child, run, joined.sources)
    s.subject = job.name


def is_due_in_backfill(s: State, job: Job, context: Context) -> bool:
    """A backfill opens the cells of just those steps that it has to run."""
    cell = s.of(CellTable).of(job).at(context.slot)
    return cell is not None and not cell.outcome and not slots.is_under_way(job, context.slot)


def on_started(s: State, job: Job, run: Run) -> None:
    if job.spec.parents and not (run.attempt or run.rerun):
        joins.on_started(s, job, run)
    if run.context:
        alerts.on_started(s, job, run)


def on_changed(s: State, job: Job, old: Spec | None) -> None:
    """After a job has been created or edited."""
    if old is None and job.status.success_count:  # It was brought back, or moved here.
        s.jobs.edit(job).inherited = True
    parents = job.spec.parents
    if parents != old.parents if old else parents or job.spec.name in s.jobs.children:
        s.of(JobGraph).invalidate()
        successes = s.of(Successes)
        for parent in set(successes.of(job.name)).difference(parents if len(parents) > 1 else ()):
            successes.drop(job.name, parent)
    alerts.on_changed(s, job)
