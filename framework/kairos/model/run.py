"""A run: one attempt at a job, and at most one Mesos task, whose id it shares.

Times are epoch milliseconds, and 0 means "not yet". Runs are stored under these field names.
"""

from enum import StrEnum

from msgspec import field

from .context import Context
from .records import Record


class Phase(StrEnum):
    DELAYED = "delayed"  # Waits out a retry delay or a back-off, until its timer.
    BLOCKED = "blocked"  # Waits at a gate, such as for the job's previous run to end.
    GATED = "gated"  # Waits for a place in a pool, or for a pause to end. It keeps its job's turn.
    UNFIT = "unfit"  # No known agent could ever hold it. It asks for no offers.
    QUEUED = "queued"  # Waits for an offer.
    LAUNCHING = "launching"
    RUNNING = "running"
    UNREACHABLE = "unreachable"  # Mesos has lost touch with it. It may still be alive.
    ENDED = "ended"


WAITING = frozenset({Phase.DELAYED, Phase.BLOCKED, Phase.GATED, Phase.UNFIT, Phase.QUEUED})
PLACED = frozenset({Phase.LAUNCHING, Phase.RUNNING, Phase.UNREACHABLE})

NEXT_PHASES: dict[Phase, frozenset[Phase]] = {
    **dict.fromkeys(WAITING, WAITING | {Phase.ENDED}),
    Phase.QUEUED: WAITING | {Phase.LAUNCHING, Phase.ENDED},
    Phase.LAUNCHING: frozenset({Phase.RUNNING, Phase.UNREACHABLE, Phase.ENDED}),
    Phase.RUNNING: frozenset({Phase.UNREACHABLE, Phase.ENDED}),
    Phase.UNREACHABLE: frozenset({Phase.LAUNCHING, Phase.RUNNING, Phase.ENDED}),
    Phase.ENDED: frozenset(),
}


class Outcome(StrEnum):
    NONE = ""
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    LOST = "lost"  # It vanished, or stayed unreachable past the grace. Counts as a failure.
    KILLED = "killed"
    INTERRUPTED = "interrupted"  # Stopped by a drain or a restart. Not the job's fault.
    DROPPED = "dropped"  # The launch never started. Not the job's fault.
    CANCELLED = "cancelled"  # Withdrawn before it launched.
    UNSATISFIABLE = "unsatisfiable"
    SKIPPED = "skipped"  # The previous run was still active.
    MISSED = "missed"  # Stands for `slots` slots that passed while nothing could run them.
    UNREPORTED = "unreported"  # An async job's task has finished; its result is yet to come.


class Trigger(StrEnum):
    SCHEDULE = "schedule"
    MANUAL = "manual"
    PARENTS = "parents"
    BACKFILL = "backfill"
    MARKED = "marked"  # An operator's word for its success. It has no task.
    KEEP_ALIVE = "keep-alive"
    ADOPTED = "adopted"  # Chronos launched it.


class Stop(StrEnum):
    """Why Kairos is killing a task."""

    NONE = ""
    USER = "user"
    UNWANTED = "unwanted"  # The job was deleted, disabled or scaled down.
    OVERLAP = "overlap"
    STUCK = "stuck"  # It did not start in time.
    TIMEOUT = "timeout"  # It outlived `maxCompletionTime`.
    DRAIN = "drain"
    RESTART = "restart"  # Comes back on the same agent.
    RESCHEDULE = "reschedule"  # Comes back anywhere.


class Timer(StrEnum):
    """What a run waits for. It has at most one timer."""

    NONE = ""
    DELAY = "delay"  # Then it is admitted.
    UNFIT_GRACE = "unfit-grace"  # Then it is cancelled, if it still fits nowhere.
    PIN_CHECK = "pin-check"  # Then we look whether the only agent that it may use is still there.
    LAUNCH = "launch"  # Then it is killed, for not having started.
    TIME_LIMIT = "time-limit"  # Then it is killed, for having run too long.
    STABLE = "stable"  # Then it has run long enough for its back-off to be forgotten.
    KILL = "kill"  # Then it is closed, though Mesos has not confirmed the kill.
    UNREACHABLE_GRACE = "unreachable-grace"  # Then it is lost.


class Run(Record, eq=False):
    prefix = "run"

    id: str
    job: str
    serial: int  # Rises with every run of any job.
    version: int  # Of the job.
    trigger: Trigger
    due: int  # The slot, or the time of the trigger. Retries keep it.
    origin: int  # The serial of the first run that this trigger made.
    instance: str  # Shared with the runs that replace it: a service's index, an agent id...
    phase: Phase = Phase.DELAYED
    attempt: int = 0  # For a service, the failures since it was last stable.
    drops: int = 0  # Launches of this attempt that never started.
    arguments: str | None = None  # Given for this run alone.
    context: Context | None = None  # A plain run of a lone job has none: it is for `due`.
    shard: int | None = None  # Which of a batch job's `instances` it is.
    next_shard: int = 0  # While it has yet to make the others, the first of those.
    pin: str = ""  # The only agent id that it may use.
    timer: Timer = Timer.NONE
    timer_at: int = field(default=0, name="deadline")

    queued: int = 0
    launched: int = 0
    started: int = 0
    ended: int = 0

    agent_id: str = ""
    hostname: str = ""
    agent_address: str = ""  # HOST:PORT, for reading the sandbox.
    container_id: str = ""
    size: tuple[int, int, int, int] = (0, 0, 0, 0)  # What it holds, as a `Size`.
    ports: tuple[int, ...] = ()
    spread: tuple[tuple[str, str], ...] = ()  # Its agent's attributes that constraints count.
    healthy: bool | None = None
    stop: Stop = Stop.NONE
    killing: int = 0  # When the executor said that it had begun to kill the task.
    kill_grace: int = 0  # Its job's, kept here once the job has been deleted.
    reported: bool = False  # Its result came through the API and has been counted.
    processed: int | None = None  # Elements, as told to the progress route.

    outcome: Outcome = Outcome.NONE
    message: str = ""  # Why it ended, or why it waits.
    exit_code: int | None = None
    peak_memory: int = 0  # In bytes, where the driver knows it.
    left_behind: bool = False  # Its agent killed processes that outlived its command.
    rejected: bool = False  # Mesos found the task invalid, so trying again would be futile.
    reconciled: bool = False  # The master told us of its end. The agent's own account may follow.
    slots: int = 1

    @property
    def backfill(self) -> int:
        """The serial of the backfill that it belongs to, or 0."""
        return self.context.backfill if self.context else 0

    @property
    def rerun(self) -> bool:
        return self.context is not None and self.context.rerun

    @property
    def identity(self) -> str:
        return f"{self.serial:012}"
