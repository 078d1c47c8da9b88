"""Killing. Mesos may lose a KILL, so each is repeated until the task is known to have ended."""

from kairos.core.ports.calls import Kill
from kairos.core.state.parts import Part, Stored
from kairos.core.state.tables import State
from kairos.core.state.timers import Alarm, doubled
from kairos.model.run import Phase, Run, Stop, Timer

_FIRST_REPEAT = 2_000
_LONGEST_REPEAT = 30_000
_EXECUTORS_GRACE = 5_000  # What Mesos gives a task whose job sets none, at most.
# These bring the task back, so a later wish to be rid of it overrides them.
_COMES_BACK = frozenset({Stop.STUCK, Stop.TIMEOUT, Stop.DRAIN, Stop.RESTART, Stop.RESCHEDULE})


class Kills(Part):
    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.pending: dict[str, tuple[str, int]] = {}  # Task id to agent id and KILLs sent.
        self.not_before: dict[str, int] = {}  # For tasks that wait out `update.stopDelay`.

    def restore(self, stored: Stored) -> None:
        s = self._s
        self.pending = {run.id: (run.agent_id, 0) for run in s.runs.values() if run.stop}
        # A load balancer may hear only now that these have left the endpoints.
        for run in map(s.runs.__getitem__, self.pending):
            if delay := _stop_delay(s, run):
                self.not_before[run.id] = s.now + delay

    def shift(self, by: int) -> None:
        self.not_before = {task_id: time + by for task_id, time in self.not_before.items()}


def stop(s: State, run: Run, why: Stop) -> None:
    if not run.stop:
        if delay := _stop_delay(s, run):
            s.of(Kills).not_before[run.id] = s.now + delay
        s.runs.set_stop(run, why)
        if run.phase is not Phase.UNREACHABLE:  # Such a task is given up at the end of its grace.
            s.runs.set_timer(run, Timer.KILL, give_up_at(s, run) + delay)
        begin(s, run.id, run.agent_id)
    elif run.stop in _COMES_BACK and why not in _COMES_BACK:
        s.runs.set_stop(run, why)


def give_up_at(s: State, run: Run) -> int:
    return s.now + s.settings.kill_timeout + _grace(s, run)


def begin(s: State, task_id: str, agent_id: str) -> None:
    s.of(Kills).pending[task_id] = agent_id, 0
    _send(s, task_id)


def on_subscribed(s: State) -> None:
    for task_id in s.of(Kills).pending:
        _send(s, task_id)


def finish(s: State, task_id: str) -> None:
    if s.of(Kills).pending.pop(task_id, None):
        _repeat.cancel(s, task_id)
        s.of(Kills).not_before.pop(task_id, None)


def _send(s: State, task_id: str) -> None:
    if not s.link.subscribed:
        return
    if (not_before := s.of(Kills).not_before.get(task_id, 0)) > s.now:
        _repeat.set(s, not_before, task_id)
        return
    # Docker's executor starts `docker stop` anew for each KILL, which would stretch the grace.
    if (run := s.runs.get(task_id)) and run.killing:
        quiet_until = run.killing + (_grace(s, run) or _EXECUTORS_GRACE) + _FIRST_REPEAT
        if run.killing <= s.now < quiet_until:
            _repeat.set(s, quiet_until, task_id)
            return
    pending = s.of(Kills).pending
    agent_id, sent = pending[task_id]
    pending[task_id] = agent_id, sent + 1
    s.out.calls.append(Kill(task_id, agent_id))
    _repeat.set(s, s.now + doubled(_FIRST_REPEAT, sent, _LONGEST_REPEAT), task_id)


_repeat = Alarm(_send)


def _stop_delay(s: State, run: Run) -> int:
    """A task that may be in a load balancer's list is given time to leave it."""
    job = s.jobs.of(run)
    if not (job and job.spec.type.kept_alive and run.started):
        return 0
    own = job.spec_of(run).fields
    never_listed = own.health_check and run.healthy is None
    return 0 if never_listed else max(own.update.stop_delay, job.spec.fields.update.stop_delay)


def _grace(s: State, run: Run) -> int:
    job = s.jobs.of(run)
    return (job.spec_of(run).fields.kill_grace or 0) if job else run.kill_grace
