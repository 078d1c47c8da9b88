"""What is stored of a rollout."""

from enum import StrEnum

from kairos.model.records import Record


class RolloutKind(StrEnum):
    UPDATE = "update"
    RESTART = "restart"
    RESCHEDULE = "reschedule"


class RolloutPhase(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Rollout(Record):
    """Replaces a job's tasks in batches. Each job keeps its latest."""

    prefix = "rollout"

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

    @property
    def identity(self) -> str:
        return self.job
