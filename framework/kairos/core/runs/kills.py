"""Killing. Mesos may lose a KILL, so each is repeated until the task is known to have ended."""

from kairos.core.ports.calls import Kill
from kairos.core.state.tables import State
from kairos.core.state.timers import Alarm, doubled
from kairos.model.run import Phase, Run, Stop
from kairos.model.time.durations import duration_or

_FIRST_REPEAT = 2_000
_LONGEST_REPEAT = 30_000
# These bring the task back, so a later wish to be rid of it overrides them.
_COMES_BACK = frozenset({Stop.STUCK, Stop.DRAIN, Stop.RESTART, Stop.RESCHEDULE})


def stop(s: State, run: Run, why: Stop) -> None:
    if not run.stop:
        run.stop = why
        unreachable = run.phase is Phase.UNREACHABLE
        s.set_deadline(run, run.deadline if unreachable else deadline(s, run))
        begin(s, run.id, run.agent_id)
    elif run.stop in _COMES_BACK and why not in _COMES_BACK:
        run.stop = why
        s.save(run)


def deadline(s: State, run: Run) -> int:
    job = s.job_of(run)
    grace = job.spec_of(run).message.kill_grace if job else ""
    return s.now + s.settings.kill_timeout + duration_or(grace, 0)


def begin(s: State, task_id: str, agent_id: str) -> None:
    s.kills[task_id] = agent_id, 0
    send(s, task_id)


def send(s: State, task_id: str) -> None:
    if s.subscribed:
        agent_id, sent = s.kills[task_id]
        s.kills[task_id] = agent_id, sent + 1
        s.out.calls.append(Kill(task_id, agent_id))
        wait = doubled(_FIRST_REPEAT, sent, _LONGEST_REPEAT)
        s.deadlines.set((Alarm.KILL, task_id), s.now + wait)


def finish(s: State, task_id: str) -> None:
    if s.kills.pop(task_id, None):
        s.deadlines.cancel((Alarm.KILL, task_id))
