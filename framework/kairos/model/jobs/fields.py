"""Every field of job.proto, with its type, its rule and its default.

These classes are both the table that input is read by and the typed job that decisions read.
A duration is an int, in milliseconds. None means that there is neither a value nor a default.
"""

from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import Annotated, NamedTuple

from msgspec import Struct

from kairos.model.text.scalars import read_amount, read_text
from kairos.model.time.durations import MINUTE, SECOND, parse_duration

from . import readers
from .constraints import Constraint
from .table import Credential, Rule, declare


class JobType(StrEnum):
    BATCH = "batch"
    SERVICE = "service"
    SYSTEM = "system"
    SYSBATCH = "sysbatch"

    def __init__(self, word: str) -> None:
        # Not properties, because the core asks about ten times for every run.
        self.kept_alive = word in ("service", "system")
        self.on_every_agent = word in ("system", "sysbatch")


class Overlap(StrEnum):
    QUEUE = "queue"
    SKIP = "skip"
    REPLACE = "replace"
    ALLOW = "allow"


class UpdateOrder(StrEnum):
    START_FIRST = "start-first"
    STOP_FIRST = "stop-first"


class CheckProtocol(StrEnum):
    COMMAND = "COMMAND"
    HTTP = "HTTP"
    TCP = "TCP"


class Containerizer(StrEnum):
    DOCKER = "DOCKER"
    MESOS = "MESOS"


class NetworkMode(StrEnum):
    HOST = "HOST"
    BRIDGE = "BRIDGE"
    USER = "USER"


class VolumeMode(StrEnum):
    RW = "RW"
    RO = "RO"


class Slowness(NamedTuple):
    """When a run counts as slow. Exactly one of the two is set."""

    factor: float | None  # Times the job's usual duration.
    duration: int | None


def _slowness(text: str) -> Slowness:
    if text.endswith("x"):
        return Slowness(float(text[:-1]), None)
    return Slowness(None, parse_duration(text))


FINITE = (JobType.BATCH, JobType.SYSBATCH)
KEPT_ALIVE = (JobType.SERVICE, JobType.SYSTEM)
HIGH_PRIORITY = 50  # What Chronos's `highPriority` stands for.

_NOTHING: Mapping[str, str] = MappingProxyType({})
_TEXT_OR_NULL = readers.nullable(read_text)
_PLAIN = Rule()
_REQUIRED = Rule(required=True)
_POSITIVE = Rule(readers.positive_duration)
_POLICY = Rule(restarts=False)  # Kairos acts on it, and the task does not depend on it.
_BATCH_POLICY = Rule(types=FINITE, restarts=False)
_MAY_CONTAIN_CREDENTIAL = Rule(credential=Credential.INSIDE)
_MAY_BE_CREDENTIAL = Rule(credential=Credential.WHOLE)


class Value(Struct, frozen=True, kw_only=True, gc=False):
    """Immutable, so that jobs can share it."""


class Fetch(Value, frozen=True):
    uri: Annotated[str, Rule(required=True, credential=Credential.INSIDE)] = ""
    executable: Annotated[bool, _PLAIN] = False
    cache: Annotated[bool, _PLAIN] = False
    extract: Annotated[bool, _PLAIN] = True
    output_file: Annotated[str | None, Rule(readers.output_file)] = None


class Variable(Value, frozen=True):
    name: Annotated[str, Rule(readers.variable_name, required=True)] = ""
    value: Annotated[str, _MAY_BE_CREDENTIAL] = ""
    secret: Annotated[str | None, Rule(readers.identifier)] = None


class Pair(Value, frozen=True):
    key: Annotated[str, _REQUIRED] = ""
    value: Annotated[str, _MAY_BE_CREDENTIAL] = ""


class PortMapping(Value, frozen=True):
    host_port: Annotated[int, Rule(readers.port)] = 0
    container_port: Annotated[int, Rule(readers.port, required=True)] = 0
    protocol: Annotated[str | None, Rule(readers.one_of("tcp", "udp"))] = None


class Network(Value, frozen=True):
    name: Annotated[str | None, _PLAIN] = None
    protocol: Annotated[str | None, Rule(readers.one_of("IPv4", "IPv6"))] = None
    labels: Annotated[tuple[Pair, ...], _PLAIN] = ()
    port_mappings: Annotated[tuple[PortMapping, ...], _PLAIN] = ()


