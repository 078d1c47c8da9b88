"""What schedules do when the system clock is set back.

After a small step they wait for it to catch up, so that no slot runs twice. A step of hours means
that the clock was wrong, and waiting would silence every schedule for that long. So then they
follow the clock. Three hours is where cron draws the same line.
"""

from kairos.core.ports.notices import NoticeKind
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.time.durations import format_duration
from kairos.model.time.times import format_time

from . import schedules
from .alerts import Watches
from .slots import LARGE_STEP


def on_start(s: State) -> None:
    """A slot in the future shows a step back too, where no reading of the clock was stored."""
    latest = max((job.status.last_slot for job in s.jobs.values()), default=0)
    on_step_back(s, latest - s.now)
    s.of(Watches).shift(0)  # Or no slot would be watched until the clock had caught up.


def on_step_back(s: State, by: int) -> None:
    if by <= LARGE_STEP:
        return
    for job in s.jobs.values():
        _forget_the_future(s, job)
        if _rewind(s, job) and job.enabled and job.status.next_slot:
            detail = (
                f"The system clock went back by {format_duration(by // 1000 * 1000)}. Its schedule "
                f"follows the clock, and is next due at {format_time(job.status.next_slot)}."
            )
            s.tell(NoticeKind.CLOCK_STEPPED, job, detail)


def _forget_the_future(s: State, job: Job) -> None:
    """The later of the last success and the last error must stay the later."""
    status = job.status
    if status.last_slot > s.now:
        s.jobs.edit(job).last_slot = s.now
    if max(status.last_success, status.last_error) > s.now:
        succeeded = status.last_success > status.last_error
        s.jobs.edit(job).last_success = min(status.last_success, s.now - (not succeeded))
        status.last_error = min(status.last_error, s.now - succeeded)


def _rewind(s: State, job: Job) -> bool:
    status, schedule = job.status, job.spec.schedule
    if schedule is None or status.next_slot is None or status.used_up:
        return False
    anchor = min(status.anchor, s.now)
    slot = schedule.after(s.now, anchor)
    if slot is None or slot >= status.next_slot:
        return False
    s.jobs.edit(job).next_slot, status.anchor = slot, anchor
    schedules.prepare(s, job)
    return True
