import contextlib
import os
import re
import sqlite3
import subprocess
import sys

import pytest

from kairos.store.base import FORMAT, StoreUnusable
from tests.support.stores import noise

RECORDS = {f"job/{number}": b"value of %d " % number + noise(200) for number in range(500)}

PRELUDE = """
import asyncio, itertools, os, pathlib, resource, sys
from kairos.store.base import StoreError
from kairos.store.sqlite import SqliteStore
store, run = SqliteStore(pathlib.Path(sys.argv[1])), asyncio.new_event_loop().run_until_complete
run(store.open())
"""


@contextlib.contextmanager
def child(directory, program):
    command = [sys.executable, "-uc", PRELUDE + program, directory.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        try:
            yield it
        finally:
            it.kill()


@pytest.fixture
async def database(directory):
    store = await directory.leader()
    await store.commit(RECORDS)
    await store.close()
    return directory.path / "state.db"


async def test_a_second_process_is_refused_until_the_first_dies(directory):
    with child(directory, "print('open'); input()") as first:
        assert first.stdout.readline() == "open\n"
        with pytest.raises(StoreUnusable, match=f"Another .* {re.escape(str(directory.path))}"):
            await directory.leader()
    assert await (await directory.leader()).load() == {}


async def test_a_kill_keeps_what_was_acknowledged_and_no_part_of_a_commit(directory):
    program = """
for turn in itertools.count():
    run(store.commit({str(key): b"%d" % turn for key in range(10_000)}))
    print(turn)
"""
    with child(directory, program) as writer:
        acknowledged = [int(writer.stdout.readline()) for _ in range(3)][-1]
    records = await (await directory.leader()).load()
    (turn,) = set(records.values())
    assert len(records) == 10_000
    assert int(turn) >= acknowledged


@pytest.mark.parametrize("size", [10, 5000])
async def test_a_full_disk_fails_the_commit_and_nothing_else(directory, size):
    program = f"""
_, unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, unlimited))
try:
    for turn in itertools.count():
        run(store.commit({{f"{{turn}}/{{key}}": bytes(100) for key in range({size})}}))
except StoreError as error:
    print(turn, error, len(run(store.load())), sep="\\n")
resource.setrlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))
run(store.commit({{"after": b"space came back"}}))
os._exit(0)
"""
    with child(directory, program) as writer:
        turns, message, loaded = writer.stdout.read().splitlines()
    assert str(directory.path) in message and "full" in message
    expected = {f"{turn}/{key}": bytes(100) for turn in range(int(turns)) for key in range(size)}
    assert int(loaded) == len(expected) > 0
    assert await (await directory.leader()).load() == expected | {"after": b"space came back"}


DAMAGE = {
    "emptied": lambda data: b"",
    "one byte left": lambda data: data[:1],
    "header only": lambda data: data[:100],
    "first page only": lambda data: data[:4096],
    "last page gone": lambda data: data[:-4096],
    "last bytes gone": lambda data: data[:-50],
    "overwritten": lambda data: noise(len(data)),
    "zeroed": lambda data: bytes(len(data)),
    "a page zeroed": lambda data: data[:40960] + bytes(4096) + data[45056:],
    "a value changed": lambda data: data.replace(b"value of 250", b"value of 251"),
    "a key changed": lambda data: data.replace(b"job/250", b"j\xffb/250"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
async def test_damage_is_reported_and_left_as_found(directory, database, damage):
    damaged = damage(database.read_bytes())
    database.write_bytes(damaged)
    with pytest.raises(StoreUnusable, match=r"is corrupt.*kairos state restore"):
        await (await directory.leader()).load()
    await directory.close()
    assert database.read_bytes() == damaged


@pytest.mark.parametrize("lose", [os.unlink, lambda file: os.truncate(file, 0)])
async def test_a_log_without_its_database_is_kept(directory, lose):
    with child(directory, "run(store.commit({'a': b'1'})); os._exit(0)") as writer:
        assert writer.wait() == 0
    log = (directory.path / "state.db-wal").read_bytes()
    lose(directory.path / "state.db")
    with pytest.raises(StoreUnusable, match="is corrupt"):
        await directory.leader()
    assert (directory.path / "state.db-wal").read_bytes() == log


async def test_a_newer_format_is_refused_untouched(directory, database):
    with contextlib.closing(sqlite3.connect(database)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (FORMAT,)
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    before = database.read_bytes()
    with pytest.raises(StoreUnusable, match=f"has format {FORMAT + 1}"):
        await directory.leader()
    assert database.read_bytes() == before


@pytest.mark.parametrize("made_by_hand", [False, True])
async def test_only_the_owner_can_read_the_state(directory, made_by_hand):
    if made_by_hand:
        directory.path.mkdir()
        directory.path.chmod(0o755)
    await (await directory.leader()).commit({"a": b"secret"})
    paths = [directory.path, *directory.path.iterdir()]
    assert len(paths) == 5
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


async def test_a_directory_with_other_files_keeps_its_mode(directory):
    directory.path.mkdir()
    directory.path.chmod(0o755)
    (directory.path / "other").touch()
    await directory.leader()
    assert directory.path.stat().st_mode & 0o777 == 0o755


async def test_a_file_in_place_of_the_directory_is_named(directory):
    directory.path.touch()
    with pytest.raises(StoreUnusable, match=re.escape(str(directory.path))):
        await directory.leader()


async def test_an_empty_commit_reaches_the_disk(directory):
    store = await directory.leader()
    log = directory.path / "state.db-wal"
    await store.commit({})
    before = log.stat().st_size
    await store.commit({})
    assert log.stat().st_size > before


async def test_churn_does_not_grow_the_files(directory):
    store, value = await directory.leader(), noise(400)
    for start in range(0, 100_000, 500):  # 40 MB pass through, and 0.8 MB stay.
        serials = range(start, start + 500)
        await store.commit(
            {f"run/{serial:012}": value for serial in serials}
            | {f"run/{serial - 2000:012}": None for serial in serials}
        )
    assert sum(path.stat().st_size for path in directory.path.iterdir()) < 8_000_000


@pytest.fixture
def limit_variables(monkeypatch):
    def limit(count):
        def connect(*arguments, real=sqlite3.connect, **options):
            db = real(*arguments, **options)
            db.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, count)
            return db

        monkeypatch.setattr(sqlite3, "connect", connect)

    return limit


@pytest.mark.parametrize("count", [256, 257, 333, 334, 5000])
async def test_any_commit_works_with_the_999_variables_of_older_sqlites(
    directory, limit_variables, count
):
    limit_variables(999)
    records = {str(number): b"%d" % number for number in range(count)}
    store = await directory.leader()
    await store.commit(records)
    assert await store.load() == records


async def test_a_refused_statement_is_not_called_corruption(directory, database, monkeypatch):
    monkeypatch.setattr("kairos.store.sqlite.SETUP", "A STATEMENT FROM THE FUTURE")
    with pytest.raises(StoreUnusable, match=r"refused to open .*syntax error") as refusal:
        await directory.leader()
    assert not re.search("corrupt:|backup", str(refusal.value))


async def test_too_old_an_sqlite_is_refused_before_anything_is_made(directory, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.22.0")
    with pytest.raises(StoreUnusable, match=r"uses SQLite 3\.22\.0, and Kairos needs 3\.24"):
        await directory.leader()
    assert not directory.path.exists()
