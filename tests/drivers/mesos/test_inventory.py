import time

import pytest

from kairos.core.ports.calls import AnswerInverseOffer, Suppress
from kairos.core.ports.events import Inventory, InverseOffer, Rescinded, Window
from kairos.drivers import mesos_pb2 as pb
from kairos.drivers.mesos import agent_watch
from kairos.drivers.mesos.client import Client
from kairos.model.resources import Size
from tests.support.drivers import eventually, mesos_driver, playing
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


async def test_the_list_is_not_fetched_while_nothing_changes(monkeypatch):
    requests = []
    call = Client.call

    def spy(self, url, message, seconds):
        requests.append(message.type)
        return call(self, url, message, seconds)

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
