import asyncio
import logging

import pytest
from kazoo.exceptions import NoAuthError

from kairos.store.base import Deposed, StoreUnusable
from kairos.store.zookeeper.layout import Head, decode
from tests.support.stores import Znode, noise, until
from tests.support.zookeeper import dump_tree, load_tree, raw_client

AUTH = "kairos:hunter2"
LARGE = {f"large/{number}": noise(400_000, number) for number in range(8)}


def is_tidy(raw, znode):
    """The log is empty, and the head names every chunk."""
    head = decode(raw.get(f"{znode.root}/head")[0], Head)
    named = sum(sum(segment.chunks) for segment in head.segments)
    chunks = raw.get_children(f"{znode.root}/chunks")
    return not raw.get_children(f"{znode.root}/log") and len(chunks) == named


@pytest.fixture
async def filled(znode, raw):
    """Holds a compacted segment, and two commits after it."""
    store = await znode.leader()
    await store.commit(LARGE)
    await until(lambda: is_tidy(raw, znode))
    await store.commit({"a": b"1"})
    await store.commit({"b": b"2"})
    await store.close()
    await until(lambda: not raw.get_children(f"{znode.root}/candidates"))
    return LARGE | {"a": b"1", "b": b"2"}


@pytest.mark.parametrize("delivered", [False, True])
@pytest.mark.parametrize(
    ("marker", "changes"),
    [(b"/log/", {"a": b"1"}), (b"/log/", LARGE), (b"/chunks/", LARGE), (b"/log", {})],
    ids=["small", "large", "chunk", "empty"],
)
async def test_a_commit_survives_a_lost_connection(znode, cable, marker, changes, delivered):
    store = await znode.leader(hosts=cable.address)
    cable.break_at(marker, delivered=delivered)
    await store.commit(changes)
    assert cable.breaks == 1
    await store.commit({"a": b"2"})
    assert await store.load() == changes | {"a": b"2"}


@pytest.mark.parametrize("delivered", [False, True])
@pytest.mark.parametrize("marker", [b"/chunks/", b"/head", b"/log/"])
async def test_compaction_survives_a_lost_connection(znode, raw, cable, marker, delivered):
    store = await znode.leader(hosts=cable.address)
    # A commit's node is created, then read, and only then deleted.
    cable.break_at(marker, delivered=delivered, skip=2 if marker == b"/log/" else 0)
    await store.commit({"a": b"1"})
    await until(lambda: is_tidy(raw, znode) and cable.breaks == 1)
    await store.commit({"b": b"2"})
    assert await store.load() == {"a": b"1", "b": b"2"}


async def test_a_lost_reply_while_joining_the_election_does_no_harm(znode, cable):
    cable.break_at(b"/candidates/", delivered=True)
    store = await znode.leader(hosts=cable.address)
    await store.commit({"a": b"1"})
    await store.close()
    assert cable.breaks == 1
    assert await (await znode.leader()).load() == {"a": b"1"}


async def test_a_large_commit_cut_short_leaves_no_trace(znode, raw, cable, cut_off):
    old = await znode.leader(hosts=cable.address)
    cable.break_at(b"/chunks/", delivered=True, skip=3, for_good=True)
    committing = asyncio.create_task(old.commit(LARGE))
    await cut_off(old)
    with pytest.raises(Deposed):
        await committing
    assert len(raw.get_children(f"{znode.root}/chunks")) == 4

    new = await znode.leader()
    assert await new.load() == {}
    await new.commit({})
    await until(lambda: not raw.get_children(f"{znode.root}/chunks"))


async def test_a_compaction_cut_short_is_finished_by_the_next_leader(znode, raw, cable, cut_off):
    old = await znode.leader(hosts=cable.address)
    cable.break_at(b"/head", delivered=False, for_good=True)
    await old.commit(LARGE)
    await cut_off(old)
    new = await znode.leader()
    assert cable.breaks == 1
    assert await new.load() == LARGE
    await new.commit({})
    await until(lambda: is_tidy(raw, znode))
    assert await new.load() == LARGE


