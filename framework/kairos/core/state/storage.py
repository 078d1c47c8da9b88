"""Turns records into keys and bytes, and notes which of them a step has changed."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from msgspec.msgpack import Decoder, Encoder

from kairos.model.records import Record

from .parts import PARTS, Stored

encode = Encoder().encode


def record_classes() -> list[type[Record]]:
    return [kind for part in PARTS for kind in part.stores]


def key_of(record: Record) -> str:
    return f"{record.prefix}/{record.identity}"


def decode(key: str, value: bytes) -> Record:
    return _decoder(key.partition("/")[0]).decode(value)


def decode_all(stored: Mapping[str, bytes]) -> Stored:
    by_prefix: dict[str, list[bytes]] = defaultdict(list)
    for key, value in stored.items():
        by_prefix[key.partition("/")[0]].append(value)
    records: dict[type[Record], list[Record]] = defaultdict(list)
    for prefix, values in by_prefix.items():
        rows = list(map(_decoder(prefix).decode, values))
        records[type(rows[0])] = rows
    return records


@cache
def _decoder(prefix: str) -> Decoder[Record]:
    return Decoder({kind.prefix: kind for kind in record_classes()}[prefix])


class Journal:
    """Only the owners of tables write here."""

    def __init__(self) -> None:
        self.writable = False  # Only while the core decides, so that no query can change anything.
        self._changed: dict[int, tuple[Record, bool]] = {}
        self._overtaken: dict[int, Record] = {}

    def save(self, record: Record) -> None:
        assert self.writable, "a query tried to change the state"
        self._changed[id(record)] = record, True

    def erase(self, record: Record) -> None:
        assert self.writable, "a query tried to change the state"
        if id(record) in self._changed:
            self._overtaken[id(record)] = record
        self._changed[id(record)] = record, False

    def take(self) -> dict[str, bytes | None]:
        """A record that takes another's key is touched after it, and so has the last word."""
        changed, self._changed = self._changed, {}
        changes = {key_of(row): encode(row) if kept else None for row, kept in changed.values()}
        if len(changes) < len(changed):
            last = {key_of(row): row for row, _ in changed.values()}
            self._overtaken |= {
                id(row): row for row, _ in changed.values() if last[key_of(row)] is not row
            }
        return changes

    def take_overtaken(self) -> list[Record]:
        """Follows `take`."""
        overtaken, self._overtaken = self._overtaken, {}
        return list(overtaken.values())
