import asyncio
import logging
import os
import signal
import subprocess
import sys

import pytest

from kairos.store.base import Deposed, StoreError, StoreUnusable
from tests.support.stores import until

SHORT = 10_000  # A session timeout that a test can outwait, yet a busy machine can keep.


async def stand_by(znode, **options):
    store = znode.store(**options)
    await store.open()
    return store, asyncio.create_task(store.lead())


@pytest.mark.parametrize("leave", ["resign", "close"])
async def test_leaving_hands_over_without_waiting_for_the_session_to_expire(znode, leave):
    first = await znode.leader(url="http://first", timeout_ms=120_000)
    second, leading = await stand_by(znode)
    await until(lambda: second.leader() == "http://first")
    await first.commit({"a": b"1"})
    assert second.connected and not leading.done()
    with pytest.raises(Deposed):
        await second.commit({"a": b"standby"})

    await getattr(first, leave)()
    async with asyncio.timeout(60):  # Half of the first one's session.
        await leading
    await first.deposed()
    assert second.leader() is None
    with pytest.raises(Deposed):
        await first.commit({"a": b"late"})
    assert await second.load() == {"a": b"1"}


async def test_standbys_follow_the_leader_and_a_former_one_can_return(znode):
    first = await znode.leader()
    second, second_leads = await stand_by(znode, url="http://second")
    await until(second.leader)
    await first.resign()
    first_leads = asyncio.create_task(first.lead())
    await second_leads
    await until(lambda: first.leader() == "http://second")
    await second.commit({"by": b"second"})
    await second.resign()
    await first_leads
    await first.commit({"then": b"first"})
    assert await first.load() == {"by": b"second", "then": b"first"}


async def test_of_many_that_start_together_one_leads(znode):
    candidates = [await stand_by(znode) for _ in range(4)]
    await until(lambda: sum(bool(store.leader()) for store, _ in candidates) == 3)
    await until(lambda: sum(leading.done() for _, leading in candidates) == 1)
    assert len({store.leader() for store, _ in candidates} - {None}) == 1
    for _, leading in candidates:
        leading.cancel()


async def test_a_standby_that_gives_up_blocks_nobody(znode):
    first = await znode.leader()
    quitter, leading = await stand_by(znode, timeout_ms=120_000)
    await until(quitter.leader)
    leading.cancel()
    await first.close()
    async with asyncio.timeout(60):  # Half of the quitter's session.
        await znode.leader()


async def test_a_standby_is_never_told_to_proxy_to_itself(znode, raw):
    first = await znode.leader(url="http://other")
    _, left_over = await stand_by(znode, url="http://same")
    await until(lambda: len(raw.get_children(f"{znode.root}/candidates")) == 2)
    restarted, leading = await stand_by(znode, url="http://same")
    await until(lambda: restarted.leader() == "http://other")
    await first.close()
    await left_over
    await until(lambda: restarted.leader() != "http://other")
    assert restarted.leader() is None and not leading.done()
    leading.cancel()


async def test_a_leader_that_has_not_heard_of_its_removal_cannot_write(znode, raw, monkeypatch):
    monkeypatch.setattr(type(znode.store()), "_guard", lambda *_: asyncio.sleep(0))
    old = await znode.leader()
    raw.delete(f"{znode.root}/candidates/{raw.get_children(f'{znode.root}/candidates')[0]}")
    new = await znode.leader()
    assert old.connected
    with pytest.raises(Deposed):
        await old.commit({"a": b"stale"})
    assert await new.load() == {}


async def test_deleting_the_leaders_node_deposes_it(znode, raw):
    store = await znode.leader()
    raw.delete(f"{znode.root}/candidates/{raw.get_children(f'{znode.root}/candidates')[0]}")
    await store.deposed()


