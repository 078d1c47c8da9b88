"""What a user asked for: one version of a job, already validated."""

from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter
from sys import intern
from typing import Any, NamedTuple

from msgspec import Struct, field

from kairos.model.resources import Size
from kairos.model.time.durations import SECOND, format_duration
from kairos.model.time.schedule import Schedule, parse_schedule
from kairos.v1 import job_pb2

from .constraints import Attributes, Constraint, Operator, pattern
from .fields import (
    FIELDS,
    HIGH_PRIORITY,
    CheckProtocol,
    Counters,
    JobDetails,
    JobFields,
    JobType,
    Overlap,
    UpdateOrder,
)
from .table import typed

__all__ = ["Counters", "JobType", "Overlap", "Shape", "Spec", "Submission"]

NO_COUNTERS = Counters()
STOP_DELAY = 2 * SECOND  # For a load balancer to hear that a task has left the endpoints.


class Shape(NamedTuple):
    """All that placement knows about a run. Runs of one shape fit in the same places."""

    size: Size
    ports: tuple[int, ...]
    constraints: tuple[Constraint, ...]
    priority: int
    time_limit: int  # Milliseconds; 0 is none.
    job: str  # Named only where its tasks are spread: a service, or by a constraint.
    team: str = ""
    pools: tuple[str, ...] = ()

    def admits(self, attributes: Attributes) -> bool:
        return all(constraint.admits(attributes) for constraint in self.constraints)


_shared_shape = lru_cache(maxsize=4096)(Shape)
_TYPES = {"": JobType.BATCH, **{kind.value: kind for kind in JobType}}
_NOT_IN_A_TASK = tuple(name for name, field in FIELDS["Job"].items() if not field.rule.restarts)
_SECRET_TAG = job_pb2.Variable(secret="x").SerializeToString()[:-2]
_VARIABLES_TAG = job_pb2.Job(environment_variables=[{}]).SerializeToString()[:-1]
_IN_A_SHAPE = ("cpus", "mem", "disk", "gpus", "constraints", "container")
_OTHER_DETAILS = frozenset(JobDetails.__struct_fields__).difference(_IN_A_SHAPE)


class Spec:
    """Immutable. It keeps the message encoded, which takes a fifth of the memory."""

    __slots__ = (
        "_fields", "_shape", "disabled", "encoded", "name", "parents", "secrets", "team", "type",
        "when", "zone",
    )  # fmt: skip

    def __init__(self, encoded: bytes, message: job_pb2.Job | None = None) -> None:
        message = message or job_pb2.Job.FromString(encoded)
        self.encoded = encoded
        self.name: str = message.name
        self.type = _TYPES[message.type]
        self.disabled: bool = message.disabled
        self.parents = tuple(message.parents[:])  # A slice is quicker than iterating.
        self.when, self.zone = intern(message.schedule), intern(message.schedule_time_zone)
        self.team = intern(message.team)  # Empty if it has none.
        self.secrets: tuple[str, ...] = ()  # The names that its variables refer to.
        # Spares start-up a walk through every job's variables.
        if _VARIABLES_TAG in encoded and _SECRET_TAG in encoded:
            variables = message.environment_variables
            self.secrets = tuple({each.secret: None for each in variables if each.secret})
        self._fields: JobFields | None = None
        self._shape: Shape | None = None

    @classmethod
    def of(cls, message: job_pb2.Job) -> "Spec":
        return cls(message.SerializeToString(deterministic=True), message)

    @classmethod
    def of_fields(cls, given: dict[str, Any]) -> "Spec":
        """For a job that has just been read. Knowing what it sets makes `_derive` much quicker."""
        message = job_pb2.Job(**given)
        spec = cls.of(message)
        spec._derive(_without(message, _OTHER_DETAILS.intersection(given)))
        return spec

    def edited(self, message: job_pb2.Job) -> "Spec":
        """This very spec if the message is still the same, which keeps what has been derived."""
        encoded = message.SerializeToString(deterministic=True)
        return self if encoded == self.encoded else Spec(encoded, message)

    @property
    def message(self) -> job_pb2.Job:
        """A fresh copy each time."""
        return job_pb2.Job.FromString(self.encoded)

    @property
    def schedule(self) -> Schedule | None:
        return parse_schedule(self.when, self.zone) if self.when else None

    @property
    def fields(self) -> JobFields:
        return self._fields or self._derive()[0]

    @property
    def details(self) -> JobDetails:
        """Parsed each time."""
        return typed(JobDetails, self.message)

    @property
    def task(self) -> bytes:
        """Equal for two specs exactly when their tasks run the same thing. Computed each time."""
        message = self.message
        message.environment_variables.sort(key=attrgetter("name"))
        return _without(message, _NOT_IN_A_TASK)

    @property
    def shape(self) -> Shape:
        return self._shape or self._derive()[1]

    def _derive(self, essence: bytes = b"") -> tuple[JobFields, Shape]:
        fields, shape, spreads = _derived(essence or _without(self.message, _OTHER_DETAILS))
        if spreads:
            shape = shape._replace(job=self.name)
        self._fields, self._shape = fields, shape
        return fields, shape


