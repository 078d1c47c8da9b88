"""Every field of a job reaches a task that the real master accepts."""

import getpass
import sys

import pytest

from kairos.core.ports.calls import Accept, Decline, Launch, Reconcile, Revive, Suppress
from kairos.core.ports.events import Inventory, Offered, Reason, TaskState, Update
from kairos.drivers import mesos_pb2 as pb
from kairos.drivers.mesos.tasks import Variables, describe
from kairos.model.errors import Invalid, NotFound, Unavailable
from kairos.model.resources import Size
from mesos_lab.ports import free_port
from tests.support.drivers import eventually, mesos_driver, playing, run_of, spec_of
from tests.support.mesos import cluster

PHANTOMS = 450
PAIR = [{"key": "k", "value": "v"}]
NETWORK = {
    "name": "net",
    "protocol": "IPv6",
    "labels": PAIR,
    "portMappings": [
        {"hostPort": 0, "containerPort": 80},
        {"hostPort": 31500, "containerPort": 53, "protocol": "udp"},
    ],
}
MAPPINGS = [
    {"host_port": 31000, "container_port": 80},
    {"host_port": 31500, "container_port": 53, "protocol": "udp"},
]
NETWORK_INFO = {
    "name": "net",
    "ip_addresses": [{"protocol": "IPv6"}],
    "labels": {"labels": PAIR},
    "port_mappings": MAPPINGS,
}
TIMES = {"delay": "1s", "interval": "2s", "timeout": "500ms", "grace": "4s", "maxFailures": 5}
SECONDS = {
    "delay_seconds": 1,
    "interval_seconds": 2,
    "timeout_seconds": 0.5,
    "grace_period_seconds": 4,
    "consecutive_failures": 5,
}

# A job's fields, and what the master then says of its task.
FORMS = [
    ({}, {"name": "ChronosTask:job", "user": "fallback"}),
    ({"runAsUser": "other"}, {"user": "other"}),
    ({"labels": {"k": "v"}}, {"labels": {"labels": PAIR}}),
    ({"killGrace": "2s"}, {"kill_policy": {"grace_period": {"nanoseconds": 2 * 10**9}}}),
    ({"maxCompletionTime": 2**31 - 1, "fetch": [{"uri": "/a", "output_file": "b"}]}, {}),
    ({"executor": "./run"}, {"executor_id": {"value": "job"}}),
    (
        {"ports": [0], "healthCheck": {"path": "/ok", **TIMES}},
        {"health_check": {"type": "HTTP", "http": {"port": 31000, "path": "/ok"}, **SECONDS}},
    ),
    (
        {"healthCheck": {"protocol": "TCP", "port": 81, **TIMES}},
        {"health_check": {"type": "TCP", "tcp": {"port": 81}, **SECONDS}},
    ),
    (
        {"healthCheck": {"command": "true", "maxFailures": 0}},
        {"health_check": {"consecutive_failures": 2**32 - 1}},
    ),
    (
        {"command": "", "container": {"image": "busybox"}},
        {"container": {"type": "DOCKER", "docker": {"image": "busybox", "network": "HOST"}}},
    ),
    (
        {
            "ports": [31500, 0],
            "container": {
                "image": "busybox",
                "network": "USER",
                "forcePullImage": True,
                "parameters": PAIR,
                "networkInfos": [NETWORK],
            },
        },
        {
            "container": {
                "network_infos": [NETWORK_INFO],
                "docker": {
                    "network": "USER",
                    "force_pull_image": True,
                    "parameters": PAIR,
                    "port_mappings": MAPPINGS,
                },
            }
        },
    ),
    (
        {
            "ports": [31500, 0],
            "container": {
                "type": "MESOS",
                "image": "busybox",
                "forcePullImage": True,
                "networkName": "first",
                "networkInfos": [NETWORK],
                "volumes": [
                    {"containerPath": "/a", "hostPath": "/b"},
                    {
                        "containerPath": "/c",
                        "mode": "RO",
                        "external": {"name": "vol", "provider": "rexray", "options": PAIR},
                    },
                ],
            },
        },
        {
            "container": {
                "type": "MESOS",
                "mesos": {"image": {"docker": {"name": "busybox"}, "cached": False}},
                "network_infos": [{"name": "first"}, NETWORK_INFO],
                "volumes": [
                    {"container_path": "/a", "host_path": "/b", "mode": "RW"},
                    {
                        "mode": "RO",
                        "source": {
                            "type": "DOCKER_VOLUME",
                            "docker_volume": {
                                "name": "vol",
                                "driver": "rexray",
                                "driver_options": {"parameter": PAIR},
                            },
                        },
                    },
                ],
            }
        },
    ),
    (
        {"container": {"image": "busybox", "volumes": [{"containerPath": "/scratch"}]}},
        {"container": {"docker": {"parameters": [{"key": "volume", "value": "/scratch"}]}}},
    ),
]

