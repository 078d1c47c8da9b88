"""Answers offers: launches what fits, keeps a few that are spare, and declines the rest at once."""

from collections import OrderedDict

from kairos.core.ports.calls import Accept, Decline
from kairos.core.ports.events import Congested
from kairos.core.ports.events import Offered as OffersCame
from kairos.core.ports.output import Count
from kairos.core.state.parts import Part
from kairos.core.state.tables import State, View
from kairos.model.jobs.constraints import Operator
from kairos.model.jobs.spec import Shape

from . import revives, spares
from .filling import MOST_EFFORT, Candidate, Filling
from .offered import Offered
from .queue import Queue
from .revives import Revives
from .room import clear_of, refusal
from .spares import Received, Spares

_USUAL_EFFORT = 800  # In one step: about 40 launches, so that the API hardly notices.
_BURST = 500  # How long offers and revives wait for runs that are due but not yet queued.
_BACKLOG = 10_000  # How long a revive waits for offers to be answered.
_PLENTY = 300  # Of queued runs, or of agents on offer.
_ROUND = 1_500  # Until leftovers come back: Mesos's allocation interval, with some to spare.
_SHORTEST_FILTER = 1_000  # Mesos stretches any filter to its allocation interval.


class Offers(Part):
    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.unanswered: OrderedDict[str, Received] = OrderedDict()  # By agent.
        self.congested = False  # The master has yet to take in the launches that we have sent.
        self.incomplete = False  # More offers of the same round are about to be told.
        self.suspended = False  # Some queued runs are being called back to a gate.
        self.behind_since: int | None = None  # Timers have been overdue since then.
        self.backlog_since = 0  # Some offer has been unanswered ever since.
        self.more_until = 0  # Until then, rooms that a spreading job could use are coming back.
        self.grouping: dict[str, int] = {}  # Until when each job's groups may be catching up.

    def shift(self, by: int) -> None:
        self.behind_since, self.backlog_since, self.more_until = None, 0, 0
        self.grouping = {}
        for agent_id, (offers, since) in self.unanswered.items():
            self.unanswered[agent_id] = Received(offers, since + by)


def receive(s: State, event: OffersCame) -> None:
    offers, s.of(Offers).incomplete = event.offers, event.more
    s.out.counts[Count.OFFERS_RECEIVED] += len(offers)
    unanswered, kept = s.of(Offers).unanswered, s.of(Spares).kept
    for offer in offers:
        agent_id = offer.agent_id
        if agent_id not in unanswered:
            unanswered[agent_id] = kept.pop(agent_id, Received([], s.now))
        unanswered[agent_id].offers.append(offer)
        if agent := s.agents.get(agent_id):
            if offer.window or agent.closing:
                s.agents.set_closing(agent, not clear_of(s, offer.window))
            # This is the only sign of what other frameworks hold there.
            reach = s.runs.used(agent_id) if agent_id in s.runs.on_agent else None
            for each in unanswered[agent_id].offers:
                reach = reach.plus(each.size) if reach else each.size
            agent.reach = None if reach and agent.total and reach.holds(agent.total) else reach


def rescind(s: State, offer_id: str) -> None:
    s.out.counts[Count.OFFERS_RESCINDED] += 1
    for table in (s.of(Spares).kept, s.of(Offers).unanswered):
        for agent_id, (offers, _) in table.items():
            offers[:] = [offer for offer in offers if offer.id != offer_id]
            if not offers:
                del table[agent_id]
                return


def on_congested(s: State, event: Congested) -> None:
    s.of(Offers).congested = event.on


def on_disconnected(s: State) -> None:
    """Offers end with the stream that brought them."""
    part = s.of(Offers)
    part.unanswered.clear()
    part.congested, part.incomplete, part.backlog_since = False, False, 0
    s.of(Spares).kept.clear()
    if s.of(Revives).in_flight:
        revives.start_interval(s)


def step(s: State, *, more_due: bool) -> None:
    """Does a bounded share of the work. `more_due` says that timers are overdue."""
    part = s.of(Offers)
    part.behind_since = (part.behind_since or s.now) if more_due else None
    if _is_idle(s, part) or (more_due and _waits_for_burst(s, part)):
        return
    if (due := _offers_due(s, part)) is not None and due <= s.now:
        _answer(s)
    # The offers in hand may place the work that a revive is for. But they may never run out.
    part.backlog_since = (part.backlog_since or s.now) if part.unanswered or part.incomplete else 0
    if not part.backlog_since or s.now >= part.backlog_since + _BACKLOG:
        # Suppressing in the middle of a burst would make the rest of it wait for a revive.
        revives.decide(s, keeping=more_due or spares.quota(s) > 0)


def next_step(s: View) -> int | None:
    if _is_idle(s, part := s.of(Offers)):
        return None
    due = _offers_due(s, part)
    decision = revives.next_decision(s, keeping=spares.quota(s) > 0)
    if decision is not None and (part.unanswered or part.incomplete):
        decision = max(decision, (part.backlog_since or s.now) + _BACKLOG)
    return due if decision is None else decision if due is None else min(due, decision)


def _is_idle(s: View, part: Offers) -> bool:
    """Most steps are of this kind, so it is told quickly."""
    pace = s.of(Revives)
    quiet = pace.suppressed and not (pace.requested or part.unanswered or s.of(Queue).line_of)
    return (quiet and not s.of(Spares).kept) or not s.link.subscribed


