"""The core's front door. Events and commands go in; `step` gives changes and calls back."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from kairos.core.ports.output import Count, Output
from kairos.core.state.storage import encode
from kairos.core.state.tables import State
from kairos.core.state.timers import Alarm
from kairos.model.run import PLACED, Phase

from .agents import eligibility, inventory
from .loading import load
from .placement import offers, revives
from .ports import events as ev
from .runs import admission, kills, reconciliation, retries, task_status
from .services import keepalive, rollouts
from .settings import Settings
from .triggers import schedules

Answer = TypeVar("Answer")

BUDGET = 40  # Timers or launches in one step, so that a burst cannot stall the API.


class Scheduler:
    """After any exception but `Refused`, throw it away and load another from the store."""

    def __init__(self, policy: Settings, stored: Mapping[str, bytes], now: int) -> None:
        self.state = load(policy, stored, now)

    def handle(self, event: ev.Event, now: int) -> None:
        s = self.state
        s.now = now
        _HANDLERS[type(event)](s, event)
        _settle(s)

    def command(self, action: Callable[[State], Answer], now: int) -> Answer:
        """An action that raises `Refused` must have changed nothing."""
        self.state.now = now
        answer = action(self.state)
        _settle(self.state)
        return answer

    def step(self, now: int) -> None:
        """Does some of what is due. Call it again at `next_step`."""
        s = self.state
        s.now = now
        # Offers and revives wait for a burst of due runs, which then share one of each.
        if _ring(s) and s.subscribed:
            if s.offers:
                offers.answer(s, BUDGET)
            if not s.offers:
                revives.decide(s)

    def next_step(self) -> int | None:
        s = self.state
        if s.offers:
            return s.now
        times = [first[0] for first in (s.slots.first(), s.deadlines.first()) if first]
        if s.subscribed and (decision := revives.next_decision(s)) is not None:
            times.append(decision)
        return min(times, default=None)

    def take(self) -> Output:
        """Everything decided since the last time."""
        s = self.state
        output, s.out = s.out, Output()
        output.changes = {
            key: encode(record) if record else None for key, record in s.dirty.items()
        }
        s.dirty = {}
        return output


def _ring(s: State) -> bool:
    """Fires timers within the budget. Says whether that was all of them."""
    for _ in range(BUDGET):
        if alarm := s.deadlines.pop(s.now):
            _ALARMS[alarm[0]](s, alarm[1])
        elif name := s.slots.pop(s.now):
            schedules.fire(s, s.jobs[name])
        else:
            return True
        _settle(s)
    return False


def _settle(s: State) -> None:
    """Draws the consequences of ended runs. A work list, as one end can lead to thousands."""
    while s.ended:
        job, run = s.ended.popleft()
        if run.agent_id:
            eligibility.on_ended(s, job, run)
        if job is None or s.job_of(run) is not job:
            continue
        rollouts.on_ended(s, job, run)
        if job.spec.type.kept_alive:
            keepalive.on_ended(s, job, run)
        else:
            retries.on_ended(s, job, run)
        rollouts.check(s, job, run.instance)


def _on_subscribed(s: State, event: ev.Subscribed) -> None:
    if s.subscribed:
        _on_disconnected(s, ev.Disconnected(""))
    framework = s.framework
    if framework.master_id and event.master_id != framework.master_id:
        inventory.on_new_master(s)
    framework.id, framework.master_id = event.framework_id, event.master_id
    s.save(framework)
    s.subscribed, s.trouble, s.master = True, "", event.master
    reconciliation.begin_round(s)
    reconciliation.watch_launches(s)
    for task_id in s.kills:
        kills.send(s, task_id)
    revives.on_subscribed(s)


def _on_disconnected(s: State, event: ev.Disconnected) -> None:
    s.subscribed, s.trouble, s.fleet.current = False, event.reason, False
    s.offers.clear()
    s.out.calls.clear()
    if s.pace.in_flight:
        revives.start_interval(s)


def _on_offered(s: State, event: ev.Offered) -> None:
    s.out.counts[Count.OFFERS_RECEIVED] += len(event.offers)
    for offer in event.offers:
        s.offers.setdefault(offer.agent_id, []).append(offer)
    inventory.learn(s, event.offers)


def _on_rescinded(s: State, event: ev.Rescinded) -> None:
    s.out.counts[Count.OFFERS_RESCINDED] += 1
    for agent_id, held in s.offers.items():
        held[:] = [offer for offer in held if offer.id != event.offer_id]
        if not held:
            del s.offers[agent_id]
            return


def _on_clock_jumped(s: State, event: ev.ClockJumped) -> None:
    """Slots follow the calendar. Every wait keeps the time that it had left."""
    by, pace = event.by, s.pace
    s.deadlines.shift(by)
    pace.allowed, pace.repeat_at, pace.sent = pace.allowed + by, pace.repeat_at + by, pace.sent + by
    s.framework.revived += by
    s.save(s.framework)
    for record in (*s.runs.values(), *(job.rollout for job in s.rolling.values())):
        if record and record.deadline:
            record.deadline += by
            s.save(record)
    for cordon in s.fleet.cordons.values():
        if cordon.drain_by:
            cordon.drain_by += by
            s.save(cordon)


def _on_run_deadline(s: State, run_id: str) -> None:
    run = s.runs[run_id]
    if run.phase in PLACED:
        task_status.on_deadline(s, run)
    elif run.phase is Phase.DELAYED:
        admission.admit(s, s.jobs[run.job], run)
    elif run.phase is Phase.UNFIT:
        admission.on_grace_over(s, s.jobs[run.job], run)
    else:
        inventory.on_pin_deadline(s, run)


def _on_steady(s: State, run_id: str) -> None:
    run = s.runs.get(run_id)
    if run and (job := s.job_of(run)):
        rollouts.check(s, job, run.instance, steady=s.subscribed and run_id not in s.unheard)


_HANDLERS: dict[type, Callable[[State, Any], None]] = {
    ev.Subscribed: _on_subscribed,
    ev.Disconnected: _on_disconnected,
    ev.Offered: _on_offered,
    ev.Rescinded: _on_rescinded,
    ev.InverseOffer: eligibility.on_inverse_offer,
    ev.Update: task_status.on_update,
    ev.Revived: lambda s, _: revives.on_revived(s),
    ev.Inventory: inventory.on_inventory,
    ev.InventoryClosed: lambda s, event: inventory.on_closed(s, event.reason),
    ev.ClockJumped: _on_clock_jumped,
}
_ALARMS: dict[Alarm, Callable[[State, str], None]] = {
    Alarm.RUN: _on_run_deadline,
    Alarm.KILL: kills.send,
    Alarm.STEADY: _on_steady,
    Alarm.ROLLOUT: lambda s, name: rollouts.on_deadline(s, s.jobs[name]),
    Alarm.DRAIN: eligibility.advance_drain,
    Alarm.RESTED: eligibility.on_rested,
    Alarm.RECONCILE: lambda s, _: reconciliation.begin_round(s),
    Alarm.UNHEARD: lambda s, _: reconciliation.ask(s),
    Alarm.SILENT: lambda s, _: reconciliation.ask_about_silent_launches(s),
    Alarm.SETTLED: lambda s, _: inventory.on_settled(s),
}