class ExternalVolume(Value, frozen=True):
    name: Annotated[str, _REQUIRED] = ""
    provider: Annotated[str, _REQUIRED] = ""
    options: Annotated[tuple[Pair, ...], _PLAIN] = ()


class Volume(Value, frozen=True):
    container_path: Annotated[str, _REQUIRED] = ""
    host_path: Annotated[str | None, _PLAIN] = None
    mode: Annotated[VolumeMode, _PLAIN] = VolumeMode.RW
    external: Annotated[ExternalVolume | None, _PLAIN] = None


class Container(Value, frozen=True):
    type: Annotated[Containerizer, _PLAIN] = Containerizer.DOCKER
    image: Annotated[str, Rule(required=True, credential=Credential.INSIDE)] = ""
    network: Annotated[NetworkMode, _PLAIN] = NetworkMode.HOST
    network_name: Annotated[str | None, _PLAIN] = None
    network_infos: Annotated[tuple[Network, ...], _PLAIN] = ()
    volumes: Annotated[tuple[Volume, ...], _PLAIN] = ()
    force_pull_image: Annotated[bool, _PLAIN] = False
    parameters: Annotated[tuple[Pair, ...], _PLAIN] = ()


class HealthCheck(Value, frozen=True):
    protocol: Annotated[CheckProtocol, Rule(implied=True)] = CheckProtocol.HTTP
    command: Annotated[str, _MAY_CONTAIN_CREDENTIAL] = ""
    path: Annotated[str, Rule(readers.url_path, credential=Credential.INSIDE)] = "/"
    port_index: Annotated[int, _PLAIN] = 0
    port: Annotated[int | None, Rule(readers.port)] = None
    delay: Annotated[int, _PLAIN] = 0
    interval: Annotated[int, _POSITIVE] = 10 * SECOND
    timeout: Annotated[int, _POSITIVE] = 20 * SECOND
    grace: Annotated[int, _PLAIN] = MINUTE
    max_failures: Annotated[int, _PLAIN] = 3


class Backoff(Value, frozen=True):
    initial: Annotated[int, _POSITIVE] = SECOND
    factor: Annotated[float, Rule(readers.factor)] = 2.0
    max: Annotated[int, _POSITIVE] = 5 * MINUTE
    reset_after: Annotated[int, _POSITIVE] = 5 * MINUTE


class UpdatePolicy(Value, frozen=True):
    batch_size: Annotated[str, Rule(readers.batch_size)] = "10%"
    batch_wait: Annotated[int, _PLAIN] = 0
    min_healthy: Annotated[int, _PLAIN] = 5 * SECOND
    timeout: Annotated[int, _POSITIVE] = 5 * MINUTE
    order: Annotated[UpdateOrder, Rule(implied=True)] = UpdateOrder.STOP_FIRST
    stop_delay: Annotated[int, Rule(implied=True)] = 0
    revert: Annotated[bool, _PLAIN] = True


class Alert(Value, frozen=True):
    succeed_within: Annotated[int | None, _POSITIVE] = None
    slower_than: Annotated[Slowness | None, Rule(readers.slowness, _slowness)] = None


class JobFields(Value, frozen=True):
    """What decisions read. Many jobs agree on all of these, and then they share one value."""

    type: Annotated[JobType, _PLAIN] = JobType.BATCH
    disabled: Annotated[bool, _POLICY] = False
    team: Annotated[str | None, Rule(readers.identifier, restarts=False)] = None
    priority: Annotated[int, Rule(readers.priority, restarts=False)] = 0
    pools: Annotated[tuple[str, ...], Rule(readers.identifier, types=FINITE, restarts=False)] = ()
    instances: Annotated[
        int, Rule(readers.instances, types=(JobType.BATCH, JobType.SERVICE), restarts=False)
    ] = 1
    ports: Annotated[tuple[int, ...], Rule(readers.port)] = ()
    params: Annotated[Mapping[str, str], Rule(types=FINITE, credential=Credential.WHOLE)] = _NOTHING
    epsilon: Annotated[
        int | None, Rule(readers.nullable(readers.epsilon), types=FINITE, restarts=False)
    ] = None
    jitter: Annotated[int, _BATCH_POLICY] = 0
    overlap: Annotated[Overlap, Rule(types=FINITE, restarts=False, implied=True)] = Overlap.QUEUE
    retries: Annotated[int, _BATCH_POLICY] = 2
    soft_error: Annotated[bool, _BATCH_POLICY] = False
    is_async: Annotated[bool, Rule(types=(JobType.BATCH,), restarts=False)] = False
    data_processing_job_type: Annotated[bool, _POLICY] = False
    max_completion_time: Annotated[
        int | None, Rule(readers.seconds, lambda seconds: seconds * SECOND, types=FINITE)
    ] = None
    kill_grace: Annotated[int | None, _PLAIN] = None
    unreachable_grace: Annotated[int | None, _POLICY] = None
    health_check: Annotated[HealthCheck | None, _PLAIN] = None
    backoff: Annotated[Backoff | None, _POLICY] = None
    update: Annotated[UpdatePolicy, Rule(types=KEPT_ALIVE, restarts=False)] = UpdatePolicy()
    alert: Annotated[Alert, _BATCH_POLICY] = Alert()


