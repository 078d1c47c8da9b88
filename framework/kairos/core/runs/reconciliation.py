"""Asks the master what it knows, after every subscription and on a timer.

A round has two halves. The explicit one names each task that we believe in, and is repeated until
the master has answered for each. The implicit one asks for every task that the master knows, and
so finds those that we do not.

A takeover must know when the implicit answers are complete: until then, starting a job might
double a task that Chronos left running. But Mesos marks no end. So we follow the implicit request
with an explicit one for `LAST_WORD`, a task that never existed. The master answers in order, so
that answer comes after all the others. And it keeps silent about an unknown task on no agent for
as long as any agent has yet to return after a failover, so the answer also shows that no task is
still hidden on one of those.
"""

from kairos.core.ports.calls import Reconcile
from kairos.core.state.parts import Part
from kairos.core.state.tables import State, View
from kairos.core.state.timers import Alarm, doubled
from kairos.model.run import PLACED, Run

LAST_WORD = "kairos-takeover"
SILENCE = 15_000  # A launch that is not running after this long is asked about.
_FIRST_REPEAT = 2_000
_LONGEST_REPEAT = 60_000


class Reconciliation(Part):
    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.unheard: dict[str, None] = {}  # Asked about in this round, and not yet answered.
        self.asked = 0  # How often.


def is_current(s: View, run: Run) -> bool:
    """If not, the task may have started, ended or come back long ago."""
    return s.link.subscribed and run.id not in s.of(Reconciliation).unheard


def heard(s: State, task_id: str) -> None:
    s.of(Reconciliation).unheard.pop(task_id, None)


def begin_round(s: State, _: str = "") -> None:
    _next_round.set(s, s.now + s.settings.reconciliation_interval)
    own = s.of(Reconciliation)
    own.unheard = dict.fromkeys(run.id for run in s.runs.values() if run.phase in PLACED)
    own.asked = 0
    if s.link.subscribed and not s.framework.adopting:
        s.out.calls.append(Reconcile([]))
    _ask(s)
    watch_silent(s)


def watch_silent(s: State) -> None:
    if (s.runs.launching or s.runs.unreachable) and _ask_about_silent.due(s) is None:
        _ask_about_silent.set(s, s.now + SILENCE)


def _ask(s: State, _: str = "") -> None:
    if not s.link.subscribed:
        return
    own = s.of(Reconciliation)
    tasks = [(run.id, run.agent_id) for run in map(s.runs.get, own.unheard) if run]
    if s.framework.adopting:
        s.out.calls.append(Reconcile([]))
        tasks.append((LAST_WORD, ""))
    if tasks:
        s.out.calls.append(Reconcile(tasks))
        wait = doubled(_FIRST_REPEAT, own.asked, _LONGEST_REPEAT)
        # A long list takes the master a while, and asking again would only slow it.
        _ask_again.set(s, s.now + wait + len(tasks) // 5)
        own.asked += 1


@Alarm
def _ask_about_silent(s: State, _: str) -> None:
    silent = [run for run in s.runs.launching.values() if abs(s.now - run.launched) >= SILENCE]
    # When an agent returns, the master says nothing of the tasks that it has come back without.
    agents = s.agents
    silent += (
        run for run in s.runs.unreachable.values() if agents.closed or run.agent_id in agents
    )
    if silent and s.link.subscribed:
        s.out.calls.append(Reconcile([(run.id, run.agent_id) for run in silent]))
    watch_silent(s)


_next_round = Alarm(begin_round)
_ask_again = Alarm(_ask)
