"""Commands that replace a job's tasks, or change their number."""

from kairos.core.jobs import versions
from kairos.core.services import rollouts
from kairos.core.services.desired import Rollout
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State

from .command import JobCommand


class Restart(JobCommand[Rollout], frozen=True):
    reschedule: bool = False
    size: str = "1"
    wait: int = 0
    timeout: int = rollouts.DEFAULT_TIMEOUT

    def apply(self, s: State) -> Rollout:
        return rollouts.restart(
            s,
            s.jobs.named(self.name),
            reschedule=self.reschedule,
            size=self.size,
            wait=self.wait,
            timeout=self.timeout,
        )


class CancelRollout(JobCommand[Rollout], frozen=True):
    def apply(self, s: State) -> Rollout:
        return rollouts.cancel(s, s.jobs.named(self.name))


class Scale(JobCommand[Job], frozen=True):
    instances: int

    def apply(self, s: State) -> Job:
        job = s.jobs.named(self.name)
        versions.scale(s, job, self.instances)
        return job
