"""What Mesos's containerizers would reject at every launch, or ignore without a word."""

from .findings import Findings
from .parsing import Fields


def check_container(job: Fields, found: Findings) -> None:
    container = job["container"]
    for n, volume in enumerate(container.get("volumes", ())):
        if "host_path" in volume and "external" in volume:
            found.refuse("may have hostPath or external, not both", f"container.volumes[{n}]")
    docker = "type" not in container
    if not docker or container.get("network") == "USER":
        for n, network in enumerate(container.get("network_infos", ())):
            if "name" not in network:
                found.refuse("is required", f"container.networkInfos[{n}].name")
    if docker:
        _docker_process(job, found)
        _docker_network(container, found)
        _docker_volumes(container, found)
        return
    for name in ("network", "parameters"):
        if name in container:
            found.warn("is ignored, because it is only for the type DOCKER", f"container.{name}")


def _docker_process(job: Fields, found: Findings) -> None:
    options = {pair["key"] for pair in job["container"].get("parameters", ())}
    if "name" in options:
        found.refuse('cannot set "name": Mesos names the container', "container.parameters")
    # Chronos gives every job its --user, which is root by default, whether or not that was asked.
    if job.get("run_as_user", "root") != "root" and "user" not in options:
        found.object_to(
            "does not reach a DOCKER container, which runs as its image's user; add "
            '{"key": "user", "value": "UID"} to container.parameters, or use container.type MESOS',
            "runAsUser",
        )
    if "gpus" in job:
        found.refuse("do not reach a DOCKER container; use container.type MESOS", "gpus")


def _docker_network(container: Fields, found: Findings) -> None:
    mode, networks = container.get("network", "HOST"), container.get("network_infos", ())
    names = {each.get("name") for each in networks} | {container.get("network_name")}
    names.discard(None)
    if mode == "USER" and len(names) != 1:
        found.refuse("USER needs one network, in networkName or networkInfos", "container.network")
    if mode != "USER" and names:
        where = "networkName" if "network_name" in container else "networkInfos"
        found.warn(
            f"Docker ignores a name on the network {mode}; set network to USER to join it",
            f"container.{where}",
        )
    for n, network in enumerate(networks):
        path = f"container.networkInfos[{n}]"
        if mode == "HOST" and "port_mappings" in network:
            found.warn(
                "Docker ignores them on the network HOST; set network to BRIDGE",
                f"{path}.portMappings",
            )
        for name in ("labels", "protocol"):
            if mode != "USER" and name in network:
                found.warn(f"Docker ignores it on the network {mode}", f"{path}.{name}")


def _docker_volumes(container: Fields, found: Findings) -> None:
    providers: set[str] = set()
    mounted: set[str] = set()
    for n, volume in enumerate(container.get("volumes", ())):
        path = f"container.volumes[{n}]"
        inside = volume["container_path"]
        anchored = "external" in volume or volume.get("host_path", "").startswith("/")
        if not (anchored or inside.startswith("/")):
            found.refuse("must be absolute, unless hostPath is", f"{path}.containerPath")
        elif inside.rstrip("/") in mounted:
            found.refuse("is that of an earlier volume too", f"{path}.containerPath")
        mounted.add(inside.rstrip("/"))
        if external := volume.get("external"):
            providers.add(external["provider"])
            if "options" in external:
                found.warn(
                    "Docker ignores them; create the volume with its options beforehand, or use "
                    "container.type MESOS",
                    f"{path}.external.options",
                )
    if len(providers) > 1:
        found.refuse("Docker takes only one provider for a container", "container.volumes")
