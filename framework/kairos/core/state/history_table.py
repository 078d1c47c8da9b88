"""The ended runs, up to a number for each job and a number in all."""

from collections import OrderedDict
from collections.abc import Mapping
from typing import TYPE_CHECKING

from kairos.model.run import Outcome, Phase, Run

from .indexes import file_under, unfile
from .job_table import Job
from .parts import Part

if TYPE_CHECKING:
    from .tables import State

# A run that awaits its report is kept beside the history's limits, since its children depend on
# it. This bounds what a job that never reports can pile up.
MAX_UNREPORTED = 10_000


class History(Part, Mapping[int, Run], abstract=True):
    """By serial, oldest end first."""

    def __init__(self, s: "State") -> None:
        super().__init__(s)
        self.unreported: dict[str, dict[str, Run]] = {}  # By job and id.


class HistoryTable(OrderedDict[int, Run], History):
    def __init__(self, s: "State") -> None:
        History.__init__(self, s)
        self._awaited = 0  # How many are unreported, of all jobs.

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
        self._trim(job)

    def file(self, job: Job, run: Run) -> None:
        job.history.append(run)
        self[run.serial] = run
        if run.outcome is Outcome.UNREPORTED:
            file_under(self.unreported, job.name, run.id, run)
            self._awaited += 1
        self._trim(job)

    def _trim(self, job: Job) -> None:
        settings, awaited = self._s.settings, self.unreported.get(job.spec.name, {})
        if len(awaited) > MAX_UNREPORTED:
            self._drop(job, next(iter(awaited.values())))
        if len(job.history) - len(awaited) > settings.history_per_job:
            self._drop(job, next(run for run in job.history if run.id not in awaited))
        while len(self) - self._awaited > settings.history_total:
            oldest = next(iter(self.values()))
            if oldest.outcome is Outcome.UNREPORTED:
                self.move_to_end(oldest.serial)
            else:
                self._drop(self._s.jobs[oldest.job], oldest)

    def _drop(self, job: Job, run: Run) -> None:
        self._stop_awaiting(job, run)
        job.history.remove(run)
        del self[run.serial]
        self._s.journal.erase(run)

    def _stop_awaiting(self, job: Job, run: Run) -> None:
        if run.outcome is Outcome.UNREPORTED:
            unfile(self.unreported, job.name, run.id)
            self._awaited -= 1