# Prints its task's data and reports success, through the executor API.
EXECUTOR = r"""
import base64, json, os, urllib.request, uuid
def post(kind, body):
    names = "framework_id", "executor_id"
    ids = {name: {"value": os.environ[f"MESOS_{name.upper()}"]} for name in names}
    agent, address = os.environ["MESOS_SLAVE_PID"].split("@")
    call = json.dumps({"type": kind.upper(), kind: body, **ids}).encode()
    url = f"http://{address}/{agent}/api/v1/executor"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return opener.open(urllib.request.Request(url, call, {"Content-Type": "application/json"}))
stream = post("subscribe", {})
while (event := json.loads(stream.read(int(stream.readline()))))["type"] != "ACKNOWLEDGED":
    if event["type"] == "LAUNCH":
        task = event["launch"]["task"]
        print(os.environ["MESOS_TASK_ID"], base64.b64decode(task["data"]).decode(), flush=True)
        key = base64.b64encode(uuid.uuid4().bytes).decode()
        status = {"state": "TASK_FINISHED", "source": "SOURCE_EXECUTOR", "uuid": key}
        post("update", {"status": {"task_id": task["task_id"], **status}})
"""


@pytest.fixture(scope="module")
def phantoms():
    with cluster(agents=0, allocation_interval="100ms", logging_level="WARNING") as mesos:
        mesos.add_phantoms(PHANTOMS)
        yield mesos


@pytest.fixture(scope="module")
def mesos():
    resources = "cpus:2;cpus(team):1;cpus(other):8;mem:512;mem(team/jobs):64;disk:100;gpus:2;"
    resources += "ports:[31000-31001];ports(team):[80-80]"
    attributes = "rack:r1;floor:2;slots:[1-4]"
    with cluster(resources=resources, attributes=attributes, allocation_interval="20ms") as mesos:
        yield mesos


@pytest.fixture(params=["http", "pymesos"])
def transport(request):
    return request.param


def part_of(found, like):
    """`found`, less the keys that `like` lacks."""
    if isinstance(like, dict):
        return {key: part_of(found[key], like[key]) for key in like if key in found}
    if isinstance(like, list) and len(like) == len(found):
        return list(map(part_of, found, like))
    return found


def task_of(mesos, run):
    listing = mesos.operator("GET_TASKS")
    tasks = listing.get("tasks", []) + listing.get("completed_tasks", [])
    return next(task for task in tasks if task["task_id"]["value"] == run.id)


def described(held=(), **job):
    spec, task = spec_of(**job), pb.TaskInfo()
    describe(task, Launch(run_of(spec, ports=held), spec), "fallback", set(), Variables())
    return task


async def test_the_master_accepts_every_form_of_job(phantoms, transport):
    driver = mesos_driver(phantoms.address, transport, user="fallback")
    async with playing(driver, mesos=phantoms) as player:
        for job, expected in FORMS:
            spec = spec_of(**job)
            driver.check(spec)
            offer = await player.offer()
            run = run_of(spec, offer)
            player.send(Suppress(), Accept([offer], [Launch(run, spec)], 0))
            update = await player.next(Update, task_id=run.id)
            assert update.state is TaskState.RUNNING, update.message
            assert part_of(task_of(phantoms, run), expected) == expected


async def test_a_large_cluster_comes_in_parts_but_its_inventory_whole(phantoms, transport):
    async with playing(mesos_driver(phantoms.address, transport), mesos=phantoms) as player:
        inventory = await player.next(Inventory, whole=True)
        await player.until(lambda: len({each.agent_id for each in player.offers}) == PHANTOMS)
        assert len(inventory.agents) == PHANTOMS
        assert max(len(event.offers) for event in player.heard(Offered)) <= 200
        assert len({id(agent.total) for agent in inventory.agents}) == 1

        player.send(Suppress(), Decline([offer.id for offer in player.offers], 0))
        calls = phantoms.metrics()["master/messages_reconcile_tasks"]
        player.send(Reconcile([(f"t{n}", inventory.agents[0].id) for n in range(2001)]))
        await player.until(lambda: len(player.heard(Update)) == 2001)
        assert phantoms.metrics()["master/messages_reconcile_tasks"] == calls + 3


