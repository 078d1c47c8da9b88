"""The default store: one SQLite database in a directory."""

import asyncio
import fcntl
import os
import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import TypeVar
from zlib import crc32

from kairos.store.base import FORMAT, Changes, StoreError, StoreUnusable, require_known_format
from kairos.store.files import drafting, sync_directory
from kairos.store.worker import Worker

T = TypeVar("T")

DATABASE = "state.db"
LOCK = "state.lock"
APPLICATION_ID = int.from_bytes(b"Kair")
ROWS_PER_STATEMENT = 2048  # At most.
OLDEST_SQLITE = (3, 24)  # The first with ON CONFLICT DO UPDATE.

SCHEMA = f"""
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE records (key TEXT PRIMARY KEY NOT NULL, value BLOB NOT NULL, crc INTEGER NOT NULL);
PRAGMA journal_mode = WAL;
"""

_PADDING = -1  # No checksum is negative.
_OR_UPDATE = "ON CONFLICT (key) DO UPDATE SET value = excluded.value, crc = excluded.crc"
_WRITE_OR_DELETE = "INSERT INTO changes VALUES {}"
# A third quicker than the view below.
_WRITE = f"INSERT INTO records SELECT * FROM (VALUES {{}}) WHERE column3 >= 0 {_OR_UPDATE}"

# Every call into SQLite gives up the GIL and may wait milliseconds to get it back from a busy
# event loop. Through this view, one statement writes, deletes and commits.
SETUP = f"""
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA journal_size_limit = 8388608;
PRAGMA secure_delete = FAST;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -2048;
CREATE TEMP VIEW changes AS SELECT key, value, crc FROM records;
CREATE TEMP TRIGGER apply INSTEAD OF INSERT ON changes WHEN new.crc >= 0 BEGIN
    DELETE FROM records WHERE new.value IS NULL AND key = new.key;
    INSERT INTO records SELECT new.key, new.value, new.crc WHERE new.value IS NOT NULL
        {_OR_UPDATE};
END;
"""


@cache
def _with_rows(statement: str, rows: int) -> str:
    return statement.format(",".join(["(?,?,?)"] * rows))


