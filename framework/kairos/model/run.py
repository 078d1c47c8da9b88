"""A run: one attempt at a job, and at most one Mesos task, whose id it shares.

Times are epoch milliseconds, and 0 means "not yet". Runs are stored under these field names.
"""

from enum import StrEnum

from msgspec import Struct


class Phase(StrEnum):
    DELAYED = "delayed"  # Waits out a retry delay or a back-off, until `deadline`.
    BLOCKED = "blocked"  # Waits for the job's previous run to end.
    UNFIT = "unfit"  # No known agent could ever hold it. It asks for no offers.
    QUEUED = "queued"  # Waits for an offer.
    LAUNCHING = "launching"
    RUNNING = "running"
    UNREACHABLE = "unreachable"  # Mesos has lost touch with it. It may still be alive.
    ENDED = "ended"


WAITING = frozenset({Phase.DELAYED, Phase.BLOCKED, Phase.UNFIT, Phase.QUEUED})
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
    KEEP_ALIVE = "keep-alive"
    ADOPTED = "adopted"  # Chronos launched it.


class Stop(StrEnum):
    """Why Kairos is killing a task."""

    NONE = ""
    USER = "user"
    UNWANTED = "unwanted"  # The job was deleted, disabled or scaled down.
    OVERLAP = "overlap"
    STUCK = "stuck"  # It did not start in time.
    DRAIN = "drain"
    RESTART = "restart"  # Comes back on the same agent.
    RESCHEDULE = "reschedule"  # Comes back anywhere.


class Run(Struct, omit_defaults=True, gc=False, eq=False):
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
    cycle: dict[str, int] | None = None  # Which run of each branching ancestor it descends from.
    pin: str = ""  # The only agent id that it may use.
    deadline: int = 0  # When its present phase times out.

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
    reported: bool = False  # Its result came through the API and has been counted.
    processed: int | None = None  # Elements, as told to the progress route.

    outcome: Outcome = Outcome.NONE
    message: str = ""  # Why it ended, or why it waits.
    exit_code: int | None = None
    slots: int = 1