async def test_tasks_draw_on_reserved_entries_first_and_then_the_rest(mesos, transport):
    total = Size.of(3, 576, 100, 2)
    first = spec_of(command="sleep 600", cpus=1.3, mem=32, ports=[80, 0])
    second = spec_of(command="sleep 600", cpus=1.7, mem=544, gpus=1)
    driver = mesos_driver(mesos.address, transport, role="team/jobs")
    async with playing(driver, mesos=mesos) as player:
        [agent] = (await player.next(Inventory)).agents
        offer = await player.room(total)
        assert offer.size == agent.total == total
        assert offer.ports == agent.ports == ((80, 80), (31000, 31001))
        assert offer.attributes == agent.attributes
        assert agent.attributes == {
            "hostname": "localhost",
            "rack": "r1",
            "floor": 2,
            "slots": None,
        }

        runs = run_of(first, offer), run_of(second, offer)
        player.send(Accept([offer], list(map(Launch, runs, (first, second))), 0))
        held = []
        for run in runs:
            await player.update(run, TaskState.RUNNING)
            held.append(
                {
                    (each["name"], each.get("reservations", [{"role": "*"}])[-1]["role"]): (
                        each["scalar"]["value"] if "scalar" in each else each["ranges"]["range"]
                    )
                    for each in task_of(mesos, run)["resources"]
                }
            )
    assert held[0] == {
        ("cpus", "team"): 1,
        ("cpus", "*"): 0.3,
        ("mem", "team/jobs"): 32,
        ("disk", "*"): 8,
        ("ports", "team"): [{"begin": 80, "end": 80}],
        ("ports", "*"): [{"begin": 31000, "end": 31000}],
    }
    assert held[1] == {
        ("cpus", "*"): 1.7,
        ("gpus", "*"): 1,
        ("mem", "team/jobs"): 32,
        ("mem", "*"): 512,
        ("disk", "*"): 8,
    }


async def test_a_labelled_reservation_is_room_but_a_volume_is_not(transport):
    with cluster(resources="cpus:1;mem:64;disk:100", allocation_interval="20ms") as mesos:
        [agent] = mesos.operator("GET_AGENTS")["agents"]
        agent_id = agent["agent_info"]["id"]
        reservation = {"type": "DYNAMIC", "role": "team", "labels": {"labels": PAIR}}

        def reserved(name, value):
            entry = {"name": name, "type": "SCALAR", "scalar": {"value": value}}
            return entry | {"reservations": [reservation]}

        volume = {"persistence": {"id": "v"}, "volume": {"container_path": "v", "mode": "RW"}}
        resources = [reserved("cpus", 1), reserved("disk", 60)]
        mesos.operator("RESERVE_RESOURCES", agent_id=agent_id, resources=resources)
        volumes = [reserved("disk", 60) | {"disk": volume}]
        mesos.operator("CREATE_VOLUMES", agent_id=agent_id, volumes=volumes)

        async with playing(mesos_driver(mesos.address, transport, role="team")) as player:
            assert (await player.next(Inventory)).agents[0].total == Size.of(1, 64, 40)
            await player.until(lambda: player.offers)
            assert player.offers[0].size == Size.of(1, 64, 40)
            await player.update(await player.launch(spec_of(disk=40)), TaskState.FINISHED)


async def test_files_are_fetched(mesos, tmp_path):
    (tmp_path / "data").write_text("fetched\n")
    spec = spec_of(
        command="cat renamed; id -un",
        fetch=[{"uri": str(tmp_path / "data"), "output_file": "renamed"}],
    )
    async with playing(mesos_driver(mesos.address), mesos=mesos) as player:
        run = await player.launch(spec)
        await player.update(run, TaskState.FINISHED)
        assert f"fetched\n{getpass.getuser()}\n".encode() in await player.output(run, spec)


