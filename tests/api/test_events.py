import asyncio
import itertools
import socket
from functools import partial

import grpc
import msgspec
import pytest
from aiohttp.test_utils import TestServer

from kairos.api.access.authenticator import Authenticator
from kairos.api.messages import api, to_json
from kairos.api.native import grpc_server, json_routes
from kairos.api.operations import feed
from kairos.core import dispatch
from kairos.core.ports.events import AgentFacts, Inventory, Subscribed, TaskState, Update
from kairos.core.runs.task_status import assume_launched
from kairos.core.teams.callers import Caller, User
from kairos.core.teams.users import Users
from kairos.model.errors import Invalid, Unavailable
from kairos.model.resources import Size
from kairos.v1 import api_pb2, api_pb2_grpc
from tests.support.callers import ADMIN, app_for_an_admin
from tests.support.commands import do
from tests.support.native import LATER, in_process, job, unique


@pytest.fixture
async def operations(tmp_path):
    async with in_process(tmp_path) as ready:
        yield ready


async def submit(operations, *jobs):
    request = api.SubmitJobsRequest(jobs=[api.Submission(job=each) for each in jobs])
    await operations.handlers["SubmitJobs"](request, ADMIN)


async def watch(operations, caller=ADMIN, **fields):
    async for batch in operations.feed.watch(api.WatchEventsRequest(**fields), caller, to_json):
        for event in batch:
            yield msgspec.json.decode(event, type=api.Event)


async def take(stream, count):
    return [await anext(stream) for _ in range(count)]


async def test_resuming_from_any_event_gives_exactly_the_rest(operations):
    stream = watch(operations)
    await anext(stream)
    await submit(operations, *(job(f"a{n}") for n in range(150)))
    await submit(operations, job("b"))
    seen = await take(stream, 151)
    assert [event.name for event in seen] == [*(f"a{n}" for n in range(150)), "b"]
    for last in (0, 99, 100, 149):
        hello, *rest = await take(watch(operations, cursor=seen[last].cursor), 151 - last)
        assert (hello.kind, hello.cursor) == ("heartbeat", seen[last].cursor)
        assert rest == seen[last + 1 :]


@pytest.mark.parametrize(("limit", "value"), [("KEPT_CHANGES", 10), ("KEPT_BYTES", 1000)])
async def test_a_reader_left_behind_is_told_and_goes_on(operations, monkeypatch, limit, value):
    monkeypatch.setattr(feed, limit, value)
    stream = watch(operations)
    hello = await anext(stream)
    for n in range(20):
        await submit(operations, job(f"a{n}"))
    for reset in (await anext(stream), await anext(watch(operations, cursor=hello.cursor))):
        assert reset.kind == "reset" and "no longer kept" in reset.message
    await submit(operations, job("b"))
    assert (await anext(stream)).name == "b"


async def test_a_cursor_of_another_process_or_term_is_reset(operations, tmp_path):
    async with in_process(tmp_path / "other") as other:
        foreign = (await anext(watch(other))).cursor
    ours = (await anext(watch(operations))).cursor
    with pytest.raises(Unavailable):
        await operations.runtime.execute(do(lambda _: 1 / 0))
    while operations.runtime.terms < 2:
        await asyncio.sleep(0.01)
    for cursor in (foreign, ours):
        event = await anext(watch(operations, cursor=cursor))
        assert event.kind == "reset" and "restarted" in event.message
    with pytest.raises(Invalid, match="cursor"):
        await anext(watch(operations, cursor="yesterday"))


async def test_a_quiet_stream_has_heartbeats_until_the_feed_closes(operations, monkeypatch):
    monkeypatch.setattr(feed, "HEARTBEAT", 0.01)
    stream = watch(operations)
    assert [event.kind for event in await take(stream, 3)] == ["heartbeat"] * 3
    operations.feed.close()
    with pytest.raises(Unavailable):
        await anext(stream)


