"""The audit trail: who changed what, when and from where."""

from collections import deque
from operator import attrgetter

import msgspec

from kairos.core.state.parts import Part, Stored
from kairos.core.state.tables import State
from kairos.model.records import Record

KEPT_BYTES = 16 * 1024 * 1024
_PAGE_BYTES = 512  # The last page is stored anew with each commit that adds to it.


class Entry(msgspec.Struct, array_like=True, gc=False):
    time: int
    user: str
    address: str
    action: str
    team: str | None  # None for what concerns no team, which only admins may see.
    jobs: list[str]
    detail: str


_encode = msgspec.json.Encoder().encode
_decode_lines = msgspec.json.Decoder(Entry).decode_lines


class Page(Record):
    """Several entries to a record, or each would cost a job's registration a third more rows."""

    prefix = "audit"

    number: int
    lines: bytes = b""  # An entry on each, as JSON.

    @property
    def identity(self) -> str:
        return str(self.number)

    def entries(self) -> list[Entry]:
        return _decode_lines(self.lines)


class Trail(Part):
    stores = (Page,)

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.pages: deque[Page] = deque()  # Oldest first.
        self._size = 0

    def restore(self, stored: Stored) -> None:
        self.pages.extend(sorted(stored[Page], key=attrgetter("number")))
        self._size = sum(len(page.lines) for page in self.pages)

    def add(self, entry: Entry) -> None:
        pages, line = self.pages, _encode(entry) + b"\n"
        last = pages[-1] if pages else None
        if last is None or len(last.lines) >= _PAGE_BYTES:
            pages.append(last := Page(last.number + 1 if last else 1))
        last.lines += line
        self._s.journal.save(last)
        self._size += len(line)
        while self._size > KEPT_BYTES and len(pages) > 1:
            self._size -= len(pages[0].lines)
            self._s.journal.erase(pages.popleft())
