"""Marathon's apps and groups. Each app becomes a service, with Marathon's defaults written out."""

import posixpath
import re
from functools import partial
from typing import Any

from kairos.model.errors import Invalid
from kairos.model.jobs.intake import JobDefaults, read_job

from .conversion import Conversion, Document, given, variables_field
from .marathon_containers import Port, read_container, renumbered
from .marathon_source import Source

# Marathon's API adds these to say how the app is doing.
_STATUS = (
    *("version", "versionInfo", "deployments", "lastTaskFailure", "readinessCheckResults"),
    *("tasks", "taskStats", "tasksStaged", "tasksRunning", "tasksHealthy", "tasksUnhealthy"),
)
_REFERENCE = re.compile(r"(?<=\$)(\{?)((?:PORT|MARATHON)_\w+|PORT\d*\b)")


def convert_marathon(documents: list[object]) -> Conversion:
    result = Conversion()
    for document in documents:
        _walk(document, "/", result)
    return result


def _walk(document: Any, group: str, result: Conversion) -> None:
    if isinstance(document, list):
        for item in document:
            _walk(item, group, result)
        return
    if not isinstance(document, dict):
        result.leave_out(group, "it has an item that is neither an app nor a group")
        return
    path = posixpath.normpath(posixpath.join(group, str(document.get("id") or "").strip()))
    members = [key for key in ("app", "apps", "groups", "pods") if key in document]
    for key in members:
        _walk(document[key] or [], path, result)
    if members:
        if document.get("dependencies"):
            result.note(path, "dependencies was left out: services start in no set order")
    elif "containers" in document:
        result.leave_out(path, "Kairos has no pods")
    elif not document.get("id"):
        result.leave_out(group, "it has an app with no id")
    else:
        try:
            result.add(path, _service(Source(document, "", partial(result.note, path)), path))
        except Invalid as error:
            result.leave_out(path, str(error))


def _service(app: Source, path: str) -> Document:
    app.ignore("id", *_STATUS, executor="//cmd", killSelection="YOUNGEST_FIRST", role="*")
    app.ignore(acceptedResourceRoles=["*"])
    container, ports, needs_storage = read_container(app)
    job: Document = {"name": path.strip("/").replace("/", "."), "type": "service"}
    if needs_storage:
        job["disabled"] = True
        app.note("disabled", "was set, so that it does not start without its data")
    variables: Document = app.get("env", {})
    ours = _our_names(app, ports, variables)
    job |= _command(app, bool(container), ours)
    job |= {
        "executor": app.get("executor", ""),
        "instances": app.get("instances", 1),
        "cpus": _number(app.get("cpus", 1.0)),
        "mem": _number(app.get("mem", 128.0)),
        "disk": _number(app.get("disk", 0.0)) or None,
        "gpus": app.get("gpus", 0) or None,
        "runAsUser": _user(app, container),
        "environmentVariables": _variables(app, variables),
        "ports": [port.host for port in ports if port.host is not None],
        "container": container,
        "fetch": _downloads(app),
        "constraints": _constraints(app),
        "healthCheck": _health_check(app, ports, ours),
        "labels": app.get("labels", {}),
        "killGrace": _seconds(app.take("taskKillGracePeriodSeconds", float)),
        "unreachableGrace": _unreachable_grace(app),
        "backoff": _backoff(app),
        "update": _update(app),
    }
    if app.get("dependencies", []):
        app.note("dependencies", "was left out: services start in no set order")
    app.report_rest()
    return job


def _command(app: Source, in_image: bool, ours: dict[str, str]) -> Document:
    command, arguments = app.get("cmd", ""), app.take("args", list[str])
    if command or not arguments:
        return {"command": _with_our_variables(command, ours, app, "cmd")}
    if in_image:  # They go to the image's entry point.
        return {"arguments": arguments}
    return {"command": arguments[0], "shell": False, "arguments": arguments}


def _our_names(app: Source, ports: list[Port], variables: Document) -> dict[str, str]:
    """Marathon also gives a port under its name, and under its number in the container."""
    ours, places = {name: name for name in variables}, sorted(renumbered(ports).items())
    for n, index in places:
        port = ports[n]
        aliases = (f"PORT_{each}".upper() for each in (port.name, port.inside, port.host))
        ours |= dict.fromkeys((f"PORT{n}", *aliases), f"PORT{index}")
        ours.setdefault("PORT", f"PORT{index or ''}")  # It is the first.
    if moved := [f"PORT{n} is now PORT{index}" for n, index in places if n != index]:
        app.note("ports", f"were renumbered, also in commands: {', '.join(moved)}")
    return ours


def _with_our_variables(command: str, ours: dict[str, str], source: Source, key: str) -> str:
    for name in sorted({found[2] for found in _REFERENCE.finditer(command)} - ours.keys()):
        fate = "sets to another port" if name in ours.values() else "does not set"
        source.note(key, f"uses ${name}, which Kairos {fate}")
    return _REFERENCE.sub(lambda found: found[1] + ours.get(found[2], found[2]), command)


def _user(app: Source, container: Document) -> str:
    user = app.get("user", "")
    if user not in ("", "root") and container and "type" not in container:
        app.note("user", "was left out: it never reached the Docker container")
        return ""
    return user