async def test_eligibility_and_rollouts_are_reported(operations):
    await submit(operations, job("web", type="service", instances=0))
    stream = watch(operations)
    await anext(stream)
    for eligible in (False, True):
        request = api.SetEligibilityRequest(hostname="a", eligible=eligible)
        await operations.handlers["SetEligibility"](request, ADMIN)
    await operations.handlers["RestartJob"](api.RestartJobRequest(name="web"), ADMIN)
    off, on, restart = await take(stream, 3)
    assert (off.kind, off.host.eligibility, on.host.eligibility) == (
        "agent",
        "ineligible",
        "eligible",
    )
    assert (restart.kind, restart.name, restart.rollout.phase) == ("rollout", "web", "done")


async def test_an_event_is_rendered_once_for_all_readers(operations, monkeypatch):
    streams = [watch(operations, name=name) for name in ("", "", "a1", "a1")]
    for stream in streams:
        await anext(stream)
    shown, summary = [], feed.views.summary
    await submit(operations, job("a1"), job("a10"))
    monkeypatch.setattr(feed.views, "summary", lambda *a: shown.append(a[1].name) or summary(*a))
    seen = [await take(stream, count) for stream, count in zip(streams, (2, 2, 1, 1), strict=True)]
    assert shown == ["a1", "a10"]
    assert seen[0] == seen[1] and seen[2] == seen[3] == seen[0][:1]


@pytest.fixture
def readers(operations, monkeypatch):
    """The streams that the feed has opened."""
    opened, real = [], operations.feed.watch

    def spy(*arguments):
        opened.append(real(*arguments))
        return opened[-1]

    monkeypatch.setattr(operations.feed, "watch", spy)
    return opened


async def flood_until_dropped(operations, readers, monkeypatch):
    """Every submission returns, though the reader takes nothing."""
    monkeypatch.setattr(feed, "PATIENCE", 0.1)
    parents = [f"{n:0200}" for n in range(500)]  # They make each event 100 kB.
    await submit(operations, *map(job, parents))
    async with asyncio.timeout(60):
        for n in itertools.count():
            if readers and readers[0].ag_frame is None:
                return
            await submit(operations, job(f"child{n % 5}", f"echo {n}", parents=parents))


async def test_a_stalled_json_reader_is_dropped(operations, readers, monkeypatch):
    app = app_for_an_admin()
    json_routes.add_routes(app, operations)
    async with TestServer(app) as server:
        with socket.create_connection((server.host, server.port)) as reader:
            reader.sendall(b"GET /api/v1/WatchEvents HTTP/1.1\r\nHost: localhost\r\n\r\n")
            await flood_until_dropped(operations, readers, monkeypatch)


async def test_a_stalled_grpc_reader_is_dropped(operations, readers, monkeypatch):
    server = await grpc_server.start(
        operations, address="127.0.0.1", port=0, authenticator=Authenticator(), tls=None
    )
    try:
        async with grpc.aio.insecure_channel(f"127.0.0.1:{server.port}") as channel:
            stream = api_pb2_grpc.KairosStub(channel).WatchEvents(api_pb2.WatchEventsRequest())
            await stream.read()
            await flood_until_dropped(operations, readers, monkeypatch)
            with pytest.raises(grpc.RpcError) as caught:
                while await stream.read() is not grpc.aio.EOF:
                    pass
            assert caught.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    finally:
        await server.stop()


async def test_a_deleted_jobs_run_keeps_its_type_and_team(operations):
    stream = watch(operations)
    await anext(stream)
    await submit(operations, job("web", type="service", team="shop"))
    await operations.handlers["DeleteJob"](api.EditJobRequest(name="web"), ADMIN)
    run = await anext(event.run async for event in stream if event.kind == "run")
    assert (run.job, run.type, run.team) == ("web", "service", "shop")


async def in_one_commit(operations, *calls):
    """The events of calls that all reach the core before the runtime next takes its output."""
    stream = watch(operations)
    await anext(stream)
    await asyncio.gather(*(operations.handlers[method](ask, ADMIN) for method, ask in calls))
    await submit(operations, job(last := unique()))
    seen = []
    while (event := await anext(stream)).name != last:
        seen += [event] * (event.kind != "heartbeat")
    return seen


async def waiting_run(operations, **fields):
    await submit(operations, job("a", **fields))
    return await operations.handlers["RunJob"](api.RunJobRequest(name="a"), ADMIN)


