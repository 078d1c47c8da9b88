"""What a chaos run leaves behind: from the jobs, from the client, and from Kairos."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Self

RETRIES = 2
POOL_SIZE = 2
BACKFILLED_DAYS, BACKFILL_PARALLEL = 30, 3
INSTANCES = 3
TOO_EARLY = 9  # How a step exits if a parent has not succeeded for its date.


class Mark(NamedTuple):
    """A line that a task wrote. It writes one as it starts, and one with its exit status."""

    task_id: str
    status: int | None = None

    @classmethod
    def parse(cls, line: str) -> Self:
        task_id, *status = line.split()
        return cls(task_id, int(status[0]) if status else None)


class Entry(NamedTuple):
    """A run in Kairos's history."""

    id: str
    job: str
    origin: int
    due: int
    outcome: str
    attempt: int = 0
    slots: int = 1
    arguments: str = ""
    message: str = ""
    slot: str = ""
    phase: str = "ended"

    @classmethod
    def of(cls, run: dict[str, Any]) -> Self:
        due = round(datetime.fromisoformat(run["due"]).timestamp() * 1000)
        given = {name: run[name] for name in cls._fields if name in run}
        return cls(**given)._replace(due=due)


@dataclass
class Evidence:
    # What was asked for.
    slots: dict[str, range] = field(default_factory=dict)  # By job: those that must have come.
    parents: dict[str, str] = field(default_factory=dict)  # By child.
    exclusive: set[str] = field(default_factory=set)  # Jobs whose runs must not overlap.
    pooled: set[str] = field(default_factory=set)  # Jobs that share the one pool.
    steps: list[str] = field(default_factory=list)  # Of the pipeline that is backfilled...
    dates: list[str] = field(default_factory=list)  # ...for these.
    service_command: str = ""  # Of the last version that was acknowledged.
    acknowledged_jobs: set[str] = field(default_factory=set)
    one_offs: set[str] = field(default_factory=set)  # Acknowledged or not.
    acknowledged_runs: dict[str, str] = field(default_factory=dict)  # By idempotency key.
    # What the tasks say, in the order they said it.
    marks: list[Mark] = field(default_factory=list)
    # What Kairos says.
    successes: dict[str, int] = field(default_factory=dict)  # Every job, with its counter.
    history: list[Entry] = field(default_factory=list)  # Of batch jobs.
    backfill_phase: str = ""
    service_runs: dict[str, str] = field(default_factory=dict)  # By id, its version's command.
    # What the master says.
    service_tasks: set[str] = field(default_factory=set)  # Those that are alive at the end.
