import asyncio
import random

import pytest

from kairos.store.base import FORMAT, StoreError, StoreUnusable
from tests.support.stores import noise


async def test_a_new_store_is_empty_and_led(place):
    store = await place.leader()
    deposed = asyncio.create_task(store.deposed())
    await store.lead()
    await store.commit({})
    assert await store.load() == {}
    assert await store.read_chronos() is None
    assert store.connected
    assert store.leader() is None
    assert store.format == FORMAT
    assert deposed.cancel()  # Still waiting, after a commit and a load.


async def test_commits_outlast_the_process_that_made_them(place):
    store = await place.leader()
    await store.commit({"a": b"1", "b": b"2", "c": b"3"})
    await store.commit({"a": b"new", "b": None, "never there": None})
    await store.close()
    assert await (await place.leader()).load() == {"a": b"new", "c": b"3"}


async def test_any_key_and_value_comes_back_unchanged(place):
    keys = ["", "/", "a/../b", "A", "a", "a ", "1", "01", "nul\0led", "日本 🙂", "'; DROP TABLE --"]
    records = {key: key.encode() for key in keys} | {"big": noise(1_200_000), "zero": b"\0"}
    store = await place.leader()
    await store.commit(records)
    assert await store.load() == records


async def test_random_commits_match_a_dictionary(place, eager_compaction):
    dice, expected = random.Random(1), {}
    for _ in range(4):
        store = await place.leader()
        assert await store.load() == expected
        for _ in range(80):
            changes = {
                f"run/{dice.randrange(3000)}": dice.choice([None, dice.randbytes(200)])
                for _ in range(dice.choice([0, 1, 2, 2, 3, 5, 100, 100, 4000]))
            }
            await store.commit(changes)
            expected = {k: v for k, v in (expected | changes).items() if v is not None}
        assert await store.load() == expected
        await store.close()


async def test_nothing_overtakes_a_cancelled_commit(place):
    store = await place.leader()
    large = {f"k{number}": noise(300, number) for number in range(10_000)}
    changes = dict(large)
    commit = asyncio.create_task(store.commit(changes))
    await asyncio.sleep(0)
    commit.cancel()
    changes.clear()
    await store.commit({"k9999": b"later"})
    assert await store.load() == large | {"k9999": b"later"}


async def test_a_reader_sees_whole_commits_while_the_leader_writes(place, eager_compaction):
    store = await place.leader()
    await store.commit({"0": b"", "count": b"1"})

    async def write():
        for number in range(1, 300):
            await store.commit({str(number): noise(100), "count": b"%d" % (number + 1)})
            await asyncio.sleep(0.001)

    reader = place.store()
    await reader.open(read_only=True)
    writing = asyncio.create_task(write())
    while not writing.done():
        records = await reader.load()
        count = int(records.pop("count"))
        assert records.keys() == set(map(str, range(count)))
    await writing


async def test_a_reader_cannot_write(place):
    await (await place.leader()).commit({"a": b"1"})
    reader = place.store()
    await reader.open(read_only=True)
    with pytest.raises(StoreError):
        await reader.commit({"a": b"2"})
    assert await reader.load() == {"a": b"1"}


async def test_a_reader_does_not_mistake_a_wrong_place_for_an_empty_store(place):
    with pytest.raises(StoreUnusable, match="no Kairos state"):
        await place.contents()


async def test_a_closed_store_refuses_work(place):
    store = await place.leader()
    await store.close()
    with pytest.raises(StoreError):
        await store.load()
    with pytest.raises(StoreError):
        await store.commit({"a": b"1"})


async def test_a_hundred_thousand_jobs_fit_in_one_commit(place):
    pool = noise(100_100)
    records = {
        f"{kind}/job number {number}": pool[number : number + 100]
        for number in range(100_000)
        for kind in ("standing", "version", "run")
    }
    store = await place.leader()
    await store.commit(records)
    await store.close()
    assert await (await place.leader()).load() == records