class JobDetails(Value, frozen=True):
    """What is bulky, or differs from one job to the next. It is kept only in encoded form."""

    name: Annotated[str, Rule(readers.job_name, required=True)] = ""
    description: Annotated[str, Rule(restarts=False, credential=Credential.INSIDE)] = ""
    owner: Annotated[str, Rule(_TEXT_OR_NULL, restarts=False)] = ""
    owner_name: Annotated[str, _POLICY] = ""
    schedule: Annotated[str | None, Rule(readers.trimmed, types=FINITE, restarts=False)] = None
    schedule_time_zone: Annotated[
        str, Rule(readers.nullable(readers.trimmed), types=FINITE, restarts=False)
    ] = ""
    parents: Annotated[tuple[str, ...], Rule(readers.job_name, types=FINITE, restarts=False)] = ()
    command: Annotated[str, _MAY_CONTAIN_CREDENTIAL] = ""
    shell: Annotated[bool, _PLAIN] = True
    arguments: Annotated[tuple[str, ...], _MAY_CONTAIN_CREDENTIAL] = ()
    environment_variables: Annotated[tuple[Variable, ...], _PLAIN] = ()
    run_as_user: Annotated[str | None, Rule(_TEXT_OR_NULL)] = None
    fetch: Annotated[tuple[Fetch, ...], _PLAIN] = ()
    container: Annotated[Container | None, _PLAIN] = None
    executor: Annotated[str | None, Rule(_TEXT_OR_NULL, credential=Credential.INSIDE)] = None
    executor_flags: Annotated[str, _MAY_BE_CREDENTIAL] = ""
    task_info_data: Annotated[str, _MAY_BE_CREDENTIAL] = ""
    labels: Annotated[Mapping[str, str], _MAY_CONTAIN_CREDENTIAL] = _NOTHING
    cpus: Annotated[float, Rule(read_amount)] = 0.0
    mem: Annotated[float, Rule(read_amount)] = 0.0
    disk: Annotated[float, Rule(read_amount)] = 0.0
    gpus: Annotated[int, _PLAIN] = 0
    constraints: Annotated[tuple[Constraint, ...], _PLAIN] = ()


class _Synonyms(Value, frozen=True):
    """Chronos's other ways to set `overlap`, `priority` and `fetch`, where they are to be read."""

    concurrent: Annotated[bool, _BATCH_POLICY] = False
    high_priority: Annotated[bool, _POLICY] = False
    uris: Annotated[tuple[str, ...], _MAY_CONTAIN_CREDENTIAL] = ()


_COUNT = Rule(readers.count, restarts=False)
_MOMENT = Rule(readers.nullable(readers.moment), restarts=False)


class Counters(NamedTuple):
    """What a submission says about a job's past. None leaves that figure as it is."""

    success_count: Annotated[int | None, _COUNT] = None
    error_count: Annotated[int | None, _COUNT] = None
    errors_since_last_success: Annotated[int | None, _COUNT] = None
    last_success: Annotated[int | None, _MOMENT] = None  # Epoch milliseconds; 0 is never.
    last_error: Annotated[int | None, _MOMENT] = None
    fired: Annotated[int | None, _COUNT] = None


# By the names in job.proto, of the message and then of the field.
FIELDS = declare(JobFields, JobDetails, _Synonyms, Counters, message="Job") | declare(
    *(Fetch, Variable, Pair, Constraint, PortMapping, Network, ExternalVolume, Volume, Container),
    *(HealthCheck, Backoff, UpdatePolicy, Alert),
)
