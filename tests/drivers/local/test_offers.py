from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.core.ports.calls import Accept, Decline, Kill, Reconcile, Revive, Suppress
from kairos.core.ports.events import Inventory, Offered, Revived, Subscribed, TaskState, Update
from kairos.drivers.local.allocator import MAX_FILTERS, Allocator, Room, machine_size
from kairos.model.resources import Size
from tests.support.embedded import ONE, TOTAL, launch_of, until

HOUR = 3_600_000


async def test_subscribes_lists_itself_and_offers_everything(agent):
    (offer,) = await agent.take_offers()
    assert [type(event) for event in agent.events] == [Subscribed, Inventory, Offered]
    assert agent.events[1].whole
    assert (offer.size, offer.ports) == (TOTAL, ((31000, 32000),))
    assert offer.attributes == {"hostname": "here"}


async def test_a_declined_agent_is_hidden_until_revived_and_send_never_tells(agent):
    (offer,) = await agent.take_offers()
    agent.driver.send([Decline([offer.id], HOUR)])
    await agent.settle()
    assert not agent.offers
    agent.driver.send([Revive()])
    assert not agent.told(Revived)
    await agent.take_offers()
    assert [type(event) for event in agent.events[-2:]] == [Revived, Offered]


async def test_a_filter_runs_out(agent):
    agent.driver.send([Accept(await agent.take_offers(), [], 60)])
    assert (await agent.take_offers())[0].size == TOTAL


async def test_freed_room_gets_past_a_smaller_filter_after_the_update(agent):
    agent.driver.send([Accept(await agent.take_offers(), [launch_of("t")], HOUR)])
    assert (await agent.take_offers())[0].size == TOTAL
    assert agent.events[-2].state is TaskState.FINISHED


async def test_nothing_is_offered_while_suppressed_but_a_new_subscription_lifts_that(agent):
    agent.driver.send([Suppress()])
    await agent.complete("t")
    await agent.settle()
    assert not agent.offers
    await agent.unsubscribe()
    await agent.subscribe()
    assert (await agent.take_offers())[0].size == TOTAL


async def test_a_running_task_holds_its_size_and_ports(agent):
    await agent.launch("t", "sleep 60", held_ports=(31900, 31905))
    (offer,) = await agent.take_offers()
    assert offer.size == TOTAL.minus(ONE)
    assert offer.ports == ((31000, 31899), (31901, 31904), (31906, 32000))


async def test_a_stale_offer_drops_the_launch_and_frees_the_valid_ones(agent):
    stale = await agent.take_offers()
    await agent.unsubscribe()
    await agent.subscribe()
    agent.driver.send([Accept(stale + await agent.take_offers(), [launch_of("t")], HOUR)])
    end = await agent.end("t")
    assert (end.state, end.reason, end.uuid) == (TaskState.DROPPED, "REASON_INVALID_OFFERS", b"")
    assert (await agent.take_offers())[0].size == TOTAL


async def test_a_bad_launch_fails_alone(agent):
    bad = [
        launch_of("big", size=TOTAL.plus(ONE)),
        launch_of("port", held_ports=(80,)),
        launch_of("../escape"),
    ]
    agent.driver.send([Accept(await agent.take_offers(), [*bad, launch_of("good")], 0)])
    assert (await agent.end("good")).state is TaskState.FINISHED
    assert [(await agent.end(each.run.id)).state for each in bad] == [TaskState.ERROR] * 3


async def test_an_id_never_runs_twice(agent):
    await agent.complete("t", "echo once")
    agent.acknowledge(*agent.updates("t"))
    agent.events.clear()
    assert (await agent.complete("t", "echo twice")).state is TaskState.ERROR
    assert await agent.output("t") == "once\n"


async def test_tasks_outlive_the_stream_and_updates_are_told_until_acknowledged(agent, tmp_path):
    await agent.launch("t", f"until [ -e {tmp_path}/go ]; do sleep 0.01; done")
    agent.acknowledge(*await until(lambda: agent.updates("t")))
    await agent.unsubscribe()
    agent.driver.send([Kill("t", agent.id)])  # No stream, so dropped.
    (tmp_path / "go").touch()
    await agent.subscribe()
    end = await agent.end("t")
    assert end.state is TaskState.FINISHED
    for expected in ([end], []):
        await agent.unsubscribe()
        await agent.subscribe()
        assert agent.told(Update) == expected
        agent.acknowledge(end)


async def test_reconciliation_answers_for_known_and_unknown_tasks(agent):
    await agent.launch("t", "sleep 60")
    await until(lambda: agent.updates("t"))
    agent.driver.send([Reconcile([]), Kill("unheard-of", agent.id)])
    answers = [
        (await until(lambda: agent.updates("t")[1:]))[0],
        await agent.end("unheard-of"),
        await agent.reconcile("../agent-id"),
        await agent.reconcile("other", ""),
        await agent.reconcile("other", "some-other-agent"),
    ]
    assert [each.state.name for each in answers] == ["RUNNING", "GONE", "GONE", *["UNKNOWN"] * 2]
    assert {(each.reason, each.uuid) for each in answers} == {("REASON_RECONCILIATION", b"")}


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.sets(st.integers(31000, 31008) | st.integers(31995, 32000)))
def test_port_ranges_list_exactly_the_free_ports(ports):
    ranges = Room.of(Size(), ports).ranges()
    assert [port for low, high in ranges for port in range(low, high + 1)] == sorted(ports)


def test_filters_stay_few():
    allocator = Allocator(Room())
    for n in range(100):
        allocator.refuse(Room(Size(n, 100 - n)), 1000)
    assert len(allocator._filters) == MAX_FILTERS
    allocator.refuse(Room(Size(100, 100)), 1001)
    assert len(allocator._filters) == 1


def test_the_machine_has_room_for_an_ordinary_job(tmp_path):
    assert machine_size(str(tmp_path)).holds(Size.of(1, 128, 1))
