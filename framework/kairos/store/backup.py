"""Moves everything in a store to one file, and from there into a store of either kind."""

import asyncio
import hashlib
import re
from pathlib import Path

import msgspec

from kairos.store.base import Store, StoreError, StoreUnusable, require_known_format
from kairos.store.blocks import pack, replay
from kairos.store.files import drafting

# The header line, a MessagePack array of blocks, then the SHA-256 of both.
HEADER = re.compile(rb"kairos-backup (\d{1,9})\n")
DIGEST_SIZE = 32
LEAD_SECONDS = 30


async def backup(store: Store, file: Path) -> dict[str, bytes]:
    """Opens and closes `store`, which a scheduler may be using. Returns the records."""
    try:
        await store.open(read_only=True)
        records = await store.load()
    finally:
        await store.close()
    await asyncio.to_thread(_write, file, records, store.format)
    return records


async def restore(store: Store, file: Path, *, overwrite: bool) -> dict[str, bytes]:
    """Opens and closes `store`, and fills it in one commit. Returns the records.

    The store gets the backup's format, so the Kairos that made the backup can run on it again.
    """
    records, found = await asyncio.to_thread(_read, file)
    try:
        await store.open()
        await lead_unopposed(store)
        present = dict.fromkeys(await store.load())
        if present and not overwrite:
            raise StoreUnusable(
                f"The store already holds {len(present)} records. Give --overwrite to replace them."
            )
        await store.commit(present | records, format=found)
    finally:
        await store.close()
    return records


async def lead_unopposed(store: Store) -> None:
    leading = asyncio.create_task(store.lead())
    try:
        async with asyncio.timeout(LEAD_SECONDS):
            while not leading.done():
                if leader := store.leader():
                    raise StoreUnusable(
                        f"The scheduler at {leader} is using this state. Stop it and its standbys "
                        "first. One that was killed counts until its ZooKeeper session times out."
                    )
                await asyncio.wait([leading], timeout=0.05)
        leading.result()
    except TimeoutError:
        why = "another process is writing to it" if store.connected else "it cannot be reached"
        raise StoreError(f"Gave up on the store after {LEAD_SECONDS} s: {why}.") from None
    finally:
        leading.cancel()


def _write(file: Path, records: dict[str, bytes], format: int) -> None:
    content = b"kairos-backup %d\n" % format + msgspec.msgpack.encode(pack(records)[0])
    try:
        # Renaming over the live database, a device or any other file would destroy it.
        if file.exists() and not (file.is_file() and _is_backup(file)):
            raise StoreUnusable(f"{file} exists and is not a Kairos backup. Choose another name.")
        with drafting(file.resolve()) as draft:
            draft.write_bytes(content + hashlib.sha256(content).digest())
    except OSError as error:
        raise StoreError(f"Cannot write {file}: {error.strerror}.") from error


def _is_backup(file: Path) -> bool:
    with file.open("rb") as stream:
        return HEADER.match(stream.readline(64)) is not None


def _read(file: Path) -> tuple[dict[str, bytes], int]:
    try:
        with file.open("rb") as stream:
            line = stream.readline(64)
            if not (header := HEADER.match(line)):
                raise StoreUnusable(f"{file} was not written by `kairos state backup`.")
            require_known_format(int(header[1]), str(file))
            rest = stream.read()
    except OSError as error:
        raise StoreUnusable(f"Cannot read {file}: {error.strerror}.") from error
    body, digest = rest[:-DIGEST_SIZE], rest[-DIGEST_SIZE:]
    if hashlib.sha256(line + body).digest() != digest:
        raise StoreUnusable(f"{file} is damaged or incomplete. Nothing was restored.")
    return replay(msgspec.msgpack.decode(body, type=list[bytes])), int(header[1])
