"""The part of `why` that concerns slots: what a job waits for, and which slots it lacks."""

from collections.abc import Iterator
from itertools import islice

from kairos.core.ports.reasons import Reason, Why
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.core.triggers import causes, slots
from kairos.core.triggers.backfills import Backfills

from . import grid

_LISTED = 3


def reasons(s: View, job: Job) -> Iterator[Reason]:
    table = s.of(Backfills)
    if (backfill := table.rows.get(job.name)) and backfill.serial in table.running:
        done = backfill.succeeded + backfill.failed + backfill.left_out
        yield Reason(Why.BACKFILL, f"A backfill has done {done:,} of {backfill.total:,} slots.")
    if not slots.keeps_cells(s, job):
        return
    # Its own latest failure is told elsewhere.
    failing = job.status.last_error > job.status.last_success
    holes = (
        each for each in grid.holes(s, job) if not failing or each.slot != job.status.failed_slot
    )
    for hole in islice(holes, _LISTED):
        cause = causes.describe(s, job, hole.slot)
        yield Reason(Why.SLOT_MISSING, f"It has not succeeded for the slot {hole.text}. {cause}")
