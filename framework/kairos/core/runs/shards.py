"""Which of a batch job's `instances` have yet to succeed for a slot."""

from itertools import islice

from kairos.core.state.cell_table import CellTable
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.jobs.fields import JobType
from kairos.model.pipeline_records import Cell
from kairos.model.run import Run
from kairos.model.slots import context_of

PIECE = 500  # Shards made in one step, so that a wide job cannot stall the API.


def are_due(job: Job, run: Run) -> bool:
    """Whether this run stands for shards that have yet to be made."""
    if run.shard is not None:
        return bool(run.next_shard)
    return job.spec.fields.instances > 1 and job.spec.type is JobType.BATCH


def next_piece(s: State, job: Job, run: Run) -> list[int]:
    """The shards to make now. The run itself becomes the first, and notes how far it has got."""
    table = s.of(CellTable)
    cell = table.get_or_add(job, context := context_of(run, job.spec))
    count = job.spec.fields.instances
    if run.shard is None and not (cell.shards == count and _unfinished(cell)):
        every = ((1 << count) - 1).to_bytes((count + 7) // 8, "little")
        table.edit(cell).shards, cell.unfinished = count, bytearray(every)
    bits = cell.unfinished
    rest = (n for n in range(run.next_shard, cell.shards) if not bits or bits[n // 8] >> n % 8 & 1)
    piece = list(islice(rest, PIECE))
    with s.runs.refiling(job, run):
        run.context = context
        run.next_shard = next(rest, 0)
        if run.shard is None:
            run.shard = piece.pop(0)
    return piece


def on_succeeded(s: State, job: Job, run: Run, shard: int) -> None:
    cell = s.of(CellTable).get_or_add(job, context_of(run, job.spec))
    if cell.unfinished and shard < cell.shards:
        s.of(CellTable).edit(cell)
        cell.unfinished[shard // 8] &= ~(1 << shard % 8)


def progress(cell: Cell | None) -> str:
    if not (cell and (left := _unfinished(cell))):
        return ""
    return f"{cell.shards - left:,} of {cell.shards:,} shards have succeeded."


def _unfinished(cell: Cell) -> int:
    return int.from_bytes(cell.unfinished or b"").bit_count()
