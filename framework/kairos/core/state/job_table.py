"""A job as the core holds it: its records, and the indexes over them."""

from collections import Counter, deque
from dataclasses import dataclass, field

from kairos.model.jobs.spec import Spec
from kairos.model.records import (
    Halt,
    JobStatus,
    ParentSuccess,
    Rollout,
    RolloutKind,
    RolloutPhase,
    Version,
)
from kairos.model.run import Run
from kairos.model.time.schedule import Schedule


@dataclass(slots=True)
class Progress:
    """The working state of a rollout. It is rebuilt from the runs after a restart."""

    todo: deque[Run]
    pending: dict[str, None]  # Instances of this batch whose replacement is not yet up.


class Tally(Counter[str]):
    """Placed runs by the value of one attribute."""

    def __init__(self) -> None:
        self.levels: Counter[int] = Counter()  # How many values have each number of runs.


@dataclass(slots=True, eq=False)
class Job:
    spec: Spec
    versions: list[Version]  # Oldest first. The last is `spec`.
    status: JobStatus
    runs: dict[str, Run] = field(default_factory=dict)  # Not yet ended, by instance.
    history: list[Run] = field(default_factory=list)  # Ended, oldest first.
    marks: dict[str, ParentSuccess] = field(default_factory=dict)  # By parent.
    rollout: Rollout | None = None
    progress: Progress | None = None  # Set while the rollout runs.

    placed: int = 0
    blocked: tuple[Run, ...] = ()
    spread: dict[str, Tally] | None = None  # By attribute.
    origins: Counter[int] | None = None  # A sysbatch job's unfinished runs, by round.

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def version(self) -> int:
        return self.versions[-1].number

    @property
    def enabled(self) -> bool:
        """A spent job is enabled in this sense: it has no slots left, but may still run."""
        return not self.spec.disabled and self.status.halt is not Halt.FAILURES

    @property
    def shown_disabled(self) -> bool:
        """As Chronos has it, which disables a job that has used up its count."""
        return self.spec.disabled or self.status.halt is not Halt.NONE

    @property
    def active(self) -> int:
        return len(self.runs) - len(self.blocked)

    @property
    def update_stopped(self) -> bool:
        """Whether the present version was found bad, or an operator called its rollout off."""
        rollout = self.rollout
        return (
            rollout is not None
            and rollout.version >= self.status.task_version
            and rollout.phase in (RolloutPhase.FAILED, RolloutPhase.CANCELLED)
        )

    def restarts_in_place(self, instance: str) -> bool:
        """Whether a restart is waiting for this instance to come back on its own agent."""
        rollout, progress = self.rollout, self.progress
        in_place = rollout and rollout.kind is RolloutKind.RESTART
        return bool(in_place and progress and instance in progress.pending)

    def remaining(self, schedule: Schedule) -> int | None:
        return None if schedule.repeats is None else max(0, schedule.repeats - self.status.fired)

    def outdated(self, run: Run) -> bool:
        return run.version < self.status.task_version

    def spec_of(self, run: Run) -> Spec:
        if self.outdated(run):
            for version in self.versions:
                if version.number == run.version:
                    return Spec(version.encoded)
        return self.spec

    def find(self, run_id: str) -> Run | None:
        """Among the ended runs."""
        return next((run for run in reversed(self.history) if run.id == run_id), None)
