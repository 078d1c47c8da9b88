"""Commands that start and stop runs, and give their results."""

from collections.abc import Iterable, Mapping
from itertools import islice

from kairos.core.runs import admission, task_ids
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State, View
from kairos.core.triggers import backfills, requests
from kairos.model.pipeline_records import Backfill
from kairos.model.run import PLACED, WAITING, Outcome, Phase, Run, Stop

from .command import Command, JobCommand

_ON_REQUEST = "It was cancelled on request."


class RunJob(JobCommand[Run], frozen=True):
    arguments: str | None = None
    key: str = ""  # A repeat with the same key gives the same run.
    slot: str = ""
    params: Mapping[str, str] = {}
    alone: bool = False

    def apply(self, s: State) -> Run:
        request = requests.Request(self.arguments, self.slot, self.params, self.alone)
        return requests.run_now(s, self.name, request, self.key)


class StartBackfill(JobCommand[Backfill], frozen=True):
    first: str
    last: str
    parallel: int = 1
    everything: bool = False

    def plan(self, s: View) -> Backfill:
        job = s.jobs.named(self.name)
        requests.require_runnable(s, job)
        return backfills.plan(s, job, self.first, self.last, self.parallel, self.everything)

    def apply(self, s: State) -> Backfill:
        return backfills.start(s, self.plan(s))


class CancelBackfill(JobCommand[Backfill], frozen=True):
    def apply(self, s: State) -> Backfill:
        return backfills.cancel(s, s.jobs.named(self.name))


class Kill(JobCommand[list[Run]], frozen=True):
    """A service's or system job's tasks are replaced. To stop one for good, disable it."""

    waiting_too: bool = False
    run_id: str = ""  # Or else all of the job's.

    def apply(self, s: State) -> list[Run]:
        job = s.jobs.named(self.name)
        waiting_too = self.waiting_too and not job.spec.type.kept_alive
        victims = [
            run
            for run in job.runs.values()
            if (waiting_too or run.phase in PLACED) and self.run_id in ("", run.id)
        ]
        for run in victims:
            admission.withdraw(s, run, Stop.USER, _ON_REQUEST)
        return victims


class WithdrawWaiting(JobCommand[list[Run]], frozen=True):
    """A part of a `Kill` that is too large for one step. It takes the newest."""

    most: int

    def apply(self, s: State) -> list[Run]:
        job = s.jobs.named(self.name)
        runs = () if job.spec.type.kept_alive else reversed(job.runs.values())
        victims = list(islice((run for run in runs if run.phase in WAITING), self.most))
        for run in victims:
            s.runs.end(run, Outcome.CANCELLED, _ON_REQUEST)
        return victims


class ClearQueue(Command[None], frozen=True):
    """Withdraws every batch run that is ready and waiting for an agent."""

    def apply(self, s: State) -> None:
        for run in list(s.runs.values()):
            ready = run.phase in WAITING and run.phase is not Phase.DELAYED
            if ready and not s.jobs[run.job].spec.type.kept_alive:
                s.runs.end(run, Outcome.CANCELLED, "The queue was emptied on request.")


class MarkSuccess(JobCommand[Job], frozen=True):
    slot: str = ""

    def apply(self, s: State) -> Job:
        requests.mark_success(s, self.name, self.slot)
        return s.jobs[self.name]


class Report(Command[None], frozen=True):
    run_id: str
    status: int

    def jobs(self, s: View) -> Iterable[str]:
        return (task_ids.job_name(self.run_id),)

    def apply(self, s: State) -> None:
        requests.report(s, self.run_id, self.status)


class AddProgress(JobCommand[None], frozen=True):
    run_id: str
    elements: int

    def apply(self, s: State) -> None:
        requests.add_progress(s, self.name, self.run_id, self.elements)
