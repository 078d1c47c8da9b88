"""Keeps one job that trips a bug from stopping the rest.

An exception costs a reload from the store, after which the same decision would raise again. So a
job that is blamed twice is set aside: its tasks go on, and nothing is decided about it. Its status
updates go unacknowledged, so Mesos keeps them for when it is taken up again. None of this is
stored, because the next process may be a Kairos without the bug.
"""

from kairos.core.ports.notices import NoticeKind
from kairos.core.runs import reconciliation
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State


def reason(error: BaseException) -> str:
    """Without the error's text, which may quote the job's credentials."""
    return (
        f"Kairos hit a bug ({type(error).__name__}) twice while deciding about this job, and has "
        "set it aside. Its tasks go on, and the log has the details. To try again, enable it, "
        "submit it or restart Kairos."
    )


def announce(s: State, name: str) -> None:
    if job := s.jobs.get(name):
        s.tell(NoticeKind.SET_ASIDE, job, s.jobs.aside[name])


def lift(s: State, job: Job) -> None:
    if s.jobs.aside.pop(job.name, None):
        for run in job.runs.values():
            s.runs.set_timer(run, run.timer, run.timer_at)
        reconciliation.begin_round(s)