def _without(message: job_pb2.Job, names: Iterable[Any]) -> bytes:
    clear = message.ClearField
    for name in names:
        clear(name)
    return message.SerializeToString(deterministic=True)


@lru_cache(maxsize=1024)
def _derived(encoded: bytes) -> tuple[JobFields, Shape, bool]:
    """Also whether the job's tasks are spread. Jobs that differ only in their text share this."""
    job = job_pb2.Job.FromString(encoded)
    size, ports = Size.of(job.cpus, job.mem, job.disk, job.gpus), _ports(job)
    constraints = tuple(map(_constraint, job.constraints[:]))
    service = job.type == JobType.SERVICE
    if service and ports:
        job.update.stop_delay = job.update.stop_delay or format_duration(STOP_DELAY)
        # Two tasks can run side by side only if they compete for no port and share no files.
        if not any(ports) and not job.container.volumes:
            job.update.order = job.update.order or UpdateOrder.START_FIRST
    fields = _shared_fields(_without(job, _IN_A_SHAPE))
    limit, team = fields.max_completion_time or 0, fields.team or ""
    shape = _shared_shape(size, ports, constraints, fields.priority, limit, "", team, fields.pools)
    return fields, shape, service or any(each.spreads for each in constraints)


@lru_cache(maxsize=4096)
def _shared_fields(encoded: bytes) -> JobFields:
    job = job_pb2.Job.FromString(encoded)
    if job.concurrent:
        job.overlap = Overlap.ALLOW
    if job.high_priority:
        job.priority = HIGH_PRIORITY
    if job.health_check.command:
        job.health_check.protocol = CheckProtocol.COMMAND
    return typed(JobFields, job)


def _constraint(message: job_pb2.Constraint) -> Constraint:
    operator, value = Operator(message.operator), message.value
    matched = operator in (Operator.LIKE, Operator.UNLIKE)
    return Constraint(message.attribute, operator, pattern(value) if matched else value)


def _ports(job: job_pb2.Job) -> tuple[int, ...]:
    """A host port that is mapped into a container must be held like any other."""
    if not job.HasField("container"):
        return tuple(job.ports[:])
    networks = job.container.network_infos
    mapped = dict.fromkeys(each.host_port for net in networks for each in net.port_mappings)
    return (*job.ports, *(port for port in mapped if port and port not in job.ports))


class Submission(Struct, gc=False):
    spec: Spec  # With defaults filled in, and without the counters.
    counters: Counters = NO_COUNTERS
    warnings: list[str] = field(default_factory=list)
    origin: str = ""  # The file it came from, for messages.
    if_version: int | None = None  # Refuse unless the job is at this version; 0 means new.
    if_incarnation: int | None = None  # Likewise, unless it is the job that was born then.
    implicit_schedule: bool = False  # It named no trigger, so "once, now" was filled in.
    anchor: int = 0  # For a deleted job that is brought back: what an empty start stood for.
