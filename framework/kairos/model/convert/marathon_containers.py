"""A Marathon app's container, network and ports, in the forms from before and since 1.5."""

from typing import NamedTuple

from .conversion import Document, given
from .marathon_source import Source

_MODES = {"host": "HOST", "container/bridge": "BRIDGE", "container": "USER"}


class Port(NamedTuple):
    name: str
    host: int | None  # 0 is any free one. None is open only on the container's own network.
    inside: int | None  # None unless the container has a network of its own.


class Placement(NamedTuple):
    container: Document
    ports: list[Port]  # In the order that a health check's portIndex counts them.
    needs_storage: bool  # It had a persistent volume.


def read_container(app: Source) -> Placement:
    container = app.part("container")
    docker = container.part("docker")
    mesos = container.get("type", "DOCKER").upper() == "MESOS"
    mode, name = _network(app, docker)
    image = docker.get("image", "")
    volumes = container.parts("volumes")
    needs_storage = any("persistent" in volume for volume in volumes)
    if not image:
        if mode != "HOST":
            app.note("networks", "was left out: a job with no image uses the host's network")
        for volume in volumes:
            volume.leave_out("only a job with an image has volumes")
        return Placement({}, _host_ports(app), needs_storage)

    mappings: list[Document] = []
    if mode == "HOST":
        ports = _host_ports(app)
    else:
        app.ignore("ports", "portDefinitions", "requirePorts")  # Marathon derives them.
        written = container.parts("portMappings") + docker.parts("portMappings")
        ports = [_mapped_port(each, mode, mappings) for each in written]
    if mesos and mode == "BRIDGE":
        name = "mesos-bridge"  # Marathon's default for it.
    parameters: list[object] = docker.get("parameters", [])
    if docker.get("privileged", False):
        parameters.append({"key": "privileged", "value": "true"})
    network = given({"name": name, "portMappings": mappings})
    document: Document = {
        "type": "MESOS" if mesos else "",
        "image": image,
        "forcePullImage": docker.get("forcePullImage", False) or None,
        "network": "" if mesos or mode == "HOST" else mode,
        "networkInfos": [network] if network else [],
        "volumes": list(filter(None, map(_volume, volumes))),
        "parameters": parameters,
    }
    return Placement(given(document), ports, needs_storage)


def renumbered(ports: list[Port]) -> dict[int, int]:
    """The index in the job's `ports` of each that has a host port, by its index in the app.

    A dynamic mapping takes the next dynamic port, so those that have no mapping must come last.
    """
    on_host = [n for n, port in enumerate(ports) if port.host is not None]
    dynamic = [n for n in on_host if not ports[n].host]
    mapped_first = sorted(dynamic, key=lambda n: not ports[n].inside)
    moved = dict(zip(dynamic, mapped_first, strict=True))
    return {moved.get(n, n): index for index, n in enumerate(on_host)}


def _network(app: Source, docker: Source) -> tuple[str, str]:
    mode = docker.get("network", "HOST").upper()
    name = app.part("ipAddress").get("networkName", "")
    for number, network in enumerate(app.parts("networks")):
        if number:
            network.leave_out("only the first network is joined")
        else:
            mode, name = network.get("mode", "container"), network.get("name", "")
    return _MODES.get(mode, mode), name


def _host_ports(app: Source) -> list[Port]:
    """Unless `requirePorts` is set, the numbers are for a load balancer and not for the host."""
    numbers = app.take("ports", list[int])
    written = [("", number) for number in ([0] if numbers is None else numbers)]
    if "portDefinitions" in app:
        written = []
        for each in app.parts("portDefinitions"):
            each.ignore("protocol")
            written.append((each.get("name", ""), each.get("port", 0)))
    fixed = app.get("requirePorts", False)
    if not fixed and (service := [str(number) for _, number in written if number]):
        app.note("service ports", f"({', '.join(service)}) were left out: see `job endpoints`")
    return [Port(name, number if fixed else 0, None) for name, number in written]


def _mapped_port(mapping: Source, mode: str, mappings: list[Document]) -> Port:
    name, inside = mapping.get("name", ""), mapping.get("containerPort", 0)
    host = mapping.get("hostPort", 0) if mode == "BRIDGE" else mapping.take("hostPort", int)
    protocols = sorted(mapping.get("protocol", "tcp").lower().split(","))
    if mapping.get("servicePort", 0):
        mapping.note("servicePort", "was left out: see `job endpoints`")
    inside = inside or host or 0  # 0 stands for the number of the host port.
    if host is not None and not inside:
        mapping.note("", "was left out: a mapping needs a containerPort other than 0")
    elif host is not None:
        if protocols[1:] and not host:
            mapping.note("protocol", "is now only tcp: two mappings cannot share a dynamic port")
        mappings += (
            {"containerPort": inside, "hostPort": host, "protocol": protocol}
            for protocol in (protocols if host else protocols[:1])
        )
    return Port(name, host, inside)


def _volume(volume: Source) -> Document:
    for key, what in (("persistent", "persistent volumes"), ("secret", "secrets as files")):
        if key in volume:
            volume.leave_out(f"Kairos has no {what}")
            return {}
    document: Document = {key: volume.get(key, "") for key in ("containerPath", "hostPath", "mode")}
    if "external" in volume:
        external = volume.part("external")
        options = external.take("options", dict[str, str]) or {}
        provider = external.get("provider", "")  # Always "dvdi": an option names the driver.
        document["external"] = given(
            {
                "name": external.get("name", ""),
                "provider": options.pop("dvdi/driver", provider),
                "options": [
                    {"key": key.removeprefix("dvdi/"), "value": value}
                    for key, value in options.items()
                ],
            }
        )
    return given(document)
