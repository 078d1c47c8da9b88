"""Finds the run that is one instance of a job."""

from kairos.core.state.indexes import file_under, unfile
from kairos.core.state.job_table import Job
from kairos.core.state.parts import RunIndex
from kairos.core.state.tables import State, View
from kairos.model.run import PLACED, WAITING, Run


class Instances(RunIndex):
    """Of services and system jobs only. A batch job is asked only during a restart."""

    phases = WAITING | PLACED

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.by_job: dict[str, dict[str, Run]] = {}

    def entered(self, job: Job, run: Run) -> None:
        if job.spec.type.kept_alive:
            assert run.instance not in self.by_job.get(run.job, ()), f"{run.id} is a second copy"
            file_under(self.by_job, run.job, run.instance, run)

    def left(self, job: Job, run: Run) -> None:
        if job.spec.type.kept_alive:
            unfile(self.by_job, run.job, run.instance)

    def forget(self, job: Job) -> None:
        self.by_job.pop(job.name, None)


def run_of(s: View, job: Job, instance: str) -> Run | None:
    if job.spec.type.kept_alive:
        return s.of(Instances).by_job.get(job.name, {}).get(instance)
    return next((run for run in job.runs.values() if run.instance == instance), None)
