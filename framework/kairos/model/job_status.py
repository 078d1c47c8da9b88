"""What has happened to a job, as against what was asked of it."""

from enum import StrEnum

from .records import Record
from .run import Outcome


class Halt(StrEnum):
    """Why Kairos itself disabled a job."""

    NONE = ""
    SPENT = "spent"
    FAILURES = "failures"


class JobStatus(Record):
    prefix = "standing"

    job: str
    born: int  # A serial. Runs with lower ones belong to a deleted job of the same name.
    task_version: int = 1  # The last version that changed what its tasks run.

    # An operator's overrides of the job's own fields. None leaves the field in force.
    disabled: bool | None = None
    instances: int | None = None

    anchor: int = 0  # Stands for the start of a schedule that names none.
    next_slot: int | None = None
    last_slot: int = 0  # The latest that was accounted for, under any schedule.
    fired: int = 0  # Slots of this schedule that have made a run.
    used_up: bool = False  # `fired` has reached the schedule's count.
    jitter: int = 0  # How long after `next_slot` its run starts.
    last_skip: int = 0  # The serial of a skipped run, until a later run gets by without one.
    halt: Halt = Halt.NONE

    success_count: int = 0
    error_count: int = 0
    errors_since_last_success: int = 0
    last_success: int = 0
    last_error: int = 0
    last_message: str = ""  # Of the last error.
    failed_slot: int = 0  # The latest among those errors since the last success.
    failing: bool = False  # The owner has been told that it is crash-looping.
    unsatisfiable: str = ""  # Why a service or system job cannot be placed.

    rounds: dict[int, Outcome] | None = None  # The worst so far of each unfinished round.
    inherited: bool = False  # It came with successes, and nothing says which slots they were for.

    @property
    def identity(self) -> str:
        return self.job
