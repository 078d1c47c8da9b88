"""What is stored about slots."""

from enum import StrEnum

from .context import Key
from .records import Record
from .run import Outcome


class Cell(Record):
    """How one job fared for one slot. It outlives the runs, and joins are decided from it."""

    prefix = "cell"

    job: str
    slot: int
    serial: int  # Orders a job's cells by when they were made.
    offset: int = 0
    variant: int = 0
    rerun: bool = False  # A rerun or a backfill made it.
    outcome: Outcome = Outcome.NONE  # None while it is open: a result is still to come.
    run_id: str = ""
    # The slot of each source that it descends from. With one source that is `slot`, and left out.
    sources: dict[str, int] | None = None
    shards: int = 0
    unfinished: bytearray | None = None  # A bit for each shard that has yet to succeed.
    slow: bool = False  # The owner has been told so.
    alone: bool = False  # Nobody has asked for more than this one job to run for it.
    # The outcome and run that opening it set aside, until it or a parent has a new result.
    earlier: tuple[Outcome, str] | None = None

    @property
    def key(self) -> Key:
        return self.slot, self.variant

    @property
    def identity(self) -> str:
        return f"{self.job}/{self.slot}/{self.variant}"


class BackfillPhase(StrEnum):
    PLANNED = "planned"  # By a dry run. It is never stored.
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"  # It went through all its slots, and some did not succeed.
    CANCELLED = "cancelled"


class Backfill(Record):
    """Runs a job and its descendants for a range of slots. Each job keeps its latest."""

    prefix = "backfill"

    job: str
    serial: int  # Its id.
    # The schedule is copied, so that an edit of the job cannot change which slots are meant.
    schedule: str
    zone: str
    anchor: int
    first: int
    last: int
    total: int
    parallel: int
    everything: bool  # Also what has succeeded.
    began: int
    phase: BackfillPhase = BackfillPhase.RUNNING
    reached: int = 0  # The latest slot that has been taken up.
    under_way: tuple[int, ...] = ()
    succeeded: int = 0
    left_out: int = 0
    failed: int = 0
    failed_slots: tuple[int, ...] = ()  # The first few.
    ended: int = 0
    message: str = ""

    @property
    def identity(self) -> str:
        return self.job
