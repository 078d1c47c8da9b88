"""What a run executes and how it is checked, by Chronos's rules, whichever driver starts it."""

import re
import shlex
from typing import NamedTuple

from kairos.core.ports.calls import Launch
from kairos.model import slots
from kairos.model.errors import Invalid
from kairos.model.jobs.fields import CheckProtocol, HealthCheck
from kairos.model.run import Run
from kairos.v1 import job_pb2

_URL_COMMAND = re.compile(r"((?:https?|ftps?)://\S+)(.*)", re.DOTALL)
_SPECIAL_IN_QUOTES = re.compile(r'[$`"\\]')


class Command(NamedTuple):
    value: str  # A line for `sh -c`, or else a program. Empty leaves it to the image.
    shell: bool
    arguments: list[str]  # The program's whole argv, argv[0] included. A shell ignores them.
    environment: dict[str, str]
    user: str  # Empty is the framework's user.
    fetch: list[job_pb2.Fetch]  # `extract` is always set.


def command_of(run: Run, job: job_pb2.Job, launch: Launch | None = None) -> Command:
    """Without `launch`, which brings the secrets, they are left empty.

    Raises `Invalid` if one is missing, or if the run's arguments cannot be split into words.
    """
    value = job.command
    # Mesos refuses a shell with nothing to run, where the user means the image's entry point.
    shell = bool(value) and (job.shell or not job.HasField("shell"))
    if url := _URL_COMMAND.match(value):
        name = _SPECIAL_IN_QUOTES.sub(r"\\\g<0>", url[1].rpartition("/")[2])
        value, shell = f'"./{name}"{url[2]}', True
        fetch = [job_pb2.Fetch(uri=url[1], executable=True, extract=False)]
    else:
        fetch = _fetch(job) if job.fetch else []

    if run.arguments is None:
        arguments = list(job.arguments)
        tail = " ".join(arguments)  # The job's author writes shell text; a caller does not.
    else:
        arguments = split_arguments(run.arguments)
        tail = shlex.join(arguments)
        if not shell and _takes_program_name(job):
            arguments.insert(0, job.arguments[0] if job.arguments else value)
    if shell and tail:
        value = f"{value} {tail}"
    return Command(
        value,
        shell,
        [] if url else arguments,
        _environment(run, job, launch),
        job.run_as_user,
        fetch,
    )


def split_arguments(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise Invalid(f"cannot be split into words ({str(error).lower()})", "arguments") from None


def checked_port(check: HealthCheck, run: Run) -> int:
    """0 for a command. Raises `Invalid` if the check needs a port that the run does not have."""
    if check.protocol is CheckProtocol.COMMAND:
        return 0
    if not check.port and not 0 <= check.port_index < len(run.ports):
        raise Invalid("the job has no such port", "healthCheck.portIndex")
    return check.port or run.ports[check.port_index]


def _takes_program_name(job: job_pb2.Job) -> bool:
    """Docker, and an image's own entry point, supply argv[0] themselves."""
    in_docker = job.HasField("container") and job.container.type != "MESOS"
    return bool(job.command) and not in_docker


def _fetch(job: job_pb2.Job) -> list[job_pb2.Fetch]:
    entries = [job_pb2.Fetch(extract=True) for _ in job.fetch]
    for entry, given in zip(entries, job.fetch, strict=True):
        entry.MergeFrom(given)
    return entries


def _secret(variable: job_pb2.Variable, launch: Launch) -> str:
    if not launch.secrets or variable.name not in launch.secrets:
        raise Invalid(launch.secret_error or f"The secret '{variable.secret}' is not set")
    return launch.secrets[variable.name]


def _environment(run: Run, job: job_pb2.Job, launch: Launch | None) -> dict[str, str]:
    environment = {
        "mesos_task_id": run.id,
        "MESOS_TASK_ID": run.id,
        "HOST": run.hostname,
        "CHRONOS_JOB_NAME": job.name,
        "CHRONOS_JOB_OWNER": job.owner,
        "CHRONOS_JOB_RUN_TIME": str(run.due),
        "CHRONOS_JOB_RUN_ATTEMPT": str(run.attempt),
        "CHRONOS_RESOURCE_CPU": str(job.cpus),
        "CHRONOS_RESOURCE_MEM": str(job.mem),
        "CHRONOS_RESOURCE_DISK": str(job.disk),
    }
    if run.ports:
        ports = [str(port) for port in run.ports]
        environment |= {f"PORT{index}": port for index, port in enumerate(ports)}
        environment |= {"PORTS": ",".join(ports)}
    if job.type == "service":
        environment["KAIROS_INSTANCE"] = run.instance
    elif launch and job.type != "system":
        environment |= slots.variables(run, launch.spec)
    for variable in job.environment_variables:  # Built-ins win, then the first of equal names.
        value = _secret(variable, launch) if launch and variable.secret else variable.value
        environment.setdefault(variable.name, value)
    if run.ports:  # Many programs read PORT, so a job may need it for a number of its own.
        environment.setdefault("PORT", str(run.ports[0]))
    return environment
