"""The Marathon samples that the embedded agent cannot run, on real Mesos with a recording `docker`.

The lab lacks Docker's executor, so a Docker app is given a custom one, for which the agent itself
builds the `docker run` line. That replaces the app's command: test_convert_marathon.py checks it.
"""

import os
import re

import pytest

from mesos_lab import wait_for
from tests.cli.test_convert_marathon import converted
from tests.drivers.mesos.test_docker import DOCKER
from tests.support.cli import Cli
from tests.support.live import BRISK, live
from tests.support.transports import until

RESOURCES = "cpus:4;gpus:1;mem:4096;disk:10000;ports:[5432-5432,31000-32000]"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("marathon")


@pytest.fixture(scope="module")
def site(folder):
    if not os.path.isdir("/sys/fs/cgroup/cpu"):
        pytest.skip("Mesos's Docker containerizer needs the cgroup v1 cpu hierarchy")
    (docker := folder / "docker").write_text(DOCKER)
    docker.chmod(0o755)
    flags = {
        "containerizers": "docker,mesos",
        "docker": str(docker),
        "docker_kill_orphans": "false",
        "switch_user": "false",  # This machine lacks the apps' accounts.
        "allocation_interval": "20ms",
        "attributes": "rack:r1;type:ssd",
    }
    with live(folder, *BRISK, resources=RESOURCES, **flags) as site:
        yield site


@pytest.fixture
def cli(site):
    yield (cli := Cli(site.kairos.url))
    for job in site.api("ListJobs")["jobs"]:
        cli("job", "delete", job["name"])


@pytest.fixture
def submit(cli, folder):
    def submit(sample, **changes):
        """Its downloads come from a file of ours."""
        (job,) = converted(sample)
        (download := folder / "download").write_text("fetched")
        for each in job.get("fetch", ()):
            each["uri"] = download.as_uri()
        cli.submit(job | changes)

    return submit


def docker_run(folder, image):
    """The line, once the script has written all of it."""

    def recorded():
        record = folder / "docker.run"
        line = " ".join(record.read_text().splitlines()) if record.exists() else ""
        return line.endswith(f" {image} -c ./executor") and line

    return until(recorded)


def lacking(line, *parts):
    return [part for part in parts if f" {part} " not in line]


def test_a_bridged_app_gets_its_ports_volume_and_options(submit, folder):
    submit("docker-bridge.json", executor="./executor")
    line = docker_run(folder, "nginx:1.25")
    port = re.search(r" -e PORT0=(\d+) ", line)[1]
    assert not lacking(
        line,
        f"--cpu-shares 512 --memory {64 << 20}",
        f"--net bridge -p {port}:80/tcp -p 31053:53/tcp -p 31053:53/udp",
        "-v /srv/nginx:/etc/nginx:ro",
        "--log-driver=syslog --privileged=true",
    )


def test_an_app_on_an_overlay_gets_its_network_and_its_secret(submit, cli, folder):
    cli("secret", "set", "db.password", input="swordfish")
    submit("docker-overlay.json", executor="./executor")
    line = docker_run(folder, "proxy")
    assert not lacking(line, "--net overlay", "-e PASSWORD=swordfish", "-e POOL=20")
    assert " -p " not in line


def test_an_app_that_lost_its_volume_starts_only_once_it_is_enabled(submit, cli, site, folder):
    submit("stateful.json", executor="./executor")
    assert site.runs("postgres") == []
    cli("job", "enable", "postgres")
    line = docker_run(folder, "postgres:15")
    assert not lacking(line, "--net host", "-e PORT0=5432")
    assert "pgdata" not in line


def test_an_app_for_the_mesos_containerizer_gets_as_far_as_its_image(submit, site):
    """The master takes the task, with its gpu, network and volume. The lab can unpack no image."""
    submit("mesos-container.json")
    assert "Unsupported container image type" in site.ended("trainer", "failed")[0]["message"]

    def completed():  # Only once Kairos has acknowledged its end.
        tasks = site.mesos.operator("GET_TASKS").get("completed_tasks", [])
        return next((each for each in tasks if each["name"].endswith(":trainer")), None)

    wait_for(completed, "the master to complete the task")
    task = completed()
    held = {each["name"]: each.get("scalar") for each in task["resources"]}
    assert (held["gpus"], task["user"]) == ({"value": 1}, "ml")
    assert task["container"]["mesos"]["image"]["docker"]["name"] == "trainer:2"


def test_an_app_with_constraints_runs_only_where_they_hold(submit, cli, site):
    site.mesos.add_agent("spinning", attributes="rack:r3;type:hdd")
    submit("constraints.yaml")
    until(lambda: len(site.api("ListAgents")["agents"]) == 2)
    until(lambda: "is unsatisfiable" in cli("job", "why", "placed").stdout)
    site.mesos.add_agent("suitable", attributes="rack:r3;type:ssd")
    assert list(site.running("placed")) == ["suitable"]
    assert until(lambda: cli("job", "logs", "placed").stdout) == "on suitable\n"
