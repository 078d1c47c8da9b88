"""From a run and its job to Mesos's TaskInfo, laid out as Chronos does."""

from collections.abc import Iterable, Iterator

from kairos.drivers import mesos_pb2 as pb
from kairos.drivers.command import Check, Command, command_of, health_check_of
from kairos.model.errors import Invalid
from kairos.model.run import Run
from kairos.model.time.durations import parse_duration
from kairos.v1 import job_pb2

_LONGEST_MS = 100 * 365 * 86_400_000  # Mesos adds these to the time, in 64-bit nanoseconds.


def describe(task: pb.TaskInfo, run: Run, job: job_pb2.Job, user: str, executors: set[str]) -> None:
    """Fills in all but the agent and the resources. Raises `Invalid` or `ValueError`.

    `user` is for a job that names none. `executors` are the ids in use on the agent.
    """
    task.name = f"ChronosTask:{job.name}"
    task.task_id.value = run.id
    command = command_of(run, job)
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
    if job.HasField("container"):
        _container(holder.container, job.container, run.ports)
    if job.max_completion_time > 0:
        task.max_completion_time.nanoseconds = _nanoseconds(job.max_completion_time * 1000)
    if job.kill_grace:
        task.kill_policy.grace_period.nanoseconds = _nanoseconds(parse_duration(job.kill_grace))
    for key, value in sorted(job.labels.items()):
        task.labels.labels.add(key=key, value=value)
    if check := health_check_of(run, job):
        if not job.health_check.port:
            check = check._replace(port=_port_inside(holder.container, check.port))
        _health_check(task.health_check, check, command)


def _nanoseconds(milliseconds: int) -> int:
    return min(milliseconds, _LONGEST_MS) * 1_000_000


def _pairs(pairs: Iterable[job_pb2.Pair]) -> list[pb.Pair]:
    return [pb.Pair(key=pair.key, value=pair.value) for pair in pairs]


def _command(info: pb.CommandInfo, command: Command, user: str) -> None:
    info.shell = command.shell
    if command.value:
        info.value = command.value
    if user:
        info.user = user
    if command.arguments:
        info.arguments.extend(command.arguments)
    add = info.environment.variables.add
    for name, value in command.environment.items():
        add(name=name, value=value)
    for fetch in command.fetch:
        info.uris.add(
            value=fetch.uri,
            executable=fetch.executable,
            extract=fetch.extract,
            cache=fetch.cache,
            output_file=fetch.output_file or None,
        )


def _port_inside(container: pb.ContainerInfo, port: int) -> int:
    """Mesos runs a check within the container's network, where a mapped port has another number."""
    mappings = list(container.docker.port_mappings)
    if container.type == pb.ContainerInfo.MESOS:
        mappings = [each for network in container.network_infos for each in network.port_mappings]
    return next((each.container_port for each in mappings if each.host_port == port), port)


def _health_check(info: pb.HealthCheck, check: Check, command: Command) -> None:
    info.type = pb.HealthCheck.Type.Value(check.protocol)  # type: ignore[assignment]
    info.delay_seconds = check.delay / 1000
    info.interval_seconds = check.interval / 1000
    info.timeout_seconds = check.timeout / 1000
    info.grace_period_seconds = check.grace / 1000
    info.consecutive_failures = check.max_failures
    if check.protocol == "COMMAND":
        _command(info.command, Command(check.command, True, [], command.environment, "", []), "")
    elif check.protocol == "HTTP":
        info.http.port, info.http.path = check.port, check.path
    else:
        info.tcp.port = check.port


def _container(info: pb.ContainerInfo, container: job_pb2.Container, ports: Iterable[int]) -> None:
    unnamed = []  # Mesos refuses a volume that comes from nowhere, though Docker can make one.
    for index, volume in enumerate(container.volumes):
        if volume.host_path or volume.HasField("external"):
            info.volumes.append(_volume(volume))
        elif container.type == "MESOS":
            raise Invalid("needs a hostPath or an external source", f"container.volumes[{index}]")
        else:
            unnamed.append(pb.Pair(key="volume", value=volume.container_path))
    if container.network_name:
        info.network_infos.add(name=container.network_name)
    mappings = [each for network in container.network_infos for each in network.port_mappings]
    named = {mapping.host_port for mapping in mappings}
    spare = (port for port in ports if port not in named)
    info.network_infos.extend([_network(network, spare) for network in container.network_infos])
    if container.type == "MESOS":
        info.type = pb.ContainerInfo.MESOS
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
    if docker.network != docker.HOST:  # Docker reads mappings only here, and refuses them on HOST.
        for network in info.network_infos:
            docker.port_mappings.extend(network.port_mappings)
    info.docker.CopyFrom(docker)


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
