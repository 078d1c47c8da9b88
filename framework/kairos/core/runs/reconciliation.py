"""Asks the master what it knows, after every subscription and on a timer."""

from kairos.core.ports.calls import Reconcile
from kairos.core.state.tables import State
from kairos.core.state.timers import Alarm, doubled
from kairos.model.run import PLACED

# Implicit reconciliation has no end marker. The master answers in order, and says nothing of an
# unknown task on no agent while any agent has yet to return, so the answer for this one is it.
LAST_WORD = "kairos-takeover"
SILENCE = 15_000  # A launch that is not running after this long is asked about.
_FIRST_REPEAT = 2_000
_LONGEST_REPEAT = 60_000


def begin_round(s: State) -> None:
    s.deadlines.set((Alarm.RECONCILE, ""), s.now + s.settings.reconciliation_interval)
    s.unheard = dict.fromkeys(run.id for run in s.runs.values() if run.phase in PLACED)
    s.asked = 0
    if s.subscribed and not s.framework.adopting:
        s.out.calls.append(Reconcile([]))
    ask(s)


def ask(s: State) -> None:
    tasks = [(task_id, s.runs[task_id].agent_id) for task_id in s.unheard]
    if s.subscribed and s.framework.adopting:
        s.out.calls.append(Reconcile([]))
        tasks.append((LAST_WORD, ""))
    if s.subscribed and tasks:
        s.out.calls.append(Reconcile(tasks))
        wait = doubled(_FIRST_REPEAT, s.asked, _LONGEST_REPEAT)
        # A long list takes the master a while, and asking again would only slow it.
        s.deadlines.set((Alarm.UNHEARD, ""), s.now + wait + len(tasks) // 5)
        s.asked += 1


def ask_about_silent_launches(s: State) -> None:
    silent = [run for run in s.launching.values() if abs(s.now - run.launched) >= SILENCE]
    if silent and s.subscribed:
        s.out.calls.append(Reconcile([(run.id, run.agent_id) for run in silent]))
    watch_launches(s)


def watch_launches(s: State) -> None:
    if s.launching and (Alarm.SILENT, "") not in s.deadlines.times:
        s.deadlines.set((Alarm.SILENT, ""), s.now + SILENCE)
