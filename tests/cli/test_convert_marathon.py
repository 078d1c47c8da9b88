import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.core.ports.calls import Launch
from kairos.drivers import mesos_pb2
from kairos.drivers.mesos.tasks import Variables, describe
from kairos.model.convert.marathon import convert_marathon
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.run import Run, Trigger
from tests.support.cli import Cli
from tests.support.transports import until

SAMPLES = Path(__file__).with_name("samples") / "marathon"
# How each note begins, after the app's id.
NOTES = {
    "minimal.json": [],
    "args.json": [],
    "from-the-api.json": [],
    "named-ports.json": [
        "service ports (10001) were left out",
        "cmd uses $MARATHON_APP_ID",
        "healthChecks[1] was left out",
        "portDefinitions[1].labels was left out",
    ],
    "group.json": [
        "dependencies was left out",
        "left out: command: is required",
        "dependencies was left out",
        "left out: Kairos has no pods",
    ],
    "docker-bridge.json": ["container.docker.portMappings[0].servicePort was", "user was left out"],
    "docker-overlay.json": ["env.PASSWORD needs its value: run `kairos secret set db.password`"],
    "mesos-container.json": ["healthChecks[0].protocol is now TCP", "container.docker.pullConfig"],
    "stateful.json": [
        "container.volumes[0] was left out",
        "disabled was set",
        "unreachableStrategy was left out",
        "residency was left out",
    ],
    "constraints.yaml": [
        "constraints[2] now also rules out agents that have no rack",
        "constraints[3] was left out",
        "constraints[4] was left out: not an RE2 pattern",
        "acceptedResourceRoles was left out",
    ],
}


def convert(sample, *flags):
    status = int(sample == "group.json")  # It has a pod, which is left out.
    return Cli()("job", "convert", SAMPLES / sample, *flags, status=status)


def converted(sample):
    return json.loads(convert(sample, "--json").stdout)


def spec(sample):
    return read_job(converted(sample)[0], JobDefaults()).spec


def launched(sample, ports):
    return task_of(spec(sample), ports)


def task_of(job, ports):
    task, run = mesos_pb2.TaskInfo(), Run("t", "a", 0, 0, Trigger.MANUAL, 0, 0, "0", ports=ports)
    describe(task, Launch(run, job, {"PASSWORD": "x"}), "", set(), Variables())
    return task


@pytest.mark.parametrize("sample", NOTES)
def test_what_is_left_out_is_named(cli, sample):
    *notes, _ = convert(sample).stderr.splitlines()
    for note, start in zip(notes, NOTES[sample], strict=True):
        assert note.split(": ", 3)[3].startswith(start)
    assert "this is a Marathon app" in cli("job", "submit", SAMPLES / sample, status=1).stderr


@pytest.mark.parametrize(
    ("sample", "outputs"),
    [
        ("minimal.json", {"hello": "port 3"}),
        ("args.json", {"tools.sleeper": "two words fast"}),
        ("named-ports.json", {"shop.api": "admin 3"}),
        ("from-the-api.json", {"worker": "working"}),
        ("group.json", {"product.data.cache": "cache", "product.front.web": "web"}),
    ],
)
def test_an_app_with_no_container_runs_and_is_healthy(offered_ports, cli, sample, outputs):
    cli("job", "submit", "-", input=convert(sample).stdout)
    for job in converted(sample):
        name = job["name"]

        def started(name=name, checked="healthCheck" in job):
            runs = cli.json("job", "history", name)
            up = runs and all(run.get("healthy") if checked else run["started"] for run in runs)
            return up and cli("job", "logs", name).stdout

        assert until(started).startswith(outputs[name])
        cli("job", "delete", name)


def test_ports_are_mapped_into_docker_as_they_were():
    task = launched("docker-bridge.json", (31900, 31053))
    docker = task.container.docker
    mapped = [(each.host_port, each.container_port, each.protocol) for each in docker.port_mappings]
    assert mapped == [(31900, 80, "tcp"), (31053, 53, "tcp"), (31053, 53, "udp")]
    assert (docker.network, docker.parameters[1].key) == (docker.BRIDGE, "privileged")
    assert (task.health_check.http.port, task.health_check.http.path) == (80, "/health")
    assert task.health_check.grace_period_seconds == 300


def with_mappings(mode, *mappings, **app):
    """The task of such an app, and the notes."""
    container = {"docker": {"image": "i"}, "portMappings": list(mappings)}
    network = {"mode": mode, "name": "" if "bridge" in mode else "overlay"}
    app |= {"id": "a", "container": container, "networks": [network]}
    result = convert_marathon([app])
    job = read_job(result.jobs[0], JobDefaults()).spec
    ports = tuple(port or 31900 + n for n, port in enumerate(job.shape.ports))
    return task_of(job, ports), result.notes


