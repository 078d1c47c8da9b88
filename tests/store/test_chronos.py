import asyncio
import json

import pytest
from kazoo.security import make_digest_acl

from kairos.store.base import StoreUnusable
from kairos.store.zookeeper.session import Session
from tests.support.chronos_state import join_as_chronos, write_chronos_state, write_entry
from tests.support.stores import until
from tests.support.zookeeper import dump_tree

JOBS = [{"name": f"job é {number}", "command": "x" * number} for number in range(300)]


async def test_jobs_and_the_framework_id_are_read_and_left_alone(znode, raw):
    write_chronos_state(raw, znode.path, JOBS, "framework-0001")
    write_entry(raw, znode.path, "T_ct:1:0:planned", b"{}")
    before = dump_tree(raw, f"{znode.path}/state")
    state = await (await znode.leader()).read_chronos()
    assert state.framework_id == "framework-0001"
    assert {name: json.loads(job) for name, job in state.jobs.items()} == {
        job["name"]: job for job in JOBS
    }
    assert (state.unreadable, state.planned, state.running) == ({}, ("ct:1:0:planned",), False)
    assert dump_tree(raw, f"{znode.path}/state") == before


async def test_a_chronos_that_stored_nothing_is_no_state(znode, raw):
    write_chronos_state(raw, znode.path)
    assert await (await znode.leader()).read_chronos() is None


async def test_unreadable_jobs_are_named_with_the_reason(znode, raw):
    write_chronos_state(raw, znode.path, JOBS[:1])
    raw.create(f"{znode.path}/state/J_garbled", b"\xff\xff\xff")
    raw.create(f"{znode.path}/state/J_empty", b"")
    raw.create(f"{znode.path}/state/J_locked", b"", [make_digest_acl("a", "b", all=True)])
    state = await (await znode.leader()).read_chronos()
    assert (state.framework_id, list(state.jobs)) == ("", [JOBS[0]["name"]])
    assert state.unreadable == {
        "garbled": "the node is not in Chronos's format",
        "empty": "the node holds no value",
        "locked": "ZooKeeper answered NoAuthError",
    }


async def test_an_unreadable_framework_id_stops_the_takeover(znode, raw):
    write_entry(raw, znode.path, "frameworkId", b"\xff")
    with pytest.raises(StoreUnusable, match="framework id"):
        await (await znode.leader()).read_chronos()


async def test_every_live_chronos_is_waited_for(znode, raw, monkeypatch):
    async def watch_children(session, path):
        async for names in watch(session, path):
            yield names
            if path == f"{znode.path}/candidate":
                waited_on.append(len(names))  # The reader has looked at these, and wants more.

    leader, standby = (join_as_chronos(raw, znode.path) for _ in range(2))
    store, watch, waited_on = await znode.leader(), Session.watch_children, []
    assert (await store.read_chronos(wait=False)).running
    monkeypatch.setattr(Session, "watch_children", watch_children)
    reading = asyncio.create_task(store.read_chronos())
    await until(lambda: 2 in waited_on)
    raw.delete(leader)
    await until(lambda: waited_on[-1] == 1)
    assert not reading.done()
    write_chronos_state(raw, znode.path, JOBS[:1], "late")
    raw.delete(standby)
    state = await reading
    assert (state.framework_id, state.running) == ("late", False)