FROZEN_LEADER = f"""
import asyncio, os, signal, sys
from kairos.store.base import Deposed
from kairos.store.zookeeper import ZooKeeperStore

async def main():
    store = ZooKeeperStore(*sys.argv[1:], timeout_ms={SHORT}, auth=None, url="http://frozen")
    await store.open()
    await store.lead()
    await store.commit({{"by": b"old"}})
    print("leading", flush=True)
    os.kill(os.getpid(), signal.SIGSTOP)
    try:
        await store.commit({{"by": b"thawed"}})
    except Deposed:
        await store.deposed()
        print("deposed")
    await store.close()

asyncio.run(main())
"""


async def test_a_frozen_leader_is_replaced_and_cannot_write_when_it_thaws(znode):
    command = [sys.executable, "-c", FROZEN_LEADER, znode.address, znode.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as old:
        try:
            # A SIGCONT that came before the stop would leave it frozen for ever.
            os.waitid(os.P_PID, old.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            new = await znode.leader()
        finally:
            old.send_signal(signal.SIGCONT)
        assert old.communicate()[0] == b"leading\ndeposed\n"
    assert await new.load() == {"by": b"old"}


async def test_a_silent_zookeeper_deposes_the_leader_and_fails_its_commit(znode, zookeeper):
    store = await znode.leader(timeout_ms=SHORT)
    await store.commit({"a": b"1"})
    zookeeper.freeze()
    with pytest.raises(Deposed, match="out of reach"):
        await store.commit({"b": b"2", "c": b"3"})
    await store.deposed()
    assert not store.connected
    zookeeper.thaw()
    await store.lead()
    assert await store.load() in ({"a": b"1"}, {"a": b"1", "b": b"2", "c": b"3"})


async def test_a_restart_of_zookeeper_keeps_the_leader_and_its_standby(znode, zookeeper):
    store = await znode.leader(timeout_ms=120_000)
    standby, leading = await stand_by(znode, timeout_ms=120_000)
    await until(standby.leader)
    zookeeper.kill()
    await until(lambda: not store.connected and not standby.connected)
    commit = asyncio.create_task(store.commit({"a": b"1"}))
    await asyncio.to_thread(zookeeper.start)
    await commit
    await store.resign()
    await leading
    assert await standby.load() == {"a": b"1"}


async def test_one_unanswered_attempt_to_reconnect_does_not_cost_the_session(znode, cable):
    store = await znode.leader(hosts=cable.address, timeout_ms=9_000)
    cable.to_ignore = 1
    cable.break_at(b"/log/", delivered=True)
    await store.commit({"a": b"1"})
    assert (cable.breaks, cable.to_ignore, store.connected) == (1, 0, True)


async def test_zookeeper_down_at_the_start_is_waited_for_and_logged_once(znode, cable, caplog):
    def ours():
        return [
            each.message for each in caplog.records if each.name.startswith(("kairos", "kazoo"))
        ]

    caplog.set_level(logging.WARNING)
    cable.unplug()
    store, leading = await stand_by(znode, hosts=cable.address)
    await until(ours)
    assert not store.connected and not leading.done()
    cable.unplugged = False
    await leading
    assert ours() == [f"Cannot reach ZooKeeper at {cable.address}. Still trying."]


async def test_a_reader_does_not_wait_for_ever(znode, cable):
    cable.unplug()
    with pytest.raises(StoreError, match=f"Cannot reach ZooKeeper at {cable.address}"):
        await znode.contents(hosts=cable.address, timeout_ms=200)


async def test_state_that_vanishes_is_not_replaced_by_an_empty_one(znode, raw):
    store = await znode.leader()
    await store.resign()
    await until(lambda: not raw.get_children(f"{znode.root}/candidates"))
    raw.delete(znode.root, recursive=True)
    with pytest.raises(StoreUnusable, match="disappeared"):
        await store.lead()


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"auth": "hunter2"}, "--zk_auth"),
        ({"hosts": "127.0.0.1:port"}, "--zk_hosts"),
        ({"hosts": "kairos:hunter2@{address}"}, "--zk_hosts"),
    ],
)
async def test_a_malformed_setting_is_named(znode, options, flag):
    options = {name: value.format(address=znode.address) for name, value in options.items()}
    with pytest.raises(StoreUnusable, match=flag) as refusal:
        await znode.leader(**options)
    assert "hunter2" not in str(refusal.value)
