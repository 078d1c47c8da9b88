"""What is stored about a service besides its job, which gives the target version and the count."""

from enum import StrEnum

from kairos.core.state.job_table import Job
from kairos.core.state.parts import Table
from kairos.model.records import Record
from kairos.model.run import PLACED, Run


class RolloutKind(StrEnum):
    UPDATE = "update"
    RESTART = "restart"
    RESCHEDULE = "reschedule"


class RolloutPhase(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"  # A new task failed, or did not turn healthy.
    BLOCKED = "blocked"  # It could not go on, though no new task was at fault.
    CANCELLED = "cancelled"


class Rollout(Record):
    """Each job keeps its latest. Which instances it has yet to replace follows from their runs."""

    prefix = "rollout"

    job: str
    serial: int  # Its id. A restart replaces only runs with lower serials.
    kind: RolloutKind
    version: int
    began: int
    total: int
    batch_size: int
    batch_wait: int
    timeout: int  # For each batch.
    phase: RolloutPhase = RolloutPhase.RUNNING
    batch_from: int = 0  # Runs with higher serials were made since the present batch began.
    replaced: int = 0
    skipped: int = 0
    notes: tuple[str, ...] = ()  # Why, for the first few skipped.
    deadline: int = 0  # Of this batch, or of the wait before the next.
    ended: int = 0
    message: str = ""
    # Of the tasks that it found. Not `began`, which is earlier if the clock has been set back.
    last_launch: int | None = None
    spared: tuple[int, ...] = ()  # The serials of runs that times alone would pass off as those.

    @property
    def identity(self) -> str:
        return self.job

    def found(self, run: Run) -> bool:
        """Whether it was on an agent when the rollout began."""
        early = self.last_launch is None or run.launched <= self.last_launch
        older = run.serial < self.serial and run.serial not in self.spared
        return early and older and run.phase in PLACED


class Desired(Record):
    prefix = "desired"

    job: str
    stable: int = 0  # None has proved itself if this is 0.
    degraded: str = ""  # Why the target is not being rolled out.
    reverting: bool = False  # Tasks of any version but the stable one are to be replaced.
    resumes: bool = False  # The target only lacks an agent or room, and is tried again with it.
    rebalance: bool = False  # A scaling or an update may have left its groups uneven.

    @property
    def identity(self) -> str:
        return self.job

    def try_again(self) -> None:
        self.degraded, self.reverting, self.resumes = "", False, False


class Rollouts(Table[Rollout]):
    stores = (Rollout,)

    def forget(self, job: Job) -> None:
        self.drop(job.name)

    def shift(self, by: int) -> None:
        for rollout in self.rows.values():
            if rollout.deadline:
                self.edit(rollout).deadline += by


class Desires(Table[Desired]):
    stores = (Desired,)

    def forget(self, job: Job) -> None:
        self.drop(job.name)
