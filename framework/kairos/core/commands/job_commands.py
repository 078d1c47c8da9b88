"""Commands that create, change and delete jobs."""

from collections.abc import Sequence
from typing import NamedTuple

from kairos.core.jobs import submission, takeover, versions
from kairos.core.jobs.submission import Plan
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.core.teams import ownership
from kairos.model.jobs.spec import Submission

from .command import Command, JobCommand


class Submit(Command[list[Plan]], frozen=True):
    submissions: Sequence[Submission]
    as_chronos: bool = False
    prune: bool = False
    dry_run: bool = False
    team: str = ""  # That of all the jobs.
    revert_to: int = 0  # The version that is submitted again.

    def apply(self, s: State) -> list[Plan]:
        doomed = ownership.settle(s, self.caller, self.submissions, self.team, prune=self.prune)
        return submission.submit(
            s,
            self.submissions,
            as_chronos=self.as_chronos,
            doomed=doomed,
            dry_run=self.dry_run,
            admin=self.caller.admin,
            reverted=bool(self.revert_to),
        )


class Deletion(NamedTuple):
    stopped: int  # Runs that had not ended.
    blocked: list[str]  # Its children, which wait until it exists again.


class Delete(JobCommand[Deletion], frozen=True):
    if_version: int | None = None
    if_incarnation: int | None = None

    def apply(self, s: State) -> Deletion:
        stopped = len(s.jobs.named(self.name).runs)
        submission.require_current(s, self.name, self.if_version, self.if_incarnation)
        versions.delete(s, [self.name])
        return Deletion(stopped, sorted(s.jobs.children.get(self.name, ())))


class SetDisabled(JobCommand[Job], frozen=True):
    disabled: bool
    if_version: int | None = None
    if_incarnation: int | None = None

    def apply(self, s: State) -> Job:
        job = s.jobs.named(self.name)
        submission.require_current(s, self.name, self.if_version, self.if_incarnation)
        versions.set_disabled(s, job, self.disabled)
        return job


class TakeOver(Command[None], frozen=True):
    framework_id: str
    submissions: Sequence[Submission]
    unread: dict[str, str]  # Chronos's jobs that could not be read, and why.

    def apply(self, s: State) -> None:
        takeover.begin(s, self.framework_id, self.submissions, self.unread)
