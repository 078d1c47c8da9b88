"""The format's number and the records change together, in both stores."""

import asyncio
import re

import pytest

from kairos.core.scheduler import Scheduler
from kairos.core.settings import Settings
from kairos.core.state import migrations
from kairos.runtime.opening import load_core
from kairos.store.backup import backup, restore
from kairos.store.base import FORMAT, Deposed, StoreUnusable
from tests.support.stores import noise, until
from tests.support.zookeeper import dump_tree


async def read(place):
    return await place.contents(), place.stores[-1].format


async def in_format_1(place, records, **options):
    store = await place.leader(**options)
    await store.commit(records, format=1)
    return store


def test_steps_lead_from_every_earlier_format_to_the_present_one():
    assert list(migrations.STEPS) == list(range(1, FORMAT))


def test_steps_run_in_order_from_the_format_that_was_found(monkeypatch):
    def append(text):
        return lambda stored: stored.update(log=stored["log"] + text)

    def rename(stored):
        stored["new"] = stored.pop("old")

    steps = {1: (append(b"a"),), 2: (append(b"b"), rename, append(b"c"))}
    monkeypatch.setattr(migrations, "STEPS", steps)
    records = {"log": b"", "old": b"1", "same": b"2"}
    assert migrations.migrate(dict(records), 1) == {"log": b"abc", "old": None, "new": b"1"}
    assert migrations.migrate(dict(records), 2)["log"] == b"bc"
    assert migrations.migrate(dict(records), 3) == {}


async def test_only_a_commit_that_names_a_format_changes_it(place):
    await (await in_format_1(place, {"a": b"1"})).close()
    store = await place.leader()
    await store.commit({})
    await store.commit({str(number): None for number in range(5000)})
    assert await read(place) == ({"a": b"1"}, 1)
    await store.commit({"a": b"2"}, format=FORMAT)
    await store.commit({})
    assert await read(place) == ({"a": b"2"}, FORMAT)


async def test_the_leader_migrates_before_it_loads(place, monkeypatch):
    monkeypatch.setattr(migrations, "STEPS", {1: (lambda stored: stored.pop("obsolete/"),)})
    store = await in_format_1(place, {"obsolete/": b""})
    await load_core(Scheduler(Settings()), store, store.read_chronos, "")
    assert await read(place) == ({}, FORMAT)
    await load_core(
        Scheduler(Settings()), store, store.read_chronos, ""
    )  # The step would fail a second time.


async def test_state_that_will_not_load_is_not_migrated_nor_called_damaged(place):
    store = await in_format_1(place, {"unheard-of/": b""})
    with pytest.raises(StoreUnusable, match="Keep the state") as refusal:
        await load_core(Scheduler(Settings()), store, store.read_chronos, "")
    assert not re.search("backup|restore", str(refusal.value), re.IGNORECASE)
    assert await read(place) == ({"unheard-of/": b""}, 1)


async def test_a_reader_never_sees_one_format_with_anothers_records(place):
    store = await in_format_1(place, {"format": b"1"})

    async def write():
        for number in [FORMAT, 1] * 8:
            await store.commit({"format": b"%d" % number}, format=number)
            await asyncio.sleep(0.005)

    reader = place.store()
    await reader.open(read_only=True)
    writing = asyncio.create_task(write())
    while not writing.done():
        assert int((await reader.load())["format"]) == reader.format
    await writing


@pytest.mark.parametrize("marker", [b"/chunks/", b"/log/"])
async def test_a_migration_cut_short_leaves_the_old_format_whole(znode, cable, cut_off, marker):
    await (await in_format_1(znode, {"a": b"1"})).close()
    store = await znode.leader(hosts=cable.address)
    cable.break_at(marker, delivered=False, for_good=True)
    committing = asyncio.create_task(store.commit({"a": noise(1_200_000)}, format=FORMAT))
    await cut_off(store)
    with pytest.raises(Deposed):
        await committing
    assert await read(znode) == ({"a": b"1"}, 1)


async def test_a_standby_that_takes_over_newer_state_says_so_and_steps_aside(znode, raw):
    newer, standby = await znode.leader(), znode.store()
    await standby.open()
    leading = asyncio.create_task(standby.lead())
    await until(standby.leader)
    await newer.commit({}, format=FORMAT + 1)
    before = dump_tree(raw, znode.root)
    await newer.close()
    with pytest.raises(StoreUnusable, match=f"has format {FORMAT + 1}.*not damaged") as refusal:
        await leading
    assert "backup" not in str(refusal.value)
    await until(lambda: not raw.get_children(f"{znode.root}/candidates"))
    assert dump_tree(raw, znode.root) == before


async def test_a_reader_refuses_state_that_became_newer_after_it_opened(place):
    store, reader = await place.leader(), place.store()
    await reader.open(read_only=True)
    await store.commit({}, format=FORMAT + 1)
    with pytest.raises(StoreUnusable, match=f"has format {FORMAT + 1}"):
        await reader.load()


async def test_a_backup_keeps_its_format_and_is_the_way_back(place, tmp_path):
    store = await in_format_1(place, {"a": b"old"})
    await backup(place.store(), tmp_path / "backup")
    assert (tmp_path / "backup").read_bytes().startswith(b"kairos-backup 1\n")
    await store.commit({"a": b"new", "b": b"new"}, format=FORMAT)
    await store.close()
    await restore(place.store(), tmp_path / "backup", overwrite=True)
    assert await read(place) == ({"a": b"old"}, 1)
