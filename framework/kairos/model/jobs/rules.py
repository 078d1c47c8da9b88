"""Rules that span several fields of a job. Each checks its part and puts it in normal form."""

import re
from collections.abc import Callable

from kairos.model import limits
from kairos.model.errors import Invalid
from kairos.model.text.scalars import read_whole
from kairos.model.text.wording import quoted
from kairos.model.time.durations import parse_duration
from kairos.model.time.schedule import read_schedule
from kairos.model.time.zones import objection_to

from .constraints import Operator, pattern
from .containers import check_container
from .fields import FIELDS, FINITE, HIGH_PRIORITY, JobType
from .findings import Findings
from .parsing import Fields

RUN_ONCE = "R1//PT24H"

_ONLY_FOR = {name: field.rule.types for name, field in FIELDS["Job"].items() if field.rule.types}
_NOT_FOR = {kind: {name for name in _ONLY_FOR if kind not in _ONLY_FOR[name]} for kind in JobType}
_WHAT_RUNS = ("command", "container", "executor")
_DOWNLOADED = ("http://", "https://", "ftp://", "ftps://")
# Kairos sets these for a task, whatever the job says. It sets the last two only with `ports`.
_BUILT_IN = re.compile(
    r"mesos_task_id|MESOS_TASK_ID|HOST|CHRONOS_JOB_(NAME|OWNER|RUN_TIME|RUN_ATTEMPT)"
    r"|CHRONOS_RESOURCE_(CPU|MEM|DISK)|KAIROS_(INSTANCE|SLOT|DATE)|(?P<port>PORTS|PORT\d+)"
)


def apply_rules(job: Fields, found: Findings) -> None:
    """A field whose value was refused is not in `job`, so nothing is concluded from its absence."""
    runs = job.get("command", "").strip() or "container" in job or "executor" in job
    if not runs and found.unread.isdisjoint(_WHAT_RUNS):
        found.missing("is required, unless there is a container or an executor", "command")
    if not _RULES.keys().isdisjoint(job):
        for rule in {_RULES[name]: None for name in job if name in _RULES}:
            rule(job, found)
    if "type" in found.unread:
        return
    kind = job.get("type", JobType.BATCH)
    if not _NOT_FOR[kind].isdisjoint(job):
        for name in filter(_NOT_FOR[kind].__contains__, job):
            found.refuse(
                f"is only for a job of type {' or '.join(_ONLY_FOR[name])}, and this one is {kind}",
                FIELDS["Job"][name].descriptor.json_name,
            )
    if kind in FINITE:
        _trigger(job, found)


def _trigger(job: Fields, found: Findings) -> None:
    if "parents" in job:
        for name, label in (("schedule", "schedule"), ("schedule_time_zone", "scheduleTimeZone")):
            if job.pop(name, None):
                found.warn(f"{label} is ignored, because the job has parents")
        return
    try:
        read_schedule(job.setdefault("schedule", RUN_ONCE), job.get("schedule_time_zone", ""))
    except Invalid as error:
        for problem in error.problems:
            found.refuse(problem.message, problem.field)


def _zone(job: Fields, found: Findings) -> None:
    if objection := objection_to(job["schedule_time_zone"]):
        found.object_to(objection, "scheduleTimeZone")


def _parents(job: Fields, found: Findings) -> None:
    job["parents"] = list(dict.fromkeys(job["parents"]))
    if job.get("name") in job["parents"]:
        found.refuse(f"{quoted(job['name'])} cannot be its own parent", "parents")


def _overlap(job: Fields, found: Findings) -> None:
    overlap = job.pop("overlap")
    if overlap == "allow":
        job["concurrent"] = True
    elif "concurrent" in job:
        found.refuse(f'"{overlap}" contradicts concurrent, which means "allow"', "overlap")
    elif overlap != "queue":
        job["overlap"] = overlap


def _priority(job: Fields, found: Findings) -> None:
    if "high_priority" in job and job.pop("priority") != HIGH_PRIORITY:
        found.refuse(f"contradicts highPriority, which means {HIGH_PRIORITY}", "priority")


def _pools(job: Fields, found: Findings) -> None:
    job["pools"] = sorted(set(job["pools"]))


def _instances(job: Fields, found: Findings) -> None:
    if "is_async" in job:
        found.refuse("cannot be combined with async", "instances")
    elif not job["instances"] and "type" not in job and "type" not in found.unread:
        found.refuse("must be at least 1 for a batch job; disable it to run none", "instances")


def _alert(job: Fields, found: Findings) -> None:
    if not job["alert"]:
        del job["alert"]


def _program(job: Fields, found: Findings) -> None:
    command = job.get("command", "")
    if " " in command and "executor" not in job and not command.startswith(_DOWNLOADED):
        found.warn(
            "with shell: false all of it is taken as one program's name; put the rest in arguments",
            "command",
        )


def _executor_input(job: Fields, found: Findings) -> None:
    for name, label in (("executor_flags", "executorFlags"), ("task_info_data", "taskInfoData")):
        if name in job and "executor" not in job:
            found.warn(f"{label} is ignored, because the job has no executor")


