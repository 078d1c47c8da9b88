"""What the core may expect of every driver."""

import getpass
from contextlib import asynccontextmanager

import pytest

from kairos.core.ports.calls import (
    Accept,
    Acknowledge,
    Decline,
    Kill,
    Launch,
    Reconcile,
    Revive,
    Suppress,
)
from kairos.core.ports.events import (
    Inventory,
    Offered,
    Reason,
    Revived,
    Subscribed,
    TaskState,
    Update,
)
from kairos.drivers.local.driver import LocalDriver
from kairos.model.errors import NotFound
from kairos.model.resources import Size
from tests.support.drivers import eventually, mesos_driver, playing, run_of, spec_of
from tests.support.mesos import cluster

TOTAL = Size.of(4, 4096, 10000)
HOUR = 3_600_000


@pytest.fixture(scope="module")
def mesos():
    with cluster(allocation_interval="20ms") as mesos:
        yield mesos


@pytest.fixture(params=["http", "pymesos", "local"])
def play(request, tmp_path):
    mesos = None if request.param == "local" else request.getfixturevalue("mesos")

    @asynccontextmanager
    async def play():
        if mesos:
            driver = mesos_driver(mesos.address, request.param)
        else:
            user = getpass.getuser()
            driver = LocalDriver(tmp_path, user=user, resources=TOTAL, hostname="localhost")
        async with playing(driver, mesos=mesos) as player:
            yield player

    return play


async def test_subscribes_then_lists_and_offers_the_agent(play):
    async with play() as player:
        inventory = await player.next(Inventory)
        offer = await player.room(TOTAL)

        assert isinstance(player.events[0], Subscribed)
        assert player.framework_id
        assert (inventory.whole, inventory.filling) == (True, False)
        [agent] = inventory.agents
        assert (agent.total, agent.active) == (TOTAL, True)
        assert agent.attributes == offer.attributes == {"hostname": "localhost"}
        assert (offer.agent_id, offer.size) == (agent.id, TOTAL)
        assert (offer.ports, offer.address) == (agent.ports, agent.address)


async def test_tasks_share_an_offer_and_each_reports_its_own_end(play):
    script = 'echo "[$CHRONOS_JOB_NAME $MESOS_TASK_ID $HOST $PORT0 $WORD]"; echo oops >&2'
    variables = [{"name": "WORD", "value": "é"}]
    # Not the first port, on which the tasks of other tests listen.
    good = spec_of(command=script, ports=[31950], environmentVariables=variables)
    bad = spec_of(command="exit 3")
    direct = spec_of(command="/bin/echo", shell=False, arguments=["echo", "own"])
    async with play() as player:
        offer = await player.room(TOTAL)
        first, second = run_of(good, offer), run_of(bad, offer)
        third = run_of(direct, offer, arguments="'a; b' $HOME")
        launches = [Launch(first, good), Launch(second, bad), Launch(third, direct)]
        player.send(Accept([offer], launches, 0))

        running = await player.update(first, TaskState.RUNNING)
        await player.update(first, TaskState.FINISHED)
        failed = await player.update(second, TaskState.FAILED)
        await player.update(third, TaskState.FINISHED)

        assert running.agent_id == offer.agent_id
        assert running.uuid
        assert (failed.message, failed.exit_code) == ("Command exited with status 3", 3)
        expected = f"[job {first.id} localhost {first.ports[0]} é]\n"
        assert expected.encode() in await player.output(first, good)
        assert b"oops\n" in await player.output(first, good, "stderr")
        assert b"a; b $HOME\n" in await player.output(third, direct)
        assert (await player.room(TOTAL)).size == TOTAL


async def test_logs_are_bytes_read_from_any_offset(play):
    spec = spec_of(command=r"head -c 200000 /dev/zero; printf '\377\376end'")
    async with play() as player:
        run = await player.launch(spec)
        await player.update(run, TaskState.FINISHED)
        read = player.driver.read_log

        whole = await read(run, spec, "stdout", 0, 1 << 20)
        assert whole.data.endswith(bytes(200_000) + b"\xff\xfeend")
        assert whole.size == len(whole.data)
        assert await read(run, spec, "stdout", whole.size - 5, 3) == (b"\xff\xfee", whole.size)
        assert await read(run, spec, "stdout", 0, 0) == (b"", whole.size)
        assert await read(run, spec, "stdout", whole.size + 9, 10) == (b"", whole.size)
        with pytest.raises(NotFound):
            await read(run_of(spec, await player.offer()), spec, "stdout", 0, 10)


async def test_kills_time_limits_and_health_checks_end_tasks(play):
    stubborn = spec_of(command="trap '' TERM; sleep 600", killGrace="100ms")
    limited = spec_of(command="sleep 600", maxCompletionTime=1)
    check = {"command": "false", "interval": "1s", "grace": "0s", "maxFailures": 1}
    sick = spec_of(command="sleep 600", healthCheck=check)
    well = spec_of(command="sleep 600", healthCheck={"command": 'test "$HOST" = localhost'})
    async with play() as player:
        runs = [await player.launch(spec) for spec in (limited, stubborn, sick, well)]
        await player.update(runs[1], TaskState.RUNNING)
        player.send(Kill(runs[1].id, runs[1].agent_id))

        await player.update(runs[1], TaskState.KILLING)
        await player.update(runs[1], TaskState.KILLED)
        late = await player.update(runs[0], TaskState.FAILED)
        assert (late.reason, late.exit_code) == (Reason.TIME_LIMIT, None)
        assert (await player.update(runs[2], TaskState.KILLED)).healthy is False
        await player.next(Update, task_id=runs[3].id, healthy=True)


