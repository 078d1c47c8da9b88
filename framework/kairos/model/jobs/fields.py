"""What job.proto cannot say about single fields: their defaults, and the values they allow.

Both tables are keyed by "Message.field".
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from google.protobuf.message import Message

from kairos.model import limits
from kairos.model.errors import Invalid
from kairos.model.text.scalars import read_amount, read_number, read_text, read_whole
from kairos.model.text.wording import quoted, suggestion
from kairos.model.time.durations import LONGEST, SECOND, format_duration, parse_duration
from kairos.model.time.times import parse_time

from .batches import batch_size
from .constraints import Operator
from .spec import JobType, Overlap

# A field that holds its default is stored as unset, so that equal jobs have equal bytes.
DEFAULTS: dict[str, object] = {
    "Job.shell": True,
    "Job.retries": 2,
    "Job.type": "batch",
    "Job.instances": 1,
    "Job.jitter": "0s",
    "Fetch.extract": True,
    "Container.type": "DOCKER",
    "Container.network": "HOST",
    "Volume.mode": "RW",
    "HealthCheck.path": "/",
    "HealthCheck.delay": "0s",
    "HealthCheck.interval": "10s",
    "HealthCheck.timeout": "20s",
    "HealthCheck.grace": "1m",
    "HealthCheck.max_failures": 3,
    "Backoff.initial": "1s",
    "Backoff.factor": 2.0,
    "Backoff.max": "5m",
    "Backoff.reset_after": "5m",
    "UpdatePolicy.batch_size": "10%",
    "UpdatePolicy.batch_wait": "0s",
    "UpdatePolicy.min_healthy": "5s",
    "UpdatePolicy.timeout": "5m",
}

_NAME = re.compile(r"[A-Za-z0-9_ .#-]+")


def _name(value: object) -> str:
    name = read_text(value)
    if len(name) > limits.MAX_NAME_LENGTH:
        raise Invalid(f"is longer than {limits.MAX_NAME_LENGTH} characters")
    if not _NAME.fullmatch(name):
        raise Invalid(f"{quoted(name)} may only have A-Z, a-z, 0-9, spaces and _ . # -")
    if name in (".", "..") or name.isspace():
        raise Invalid(f"{quoted(name)} cannot be a job's name")
    return name


def _one_of(*choices: str) -> Callable[[object], str]:
    by_lower = {choice.lower(): str(choice) for choice in choices}

    def read(value: object) -> str:
        word = read_text(value).strip()
        if word.lower() not in by_lower:
            hint = suggestion(word, choices)
            raise Invalid(f"{quoted(word)} is not one of {', '.join(choices)}{hint}")
        return by_lower[word.lower()]

    return read


def _trimmed(value: object) -> str:
    return read_text(value).strip()


def _duration(value: object) -> str:
    return format_duration(parse_duration(read_text(value)))


def _positive_duration(value: object) -> str:
    text = _duration(value)
    if text == "0s":
        raise Invalid("must be longer than 0s")
    return text


def _epsilon(value: object) -> str:
    """Chronos's clients expect ISO 8601 here, and compare it as text with what they sent."""
    text = _trimmed(value).upper()
    seconds, ms = divmod(parse_duration(read_text(value)), SECOND)
    if text.startswith("P"):
        return text
    if ms:
        return f"PT{seconds}.{ms:03}S"
    if not seconds or seconds % 60:
        return f"PT{seconds}S"
    return f"PT{seconds // 60}M" if seconds % 3600 else f"PT{seconds // 3600}H"


def _moment(value: object) -> int:
    return parse_time(text) if (text := _trimmed(value)) else 0


def _batch_size(value: object) -> str:
    text = _trimmed(value)
    return f"{batch_size(text, 100)}{'%' if text.endswith('%') else ''}"


def _factor(value: object) -> float:
    factor = read_number(value, 1000)
    if factor < 1:
        raise Invalid("must be at least 1")
    return factor