@pytest.mark.parametrize(("index", "checked"), [(0, 31902), (2, 80)])
def test_each_port_keeps_its_mapping_after_one_that_was_left_out(index, checked):
    task, notes = with_mappings(
        "container/bridge",
        {"containerPort": 0, "hostPort": 0},
        {"containerPort": 53, "hostPort": 31053},
        {"containerPort": 80, "hostPort": 0, "name": "web"},
        cmd="run $PORT $PORT0 $PORT1 ${PORT2} $PORT_WEB $PORT_80 $PORTS $PORT2X",
        healthChecks=[{"protocol": "TCP", "portIndex": index}],
    )
    mapped = {each.container_port: each.host_port for each in task.container.docker.port_mappings}
    assert mapped == {53: 31053, 80: 31900} and task.health_check.tcp.port == checked
    assert task.command.value == "run $PORT2 $PORT2 $PORT1 ${PORT0} $PORT0 $PORT0 $PORTS $PORT2X"
    assert len(notes) == 2 and "PORT0 is now PORT2, PORT2 is now PORT0" in notes[1]


def test_a_port_is_renumbered_after_one_that_has_no_host_port():
    mappings = {"containerPort": 81}, {"containerPort": 80, "hostPort": 0}
    task, notes = with_mappings("container", *mappings, cmd="run $PORT1 $PORT0")
    assert task.command.value == "run $PORT0 $PORT0" and "PORT1 is now PORT0" in notes[0]
    assert "uses $PORT0, which Kairos sets to another port" in notes[1]


def test_a_port_variable_that_the_app_sets_itself_is_left_as_it_is():
    mappings = {"containerPort": 0}, {"containerPort": 80}
    task, _ = with_mappings("container/bridge", *mappings, cmd="run $PORT", env={"PORT": "80"})
    assert task.command.value == "run $PORT"


def test_arguments_go_to_an_images_entry_point():
    task = launched("docker-overlay.json", ())
    assert (task.command.shell, task.command.HasField("value")) == (False, False)
    assert list(task.command.arguments) == ["--listen", "6432"]
    assert (task.container.network_infos[0].name, task.health_check.tcp.port) == ("overlay", 6432)


def test_the_mesos_containerizer_gets_its_bridge_and_its_volume():
    container = launched("mesos-container.json", (31900,)).container
    (network,), (volume,) = container.network_infos, container.volumes
    assert (network.name, network.port_mappings[0].container_port) == ("mesos-bridge", 443)
    assert volume.source.docker_volume.driver == "rexray"


def test_policies_are_carried_over():
    fields = spec("args.json").fields
    assert (fields.instances, fields.kill_grace, fields.ports) == (2, 1500, ())
    assert (fields.update.order, fields.update.batch_size) == ("stop-first", "25%")
    assert (fields.backoff.initial, fields.backoff.max) == (5000, 300_000)
    stateful = spec("stateful.json").fields
    assert (stateful.disabled, stateful.ports) == (True, (5432,))
    assert spec("docker-overlay.json").secrets == ("db.password",)
    constraints = list(map(str, spec("constraints.yaml").shape.constraints))
    assert constraints == ["rack GROUP_BY 3", "type EQUALS ssd", "rack UNLIKE r[12]"]


def test_a_value_of_the_wrong_type_is_named():
    (note,) = convert_marathon([{"id": "a", "cmd": "b", "cpus": "N/A"}]).notes
    assert note == "/a: left out: cpus: has the wrong type (Expected `float`, got `str`)"


def places(value):
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield value, key
            yield from places(child)


ODD = [None, True, -1, 0, 1e308, 10**30, "", "x", "nan", [], [[]], [None], ["x"], {}, {"x": {}}]


@settings(derandomize=True, deadline=None, database=None, max_examples=600)
@given(st.sampled_from(sorted(SAMPLES.glob("*.json"))), st.integers(0, 999), st.sampled_from(ODD))
def test_any_damage_gives_a_sound_job_or_a_note(path, place, value):
    document = json.loads(path.read_text())
    choices = list(places(document))
    parent, key = choices[place % len(choices)]
    parent[key] = value
    result = convert_marathon([document])
    assert result.jobs or result.notes or key == "app"
    for job in result.jobs:
        read_job(json.loads(json.dumps(job, allow_nan=False)), JobDefaults())