async def test_churn_keeps_nodes_few_and_small(znode, raw, eager_compaction, monkeypatch):
    monkeypatch.setattr("kairos.store.zookeeper.journal.MAX_COMMITS", 16)
    store = await znode.leader()
    for turn in range(400):  # 20 MB pass through, and 1 MB stays.
        await store.commit({f"run/{turn}": noise(50_000, turn), f"run/{turn - 20}": None})
    await store.close()
    await until(lambda: not raw.get_children(f"{znode.root}/candidates"))
    sizes = [len(data) for data in dump_tree(raw, znode.root).values()]
    assert len(sizes) < 70
    assert max(sizes) < 600_000
    assert sum(sizes) < 10_000_000
    assert (await znode.contents()).keys() == {f"run/{turn}" for turn in range(380, 400)}


def first_chunk(raw, root):
    return f"{root}/chunks/{min(raw.get_children(f'{root}/chunks'))}"


DAMAGE = {
    "no head": lambda raw, root: raw.delete(f"{root}/head"),
    "empty head": lambda raw, root: raw.set(f"{root}/head", b""),
    "no format": lambda raw, root: raw.set(root, b""),
    "no election": lambda raw, root: raw.delete(f"{root}/candidates"),
    "a gap in the log": lambda raw, root: raw.delete(f"{root}/log/000000000002"),
    "no last commit": lambda raw, root: raw.delete(f"{root}/log/000000000003"),
    "a garbled commit": lambda raw, root: raw.set(f"{root}/log/000000000002", b"junk"),
    "a missing chunk": lambda raw, root: raw.delete(first_chunk(raw, root)),
    "a garbled chunk": lambda raw, root: raw.set(first_chunk(raw, root), b"junk"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
async def test_damage_is_reported(znode, raw, filled, damage):
    damage(raw, znode.root)
    with pytest.raises(StoreUnusable, match=f"{znode.root} in ZooKeeper is corrupt"):
        await (await znode.leader()).load()


async def test_damage_found_by_compaction_fails_a_commit(znode, raw, filled):
    store = await znode.leader()
    raw.delete(f"{znode.root}/log/000000000002")
    with pytest.raises(StoreUnusable, match="is corrupt"):
        for _ in range(10_000):
            await store.commit({})


async def test_a_newer_format_is_refused_untouched(znode, raw, filled):
    raw.set(znode.root, b'{"format": 99, "more": true}')
    before = dump_tree(raw, znode.root), raw.exists(f"{znode.root}/candidates")
    with pytest.raises(StoreUnusable, match="has format 99"):
        await znode.leader()
    with pytest.raises(StoreUnusable, match="has format 99"):
        await znode.contents()
    assert (dump_tree(raw, znode.root), raw.exists(f"{znode.root}/candidates")) == before


async def test_a_copy_of_the_nodes_is_a_copy_of_the_state(znode, raw, filled):
    copy = Znode(znode.address, f"{znode.path}-copy")
    load_tree(raw, copy.root, dump_tree(raw, znode.root))
    assert await copy.contents() == filled


@pytest.mark.parametrize("open_before", [False, True])
async def test_with_auth_no_node_is_readable_by_others(znode, raw, caplog, open_before):
    caplog.set_level(logging.DEBUG, "kairos")
    if open_before:
        earlier = await znode.leader()
        await earlier.commit(LARGE)
        await earlier.close()
    store = await znode.leader(auth=AUTH)
    with raw_client(znode.address, AUTH) as owner:
        await store.commit(LARGE)
        await until(lambda: is_tidy(owner, znode))
        await store.commit({"a": b"1"})
        (candidate,) = owner.get_children(f"{znode.root}/candidates")
        paths = [*dump_tree(owner, znode.root), f"/candidates/{candidate}"]
    assert len(paths) > 10
    for path in paths:
        with pytest.raises(NoAuthError):
            raw.get(znode.root + path)
    for wrong in (None, "kairos:hunter3"):
        with pytest.raises(StoreUnusable, match="Check --zk_auth"):
            await znode.leader(auth=wrong)
    assert "hunter" not in caplog.text
    assert await znode.contents(auth=AUTH) == LARGE | {"a": b"1"}