def _variable_name(value: object) -> str:
    name = read_text(value)
    if "=" in name:
        raise Invalid('must not contain "="; write {"name": "A", "value": "1"}')
    return name


def _output_file(value: object) -> str:
    path = read_text(value)
    if path.startswith("/") or ".." in path.split("/"):
        raise Invalid("must be a relative path inside the sandbox")
    return path


def _url_path(value: object) -> str:
    path = read_text(value)
    if not path.startswith("/"):
        raise Invalid('must start with "/"')
    return path


_port = partial(read_whole, most=65535)
_count = partial(read_whole, most=10**15)

# Each replaces the reader that the field's type would give it. For a list it reads one item.
READERS: dict[str, Callable[[object], Any]] = {
    "Job.name": _name,
    "Job.parents": _name,
    "Job.epsilon": _epsilon,
    "Job.success_count": _count,
    "Job.error_count": _count,
    "Job.errors_since_last_success": _count,
    "Job.fired": _count,
    "Job.last_success": _moment,
    "Job.last_error": _moment,
    "Job.cpus": read_amount,
    "Job.disk": read_amount,
    "Job.mem": read_amount,
    "Job.max_completion_time": partial(read_whole, most=LONGEST // SECOND),
    "Job.schedule": _trimmed,
    "Job.schedule_time_zone": _trimmed,
    "Job.type": _one_of(*JobType),
    "Job.instances": partial(read_whole, most=limits.MAX_INSTANCES),
    "Job.ports": _port,
    "Job.overlap": _one_of(*Overlap),
    "Job.jitter": _duration,
    "Job.kill_grace": _duration,
    "Job.unreachable_grace": _duration,
    "Fetch.output_file": _output_file,
    "Variable.name": _variable_name,
    "Constraint.operator": _one_of(*Operator),
    "Container.type": _one_of("DOCKER", "MESOS"),
    "Container.network": _one_of("HOST", "BRIDGE", "USER"),
    "Network.protocol": _one_of("IPv4", "IPv6"),
    "PortMapping.host_port": _port,
    "PortMapping.container_port": _port,
    "PortMapping.protocol": _one_of("tcp", "udp"),
    "Volume.mode": _one_of("RW", "RO"),
    "HealthCheck.protocol": _one_of("COMMAND", "HTTP", "TCP"),
    "HealthCheck.path": _url_path,
    "HealthCheck.port": _port,
    "HealthCheck.delay": _duration,
    "HealthCheck.interval": _positive_duration,
    "HealthCheck.timeout": _positive_duration,
    "HealthCheck.grace": _duration,
    "Backoff.initial": _positive_duration,
    "Backoff.factor": _factor,
    "Backoff.max": _positive_duration,
    "Backoff.reset_after": _positive_duration,
    "UpdatePolicy.batch_size": _batch_size,
    "UpdatePolicy.batch_wait": _duration,
    "UpdatePolicy.min_healthy": _duration,
    "UpdatePolicy.timeout": _positive_duration,
}

REQUIRED: dict[str, tuple[str, ...]] = {
    "Job": ("name",),
    "Fetch": ("uri",),
    "Variable": ("name",),
    "Pair": ("key",),
    "Constraint": ("attribute", "operator"),
    "Container": ("image",),
    "Network": ("name",),
    "PortMapping": ("container_port",),
    "Volume": ("container_path",),
    "ExternalVolume": ("name", "provider"),
}


def setting(message: Message, name: str) -> Any:
    """The field's value, or its default where it is unset."""
    field = message.DESCRIPTOR.fields_by_name[name]
    value = getattr(message, name)
    given = message.HasField(name) if field.has_presence else value
    return value if given else DEFAULTS[f"{message.DESCRIPTOR.name}.{name}"]


def duration(message: Message, name: str) -> int:
    """The same for a duration, in milliseconds."""
    return parse_duration(setting(message, name))
