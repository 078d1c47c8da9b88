"""From a run and its job to Mesos's TaskInfo, laid out as Chronos does."""

import json

from kairos.core.ports.calls import Launch
from kairos.drivers import mesos_pb2 as pb
from kairos.drivers.command import Command, checked_port, command_of
from kairos.model import limits
from kairos.model.errors import Invalid
from kairos.model.jobs.fields import CheckProtocol, HealthCheck

from .containers import describe_container, port_inside

_LONGEST_MS = 100 * 365 * 86_400_000  # Mesos adds these to the time, in 64-bit nanoseconds.
_NEVER = 2**32 - 1  # Failed checks. Mesos would take 0 to mean the first.
LARGE_BYTES = 4096  # A smaller task cannot fill an argument, however its text is escaped.
_AGENTS_SHARE = 8192  # Of that argument: the paths and variables that the agent adds.
_NO_VARIABLES = pb.CommandInfo.Environment()


class Variables:
    """Makes the environments of a series of tasks. Most values repeat, and adding one is slow.

    It must not outlive the series: a message holds on to every value that it was ever given.
    """

    def __init__(self) -> None:
        self._message = _NO_VARIABLES
        self._entries: dict[str, pb.CommandInfo.Variable] = {}
        self._values: dict[str, str] = {}

    def of(self, values: dict[str, str]) -> pb.CommandInfo.Environment:
        """Good until the next call. Raises `ValueError` for text that protobuf cannot hold."""
        before, self._values = self._values, {}  # So that a failure leaves nothing to build on.
        if values.keys() == before.keys():
            for name, value in values.items():
                if value != before[name]:
                    self._entries[name].value = value
        else:
            self._message = pb.CommandInfo.Environment()
            add = self._message.variables.add
            self._entries = {name: add(name=name, value=value) for name, value in values.items()}
        self._values = values
        return self._message


def describe(
    task: pb.TaskInfo, launch: Launch, user: str, executors: set[str], variables: Variables
) -> None:
    """Fills in all but the agent and the resources. Raises `Invalid` or `ValueError`.

    `user` is for a job that names none. `executors` are the ids in use on the agent.
    """
    run, job, fields = launch.run, launch.spec.message, launch.spec.fields
    task.name = f"ChronosTask:{job.name}"
    task.task_id.value = run.id
    command = command_of(run, job, launch)
    # Always named: Mesos keeps a framework's first user, which may have been Chronos's root.
    user = command.user or user
    holder: pb.TaskInfo | pb.TaskInfo.Executor = task
    if job.executor:
        holder = task.executor
        # Mesos refuses to reuse a live executor's id with another run's environment.
        holder.executor_id.value = run.id if job.name in executors else job.name
        executors.add(job.name)
        line = job.command if run.arguments is None else command.value
        task.data = (job.task_info_data or f"{job.executor_flags}|{line}").encode()
        command = command._replace(value=job.executor, shell=True, arguments=[])
    _command(holder.command, command, user)
    # Secrets go as plain values too. Mesos shows its type SECRET in all the same places, in
    # base64, and besides puts it on the executor's command line, and never passes it to Docker.
    holder.command.environment.CopyFrom(variables.of(command.environment))
    if job.HasField("container"):
        describe_container(holder.container, job.container, run.ports)
    if job.max_completion_time > 0:
        task.max_completion_time.nanoseconds = _nanoseconds(job.max_completion_time * 1000)
    if fields.kill_grace is not None:
        task.kill_policy.grace_period.nanoseconds = _nanoseconds(fields.kill_grace)
    for key, value in sorted(job.labels.items()) if job.labels else ():
        task.labels.labels.add(key=key, value=value)
    if check := fields.health_check:
        port = check.port or port_inside(holder.container, checked_port(check, run))
        _health_check(task.health_check, check, port)
    if task.ByteSize() > LARGE_BYTES and (
        not holder.HasField("container") or job.container.type == "MESOS"
    ):
        _check_size(command, copies=1 if job.executor else 2)


def _check_size(command: Command, copies: int) -> None:
    """Mesos's own containerizer hands a command to its launcher as JSON, in a single argument.

    The command executor puts the variables in it twice. If Linux refuses the argument, the task
    fails as "Executor terminated", with no output. Docker takes each variable on its own.
    """

    def size(*texts: str) -> int:  # Mesos escapes slashes too.
        return sum(
            len(json.dumps(each, ensure_ascii=False).encode()) + each.count("/") for each in texts
        )

    entry = len('{"name":,"type":"VALUE","value":},')
    variables = copies * sum(entry + size(*each) for each in command.environment.items())
    rest = size(command.value, *command.arguments, *(each.uri for each in command.fetch))
    room = limits.MAX_ARGUMENT_BYTES - _AGENTS_SHARE
    if variables + rest > room:
        counted = ", counted twice," if copies > 1 else ""
        raise Invalid(
            f"Mesos can start a task only if its variables{counted} and its command fit in "
            f"{room:,} bytes, and these take {variables + rest:,}; fetch large values as files",
            "environmentVariables" if variables > rest else "command",
        )


def _nanoseconds(milliseconds: int) -> int:
    return min(milliseconds, _LONGEST_MS) * 1_000_000


def _command(info: pb.CommandInfo, command: Command, user: str) -> None:
    info.shell = command.shell
    if command.value:
        info.value = command.value
    if user:
        info.user = user
    if command.arguments:
        info.arguments.extend(command.arguments)
    for fetch in command.fetch:
        info.uris.add(
            value=fetch.uri,
            executable=fetch.executable,
            extract=fetch.extract,
            cache=fetch.cache,
            output_file=fetch.output_file or None,
        )


def _health_check(info: pb.HealthCheck, check: HealthCheck, port: int) -> None:
    info.type = pb.HealthCheck.Type.Value(check.protocol)  # type: ignore[assignment]
    info.delay_seconds = check.delay / 1000
    info.interval_seconds = check.interval / 1000
    info.timeout_seconds = check.timeout / 1000
    info.grace_period_seconds = check.grace / 1000
    info.consecutive_failures = check.max_failures or _NEVER
    if check.protocol is CheckProtocol.COMMAND:
        # It inherits the task's variables. A copy here would be shown in the master's task list.
        info.command.value = check.command
    elif check.protocol is CheckProtocol.HTTP:
        info.http.port, info.http.path = port, check.path
    else:
        info.tcp.port = port