async def test_a_failed_fetch_has_no_exit_code(mesos, tmp_path):
    async with playing(mesos_driver(mesos.address), mesos=mesos) as player:
        run = await player.launch(spec_of(uris=[str(tmp_path / "missing")]))
        end = await player.update(run, TaskState.FAILED)
    assert "exited with status 1" in end.message  # The fetcher's.
    assert (end.reason, end.exit_code) == (Reason.LAUNCH_FAILED, None)


async def test_each_run_of_a_custom_executor_has_its_own_log(mesos, tmp_path):
    (tmp_path / "executor.py").write_text(EXECUTOR)
    spec = spec_of(executor=f"{sys.executable} {tmp_path}/executor.py", executorFlags="-x")
    async with playing(mesos_driver(mesos.address), mesos=mesos) as player:
        offer = await player.room(Size.of(2))
        runs = [run_of(spec, offer), run_of(spec, offer)]  # At once, so one needs another id.
        player.send(Accept([offer], [Launch(run, spec) for run in runs], 0))
        for run in runs:
            run.container_id = (await player.update(run, TaskState.FINISHED)).container_id
        await eventually(lambda: not mesos.operator("GET_EXECUTORS").get("executors"))
        player.send(Decline([offer.id for offer in player.offers], 0), Revive())
        player.offers.clear()
        runs.append(await player.launch(spec))
        runs[2].container_id = (await player.update(runs[2], TaskState.FINISHED)).container_id

        for run in runs:
            assert f"{run.id} -x|true\n".encode() in await player.output(run, spec)


async def test_a_log_that_cannot_be_read_says_why(mesos):
    spec = spec_of()
    async with playing(mesos_driver(mesos.address), mesos=mesos) as player:
        offer = await player.offer()
        with pytest.raises(NotFound, match="not known to be on any agent"):
            await player.output(run_of(spec), spec)
        with pytest.raises(NotFound, match="not there yet"):
            await player.output(run_of(spec, offer), spec)
        with pytest.raises(NotFound, match="cleaned up"):
            await player.output(run_of(spec, offer, started=1), spec)
        with pytest.raises(Unavailable, match="agent localhost: cannot connect"):
            await player.output(run_of(spec, offer, agent_address=f"127.0.0.1:{free_port()}"), spec)


def test_a_custom_executor_takes_the_user_container_and_environment():
    job = {"executor": "./run", "container": {"image": "i"}, "uris": ["/a"], "taskInfoData": "é"}
    task = described(**job)
    command = task.executor.command
    assert not task.HasField("command")
    assert not task.HasField("container")
    assert (command.value, command.user, command.uris[0].value) == ("./run", "fallback", "/a")
    assert (
        pb.CommandInfo.Variable(name="CHRONOS_JOB_NAME", value="job")
        in command.environment.variables
    )
    assert (task.executor.container.docker.image, task.data) == ("i", "é".encode())


def test_fetch_options_are_all_sent():
    fetch = {"uri": "/a", "executable": True, "cache": True, "extract": False, "output_file": "b"}
    first, second = described(fetch=[fetch, {"uri": "/c"}]).command.uris
    assert first == pb.CommandInfo.Uri(value=fetch.pop("uri"), **fetch)
    assert second == pb.CommandInfo.Uri(value="/c", executable=False, cache=False, extract=True)


@pytest.mark.parametrize(
    ("container", "port"), [({"network": "USER"}, 80), ({"type": "MESOS"}, 80), ({}, 7)]
)
def test_a_check_of_a_mapped_port_uses_its_number_inside_the_container(container, port):
    container = {"image": "i", "networkInfos": [NETWORK], **container}
    task = described((7,), ports=[0], container=container, healthCheck={"protocol": "TCP"})
    assert task.health_check.tcp.port == port


def test_a_mesos_volume_needs_a_source():
    spec = spec_of(container={"type": "MESOS", "image": "i", "volumes": [{"containerPath": "/a"}]})
    with pytest.raises(Invalid, match=r"volumes\[0\]: needs a hostPath"):
        mesos_driver("unused").check(spec)


def test_a_mapping_of_any_port_needs_a_port():
    spec = spec_of(
        ports=[31500], container={"image": "i", "network": "USER", "networkInfos": [NETWORK]}
    )
    with pytest.raises(Invalid, match="portMappings: each hostPort of 0 needs"):
        mesos_driver("unused").check(spec)
