import asyncio
import json
import time

import pytest

from kairos.core.ports.calls import Accept, AnswerInverseOffer, Decline, Launch, Revive, Suppress
from kairos.core.ports.events import (
    Inventory,
    InverseOffer,
    Offered,
    Reason,
    Rescinded,
    TaskState,
    Window,
)
from kairos.drivers import mesos_pb2 as pb
from kairos.drivers.mesos import agent_watch, usage, whitelist
from kairos.drivers.mesos.address import Address
from kairos.drivers.mesos.client import Client
from kairos.drivers.mesos.options import MesosSettings
from kairos.model.resources import Size
from tests.support.drivers import eventually, mesos_driver, playing, run_of, spec_of
from tests.support.mesos import cluster


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(agent_watch, "POLL_SECONDS", 0.02)


async def test_each_change_of_an_agent_is_told_while_offers_are_suppressed():
    with cluster(registry="replicated_log") as mesos:
        async with playing(mesos_driver(mesos.address)) as player:
            await player.next(Inventory, whole=True)
            player.send(Suppress())
            mesos.add_agent("second", "cpus:2;mem:64;disk:10", attributes="rack:r2")

            async def change():
                event = await player.next(Inventory, whole=False)
                [agent] = event.agents
                assert (agent.hostname, event.removed) == ("second", [])
                return agent

            agent = await change()
            assert (agent.total, agent.attributes["rack"]) == (Size.of(2, 64, 10), "r2")
            assert (agent.active, agent.draining) == (True, False)
            which = {"agent_id": {"value": agent.id}}

            entry = {"name": "cpus", "type": "SCALAR", "scalar": {"value": 0.5}}
            entry["reservations"] = [{"type": "DYNAMIC", "role": "other"}]
            mesos.operator("RESERVE_RESOURCES", resources=[entry], **which)
            assert (await change()).total == Size.of(1.5, 64, 10)

            mesos.operator("DEACTIVATE_AGENT", **which)
            assert not (await change()).active
            mesos.operator("DRAIN_AGENT", **which)
            assert (await change()).draining
            await eventually(lambda: "'DRAINED'" in str(mesos.operator("GET_AGENTS")))
            mesos.operator("REACTIVATE_AGENT", **which)
            assert await change() == type(agent)(
                agent.id,
                "second",
                agent.attributes,
                Size.of(1.5, 64, 10),
                agent.ports,
                agent.address,
                reserved=(("other", Size.of(0.5)),),
            )
            mesos.operator("MARK_AGENT_GONE", **which)
            await player.next(Inventory, removed=[agent.id])


async def test_the_number_of_active_frameworks_is_told_as_it_changes():
    with cluster(agents=0) as mesos:
        async with playing(mesos_driver(mesos.address)) as player:
            await player.next(Inventory, whole=True, frameworks=1)
            async with playing(mesos_driver(mesos.address)):
                await player.next(Inventory, agents=[], frameworks=2)
            await player.next(Inventory, agents=[], frameworks=1)


async def test_what_all_frameworks_use_is_read_on_demand(monkeypatch):
    monkeypatch.setattr(usage, "FRESH_SECONDS", 3600)
    with cluster(allocation_interval="20ms") as mesos:
        async with playing(mesos_driver(mesos.address), mesos=mesos) as neighbour:
            run = await neighbour.launch(spec_of(command="sleep 600", cpus=3))
            await neighbour.update(run, TaskState.RUNNING)
            async with playing(ours := mesos_driver(mesos.address)) as player:
                await player.next(Inventory)
                used = await ours.in_use()
                assert used == {run.agent_id: Size.of(3, 32, 8)}
                assert await ours.in_use() is used
            assert await ours.in_use() is None


def domain(region):
    return json.dumps({"fault_domain": {"region": {"name": region}, "zone": {"name": "z"}}})


async def test_old_and_remote_agents_are_excluded():
    with cluster(agents=0, domain=domain("home"), allocation_interval="20ms") as mesos:
        mesos.add_agent("near", domain=domain("home"))
        mesos.add_agent("far", domain=domain("abroad"))
        mesos.add_phantoms(1, version="1.5.3")
        async with playing(mesos_driver(mesos.address)) as player:
            agents = (await player.next(Inventory)).agents
            await player.until(lambda: len(player.offers) >= 2)
            assert "far" not in {offer.hostname for offer in player.offers}
    assert {agent.hostname.partition("-")[0]: agent.excluded for agent in agents} == {
        "near": "",
        "far": "in a remote region (abroad)",
        "phantom": "too old: it runs Mesos 1.5.3, and Kairos needs Mesos 1.6 or later",
    }


