"""Rules that span several fields of a job. Each checks its part and puts it in normal form."""

from collections.abc import Callable

from kairos.model import limits
from kairos.model.errors import Invalid
from kairos.model.text.scalars import read_whole
from kairos.model.text.wording import quoted
from kairos.model.time.durations import parse_duration
from kairos.model.time.schedule import parse_schedule
from kairos.v1 import job_pb2

from .constraints import Operator, matcher
from .fields import FIELDS, FINITE, HIGH_PRIORITY, JobType
from .parsing import Fields, missing

RUN_ONCE = "R1//PT24H"

_ONLY_FOR = {name: field.rule.types for name, field in FIELDS["Job"].items() if field.rule.types}


def apply_rules(job: Fields, warnings: list[str]) -> None:
    if not ("container" in job or "executor" in job or job.get("command", "").strip()):
        raise missing(
            "is required, unless there is a container or an executor", "command", warnings
        )
    for name in [name for name in job if name in _RULES]:
        _RULES[name](job, warnings)
    kind = job.get("type", JobType.BATCH)
    for name in job:
        if name in _ONLY_FOR and kind not in _ONLY_FOR[name]:
            raise Invalid(
                f"is only for a job of type {' or '.join(_ONLY_FOR[name])}, and this one is {kind}",
                job_pb2.Job.DESCRIPTOR.fields_by_name[name].json_name,
            )
    if kind not in FINITE:
        return
    if "parents" not in job:
        parse_schedule(job.setdefault("schedule", RUN_ONCE), job.get("schedule_time_zone", ""))
        return
    for name, label in (("schedule", "schedule"), ("schedule_time_zone", "scheduleTimeZone")):
        if job.pop(name, None):
            warnings.append(f"{label} is ignored, because the job has parents")


def _parents(job: Fields, warnings: list[str]) -> None:
    job["parents"] = list(dict.fromkeys(job["parents"]))
    if job["name"] in job["parents"]:
        raise Invalid(f"{quoted(job['name'])} cannot be its own parent", "parents")


def _overlap(job: Fields, warnings: list[str]) -> None:
    if job["overlap"] == "allow":
        del job["overlap"]
        job["concurrent"] = True
    elif "concurrent" in job:
        raise Invalid(f'"{job["overlap"]}" contradicts concurrent, which means "allow"', "overlap")
    elif job["overlap"] == "queue":
        del job["overlap"]


def _priority(job: Fields, warnings: list[str]) -> None:
    if "high_priority" in job and job.pop("priority") != HIGH_PRIORITY:
        raise Invalid(f"contradicts highPriority, which means {HIGH_PRIORITY}", "priority")


def _pools(job: Fields, warnings: list[str]) -> None:
    job["pools"] = sorted(set(job["pools"]))


def _instances(job: Fields, warnings: list[str]) -> None:
    if not job["instances"] and "type" not in job:
        raise Invalid("must be at least 1 for a batch job; disable it to run none", "instances")


def _params(job: Fields, warnings: list[str]) -> None:
    variables = {variable["name"] for variable in job.get("environment_variables", ())}
    for name in job["params"]:
        if not (name.isascii() and name.isidentifier()):
            raise Invalid("each name may only have A-Z, a-z, _ and, after one, 0-9", "params")
        if name in variables:
            raise Invalid(f"{quoted(name)} is also among the environmentVariables", "params")


def _alert(job: Fields, warnings: list[str]) -> None:
    if not job["alert"]:
        del job["alert"]


def _downloads(job: Fields, warnings: list[str]) -> None:
    """Chronos's listing repeats every URI in both fields. All are kept in `fetch`, once."""
    entries = job.get("fetch", [])
    known = {entry["uri"] for entry in entries}
    entries += ({"uri": uri} for uri in job.pop("uris", ()) if uri and uri not in known)
    job["fetch"] = list({frozenset(entry.items()): entry for entry in entries}.values())
    if len(job["fetch"]) > limits.MAX_LIST_LENGTH:
        raise Invalid(f"has more than {limits.MAX_LIST_LENGTH:,} items, with uris", "fetch")


