"""The one record about Kairos itself, and the serial numbers that it gives out."""

from typing import TYPE_CHECKING

from kairos.model.records import Record

from .parts import Part, Stored

if TYPE_CHECKING:
    from .tables import State

_SERIAL_BLOCK = 10_000  # Serials are reserved in blocks, to spare a write for each.


class Framework(Record):
    prefix = "framework"

    id: str = ""
    master_id: str = ""  # Of the master that we last subscribed to.
    serial_limit: int = 0  # No serial at or above this has been used.
    revived: int = 0  # When the master last took a REVIVE.
    reviving: bool = False  # One may have been sent since.
    clock: int = 0  # A recent reading, to show a clock that steps back while Kairos is stopped.
    taken_over: int = 0  # When Chronos's state was imported.
    not_imported: dict[str, str] | None = None  # Its jobs that could not be read, and why.
    adopting: bool = False  # Chronos's tasks have yet to be listed, so no job may start.

    @property
    def identity(self) -> str:
        return ""


class FrameworkTable(Part):
    stores = (Framework,)

    def __init__(self, s: "State") -> None:
        super().__init__(s)
        self.record = Framework()
        self.serial = 1  # The last that was given out.

    def restore(self, stored: Stored) -> None:
        for record in stored[Framework]:
            self.record, self.serial = record, record.serial_limit
            # If the clock has gone back, all is restored as of that reading, and then shifted.
            self._s.now = max(self._s.now, record.clock)

    def shift(self, by: int) -> None:
        self.edit().clock = self._s.now

    def edit(self) -> Framework:
        self._s.journal.save(self.record)
        return self.record

    def next_serial(self) -> int:
        self.serial += 1
        if self.serial >= self.record.serial_limit:
            self.edit().serial_limit = self.serial + _SERIAL_BLOCK
        return self.serial
