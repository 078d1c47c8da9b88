import pytest

from kairos.store.backup import backup, restore
from kairos.store.base import FORMAT, StoreError, StoreUnusable
from tests.support.stores import Directory, noise

RECORDS = {f"job/{number}": b"%d" % number * 50 for number in range(5000)} | {
    "big": noise(1_100_000),
    "empty": b"",
}


@pytest.fixture
async def file(tmp_path):
    source = Directory(tmp_path / "source")
    await (await source.leader()).commit(RECORDS)
    await backup(source.store(), tmp_path / "backup")
    await source.close()
    return tmp_path / "backup"


async def test_everything_moves_between_the_stores_while_they_run(file, znode, directory):
    assert await restore(znode.store(), file, overwrite=False) == RECORDS
    await (await znode.leader()).commit({"more": b"1"})
    assert await backup(znode.store(), file) == RECORDS | {"more": b"1"}
    await restore(directory.store(), file, overwrite=False)
    assert await directory.contents() == RECORDS | {"more": b"1"}


async def test_the_file_is_private_and_compressed(file):
    assert file.stat().st_mode & 0o777 == 0o600
    assert file.stat().st_size < 1_300_000
    assert {path.name for path in file.parent.iterdir()} == {"source", "backup"}


async def test_state_is_replaced_only_when_asked(file, place):
    store = await place.leader()
    await store.commit({"old": b"1", "big": b"2"})
    await store.close()
    with pytest.raises(StoreUnusable, match="--overwrite"):
        await restore(place.store(), file, overwrite=False)
    assert await place.contents() == {"old": b"1", "big": b"2"}
    await restore(place.store(), file, overwrite=True)
    assert await place.contents() == RECORDS


async def test_restore_refuses_while_a_scheduler_runs(file, place):
    running = await place.leader()
    with pytest.raises(StoreUnusable, match="is using"):
        await restore(place.store(), file, overwrite=True)
    await running.commit({"a": b"1"})
    assert await running.load() == {"a": b"1"}


async def test_restore_gives_up_on_an_absent_zookeeper(file, znode, cable, monkeypatch):
    monkeypatch.setattr("kairos.store.backup.LEAD_SECONDS", 0.2)
    cable.unplug()
    with pytest.raises(StoreError, match="cannot be reached"):
        await restore(znode.store(hosts=cable.address), file, overwrite=False)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-1], "damaged"),
        (lambda data: data[:16], "damaged"),
        (lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:], "damaged"),
        (lambda data: data.replace(b"backup %d" % FORMAT, b"backup 99"), "has format 99"),
        (lambda data: b"", "not written by"),
        (lambda data: b'[{"name": "a job export"}]', "not written by"),
    ],
)
async def test_a_bad_file_is_refused_before_the_store_is_touched(file, directory, spoil, message):
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(StoreUnusable, match=message):
        await restore(directory.store(), file, overwrite=True)
    assert not directory.path.exists()


async def test_a_failed_backup_keeps_the_last_one(file, directory):
    before = file.read_bytes()
    with pytest.raises(StoreUnusable, match="no Kairos state"):
        await backup(directory.store(), file)
    assert file.read_bytes() == before


async def test_wrong_paths_are_named_and_destroy_nothing(directory, tmp_path):
    await (await directory.leader()).commit({"a": b"1"})
    for name in ("state.db", "state.lock", "."):
        with pytest.raises(StoreUnusable, match="not a Kairos backup"):
            await backup(directory.store(), directory.path / name)
    with pytest.raises(StoreError, match=r"Cannot write .*nowhere"):
        await backup(directory.store(), tmp_path / "nowhere" / "backup")
    with pytest.raises(StoreUnusable, match=r"Cannot read .*nowhere"):
        await restore(directory.store(), tmp_path / "nowhere", overwrite=True)
    assert await directory.contents() == {"a": b"1"}