def _variables(job: Fields, warnings: list[str]) -> None:
    first: dict[str, Fields] = {}
    for variable in job["environment_variables"]:
        name = variable["name"]
        if "secret" in variable and "value" in variable:
            raise Invalid(f"{quoted(name)} has both a value and a secret", "environmentVariables")
        if first.setdefault(name, variable) != variable and len(warnings) < limits.MAX_WARNINGS:
            warnings.append(f"environmentVariables: {quoted(name)} is set twice; the first is used")
    job["environment_variables"] = list(first.values())


def _constraints(job: Fields, warnings: list[str]) -> None:
    for n, constraint in enumerate(job["constraints"]):
        try:
            _constraint(constraint)
        except Invalid as error:
            raise Invalid(str(error), f"constraints[{n}].value") from None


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
        matcher(value)
    elif operator in (Operator.GROUP_BY, Operator.MAX_PER):
        if not (number := read_whole(value, limits.MAX_INSTANCES)):
            raise Invalid("must be at least 1")
        constraint["value"] = str(number)


def _ports(job: Fields, warnings: list[str]) -> None:
    fixed = [port for port in job["ports"] if port]
    if len(set(fixed)) < len(fixed):
        raise Invalid("names a port twice; 0 stands for any free one", "ports")


def _container(job: Fields, warnings: list[str]) -> None:
    container = job["container"]
    for n, volume in enumerate(container.get("volumes", ())):
        if "host_path" in volume and "external" in volume:
            raise Invalid("may have hostPath or external, not both", f"container.volumes[{n}]")
    if "type" in container:
        return  # The rest are rules of Mesos's Docker containerizer.
    if any(pair["key"] == "name" for pair in container.get("parameters", ())):
        raise Invalid('cannot set "name": Mesos names the container', "container.parameters")
    networks = {each["name"] for each in container.get("network_infos", ())}
    networks |= {container.get("network_name")} - {None}
    if container.get("network") == "USER" and len(networks) != 1:
        raise Invalid("USER needs one network, in networkName or networkInfos", "container.network")


def _health_check(job: Fields, warnings: list[str]) -> None:
    check = job["health_check"]
    implied = "COMMAND" if "command" in check else "HTTP"
    protocol = check.pop("protocol", implied)
    if protocol != implied:
        if "COMMAND" in (protocol, implied):
            raise Invalid("goes with the protocol COMMAND, and only with it", "healthCheck.command")
        check["protocol"] = protocol
    if protocol != "HTTP" and "path" in check:
        raise Invalid("is only for the protocol HTTP", "healthCheck.path")
    has_port = "port" in check or check.get("port_index", 0) < len(job.get("ports", ()))
    if protocol != "COMMAND" and not has_port:
        raise missing(
            "needs a command, a port, or a portIndex that is among the job's ports",
            "healthCheck",
            warnings,
        )


def _given(fields: Fields, message: str, *names: str) -> list[str]:
    return [fields.get(name, FIELDS[message][name].default) for name in names]


def _backoff(job: Fields, warnings: list[str]) -> None:
    initial, most = _given(job["backoff"], "Backoff", "initial", "max")
    if parse_duration(initial) > parse_duration(most):
        raise Invalid(f"{initial} is longer than backoff.max, which is {most}", "backoff.initial")


def _update(job: Fields, warnings: list[str]) -> None:
    update = job.pop("update")
    healthy, timeout = _given(update, "UpdatePolicy", "min_healthy", "timeout")
    if parse_duration(healthy) >= parse_duration(timeout):
        raise Invalid(
            f"must be shorter than update.timeout, which is {timeout}", "update.minHealthy"
        )
    if update:
        job["update"] = update


# Each applies if the job sets that field.
_RULES: dict[str, Callable[[Fields, list[str]], None]] = {
    "parents": _parents,
    "overlap": _overlap,
    "priority": _priority,
    "pools": _pools,
    "instances": _instances,
    "params": _params,
    "alert": _alert,
    "fetch": _downloads,
    "uris": _downloads,
    "environment_variables": _variables,
    "constraints": _constraints,
    "ports": _ports,
    "container": _container,
    "health_check": _health_check,
    "backoff": _backoff,
    "update": _update,
}
