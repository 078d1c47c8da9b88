"""What is stored besides runs. Times are epoch milliseconds, and 0 means "never".

Records are stored under these field names. Adding a field with a default keeps the format.
"""

from enum import StrEnum

from msgspec import Struct

from .run import Outcome


class Version(Struct, omit_defaults=True, gc=False):
    job: str
    number: int
    submitted: int
    encoded: bytes  # The `kairos.v1.Job` message.


class Halt(StrEnum):
    """Why Kairos itself disabled a job."""

    NONE = ""
    SPENT = "spent"
    FAILURES = "failures"


class JobStatus(Struct, omit_defaults=True, gc=False):
    """What has happened to a job, as against what was asked of it."""

    job: str
    born: int  # A serial. Runs with lower ones belong to a deleted job of the same name.
    task_version: int = 1  # The last version that changed what its tasks run.

    anchor: int = 0  # Stands for the start of a schedule that names none.
    next_slot: int | None = None
    last_slot: int = 0  # The latest that was accounted for, under any schedule.
    fired: int = 0  # Slots of this schedule that have made a run.
    used_up: bool = False  # `fired` has reached the schedule's count.
    jitter: int = 0  # How long after `next_slot` its run starts.
    halt: Halt = Halt.NONE

    success_count: int = 0
    error_count: int = 0
    errors_since_last_success: int = 0
    last_success: int = 0
    last_error: int = 0
    last_message: str = ""  # Of the last error.
    failing: bool = False  # The last run of this version failed for good.
    unsatisfiable: str = ""  # Why a service or system job cannot be placed.

    cycle: dict[str, int] | None = None  # Of the last run that its parents triggered.
    rounds: dict[int, Outcome] | None = None  # The worst so far of each unfinished sysbatch round.


class ParentSuccess(Struct, omit_defaults=True, gc=False):
    """Successes of a parent that its child has yet to use, oldest first."""

    child: str
    parent: str
    cycles: list[dict[str, int]]


class RolloutKind(StrEnum):
    UPDATE = "update"
    RESTART = "restart"
    RESCHEDULE = "reschedule"


class RolloutPhase(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Rollout(Struct, omit_defaults=True, gc=False):
    """Replaces a job's tasks in batches. Each job keeps its latest."""

    job: str
    serial: int  # Its id. A restart replaces the runs with lower serials.
    kind: RolloutKind
    version: int
    began: int
    total: int
    batch_size: int
    batch_wait: int
    min_healthy: int
    timeout: int  # For each batch.
    phase: RolloutPhase = RolloutPhase.RUNNING
    reached: int = 0  # Runs are taken in order of serial. This is the last one taken.
    batch: tuple[str, ...] = ()  # The instances being replaced, or not yet back when it stopped.
    replaced: int = 0  # In earlier batches.
    skipped: int = 0
    notes: tuple[str, ...] = ()  # Why, for the first few skipped.
    deadline: int = 0  # Of this batch, or of the wait before the next.
    ended: int = 0
    message: str = ""


class Cordon(Struct, omit_defaults=True, gc=False):
    """An operator has made this host ineligible."""

    hostname: str
    since: int
    drain_by: int = 0  # When a drain stops whatever still runs there. 0 is no drain.


class IdempotencyRecord(Struct, omit_defaults=True, gc=False):
    """Remembers which run an idempotency key made."""

    job: str
    key: str
    run_id: str
    serial: int


class Framework(Struct, omit_defaults=True, gc=False):
    id: str = ""
    master_id: str = ""  # Of the master that we last subscribed to.
    serial_limit: int = 0  # No serial at or above this has been used.
    revived: int = 0  # When the master last took a REVIVE.
    reviving: bool = False  # One may have been sent since.
    taken_over: int = 0  # When Chronos's state was imported.
    not_imported: dict[str, str] | None = None  # Its jobs that could not be read, and why.
    adopting: bool = False  # Chronos's tasks have yet to be listed, so no job may start.
