"""Keeps deleted jobs for a while, so that they can be brought back."""

from functools import lru_cache
from itertools import islice
from operator import attrgetter

from kairos.core.state.job_table import Job
from kairos.core.state.parts import Stored, Table
from kairos.core.state.tables import State, View
from kairos.core.state.timers import Alarm
from kairos.model.jobs.spec import Counters, Spec
from kairos.model.records import Record, Version
from kairos.model.time.durations import DAY

KEPT_FOR = 30 * DAY
KEPT_BYTES = 64 * 1024 * 1024
_OVERHEAD = 300  # Bytes of memory for a version, besides its own.
_FORGOTTEN_AT_ONCE = 2_000

_spec = lru_cache(maxsize=64)(Spec)  # A listing asks once for each of a job's runs.


class DeletedJob(Record):
    prefix = "deleted"

    name: str
    team: str
    time: int
    versions: list[Version]  # Oldest first.
    counters: Counters
    disabled: bool = False
    by: str = ""
    anchor: int = 0  # As in its status.

    @property
    def identity(self) -> str:
        return self.name

    @property
    def spec(self) -> Spec:
        return _spec(self.versions[-1].encoded)

    @property
    def size(self) -> int:
        return sum(len(version.encoded) + _OVERHEAD for version in self.versions)


class DeletedJobs(Table[DeletedJob]):
    """Oldest first. A row stays, unused, while a new job has its name."""

    stores = (DeletedJob,)

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self._size = 0

    def restore(self, stored: Stored) -> None:
        self.rows = {row.name: row for row in sorted(stored[DeletedJob], key=attrgetter("time"))}
        self._size = sum(row.size for row in self.rows.values())
        self._arm()

    def forget(self, job: Job) -> None:
        counters = Counters(*attrgetter(*Counters._fields)(job.status))
        self.drop(job.name)
        row = DeletedJob(
            job.name, job.spec.team, self._s.now, list(job.versions), counters, not job.enabled
        )
        row.anchor = job.status.anchor
        self._size += self.put(row).size
        if len(self.rows) == 1 or self._size > KEPT_BYTES:
            self._arm()

    def drop(self, identity: str) -> None:
        if row := self.rows.get(identity):
            self._size -= row.size
            super().drop(identity)

    def trim(self) -> None:
        for row in list(islice(self.rows.values(), _FORGOTTEN_AT_ONCE)):
            if row.time + KEPT_FOR > self._s.now and self._size <= KEPT_BYTES:
                break
            self.drop(row.name)
        self._arm()

    def _arm(self) -> None:
        if self._size > KEPT_BYTES:
            _trim.set(self._s, self._s.now)
        elif self.rows:
            _trim.set(self._s, next(iter(self.rows.values())).time + KEPT_FOR)


@Alarm
def _trim(s: State, _: str) -> None:
    s.of(DeletedJobs).trim()


def deleted(s: View, name: str) -> DeletedJob | None:
    return None if name in s.jobs else s.of(DeletedJobs).rows.get(name)


def team_of(s: View, name: str) -> str:
    """Of the job that has this name, or had it last. A forgotten job counts as having none."""
    if job := s.jobs.get(name):
        return job.spec.team
    gone = s.of(DeletedJobs).rows.get(name)
    return gone.team if gone else ""