async def test_a_long_decline_or_suppression_stops_offers_until_a_revive(play, request):
    async def barrier(player):
        player.send(Reconcile([("nothing", "")]))
        await player.next(Update, task_id="nothing")

    async def allocation(player):
        """Returns once any offer that the calls so far allow would have come."""
        await barrier(player)
        if not isinstance(player.driver, LocalDriver):
            metrics, runs = (
                request.getfixturevalue("mesos").metrics,
                "allocator/mesos/allocation_runs",
            )
            before = metrics()[runs]
            await eventually(lambda: metrics()[runs] > before + 1)
        await barrier(player)

    async with play() as player:
        offer = await player.room(TOTAL)
        for calls in (
            lambda offer: [Decline([offer.id], HOUR)],
            lambda offer: [Accept([offer], [], HOUR)],
            lambda offer: [Suppress(), Decline([offer.id], 0)],
        ):
            player.unread.clear()
            player.send(*calls(offer))
            await allocation(player)
            assert not [event for event in player.unread if isinstance(event, Offered)]

            player.send(Revive())
            await player.next(Revived)
            offer = await player.offer()
            assert offer.size == TOTAL


async def test_a_secret_reaches_the_task_and_its_check_but_no_listing_or_file(
    play, request, tmp_path
):
    matches = '[ "$(echo "$TOKEN" | tr a-z A-Z)" = HUNTER2 ]'
    spec = spec_of(
        command=f"{matches} && sleep 600",
        environmentVariables=[{"name": "TOKEN", "secret": "token"}],
        healthCheck={"command": matches},
    )
    async with play() as player:
        player.driver.check(spec)
        refused = await player.update(await player.launch(spec), TaskState.ERROR)
        assert refused.message == "The secret 'token' is not set"

        run = await player.launch(spec, secrets={"TOKEN": "hunter2"})
        await player.next(Update, task_id=run.id, healthy=True)
        if isinstance(player.driver, LocalDriver):
            seen = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
        else:
            mesos = request.getfixturevalue("mesos")
            seen = f"{mesos.operator('GET_STATE')}{mesos.master.log.read_text()}"
            assert run.id in seen
        assert "hunter2" not in seen


async def test_a_stale_offer_drops_its_launch(play):
    spec = spec_of()
    async with play() as player:
        offer = await player.room(TOTAL)
        run = run_of(spec, offer)
        player.send(Decline([offer.id], 0), Accept([offer], [Launch(run, spec)], 0))

        dropped = await player.update(run, TaskState.DROPPED)
        assert (dropped.reason, dropped.uuid) == ("REASON_INVALID_OFFERS", b"")


async def test_a_launch_that_cannot_be_made_fails_alone(play):
    spec = spec_of()
    async with play() as player:
        offer = await player.room(TOTAL)
        unsplittable = run_of(spec, offer, arguments="it's")
        huge = run_of(spec, offer, size=tuple(Size.of(0.1, 1 << 20)))
        sound = run_of(spec, offer)
        launches = [Launch(run, spec) for run in (unsplittable, huge, sound)]
        player.send(Accept([offer], launches, 0))

        assert not player.heard(Update)  # Nothing is told from within `send`.
        assert "arguments" in (await player.update(unsplittable, TaskState.ERROR)).message
        await player.update(huge, TaskState.ERROR)
        await player.update(sound, TaskState.FINISHED)


async def test_tasks_and_unacknowledged_updates_outlive_the_stream(play):
    spec = spec_of(command="sleep 600")
    async with play() as player:
        steady = await player.launch(spec)
        await player.update(steady, TaskState.RUNNING)
        player.acknowledging = False
        other = await player.launch(spec)
        first = await player.next(Update, task_id=other.id)
        framework_id = player.framework_id

        await player.stop()
        player.send(Kill(steady.id, steady.agent_id))  # Dropped: there is no stream.
        player.unread.clear()
        player.start(framework_id)

        assert (await player.next(Subscribed)).framework_id == framework_id
        await player.next(Inventory, whole=True)
        assert await player.next(Update, uuid=first.uuid) == first
        player.acknowledging = True
        player.send(Acknowledge(other.id, other.agent_id, first.uuid))
        reconciled = {"uuid": b"", "reason": "REASON_RECONCILIATION"}
        player.send(Reconcile([(steady.id, steady.agent_id), ("never", steady.agent_id)]))
        await player.next(Update, task_id=steady.id, state=TaskState.RUNNING, **reconciled)
        await player.next(Update, task_id="never", state=TaskState.GONE, **reconciled)
        player.send(Reconcile([("nowhere", "")]), Reconcile([]))
        await player.next(Update, task_id="nowhere", state=TaskState.UNKNOWN, **reconciled)
        await player.next(Update, task_id=steady.id, state=TaskState.RUNNING, **reconciled)