def _downloads(job: Fields, found: Findings) -> None:
    """Chronos's listing repeats every URI in both fields. All are kept in `fetch`, once."""
    if job.get("command", "").startswith(_DOWNLOADED):
        found.warn("a command that is a URL is the only download; fetch is ignored", "command")
    entries = job.get("fetch", [])
    known = {entry["uri"] for entry in entries}
    entries += ({"uri": uri} for uri in job.pop("uris", ()) if uri and uri not in known)
    job["fetch"] = list({frozenset(entry.items()): entry for entry in entries}.values())
    if len(job["fetch"]) > limits.MAX_LIST_LENGTH:
        found.refuse(f"has more than {limits.MAX_LIST_LENGTH:,} items, with uris", "fetch")


def _variables(job: Fields, found: Findings) -> None:
    first: dict[str, Fields] = {}
    for variable in job["environment_variables"]:
        name = variable["name"]
        if "secret" in variable and "value" in variable:
            found.refuse(f"{quoted(name)} has both a value and a secret", "environmentVariables")
        if first.setdefault(name, variable) != variable:
            found.warn(f"{quoted(name)} is set twice; the first is used", "environmentVariables")
        elif _is_built_in(name, job):
            found.warn(f"{quoted(name)} is ignored, because Kairos sets it", "environmentVariables")
    job["environment_variables"] = list(first.values())


def _params(job: Fields, found: Findings) -> None:
    variables = {variable["name"] for variable in job.get("environment_variables", ())}
    for name in job["params"]:
        if not (name.isascii() and name.isidentifier()):
            found.refuse("a name may only have A-Z, a-z, _ and, after one of those, 0-9", "params")
        elif name in variables:
            found.refuse(f"{quoted(name)} is also among the environmentVariables", "params")
        elif _is_built_in(name, job):
            found.refuse(f"{quoted(name)} is a variable that Kairos sets", "params")


def _is_built_in(name: str, job: Fields) -> bool:
    built_in = _BUILT_IN.fullmatch(name)
    return built_in is not None and (not built_in["port"] or "ports" in job)


def _constraints(job: Fields, found: Findings) -> None:
    for n, constraint in enumerate(job["constraints"]):
        try:
            _constraint(constraint)
        except Invalid as error:
            found.refuse(str(error), f"constraints[{n}].value")


def _constraint(constraint: Fields) -> None:
    operator, value = constraint["operator"], constraint.get("value")
    if value is None:
        if operator not in (Operator.UNIQUE, Operator.CLUSTER, Operator.GROUP_BY):
            raise Invalid(f"is required for {operator}")
    elif len(value) > limits.MAX_PATTERN_LENGTH:
        raise Invalid(f"is longer than {limits.MAX_PATTERN_LENGTH:,} characters")
    elif operator == Operator.UNIQUE:
        raise Invalid("UNIQUE takes no value; MAX_PER takes a number")
    elif operator in (Operator.LIKE, Operator.UNLIKE):
        pattern(value).compile()
    elif operator in (Operator.GROUP_BY, Operator.MAX_PER):
        if not (number := read_whole(value, limits.MAX_INSTANCES)):
            raise Invalid("must be at least 1")
        constraint["value"] = str(number)


def _ports(job: Fields, found: Findings) -> None:
    fixed = [port for port in job["ports"] if port]
    if len(set(fixed)) < len(fixed):
        found.refuse("names a port twice; 0 stands for any free one", "ports")


def _health_check(job: Fields, found: Findings) -> None:
    check = job["health_check"]
    implied = "COMMAND" if "command" in check else "HTTP"
    protocol = check.pop("protocol", implied)
    if protocol != implied:
        if "COMMAND" in (protocol, implied):
            found.refuse("goes with the protocol COMMAND, and only with it", "healthCheck.command")
            return
        check["protocol"] = protocol
    if protocol != "HTTP" and "path" in check:
        found.refuse("is only for the protocol HTTP", "healthCheck.path")
    has_port = "port" in check or check.get("port_index", 0) < len(job.get("ports", ()))
    if protocol != "COMMAND" and not has_port and "ports" not in found.unread:
        found.missing(
            "needs a command, a port, or a portIndex that is among the job's ports", "healthCheck"
        )


def _given(fields: Fields, message: str, *names: str) -> list[str]:
    return [fields.get(name, FIELDS[message][name].default) for name in names]


def _backoff(job: Fields, found: Findings) -> None:
    initial, most = _given(job["backoff"], "Backoff", "initial", "max")
    if parse_duration(initial) > parse_duration(most):
        found.refuse(f"{initial} is longer than backoff.max, which is {most}", "backoff.initial")


def _update(job: Fields, found: Findings) -> None:
    healthy, timeout = _given(job["update"], "UpdatePolicy", "min_healthy", "timeout")
    if parse_duration(healthy) >= parse_duration(timeout):
        found.refuse(
            f"must be shorter than update.timeout, which is {timeout}", "update.minHealthy"
        )
    if not job["update"]:
        del job["update"]


# Each applies if the job sets that field.
_RULES: dict[str, Callable[[Fields, Findings], None]] = {
    "schedule_time_zone": _zone,
    "parents": _parents,
    "overlap": _overlap,
    "priority": _priority,
    "pools": _pools,
    "instances": _instances,
    "alert": _alert,
    "shell": _program,
    "executor_flags": _executor_input,
    "task_info_data": _executor_input,
    "fetch": _downloads,
    "uris": _downloads,
    "environment_variables": _variables,
    "params": _params,
    "constraints": _constraints,
    "ports": _ports,
    "container": check_container,
    "health_check": _health_check,
    "backoff": _backoff,
    "update": _update,
}
