"""Task ids have Chronos's form, "ct:DUE:ATTEMPT:JOB:REST", and so name their job."""

import re

from kairos.core.state.tables import View
from kairos.model.errors import NotFound
from kairos.model.run import Run

TASK_ID = re.compile(r"ct:(\d{1,15}):(\d{1,9}):([^:]+):?(.*)", re.DOTALL)


def job_name(task_id: str) -> str:
    parts = TASK_ID.fullmatch(task_id)
    return parts[3] if parts else ""


def lookup(s: View, run_id: str) -> Run | None:
    """Live or ended."""
    if run := s.runs.get(run_id):
        return run
    job = s.jobs.get(job_name(run_id))
    return job.find(run_id) if job else None


def find_run(s: View, run_id: str) -> Run:
    if run := lookup(s, run_id):
        return run
    raise NotFound(f"Run '{run_id}' not found")
