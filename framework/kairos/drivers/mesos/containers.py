"""From a job's `container` to Mesos's ContainerInfo."""

from collections.abc import Iterable, Iterator

from kairos.drivers import mesos_pb2 as pb
from kairos.model.errors import Invalid
from kairos.v1 import job_pb2


def describe_container(
    info: pb.ContainerInfo, container: job_pb2.Container, ports: Iterable[int]
) -> None:
    """`ports` are those that the run holds. Raises `Invalid`."""
    unnamed = []  # Mesos refuses a volume that comes from nowhere, though Docker can make one.
    for index, volume in enumerate(container.volumes):
        if volume.host_path or volume.HasField("external"):
            info.volumes.append(_volume(volume))
        elif container.type == "MESOS":
            raise Invalid("needs a hostPath or an external source", f"container.volumes[{index}]")
        else:
            unnamed.append(pb.Pair(key="volume", value=volume.container_path))
    if container.type == "MESOS":
        info.type = pb.ContainerInfo.MESOS
        info.network_infos.extend(_networks(container, ports))
        if container.image:
            image = info.mesos.image
            image.type, image.cached = pb.Image.DOCKER, not container.force_pull_image
            image.docker.name = container.image
        return
    info.type = pb.ContainerInfo.DOCKER
    docker = pb.ContainerInfo.Docker(
        image=container.image,
        network=container.network or "HOST",
        force_pull_image=container.force_pull_image,
        parameters=_pairs(container.parameters) + unnamed,
    )
    # Under Docker, Mesos reads mappings only from here, and refuses them on the host's network.
    if docker.network != docker.HOST:
        for network in _networks(container, ports):
            docker.port_mappings.extend(network.port_mappings)
            if network.name:
                info.network_infos.append(network)
    info.docker.CopyFrom(docker)


def port_inside(container: pb.ContainerInfo, port: int) -> int:
    """Mesos runs a check within the container's network, where a mapped port has another number."""
    mappings = list(container.docker.port_mappings)
    if container.type == pb.ContainerInfo.MESOS:
        mappings = [each for network in container.network_infos for each in network.port_mappings]
    return next((each.container_port for each in mappings if each.host_port == port), port)


def _networks(container: job_pb2.Container, ports: Iterable[int]) -> Iterable[pb.NetworkInfo]:
    """One for each name, however often the job gives it: neither containerizer joins one twice."""
    mappings = [each for network in container.network_infos for each in network.port_mappings]
    named = {mapping.host_port for mapping in mappings}
    spare = (port for port in ports if port not in named)
    networks: dict[str, pb.NetworkInfo] = {}
    if container.network_name:
        networks[container.network_name] = pb.NetworkInfo(name=container.network_name)
    for network in container.network_infos:
        networks.setdefault(network.name, pb.NetworkInfo()).MergeFrom(_network(network, spare))
    return networks.values()


def _network(network: job_pb2.Network, spare: Iterator[int]) -> pb.NetworkInfo:
    info = pb.NetworkInfo(name=network.name or None)
    if network.protocol:
        info.ip_addresses.add(protocol=network.protocol)
    if network.labels:
        info.labels.labels.extend(_pairs(network.labels))
    for mapping in network.port_mappings:
        if not (host_port := mapping.host_port or next(spare, 0)):
            message = "each hostPort of 0 needs an entry in the job's `ports` to take"
            raise Invalid(message, "container.networkInfos.portMappings")
        info.port_mappings.add(
            host_port=host_port,
            container_port=mapping.container_port,
            protocol=mapping.protocol or None,
        )
    return info


def _volume(volume: job_pb2.Volume) -> pb.Volume:
    info = pb.Volume(container_path=volume.container_path, mode=volume.mode or "RW")
    if volume.HasField("external"):
        info.source.type = pb.Volume.Source.DOCKER_VOLUME
        external, source = volume.external, info.source.docker_volume
        source.name = external.name
        if external.provider:
            source.driver = external.provider
        if external.options:
            source.driver_options.parameter.extend(_pairs(external.options))
    else:
        info.host_path = volume.host_path
    return info


def _pairs(pairs: Iterable[job_pb2.Pair]) -> list[pb.Pair]:
    return [pb.Pair(key=pair.key, value=pair.value) for pair in pairs]