DELETE = ("DeleteJob", api.EditJobRequest(name="a"))
KILL = ("KillJob", api.KillJobRequest(name="a"))


@pytest.mark.parametrize("before", [[], [KILL]], ids=["by the deletion", "just before it"])
async def test_a_run_that_ends_as_its_job_is_deleted_is_seen_to_end_first(operations, before):
    run = await waiting_run(operations)
    ended, deleted = await in_one_commit(operations, *before, DELETE)
    assert (ended.run.id, ended.run.phase, ended.run.outcome) == (run.id, "ended", "cancelled")
    assert (deleted.name, deleted.deleted) == ("a", True)


async def test_a_task_that_outlives_its_job_is_seen_to_end(operations):
    run = await waiting_run(operations)
    await operations.runtime.execute(do(lambda s: assume_launched(s, s.runs[run.id], "agent")))
    stopping, _ = await in_one_commit(operations, DELETE)
    assert (stopping.run.phase, stopping.run.stop) == ("launching", "unwanted")
    stream = watch(operations)
    await anext(stream)
    killed = Update(run.id, "agent", TaskState.KILLED, b"uuid")
    await operations.runtime.execute(do(lambda s: dispatch.on_event(s, killed)))
    await submit(operations, job("end"))
    ended = await anext(each async for each in stream if each.kind != "heartbeat")
    assert ended.kind == "run" and (ended.run.id, ended.run.outcome) == (run.id, "killed")


async def test_ends_that_the_history_has_no_room_for_are_all_seen(operations):
    count = operations.runtime.policy.history_per_job + 5
    runs = [await waiting_run(operations, overlap="allow") for _ in range(count)]
    seen = await in_one_commit(operations, KILL)
    ended = [each.run.id for each in seen if each.kind == "run" and each.run.outcome]
    assert sorted(ended) == sorted(run.id for run in runs)


async def test_a_run_that_stood_for_a_round_is_seen_to_end_only_if_it_was_seen_to_wait(operations):
    stand_in = await waiting_run(operations, type="sysbatch", schedule=LATER, overlap="allow")
    stream = watch(operations)
    await anext(stream)
    listing = Inventory([AgentFacts("agent", "host", {}, Size.of(1, 100, 100))], [], whole=True)
    for event in (Subscribed("framework", "master"), listing):
        await operations.runtime.execute(do(partial(dispatch.on_event, event=event)))
    await submit(operations, job("end"))
    ended = await anext(each async for each in stream if each.kind == "run" or each.name == "end")
    assert ended.kind == "run" and (ended.run.id, ended.run.outcome) == (stand_in.id, "cancelled")
    seen = await in_one_commit(operations, ("RunJob", api.RunJobRequest(name="a")))
    assert [each.run.phase for each in seen if each.kind == "run"] == ["queued"]


async def test_a_rollout_is_seen_to_end_though_the_next_takes_its_place(operations):
    await submit(operations, job("a", type="service", instances=0))
    restart = ("RestartJob", api.RestartJobRequest(name="a"))
    *rollouts, deleted = await in_one_commit(operations, restart, restart, DELETE)
    assert [each.rollout.phase for each in rollouts] == ["done", "done"] and deleted.deleted
    assert rollouts[0].rollout.id < rollouts[1].rollout.id


async def test_a_job_that_is_deleted_and_made_again_is_not_taken_for_the_new_one(operations):
    await waiting_run(operations, team="old")
    new = api.Submission(job=job("a", type="service", instances=0, team="new"))
    again = ("SubmitJobs", api.SubmitJobsRequest(jobs=[new]))
    cursor = (await anext(watch(operations))).cursor
    ended, deleted, made = await in_one_commit(operations, DELETE, again)
    assert (ended.run.type, ended.run.team) == ("batch", "old")
    assert deleted.deleted and made.job.team == "new"
    for team, expected in (("old", [ended, deleted]), ("new", [made])):
        user = User(team, team.encode(), read=(team,))
        await operations.runtime.execute(do(lambda s, user=user: s.of(Users).add(user)))
        stream = watch(operations, Caller(team, user=user), cursor=cursor)
        assert (await take(stream, 1 + len(expected)))[1:] == expected