async def test_an_agent_outside_the_whitelist_is_excluded_until_it_is_offered(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(whitelist, "PATIENCE_SECONDS", 0.05)
    (listed := tmp_path / "whitelist").write_text("localhost\n")
    with cluster(whitelist=str(listed), allocation_interval="20ms") as mesos:
        mesos.add_agent("outside")
        async with playing(mesos_driver(mesos.address)) as player:
            await player.next(Inventory, whole=True)
            player.send(Decline([(await player.offer("localhost")).id], 3_600_000), Revive())
            [agent] = (await player.next(Inventory)).agents
            assert (agent.hostname, agent.excluded) == ("outside", "outside the master's whitelist")

            listed.write_text("localhost\noutside\n")
            [agent] = (await player.next(Inventory)).agents
            assert (agent.hostname, agent.excluded) == ("outside", "")


@pytest.mark.parametrize("cause", ["no whitelist", "quota", "minimum"])
async def test_room_that_something_else_may_hold_back_proves_nothing(cause, tmp_path):
    (listed := tmp_path / "whitelist").write_text("localhost\n")
    flags = {"whitelist": str(listed)} if cause != "no whitelist" else {}
    flags |= {"min_allocatable_resources": "cpus:64"} if cause == "minimum" else {}
    with cluster(**flags) as mesos:
        if cause == "quota":
            limit = {"role": "team", "limits": {"cpus": {"value": 0}}}
            mesos.operator("UPDATE_QUOTA", force=True, quota_configs=[limit])
            await eventually(lambda: any("/quota/" in name for name in mesos.metrics()))
        told, client = [], Client(MesosSettings(master=""), "http")
        watch = agent_watch.AgentWatch(
            client, Address.parse(mesos.address, "http"), "team", told.append
        )
        watching = asyncio.create_task(watch.run(""))
        try:
            await eventually(lambda: told)
            assert await watch.usage.with_room()
            assert not await watch._unoffered_room()
        finally:
            watching.cancel()
            await client.close()


async def test_nothing_is_concluded_across_a_suppression(monkeypatch):
    monkeypatch.setattr(whitelist, "PATIENCE_SECONDS", 0)
    rounds = iter(
        [{"interrupted"}, {"passed over", "offered", "filled"}, {"passed over", "offered"}]
    )

    async def with_room():
        if "interrupted" in (agents := next(rounds)):
            judge.suppressed()
            judge.revived()
        return agents | {"always"}

    judge = whitelist.Whitelist(with_room, lambda: 1)
    judge.offered(["offered"])
    judge.revived()
    judging = asyncio.create_task(judge.run())
    assert await eventually(judge.outside) == {"passed over", "always"}
    judging.cancel()


async def test_the_list_is_not_fetched_while_nothing_changes(monkeypatch):
    requests = []
    call = Client.call

    def spy(self, address, path, message, seconds):
        requests.append(message.type)
        return call(self, address, path, message, seconds)

    monkeypatch.setattr(Client, "call", spy)
    with cluster(agents=0) as mesos:
        async with playing(mesos_driver(mesos.address)) as player:
            assert (await player.next(Inventory, whole=True)).agents == []
            await eventually(lambda: requests.count(pb.OperatorCall.GET_METRICS) > 10)
    assert requests.count(pb.OperatorCall.GET_AGENTS) == 1


async def test_a_new_master_is_filling_until_its_agents_are_back():
    with cluster(agents=0, registry="replicated_log") as mesos:
        node = mesos.add_agent("late")
        async with playing(mesos_driver(mesos.address)) as player:
            [agent] = (await player.next(Inventory, whole=True, filling=False)).agents
            node.kill()
            mesos.master.kill()
            mesos.master.start()
            assert (await player.next(Inventory, whole=True, filling=True)).agents == []
            player.unread.clear()
            node.start()
            [back] = (await player.next(Inventory, filling=False)).agents
            assert back.id == agent.id


@pytest.mark.parametrize("transport", ["http", "pymesos"])
async def test_an_offer_that_is_kept_too_long_is_rescinded_and_drops_a_late_launch(transport):
    with cluster(offer_timeout="200ms", allocation_interval="20ms") as mesos:
        async with playing(mesos_driver(mesos.address, transport)) as player:
            offer = (await player.next(Offered)).offers[0]
            await player.next(Rescinded, offer_id=offer.id)
            run = run_of(spec := spec_of(), offer)
            player.send(Accept([offer], [Launch(run, spec)], 0))
            assert (await player.update(run, TaskState.DROPPED)).reason is Reason.INVALID_OFFERS


@pytest.mark.parametrize("transport", ["http", "pymesos"])
async def test_maintenance_is_announced_and_answered(transport):
    start, hour = int(time.time() + 600) * 1000, 3_600_000
    unavailability = {
        "start": {"nanoseconds": start * 10**6},
        "duration": {"nanoseconds": hour * 10**6},
    }
    window = {
        "machine_ids": [{"hostname": "localhost", "ip": "127.0.0.1"}],
        "unavailability": unavailability,
    }

    def answers():
        machines = mesos.operator("GET_MAINTENANCE_STATUS")["status"]["draining_machines"]
        return [each["status"] for each in machines[0].get("statuses", [])]

    with cluster(allocation_interval="20ms") as mesos:
        async with playing(mesos_driver(mesos.address, transport)) as player:
            plain = await player.offer()
            assert plain.window is None
            mesos.operator("UPDATE_MAINTENANCE_SCHEDULE", schedule={"windows": [window]})
            await player.next(Rescinded, offer_id=plain.id)
            assert (await player.offer()).window == Window(start, start + hour)
            assert await player.driver.maintenance() == {"localhost": Window(start, start + hour)}

            for agree, status in ((False, "DECLINE"), (True, "ACCEPT")):
                asked = await player.next(InverseOffer)
                assert (asked.agent_id, asked.window) == (
                    plain.agent_id,
                    Window(start, start + hour),
                )
                player.send(AnswerInverseOffer(asked.offer_id, agree, 0))
                await eventually(lambda status=status: answers() == [status])

            asked = await player.next(InverseOffer)
            mesos.operator("UPDATE_MAINTENANCE_SCHEDULE", schedule={})
            await player.next(Rescinded, offer_id=asked.offer_id)
