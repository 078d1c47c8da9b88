"""Finding the master, being let in, and coming back, on real Mesos."""

import getpass
import json
import urllib.request

import pytest

from kairos.core.ports.calls import Reconcile, Revive
from kairos.core.ports.events import (
    Disconnected,
    Inventory,
    InventoryClosed,
    Revived,
    Subscribed,
    TaskState,
)
from kairos.drivers.base import Rejected, Superseded
from kairos.drivers.mesos import agent_watch, driver, session
from kairos.model.errors import Unavailable
from mesos_lab.ports import free_port
from tests.support.drivers import eventually, mesos_driver, playing, spec_of
from tests.support.mesos import cluster
from tests.support.zookeeper import ZooKeeper, raw_client

LOGIN = {"principal": "kairos", "secret": "pässword"}


@pytest.fixture(params=["http", "pymesos"])
def transport(request):
    return request.param


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(driver, "_LONGEST_WAIT_SECONDS", 0.2)


@pytest.fixture(scope="module")
def mesos():
    with cluster(agents=0, registry="replicated_log", allocation_interval="20ms") as mesos:
        mesos.standby = mesos.add_agent("node")
        yield mesos


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    logins = [LOGIN, {"principal": "admin", "secret": "other"}]
    (folder / "logins").write_text(json.dumps({"credentials": logins}, ensure_ascii=False), "utf-8")
    forbidden = [{"principals": {"type": "NONE"}, "roles": {"values": ["forbidden"]}}]
    with cluster(
        credentials=str(folder / "logins"),
        authenticate_http_frameworks="true",
        http_framework_authenticators="basic",
        acls=json.dumps({"register_frameworks": forbidden}),
    ) as mesos:
        yield mesos


def framework(mesos, framework_id):
    frameworks = mesos.operator("GET_FRAMEWORKS").get("frameworks", [])
    return next(
        each for each in frameworks if each["framework_info"]["id"]["value"] == framework_id
    )


async def test_the_master_knows_us_as_the_settings_say(mesos, transport):
    settings = {"framework_name": "é", "user": "u", "hostname": "h", "role": "r", "principal": "p"}
    ours = mesos_driver(mesos.address, transport, webui_url="http://h:1", **settings)
    async with playing(ours, mesos=mesos) as player:
        subscribed = await player.next(Subscribed)
        info = framework(mesos, subscribed.framework_id)["framework_info"]
    assert subscribed.master == mesos.address
    assert subscribed.master_id == mesos.operator("GET_MASTER")["master_info"]["id"]
    assert {each["type"] for each in info.pop("capabilities")} == {
        "MULTI_ROLE",
        "PARTITION_AWARE",
        "TASK_KILLING_STATE",
        "GPU_RESOURCES",
        "RESERVATION_REFINEMENT",
    }
    assert info == {
        "id": {"value": subscribed.framework_id},
        "name": "é",
        "user": "u",
        "hostname": "h",
        "roles": ["r"],
        "principal": "p",
        "webui_url": "http://h:1",
        "checkpoint": True,
        "failover_timeout": 604800,
    }


async def test_a_dead_master_is_passed_over_and_a_standby_redirects(mesos, transport):
    dead = f"127.0.0.1:{free_port()}"
    ours = mesos_driver(f"{dead},{mesos.standby.address}", transport)
    async with playing(ours, mesos=mesos) as player:
        await player.next(Subscribed, master=mesos.address.replace("127.0.0.1", "localhost"))
        assert player.events[0].reason.startswith(f"{dead}: cannot connect")
        player.send(Revive())
        await player.next(Revived)


