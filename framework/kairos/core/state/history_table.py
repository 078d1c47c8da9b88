"""The ended runs, up to a number for each job and a number in all."""

from collections import OrderedDict
from collections.abc import Mapping
from typing import TYPE_CHECKING

from kairos.model.records import Record
from kairos.model.run import Outcome, Phase, Run

from .indexes import file_under, unfile
from .job_table import Job
from .parts import Part, Stored

if TYPE_CHECKING:
    from .tables import State

# A run that awaits its report is kept beside the history's limits, since its children depend on
# it. This bounds what a job that never reports can pile up.
MAX_UNREPORTED = 10_000
MAX_TAILS = 5_000
# Successes push out a failure only while failures fill more than this part of either limit.
_FAILURES_SHARE = 5
_BAD = frozenset({Outcome.FAILED, Outcome.LOST, Outcome.UNSATISFIABLE})


class StderrTail(Record):
    """The end of what a failed run wrote to standard error, for when its sandbox has gone."""

    prefix = "stderr"

    serial: int  # Of the run.
    data: bytes

    @property
    def identity(self) -> str:
        return f"{self.serial:012}"


class History(Part, Mapping[int, Run], abstract=True):
    """By serial, in the order in which they would be forgotten."""

    def __init__(self, s: "State") -> None:
        super().__init__(s)
        self.unreported: dict[str, dict[str, Run]] = {}  # By job and id.
        self.tails: OrderedDict[int, StderrTail] = OrderedDict()  # By the run's serial.


class HistoryTable(OrderedDict[int, Run], History):
    stores = (StderrTail,)

    def __init__(self, s: "State") -> None:
        History.__init__(self, s)
        self._awaited = 0  # How many are unreported, of all jobs.
        self._bad = 0

    def restore(self, stored: Stored) -> None:
        self.tails.update(sorted((tail.serial, tail) for tail in stored[StderrTail]))

    def keep_stderr(self, serial: int, data: bytes) -> None:
        if serial in self and serial not in self.tails:
            self.tails[serial] = tail = StderrTail(serial, data)
            self._s.journal.save(tail)
            if len(self.tails) > MAX_TAILS:
                self._s.journal.erase(self.tails.popitem(last=False)[1])

    def forget(self, job: Job) -> None:
        for run in list(job.history):
            self._drop(job, run)

    def edit(self, run: Run) -> Run:
        self._s.journal.save(run)
        return run

    def record(self, job: Job, run: Run, outcome: Outcome, message: str) -> None:
        """Writes down a run that never entered the table of runs."""
        run.phase, run.outcome, run.message, run.ended = Phase.ENDED, outcome, message, self._s.now
        self.file(job, self.edit(run))

    def resolve(self, job: Job, run: Run, outcome: Outcome) -> None:
        """Gives an unreported run its outcome."""
        self._stop_awaiting(job, run)
        self.edit(run).outcome = outcome
        self._bad += outcome in _BAD
        self._trim(job)

    def file(self, job: Job, run: Run) -> None:
        job.history.append(run)
        self[run.serial] = run
        self._bad += run.outcome in _BAD
        if run.outcome is Outcome.UNREPORTED:
            file_under(self.unreported, job.name, run.id, run)
            self._awaited += 1
        self._trim(job)

    def _trim(self, job: Job) -> None:
        settings, awaited = self._s.settings, self.unreported.get(job.spec.name, {})
        if len(awaited) > MAX_UNREPORTED:
            self._drop(job, next(iter(awaited.values())))
        if len(job.history) - len(awaited) > settings.history_per_job:
            self._drop(job, _least_missed(job, settings.history_per_job // _FAILURES_SHARE))
        while len(self) - self._awaited > settings.history_total:
            oldest = next(iter(self.values()))
            rare = oldest.outcome in _BAD and self._bad <= settings.history_total // _FAILURES_SHARE
            if rare or oldest.outcome is Outcome.UNREPORTED:
                self.move_to_end(oldest.serial)
            else:
                self._drop(self._s.jobs[oldest.job], oldest)

    def _drop(self, job: Job, run: Run) -> None:
        self._stop_awaiting(job, run)
        job.history.remove(run)
        del self[run.serial]
        self._bad -= run.outcome in _BAD
        self._s.journal.erase(run)
        if tail := self.tails.pop(run.serial, None):
            self._s.journal.erase(tail)

    def _stop_awaiting(self, job: Job, run: Run) -> None:
        if run.outcome is Outcome.UNREPORTED:
            unfile(self.unreported, job.name, run.id)
            self._awaited -= 1


def _least_missed(job: Job, share: int) -> Run:
    """The oldest run, but for the failures before it, as long as those are within their share."""
    failures: list[Run] = []
    for run in job.history:
        if run.outcome in _BAD:
            failures.append(run)
            if len(failures) > share:
                break
        elif run.outcome is not Outcome.UNREPORTED:
            return run
    return failures[0]
