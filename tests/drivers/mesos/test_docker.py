"""Container jobs on Mesos's real Docker containerizer, with a `docker` that only records.

The lab lacks Docker's executor. For a job with a custom executor, the agent itself builds the
`docker run` line, with the code that the executor would use.
"""

import os

import pytest
from google.protobuf.json_format import ParseDict

from kairos.core.ports.events import TaskState
from kairos.model.errors import Invalid
from kairos.model.jobs.spec import Spec
from tests.support.drivers import mesos_driver, playing, spec_of
from tests.support.mesos import cluster

DOCKER = """#!/bin/sh
shift 2  # -H SOCKET
case $1 in
  --version) echo "Docker version 20.10.0, build 0" ;;
  ps) echo HEADER ;;
  inspect) echo '[{"ContainerConfig": {"Entrypoint": null, "Env": null}}]' ;;
  run) printf '%s\\n' "$@" >"$0.run"; exit 1 ;;
esac
"""
MAPPING = {"hostPort": 31500, "containerPort": 53, "protocol": "udp"}


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    if not os.path.isdir("/sys/fs/cgroup/cpu"):
        pytest.skip("Mesos's Docker containerizer needs the cgroup v1 cpu hierarchy")
    docker = tmp_path_factory.mktemp("docker") / "docker"
    docker.write_text(DOCKER)
    docker.chmod(0o755)
    flags = {"containerizers": "docker,mesos", "docker_kill_orphans": "false"}

    async def launch(container, *, unchecked=None, **job):
        """Returns the arguments of `docker run` in one line, or else why Mesos made none."""
        spec = spec_of(executor="./executor", container={"image": "busybox", **container}, **job)
        spec = Spec.of(ParseDict(unchecked or {}, spec.message))
        (record := docker.with_suffix(".run")).unlink(missing_ok=True)
        async with playing(driver := mesos_driver(mesos.address), mesos=mesos) as player:
            driver.check(spec)
            end = await player.update(await player.launch(spec), TaskState.FAILED)
        return " ".join(record.read_text().splitlines()) + " " if record.exists() else end.message

    with cluster(docker=str(docker), allocation_interval="20ms", **flags) as mesos:
        yield launch


async def test_a_network_that_is_named_twice_is_joined_once(launch):
    networks = [{"name": "net", "portMappings": [MAPPING]}]
    line = await launch({"network": "USER", "networkName": "net", "networkInfos": networks})
    assert "--net net " in line
    assert "-p 31500:53/udp " in line


async def test_a_bridge_maps_fixed_and_dynamic_ports_and_the_jobs_port_variable_stands(launch):
    mappings = [MAPPING, {"containerPort": 8080}]
    line = await launch(
        {"network": "BRIDGE", "networkInfos": [{"portMappings": mappings}]},
        ports=[0],
        environmentVariables=[{"name": "PORT", "value": "8080"}],
    )
    for part in ("--net bridge", "-p 31500:53/udp", "-p 31000:8080", "-e PORT=8080"):
        assert f"{part} " in line


async def test_mappings_on_the_hosts_network_do_not_stop_the_launch(launch):
    networks = [{"name": "net", "portMappings": [MAPPING, {"containerPort": 80}]}]
    line = await launch({"networkInfos": networks})
    assert "--net host " in line
    assert " -p " not in line


def external(provider):
    return {"containerPath": f"/{provider}", "external": {"name": "v", "provider": provider}}


@pytest.mark.parametrize(
    ("volumes", "complaint"),
    [
        ([{"containerPath": "a", "hostPath": "b"}], "of a volume are relative"),
        ([external("one"), external("two")], "Only one volume driver"),
    ],
)
async def test_volumes_that_are_refused_at_submit_are_those_that_mesos_refuses(
    launch, volumes, complaint
):
    with pytest.raises(Invalid, match="volumes"):
        await launch({"volumes": volumes})
    assert complaint in await launch({}, unchecked={"container": {"volumes": volumes}})


async def test_a_user_is_refused_at_submit_because_it_would_not_reach_docker(launch):
    with pytest.raises(Invalid, match="runAsUser"):
        await launch({}, runAsUser="nobody")
    line = await launch({}, unchecked={"runAsUser": "nobody"})
    assert line.startswith("run ")
    assert not {"nobody", "--user", "-u"} & set(line.replace("=", " ").split())


async def test_volumes_parameters_and_large_variables_reach_docker(launch):
    volumes = [
        {"containerPath": "/a", "hostPath": "/b", "mode": "RO"},
        {"containerPath": "relative", "hostPath": "/c"},
        {"containerPath": "/d", "external": {"name": "one", "provider": "rexray"}},
        {"containerPath": "/scratch"},
    ]
    large = [{"name": name, "value": "x" * 70_000} for name in "AB"]
    parameters = [{"key": "user", "value": "1000"}]
    line = await launch({"volumes": volumes, "parameters": parameters}, environmentVariables=large)
    for part in (
        "-v /b:/a:ro",
        "-v /c:/mnt/mesos/sandbox/relative:rw",
        "-v one:/d:rw",
        "--volume-driver=rexray",
        "--volume=/scratch",
        "--user=1000",
        f"-e B={'x' * 70_000}",
    ):
        assert f"{part} " in line