async def test_a_restarted_master_is_rejoined_with_the_same_id(transport):
    with cluster(agents=0, registry="replicated_log") as mesos:
        async with playing(mesos_driver(mesos.address, transport)) as player:
            before = await player.next(Subscribed)
            mesos.master.kill()
            await player.next(Disconnected)
            player.send(Revive())
            mesos.master.start()

            after = await player.next(Subscribed)
            assert after.framework_id == before.framework_id
            assert after.master_id != before.master_id
            assert not player.heard(Revived)
            player.send(Revive())
            await player.next(Revived)
            assert mesos.metrics()["master/messages_revive_offers"] == 1


async def test_a_frozen_master_is_noticed_and_rejoined_when_it_thaws(mesos, transport, monkeypatch):
    monkeypatch.setattr(session, "SILENT_HEARTBEATS", 0.05)
    monkeypatch.setattr(driver, "KNOCK_SECONDS", 0.1)
    ours = mesos_driver(mesos.address, transport)
    async with playing(ours, mesos=mesos) as player:
        framework_id = (await player.next(Subscribed)).framework_id
        mesos.master.freeze()
        try:
            await player.until(
                lambda: any("silent for" in each.reason for each in player.heard(Disconnected))
            )
            for _ in range(2):
                await player.next(Disconnected, reason=f"{mesos.address}: no answer in time")
            monkeypatch.undo()
            player.unread.clear()
        finally:
            mesos.master.thaw()
        assert (await player.next(Subscribed)).framework_id == framework_id
        player.send(Revive())
        await player.next(Revived)


async def test_a_removed_framework_is_told_the_cure(mesos, transport):
    async with playing(mesos_driver(mesos.address, transport)) as player:
        framework_id = (await player.next(Subscribed)).framework_id
        mesos.operator("TEARDOWN", framework_id={"value": framework_id})

        error = await player.ending()
        assert type(error) is Rejected
        assert "kairos state reset-framework" in str(error)
        assert isinstance(player.events[-1], Disconnected)
        player.start("")
        assert (await player.next(Subscribed)).framework_id != framework_id
        mesos.operator("TEARDOWN", framework_id={"value": player.framework_id})


async def test_a_busy_scheduler_yields_to_its_successor(mesos, transport, monkeypatch):
    monkeypatch.setattr(session, "LAST_WORD_SECONDS", 60)  # It ends as soon as the word comes.
    async with playing(mesos_driver(mesos.address, transport)) as old:
        await old.next(Subscribed)
        async with playing(mesos_driver(mesos.address), old.framework_id, mesos) as new:
            await old.until(lambda: old.send(Reconcile([])) or old.task.done())
            assert isinstance(await old.ending(), Superseded)
            await new.next(Subscribed)  # The old one may have heard first.
            new.send(Revive())
            await new.next(Revived)
            assert not new.heard(Disconnected)


async def test_a_bug_in_a_listener_tears_nothing_down(mesos, transport):
    ours = mesos_driver(mesos.address, transport)
    async with playing(ours, mesos=mesos) as player:
        run = await player.launch(spec_of(command="sleep 600"))
        await player.update(run, TaskState.RUNNING)
        await player.stop()

        def faulty(event):
            raise KeyError("a bug")

        with pytest.raises(KeyError, match="a bug"):
            await ours.run(player.framework_id, faulty)
        await eventually(lambda: not framework(mesos, player.framework_id)["connected"])
        [task] = mesos.operator("GET_TASKS")["tasks"]
        assert task["state"] == "TASK_RUNNING"