def _waits_for_burst(s: View, part: Offers) -> bool:
    """Runs that fall due together should be ordered together, and share one round of offers.

    But under a load that never lets up, offers must get their turn. And on a large cluster the
    master can begin on the first runs at once, since plenty of agents are left for the rest.
    """
    release = spares.next_release(s)
    if s.now >= (part.behind_since or 0) + _BURST or (release is not None and release <= s.now):
        return False
    return len(s.of(Queue)) < _PLENTY or 0 < len(part.unanswered) < _PLENTY


def _offers_due(s: View, part: Offers) -> int | None:
    # A job that spreads its tasks needs to see all the agents of a round together.
    if part.suspended or (part.incomplete and s.of(Queue).spreading):
        return None
    if not part.congested and (part.unanswered or (s.of(Spares).kept and s.of(Queue).grown)):
        return s.now
    return spares.next_release(s)


def _answer(s: State) -> None:
    part, filling = s.of(Offers), Filling(s)
    unanswered, were_kept = part.unanswered, s.of(Spares).kept
    s.of(Spares).kept, filling.queue.grown = {}, False
    together = False  # Rooms that a spreading job may yet need are decided in one step.
    while unanswered and not part.congested:
        room = Candidate(filling, *unanswered.popitem(last=False)[1])
        filling.add(room)
        together |= bool(room.deferred)
        if filling.effort >= (MOST_EFFORT // 3 if together else _USUAL_EFFORT):
            break
    for received in were_kept.values():  # Last, so that they stay in hand if others will do.
        filling.add(Candidate(filling, *received))
    filling.finish(bool(unanswered) or s.now < part.more_until)

    rooms = []
    for room in filling.rooms.values():
        if room.unfinished and not room.launches:
            unanswered[room.agent_id] = Received(room.offers, room.since)
            unanswered.move_to_end(room.agent_id, last=False)
        else:
            rooms.append(room)
    if launches := sum(len(room.launches) for room in rooms):
        s.out.counts[Count.LAUNCHES] += launches
        revives.on_progress(s)
    spares.choose(s, rooms, were_kept)
    _reply(s, rooms, were_kept)


def _reply(s: State, rooms: list[Candidate], were_kept: dict[str, Received]) -> None:
    part, kept, long = s.of(Offers), s.of(Spares).kept, s.settings.decline_duration
    soon = revives.due_too_soon(s) if s.settings.revive_for_new_jobs and not kept else None
    declined, ahead = [], _ahead_of_their_groups(s, rooms)
    for room in rooms:
        if room.agent:
            room.agent.offered, room.agent.spare, room.agent.window = s.now, room.size, room.window
        if room.agent_id in kept:
            s.out.counts[Count.OFFERS_KEPT] += room.agent_id not in were_kept
            continue
        # Only a room that has just been used is asked for again, so this cannot go on for ever.
        wanted = bool(room.launches and s.of(Queue) and (room.unfinished or room.deferred))
        if wanted and part.unanswered:
            part.more_until = s.now + _ROUND
        wanted |= bool(room.launches and part.behind_since)  # More runs are about to be queued.
        returning = wanted or room.agent_id in ahead or room.agent_id in s.of(Spares).returning
        refuse = 0 if returning else _refuse_for(s, room, soon)
        count = Count.OFFERS_USED if room.launches else Count.OFFERS_DECLINED
        s.out.counts[count] += len(room.offers)
        # Declining two offers leaves two filters, and neither hides their sum.
        if room.launches or len(room.offers) > 1 or refuse != long:
            s.out.calls.append(Accept(room.offers, room.launches, refuse))
        else:
            declined.append(room.offers[0].id)
    if declined:
        s.out.calls.append(Decline(declined, long))


def _ahead_of_their_groups(s: State, rooms: list[Candidate]) -> set[str]:
    """The agents that a GROUP_BY job can use again once its other groups have caught up.

    Leftovers come back over several rounds, so an agent that is ahead often comes back first.
    It is asked for again only while the job goes on launching, so this too must end.
    """
    if not (deferred := [room for room in rooms if room.deferred]):
        return set()
    part = s.of(Offers)
    shapes = {launch.spec.shape for room in rooms for launch in room.launches}
    part.grouping = {job: until for job, until in part.grouping.items() if s.now < until}
    for shape in shapes:
        if any(each.operator is Operator.GROUP_BY for each in shape.constraints):
            part.grouping[shape.job] = s.now + _ROUND
    return {room.agent_id for room in deferred if not room.deferred.isdisjoint(part.grouping)}


def _refuse_for(s: State, room: Offered, soon: tuple[int, Shape] | None) -> int:
    """The long decline, but for one agent that suits a run due before the next revive."""
    pace, long = s.of(Revives), s.settings.decline_duration
    if (
        soon is None
        or room.barred
        or (s.now < pace.warm_until and room.agent_id != pace.warm_agent)
    ):
        return long
    due, shape = soon
    if not shape.admits(room.attributes) or refusal(s, room, shape, False):
        return long
    pace.warm_agent, pace.warm_until = room.agent_id, due
    wait = due - s.now
    return min(wait, long) if wait >= _SHORTEST_FILTER else 0
