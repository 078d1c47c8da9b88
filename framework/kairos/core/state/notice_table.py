"""Notices that some channel has yet to send, so that a crash does not lose them."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Set
from operator import attrgetter
from typing import TYPE_CHECKING

from kairos.core.ports.notices import Notice, NoticeKind
from kairos.model.job_status import JobStatus
from kairos.model.jobs.spec import Spec
from kairos.model.records import Record

from .parts import Part, Stored

if TYPE_CHECKING:
    from .tables import State

MAX_BYTES = 32 * 1024 * 1024  # Beyond this the oldest are sent only if the process lives to.
_OVERHEAD = 300


class StoredNotice(Record):
    prefix = "notice"

    serial: int
    kind: NoticeKind
    job: bytes  # The `kairos.v1.Job` message, since the job may be deleted before this is sent.
    status: JobStatus
    time: int
    detail: str = ""
    task_id: str = ""
    sent: tuple[str, ...] = ()  # The channels that are done with it.

    @property
    def identity(self) -> str:
        return f"{self.serial:012}"

    @property
    def size(self) -> int:
        return len(self.job) + len(self.detail) + len(self.status.last_message) + _OVERHEAD


class NoticeTable(Part):
    stores = (StoredNotice,)

    def __init__(self, s: "State") -> None:
        super().__init__(s)
        self.rows: OrderedDict[int, StoredNotice] = OrderedDict()
        self._size = 0
        self._last_loaded = 0

    def restore(self, stored: Stored) -> None:
        for row in sorted(stored[StoredNotice], key=attrgetter("serial")):
            self.rows[row.serial], self._last_loaded = row, row.serial
            self._size += row.size
            if not self._s.settings.notifies:  # The last channel has been turned off.
                self._drop(row)

    def add(self, notice: Notice) -> None:
        s = self._s
        s.out.notices.append(notice)
        if s.settings.notifies:
            notice.serial = s.next_serial()
            self.rows[notice.serial] = row = StoredNotice(
                *(notice.serial, notice.kind, notice.spec.encoded, notice.status),
                *(notice.time, notice.detail, notice.task_id),
            )
            s.journal.save(row)
            self._size += row.size
            while self._size > MAX_BYTES:
                self._drop(next(iter(self.rows.values())))

    def left_over(self, channel: str) -> Iterator[Notice]:
        """From before this start. Later ones come in the output, once they have been stored."""
        for row in self.rows.values():
            if row.serial <= self._last_loaded and channel not in row.sent:
                spec = Spec(row.job)
                yield Notice(
                    row.kind, spec, row.status, row.time, row.detail, row.task_id, row.serial
                )

    def settle(self, channel: str, serials: Iterable[int], channels: Set[str]) -> None:
        for row in filter(None, map(self.rows.get, serials)):
            row.sent = (*row.sent, channel)
            if channels <= set(row.sent):
                self._drop(row)
            else:
                self._s.journal.save(row)

    def _drop(self, row: StoredNotice) -> None:
        del self.rows[row.serial]
        self._size -= row.size
        self._s.journal.erase(row)