async def test_a_framework_that_chronos_registered_is_taken_over(mesos, transport):
    info = {"user": "nobody", "name": "chronos", "role": "*", "failover_timeout": 600}
    call = {"type": "SUBSCRIBE", "subscribe": {"framework_info": info | {"checkpoint": True}}}
    request = urllib.request.Request(
        f"http://{mesos.address}/api/v1/scheduler",
        json.dumps(call).encode(),
        {"Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request, timeout=60) as stream:
        event = json.loads(stream.read(int(stream.readline())))
    framework_id = event["subscribed"]["framework_id"]["value"]

    async with playing(mesos_driver(mesos.address, transport), framework_id, mesos) as player:
        assert (await player.next(Subscribed)).framework_id == framework_id
        spec = spec_of(command="id -un")
        run = await player.launch(spec)
        await player.update(run, TaskState.FINISHED)
        assert f"{getpass.getuser()}\n".encode() in await player.output(run, spec)  # Not "nobody".
        assert framework(mesos, framework_id)["framework_info"]["roles"] == ["*"]


async def test_credentials_go_with_every_call(guarded, transport):
    async with playing(mesos_driver(guarded.address, transport, **LOGIN), mesos=guarded) as player:
        await player.update(await player.launch(spec_of()), TaskState.FINISHED)
        await player.stop()
        other = mesos_driver(guarded.address, transport, principal="admin", secret="other")
        async with playing(other, player.framework_id) as impostor:
            assert "keeps the principal" in str(await impostor.ending())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "HTTP 401"),
        ({"principal": "kairos", "secret": "hunter2"}, "--mesos_authentication_secret_file"),
        ({**LOGIN, "role": "forbidden"}, "Not authorized to register"),
        ({**LOGIN, "role": "a b"}, "--mesos_role"),
    ],
)
async def test_a_refusal_says_what_to_check(guarded, transport, settings, message):
    async with playing(mesos_driver(guarded.address, transport, **settings)) as player:
        error = await player.ending()
    assert type(error) is Rejected
    assert message in str(error)
    assert "hunter2" not in str(error)


async def test_the_operator_api_may_need_credentials_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(agent_watch, "CLOSED_SECONDS", 0.02)
    logins = tmp_path / "logins"
    logins.write_text(json.dumps({"credentials": [{"principal": "admin", "secret": "s"}]}))
    spec = spec_of(command="echo seen")
    flags = {"credentials": str(logins), "http_credentials": str(logins)}
    with cluster(authenticate_http_readwrite="true", **flags) as mesos:
        async with playing(mesos_driver(mesos.address)) as player:
            assert "HTTP 401" in (await player.next(InventoryClosed)).reason
            run = await player.launch(spec)
            await player.update(run, TaskState.FINISHED)
            with pytest.raises(Unavailable, match="needs credentials"):
                await player.output(run, spec)
            assert len(player.heard(InventoryClosed)) == 1

        ours = mesos_driver(mesos.address, operator_principal="admin", operator_secret="s")
        async with playing(ours, player.framework_id) as player:
            assert (await player.next(Inventory)).agents
            assert b"seen\n" in await player.output(run, spec)


async def test_the_leader_is_followed_through_zookeeper(mesos):
    def elect(address):
        host, port = address.split(":")
        info = {"ip": 16777343, "address": {"hostname": "m.invalid", "ip": host, "port": int(port)}}
        return client.create("/mesos/json.info_", json.dumps(info).encode(), sequence=True)

    def leads(address):
        return player.next(Subscribed, master=address)

    with (
        ZooKeeper() as zookeeper,
        raw_client(zookeeper.address) as client,
        cluster(agents=0) as other,
    ):
        async with playing(mesos_driver(f"zk://me:secret@{zookeeper.address}/mesos/")) as player:
            await player.next(
                Disconnected,
                reason=f"ZooKeeper at {zookeeper.address} lists no master under /mesos",
            )
            for foreign in ("log_replicas", "a_0000000000"):
                client.create(f"/mesos/{foreign}", makepath=True)
            first = elect(other.address)
            before = await leads(other.address)
            found = await player.driver._masters.next()
            assert found._replace(scheme="https").tls_name == "m.invalid"

            elect(mesos.address)
            other.master.freeze()
            client.delete(first)
            assert (await leads(mesos.address)).framework_id == before.framework_id
            assert "has taken the lead" in player.heard(Disconnected)[-1].reason
        mesos.operator("TEARDOWN", framework_id={"value": player.framework_id})
