"""What a user asked for: one version of a job, already validated."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from sys import intern
from typing import NamedTuple

from kairos.model.resources import Size
from kairos.model.time.schedule import Schedule, parse_schedule
from kairos.v1 import job_pb2

from .constraints import Attributes, Constraint, Operator


class JobType(StrEnum):
    BATCH = "batch"
    SERVICE = "service"
    SYSTEM = "system"
    SYSBATCH = "sysbatch"

    @property
    def kept_alive(self) -> bool:
        return self is JobType.SERVICE or self is JobType.SYSTEM

    @property
    def on_every_agent(self) -> bool:
        return self is JobType.SYSTEM or self is JobType.SYSBATCH


class Overlap(StrEnum):
    QUEUE = "queue"
    SKIP = "skip"
    REPLACE = "replace"
    ALLOW = "allow"


class Shape(NamedTuple):
    """All that placement knows about a run. Runs of one shape fit in the same places."""

    size: Size
    ports: tuple[int, ...]
    constraints: tuple[Constraint, ...]
    high_priority: bool
    time_limit: int  # Milliseconds; 0 is none.
    job: str  # Named only where a constraint spreads this job's tasks.

    def admits(self, attributes: Attributes) -> bool:
        return all(constraint.admits(attributes) for constraint in self.constraints)


_shared_shape = lru_cache(maxsize=4096)(Shape)
_TYPES = {"": JobType.BATCH, **{kind.value: kind for kind in JobType}}


class Spec:
    """Immutable. It keeps the message encoded, which takes a fifth of the memory."""

    __slots__ = ("_shape", "disabled", "encoded", "name", "parents", "type", "when", "zone")

    def __init__(self, encoded: bytes, message: job_pb2.Job | None = None) -> None:
        message = message or job_pb2.Job.FromString(encoded)
        self.encoded = encoded
        self.name: str = message.name
        self.type = _TYPES[message.type]
        self.disabled: bool = message.disabled
        self.parents = tuple(message.parents[:])  # A slice is quicker than iterating.
        self.when, self.zone = intern(message.schedule), intern(message.schedule_time_zone)
        self._shape: Shape | None = None

    @classmethod
    def of(cls, message: job_pb2.Job) -> "Spec":
        return cls(message.SerializeToString(deterministic=True), message)

    @property
    def message(self) -> job_pb2.Job:
        """A fresh copy each time."""
        return job_pb2.Job.FromString(self.encoded)

    @property
    def schedule(self) -> Schedule | None:
        return parse_schedule(self.when, self.zone) if self.when else None

    @property
    def overlap(self) -> Overlap:
        message = self.message
        return Overlap.ALLOW if message.concurrent else Overlap(message.overlap or "queue")

    @property
    def shape(self) -> Shape:
        if self._shape is None:
            job = self.message
            constraints = tuple(map(_constraint, job.constraints[:]))
            self._shape = _shared_shape(
                Size.of(job.cpus, job.mem, job.disk, job.gpus),
                _ports(job),
                constraints,
                job.high_priority,
                job.max_completion_time * 1000,
                job.name if constraints and any(each.spreads for each in constraints) else "",
            )
        return self._shape


def _constraint(message: job_pb2.Constraint) -> Constraint:
    return Constraint(message.attribute, Operator(message.operator), message.value)


def _ports(job: job_pb2.Job) -> tuple[int, ...]:
    """A host port that is mapped into a container must be held like any other."""
    if not job.HasField("container"):
        return tuple(job.ports[:])
    networks = job.container.network_infos
    mapped = dict.fromkeys(each.host_port for net in networks for each in net.port_mappings)
    return (*job.ports, *(port for port in mapped if port and port not in job.ports))


class Counters(NamedTuple):
    """What a submission says about a job's past. None leaves that figure as it is."""

    success_count: int | None = None
    error_count: int | None = None
    errors_since_last_success: int | None = None
    last_success: int | None = None  # Epoch milliseconds; 0 is never.
    last_error: int | None = None
    fired: int | None = None


@dataclass(slots=True)
class Submission:
    spec: Spec  # With defaults filled in, and without the counters.
    counters: Counters = field(default_factory=Counters)
    warnings: list[str] = field(default_factory=list)
    origin: str = ""  # The file it came from, for messages.
    if_version: int | None = None  # Refuse unless the job is at this version; 0 means new.
