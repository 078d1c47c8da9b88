"""Changes as compressed blocks, each small enough to decode without stalling other threads."""

import zlib
from collections.abc import Iterable

import msgspec

from kairos.store.base import Changes

BLOCK_WEIGHT = 1 << 20
# A deletion is small, yet frees a whole record, so every entry weighs about as much as one.
ENTRY_WEIGHT = 256

_decoder = msgspec.msgpack.Decoder(dict[str, bytes | None])


class Damaged(Exception):
    """Stored bytes are not what was written."""


class Packer:
    def __init__(self) -> None:
        self.weight = 0
        self._open: dict[str, bytes | None] = {}
        self._full_at = BLOCK_WEIGHT

    def add(self, changes: Changes) -> list[bytes]:
        """Returns the blocks that this filled."""
        blocks = []
        for key, value in changes.items():
            self._open[key] = value
            self.weight += ENTRY_WEIGHT + len(value or b"")
            if self.weight >= self._full_at:
                blocks += self.flush()
        return blocks

    def flush(self) -> list[bytes]:
        entries, self._open, self._full_at = self._open, {}, self.weight + BLOCK_WEIGHT
        return [zlib.compress(msgspec.msgpack.encode(entries), 1)] if entries else []


def pack(changes: Changes) -> tuple[list[bytes], int]:
    """The blocks, and their weight."""
    packer = Packer()
    return packer.add(changes) + packer.flush(), packer.weight


def unpack(block: bytes) -> dict[str, bytes | None]:
    try:
        return _decoder.decode(zlib.decompress(block))
    except (zlib.error, msgspec.DecodeError) as error:
        raise Damaged("a block fails its checksum") from error


def replay(blocks: Iterable[bytes]) -> dict[str, bytes]:
    """What is left after the blocks, oldest first."""
    records = {}
    for block in blocks:
        for key, value in unpack(block).items():
            if value is not None:
                records[key] = value
            elif key in records:
                del records[key]
    return records
