"""Turns what a user sent into a validated job, in normal form."""

from dataclasses import dataclass

from google.protobuf.unknown_fields import UnknownFieldSet

from kairos.model import limits
from kairos.model.errors import Invalid
from kairos.v1 import job_pb2

from .parsing import read_fields
from .rendering import job_document
from .rules import apply_rules
from .spec import Counters, Spec, Submission

_NO_COUNTERS = Counters()
_COUNTER_NAMES = frozenset(Counters._fields)


@dataclass(frozen=True, slots=True)
class JobDefaults:
    """For a job that leaves a resource out, or sets it to 0."""

    cpus: float = 0.1
    mem: float = 128.0
    disk: float = 256.0


def read_job(document: object, defaults: JobDefaults) -> Submission:
    """From decoded JSON or YAML. Raises nothing but `Invalid`."""
    warnings: list[str] = []
    job = read_fields(job_pb2.Job.DESCRIPTOR, document, "", warnings)
    no_trigger = not ("schedule" in job or "parents" in job)
    if no_trigger and isinstance(document, dict):
        # It would run at once, which is not what someone who left these blank had in mind.
        for name in ("parents", "schedule"):
            if document.get(name) is not None and job.get("type") in (None, "sysbatch"):
                raise Invalid("is empty; fill it in, or leave it out to run once, now", name)
    apply_rules(job, warnings)

    counters = _NO_COUNTERS
    if not _COUNTER_NAMES.isdisjoint(job):
        counters = Counters(*[job.pop(name, None) for name in Counters._fields])
    job.setdefault("cpus", defaults.cpus)
    job.setdefault("mem", defaults.mem)
    job.setdefault("disk", defaults.disk)
    message = job_pb2.Job(**job)
    spec = Spec.of(message)
    if len(spec.encoded) > limits.MAX_ARGUMENT_BYTES:
        _check_size(message, len(spec.encoded))
    return Submission(spec, counters, warnings, implicit_schedule=no_trigger and "schedule" in job)


def check_job(message: job_pb2.Job, defaults: JobDefaults) -> Submission:
    """The same, for a message that came by gRPC."""
    submission = read_job(job_document(message), defaults)
    if len(UnknownFieldSet(message)):
        submission.warnings.append("fields that this version of Kairos does not know are ignored")
    return submission


def _check_size(job: job_pb2.Job, size: int) -> None:
    if size > limits.MAX_JOB_BYTES:
        raise Invalid(f"the job takes {size:,} bytes, and the limit is {limits.MAX_JOB_BYTES:,}")
    texts = [("command", " ".join([job.command, *job.arguments]))]
    texts += [("environmentVariables", f"{v.name}={v.value}") for v in job.environment_variables]
    for field, text in texts:
        if len(text.encode()) > limits.MAX_ARGUMENT_BYTES:
            raise Invalid(f"Linux allows it only {limits.MAX_ARGUMENT_BYTES:,} bytes", field)