class SqliteStore:
    connected = True

    def __init__(self, state_dir: Path) -> None:
        self._directory = state_dir.absolute()
        self._file = self._directory / DATABASE
        self._worker = Worker("kairos-sqlite")
        self._held = ExitStack()
        self._connection: sqlite3.Connection | None = None
        self._rows_per_statement = 1
        self.format = FORMAT

    async def open(self, *, read_only: bool = False) -> None:
        try:
            await self._run("open", lambda: self._open(read_only))
        except BaseException:
            await self.close()
            raise

    async def lead(self) -> None:
        """The lock taken by `open` already made this the only writer."""

    async def deposed(self) -> None:
        await asyncio.Event().wait()

    async def resign(self) -> None:
        """Nobody stands by, so the lock is kept until `close`."""

    def leader(self) -> None:
        return None

    async def load(self) -> dict[str, bytes]:
        return await self._run("read", self._load)

    async def commit(self, changes: Changes, *, format: int | None = None) -> None:
        copy = dict(changes)  # The write outlives a cancelled caller.
        await self._run("write", lambda: self._commit(copy, format))

    async def read_chronos(self, *, wait: bool = True) -> None:
        return None

    async def close(self) -> None:
        await self._worker.run(self._close)
        self._worker.stop()

    async def _run(self, verb: str, work: Callable[[], T]) -> T:
        try:
            return await self._worker.run(work)
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self._corrupt(str(error)) from error
            if code == sqlite3.SQLITE_ERROR:  # It did not understand or allow a statement.
                raise StoreUnusable(
                    f"SQLite {sqlite3.sqlite_version} refused to {verb} {self._file}: {error}. "
                    "Nothing was changed. Keep the state, and report this."
                ) from error
            raise (StoreUnusable if verb == "open" else StoreError)(
                f"Cannot {verb} the state in {self._directory}: {error}. Check that it is a "
                "directory this user may write, on a disk that is not full."
            ) from error

    def _corrupt(self, why: str) -> StoreUnusable:
        return StoreUnusable(
            f"{self._file} is corrupt: {why}. Move {self._directory} aside, then bring back a "
            "backup with `kairos state restore`."
        )

    # Everything below runs on the worker.

    @property
    def _db(self) -> sqlite3.Connection:
        if self._connection is None:
            raise StoreError(f"The state in {self._directory} is not open.")
        return self._connection

    def _open(self, read_only: bool) -> None:
        if self._connection is not None:
            return
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise StoreUnusable(
                f"This Python uses SQLite {sqlite3.sqlite_version}, and Kairos needs "
                f"{OLDEST_SQLITE[0]}.{OLDEST_SQLITE[1]} or later. Use a newer SQLite, or keep the "
                "state in ZooKeeper with --zk_hosts."
            )
        if not read_only:
            self._lock()
            if not self._file.exists():
                self._create()
        elif not self._file.exists():
            raise StoreUnusable(f"There is no Kairos state in {self._directory}.")
        self._check()
        if not read_only:
            for file in self._directory.glob(f"{DATABASE}*"):
                file.chmod(0o600)
        self._connection = self._held.enter_context(self._connect("ro" if read_only else "rw"))
        self._db.executescript(SETUP)
        # Before 3.32 a statement takes 999 variables. A power of two, because `_apply` pads to one.
        rows = min(ROWS_PER_STATEMENT, self._db.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // 3)
        self._rows_per_statement = 1 << (rows.bit_length() - 1)

    def _connect(self, mode: str) -> closing[sqlite3.Connection]:
        uri = f"{self._file.as_uri()}?mode={mode}"
        return closing(sqlite3.connect(uri, uri=True, isolation_level=None))

    def _lock(self) -> None:
        self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A directory that others use too, such as /tmp, is not ours to close.
        if self._directory.stat().st_uid == os.geteuid() and not any(self._directory.iterdir()):
            self._directory.chmod(0o700)
        lock = os.open(self._directory / LOCK, os.O_RDWR | os.O_CREAT, 0o600)
        self._held.callback(os.close, lock)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StoreUnusable(
                f"Another Kairos is using {self._directory}. Stop it, or give this one a "
                "different --state_dir."
            ) from None

    def _create(self) -> None:
        """The file appears complete, so an empty or headless one is always damage."""
        if self._file.with_name(f"{DATABASE}-wal").exists():
            raise self._corrupt("it is missing, though its write-ahead log is there")
        with drafting(self._file) as draft, closing(sqlite3.connect(draft)) as db:
            db.executescript(SCHEMA)
        sync_directory(self._directory.parent)

    def _check(self) -> None:
        # SQLite would take an empty file for a new database, and delete the log beside it.
        if self._file.stat().st_size == 0:
            raise self._corrupt("the file is empty")
        # A connection that may write would fold the log into the file as it closed.
        with self._connect("ro") as db:
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise self._corrupt("it is not a Kairos database")
            self._read_format(db)

    def _read_format(self, db: sqlite3.Connection) -> None:
        (found,) = db.execute("PRAGMA user_version").fetchone()
        require_known_format(found, str(self._file))
        self.format = found

    def _load(self) -> dict[str, bytes]:
        """SQLite has no checksums, so each row has one, and the index vouches for their number."""
        records = {}
        with self._db as db:
            db.execute("BEGIN")
            self._read_format(db)  # A reader's leader may have migrated since `open`.
            query = "SELECT CAST(key AS BLOB), value, crc FROM records"
            with closing(db.execute(query)) as rows:
                for key, value, crc in rows:
                    if type(value) is not bytes or crc32(value, crc32(key or b"")) != crc:
                        raise self._corrupt("a record does not match its checksum")
                    records[key.decode()] = value
            if db.execute("SELECT count(*) FROM records").fetchone()[0] != len(records):
                raise self._corrupt("records are missing")
        return records

    def _commit(self, changes: Changes, format: int | None) -> None:
        items, most = list(changes.items()), self._rows_per_statement
        if 0 < len(items) <= most and format is None:
            self._apply(items)
            return
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            for start in range(0, len(items), most):
                self._apply(items[start : start + most])
            # This always rewrites the header, so even an empty commit reaches the disk.
            db.execute(f"PRAGMA user_version = {format or self.format}")
        self.format = format or self.format

    def _apply(self, items: list[tuple[str, bytes | None]]) -> None:
        statement = _WRITE
        cells: list[object] = []
        for key, value in items:
            if value is None:
                cells += (key, None, 0)
                statement = _WRITE_OR_DELETE
            else:  # sqlite3 would look for an adapter for bytes, which takes longer than the copy.
                cells += (key, bytearray(value), crc32(value, crc32(key.encode())))
        # Padded to a power of two, so that two dozen prepared statements serve every size.
        rows = 1 << (len(items) - 1).bit_length()
        self._db.execute(_with_rows(statement, rows), cells + [_PADDING] * (3 * rows - len(cells)))

    def _close(self) -> None:
        self._connection = None
        self._held.close()
