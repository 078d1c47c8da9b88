"""Turns what a user sent into a validated job, in normal form."""

from dataclasses import dataclass

from google.protobuf.unknown_fields import UnknownFieldSet

from kairos.model import limits
from kairos.model.errors import Invalid
from kairos.v1 import job_pb2

from .chronos import as_exported, as_stored, is_export, zone_warning
from .findings import Findings
from .parsing import Fields, read_fields
from .rendering import job_document
from .rules import apply_rules
from .spec import NO_COUNTERS, Counters, Spec, Submission

_COUNTER_NAMES = frozenset(Counters._fields)
_RUNS_AT_ONCE = "with no schedule or parents the job would run at once"


@dataclass(frozen=True, slots=True)
class JobDefaults:
    """For a job that leaves a resource out, or sets it to 0."""

    cpus: float = 0.1
    mem: float = 128.0
    disk: float = 256.0


def read_job(document: object, defaults: JobDefaults, *, chronos: bool = False) -> Submission:
    """From decoded JSON or YAML. Raises nothing but `Invalid`, with all that is wrong.

    `chronos` is for Chronos's routes, whose clients rely on it to ignore a misspelt field.
    """
    found = Findings(chronos, chronos)
    if isinstance(document, dict) and (chronos or "successCount" in document):
        found.from_chronos = True  # Our own export, too, may hold a job that came from there.
        if theirs := not chronos and is_export(document):
            document = as_exported(document, found.warnings)
        if (chronos or theirs) and (warning := zone_warning(document)):
            found.warn(warning)
    return _read(document, defaults, found)


def read_stored_job(document: object, defaults: JobDefaults) -> Submission:
    """A job from Chronos's own state, to run as it did there. Each change has its warning."""
    found = Findings(from_chronos=True, forgives_slips=True)
    if isinstance(document, dict):
        document = as_stored(document, found.warnings)
    return _read(document, defaults, found)


def check_job(message: job_pb2.Job, defaults: JobDefaults) -> Submission:
    """As `read_job`, for a message that came by gRPC."""
    submission = read_job(job_document(message), defaults)
    if len(UnknownFieldSet(message)):
        unknown = "fields that this version of Kairos does not know"
        if submission.implicit_schedule:
            raise Invalid(f"it has {unknown}, and {_RUNS_AT_ONCE}")
        submission.warnings.append(f"{unknown} are ignored")
    return submission


def examine(document: object, found: Findings) -> tuple[Fields, bool]:
    """The fields that could be read, in normal form, and whether the schedule was filled in."""
    job = read_fields(job_pb2.Job.DESCRIPTOR, document, "", found)
    if not isinstance(document, dict):
        raise Invalid.of(found.problems)
    implicit_schedule = _lacks_trigger(job, found)
    apply_rules(job, found)
    if implicit_schedule:
        _check_run_once(document, found)
    return job, implicit_schedule


def _read(document: object, defaults: JobDefaults, found: Findings) -> Submission:
    job, implicit_schedule = examine(document, found)
    if found.problems:
        raise Invalid.of(found.problems)

    counters = NO_COUNTERS
    if not _COUNTER_NAMES.isdisjoint(job):
        counters = Counters(*[job.pop(name, None) for name in Counters._fields])
    job.setdefault("cpus", defaults.cpus)
    job.setdefault("mem", defaults.mem)
    job.setdefault("disk", defaults.disk)
    spec = Spec.of_fields(job)
    if len(spec.encoded) > limits.MAX_ARGUMENT_BYTES:
        _check_size(spec.message, len(spec.encoded))
    return Submission(spec, counters, found.warnings, implicit_schedule=implicit_schedule)


def _lacks_trigger(job: Fields, found: Findings) -> bool:
    if "schedule" in job or "parents" in job or job.get("type") not in (None, "sysbatch"):
        return False
    return found.unread.isdisjoint(("schedule", "parents", "type"))


def _check_run_once(document: Fields, found: Findings) -> None:
    """A blank trigger or an unknown field suggests that its author had another time in mind."""
    for name in ("parents", "schedule"):
        if document.get(name) is not None:
            found.refuse("is empty; fill it in, or leave it out to run once, now", name)
            return
    for field, hint in found.unknown:
        found.refuse(f"is not a field of a job, and {_RUNS_AT_ONCE}{hint}", field)


def _check_size(job: job_pb2.Job, size: int) -> None:
    if size > limits.MAX_JOB_BYTES:
        raise Invalid(f"the job takes {size:,} bytes, and the limit is {limits.MAX_JOB_BYTES:,}")
    texts = [("command", " ".join([job.command, *job.arguments]))]
    texts += [("environmentVariables", f"{v.name}={v.value}") for v in job.environment_variables]
    texts += [("params", f"{name}={value}") for name, value in job.params.items()]
    for field, text in texts:
        if len(text.encode()) > limits.MAX_ARGUMENT_BYTES:
            raise Invalid(f"Linux allows it only {limits.MAX_ARGUMENT_BYTES:,} bytes", field)