def _variables(app: Source, variables: Document) -> object:
    secrets = app.part("secrets")
    sources: dict[str, str] = {}
    for name, value in variables.items():
        if isinstance(value, dict) and isinstance(key := value.get("secret"), str):
            if key not in sources:
                source = secrets.part(key).get("source", key)
                sources[key] = re.sub(r"[^A-Za-z0-9_-]+", ".", source).strip("._-")
            variables[name] = {"secret": sources[key]}
            app.note(f"env.{name}", f"needs its value: run `kairos secret set {sources[key]}`")
    return variables_field(variables)


def _downloads(app: Source) -> list[Document]:
    entries = [
        {
            "uri": each.get("uri", ""),
            "executable": each.get("executable", False) or None,
            "extract": None if each.get("extract", True) else False,
            "cache": each.get("cache", False) or None,
            "output_file": each.get("destPath", each.get("outputFile", "")),
        }
        for each in app.parts("fetch")
    ]
    uris = app.take("uris", list[str]) or []  # The API repeats `fetch` here.
    return list(map(given, entries)) or [{"uri": uri} for uri in uris]


def _constraints(app: Source) -> list[list[str]]:
    constraints = []
    for n, words in enumerate(app.take("constraints", list[list[str | int]]) or ()):
        attribute, operator, *value = [*map(str, words), "", ""][: max(2, len(words))]
        attribute = "hostname" if attribute == "@hostname" else attribute
        constraint = [attribute, "EQUALS" if operator == "IS" else operator, *value]
        try:
            if attribute.startswith("@"):
                raise Invalid("Kairos has no regions or zones; give the agents an attribute")
            read_job({"name": "a", "command": "a", "constraints": [constraint]}, JobDefaults())
        except Invalid as error:
            app.note(f"constraints[{n}]", f"was left out: {error.problems[0].message}")
            continue
        if operator == "UNLIKE" and attribute != "hostname":
            app.note(f"constraints[{n}]", f"now also rules out agents that have no {attribute}")
        constraints.append(constraint)
    return constraints


def _health_check(app: Source, ports: list[Port], ours: dict[str, str]) -> Document:
    checks = app.parts("healthChecks")
    for extra in checks[1:]:
        extra.leave_out("a job has one health check")
    if not checks:
        return {}
    check = checks[0]
    protocol = check.get("protocol", "HTTP").upper().removeprefix("MESOS_")
    path, index, number = check.get("path", ""), check.get("portIndex", 0), check.get("port", 0)
    check.ignore(ipProtocol="IPv4")
    if protocol == "HTTPS":
        check.note("protocol", "is now TCP, which only connects: Kairos has no HTTPS check")
        protocol = "TCP"
    document: Document = {"protocol": protocol}
    if protocol == "COMMAND":
        command = check.part("command").get("value", "")
        document = {"command": _with_our_variables(command, ours, check, "command")}
    elif number:
        document["port"] = number
    elif not 0 <= index < len(ports):
        check.leave_out("the app has no port with its portIndex")
        return {}
    elif ports[index].host is None:
        document["port"] = ports[index].inside
    else:
        document["portIndex"] = renumbered(ports)[index] or None
    if protocol == "HTTP" and path:
        document["path"] = "/" + path.removeprefix("/")
    document |= {
        "delay": _seconds(check.take("delaySeconds", float)),
        "grace": _seconds(check.get("gracePeriodSeconds", 300.0)),
        "interval": _seconds(check.get("intervalSeconds", 60.0)),
        "timeout": _seconds(check.get("timeoutSeconds", 20.0)),
        "maxFailures": check.get("maxConsecutiveFailures", 3),
    }
    return given(document)


def _unreachable_grace(app: Source) -> str:
    strategy: Any = app.take("unreachableStrategy", object)
    if isinstance(strategy, dict):
        strategy = app.adopt(strategy, "unreachableStrategy")
        strategy.ignore("expungeAfterSeconds")
        return _seconds(strategy.take("inactiveAfterSeconds", float))
    if strategy:
        app.note("unreachableStrategy", "was left out: set unreachableGrace to a long time")
    return ""


def _backoff(app: Source) -> Document:
    if not any(key in app for key in ("backoffSeconds", "backoffFactor", "maxLaunchDelaySeconds")):
        return {}
    first, most = app.get("backoffSeconds", 1.0) or 0.001, app.get("maxLaunchDelaySeconds", 300.0)
    factor = _number(app.get("backoffFactor", 1.15))
    return {"initial": _seconds(first), "factor": factor, "max": _seconds(max(first, most))}


def _update(app: Source) -> Document:
    """Marathon says how much capacity may be missing or spare; a batch is that much."""
    if "upgradeStrategy" not in app:
        return {}
    strategy = app.part("upgradeStrategy")
    least, over = (
        strategy.get(key, 1.0) for key in ("minimumHealthCapacity", "maximumOverCapacity")
    )
    if not (0 <= least <= 1 and 0 <= over <= 1):
        raise Invalid("its capacities must be from 0 to 1", "upgradeStrategy")
    missing, spare = round(100 * (1 - least)), round(100 * over)
    if missing > 0:
        return {"order": "stop-first", "batchSize": f"{missing}%"}
    return {"order": "start-first", "batchSize": f"{spare}%" if spare else 1}


def _number(value: float) -> float:
    return int(value) if value.is_integer() else value


def _seconds(value: float | None) -> str:
    return "" if value is None else f"{_number(value)}s"
