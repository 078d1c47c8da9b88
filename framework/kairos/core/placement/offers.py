"""Answers offers: launches what fits, and declines the rest at once."""

from itertools import islice

from kairos.core.ports.calls import Accept, Decline, Launch
from kairos.core.ports.events import Offer
from kairos.core.ports.output import Count
from kairos.core.state.parts import Part
from kairos.core.state.tables import State
from kairos.model.jobs.spec import Shape
from kairos.model.resources import pick_ports
from kairos.model.run import Phase, Run, Timer

from . import revives, spread
from .filters import Room
from .queue import Queue
from .revives import Revives
from .room import SPREAD, refusal

_SHORTEST_FILTER = 1_000  # Mesos stretches any filter to its allocation interval.


class Offers(Part):
    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.unanswered: dict[str, list[Offer]] = {}  # By agent. The next step answers them.


class _Offered(Room):
    """One agent's offers, merged."""

    def __init__(self, s: State, offers: list[Offer]) -> None:
        first = offers[0]
        size, ports = first.size, first.ports
        for other in offers[1:]:
            size, ports = size.plus(other.size), ports + other.ports
        self.s, self.offers = s, offers
        self.agent = agent = s.agents.get(first.agent_id)
        has_gpus = bool(size.gpus or (agent and agent.total and agent.total.gpus))
        super().__init__(first.agent_id, first.attributes, size, ports, first.window, has_gpus)
        # An offer shows that Mesos lets the agent work, whatever an older inventory says.
        self.barred = first.hostname in s.agents.cordons or bool(
            agent and (agent.resting or agent.excluded)
        )
        self.launches: list[Launch] = []
        self.blocked_by_spread = False  # It refused a run because of where that job's tasks are.

    def accepts(self, shape: Shape, pinned: bool) -> bool:
        refused = refusal(self.s, self, shape, pinned)
        self.blocked_by_spread |= refused is SPREAD
        return refused is None


def receive(s: State, offers: list[Offer]) -> None:
    s.out.counts[Count.OFFERS_RECEIVED] += len(offers)
    unanswered = s.of(Offers).unanswered
    for offer in offers:
        unanswered.setdefault(offer.agent_id, []).append(offer)


def rescind(s: State, offer_id: str) -> None:
    s.out.counts[Count.OFFERS_RESCINDED] += 1
    unanswered = s.of(Offers).unanswered
    for agent_id, offers in unanswered.items():
        offers[:] = [offer for offer in offers if offer.id != offer_id]
        if not offers:
            del unanswered[agent_id]
            return


def on_disconnected(s: State) -> None:
    s.of(Offers).unanswered.clear()
    if s.of(Revives).in_flight:
        revives.start_interval(s)


def step(s: State, budget: int, *, more_due: bool) -> None:
    # Offers and revives wait for a burst of due runs, which then share one of each.
    if s.link.subscribed and not more_due:
        unanswered = s.of(Offers).unanswered
        if unanswered:
            _answer(s, budget)
        if not unanswered:
            revives.decide(s)


def next_step(s: State) -> int | None:
    if not s.link.subscribed:
        return None
    return s.now if s.of(Offers).unanswered else revives.next_decision(s)


def _answer(s: State, budget: int) -> None:
    """Answers the offers of about as many agents as `budget` launches and declines allow."""
    rooms, unanswered = [], s.of(Offers).unanswered
    for agent_id in list(islice(unanswered, budget)):
        room = _Offered(s, unanswered.pop(agent_id))
        rooms.append(room)
        if s.agents.small and room.agent and room.agent.total:
            room.agent.shared = not room.size.plus(s.runs.used(agent_id)).holds(room.agent.total)
        budget -= _fill(s, room)
        # Rooms that a spreading job may yet need are kept together.
        if budget <= 0 and not room.blocked_by_spread:
            break
    # A launch in one group can make another group the smallest again.
    while sum(_fill(s, room) for room in rooms if room.blocked_by_spread):
        pass

    soon = revives.due_too_soon(s) if s.settings.revive_for_new_jobs else None
    declined = []
    for room in rooms:
        refuse = _refuse_for(s, room, soon)
        if room.agent:
            room.agent.offered, room.agent.spare, room.agent.window = s.now, room.size, room.window
        count = Count.OFFERS_USED if room.launches else Count.OFFERS_DECLINED
        s.out.counts[count] += len(room.offers)
        # Declining two offers leaves two filters, and neither hides their sum.
        if room.launches or len(room.offers) > 1 or refuse != s.settings.decline_duration:
            s.out.calls.append(Accept(room.offers, room.launches, refuse))
        else:
            declined.append(room.offers[0].id)
    if declined:
        s.out.calls.append(Decline(declined, s.settings.decline_duration))


def _fill(s: State, room: _Offered) -> int:
    room.blocked_by_spread = False
    before, queue = len(room.launches), s.of(Queue)
    if queue and not room.barred:
        for run in queue.fitting(room):
            s.subject = run.job
            _launch(s, room, run)
            s.subject = ""
    return len(room.launches) - before


def _launch(s: State, room: _Offered, run: Run) -> None:
    spec = s.jobs[run.job].spec_of(run)
    shape, offer = spec.shape, room.offers[0]
    room.size = room.size.minus(shape.size)
    if shape.ports:
        run.ports = pick_ports(shape.ports, room.ports, room.taken) or ()
        room.taken.update(run.ports)
    if shape.job:
        run.spread = spread.footprint(shape, room.attributes)
    run.agent_id, run.hostname, run.agent_address = offer.agent_id, offer.hostname, offer.address
    run.size, run.launched = shape.size, s.now
    s.runs.move(run, Phase.LAUNCHING, Timer.LAUNCH, s.now + s.settings.launch_timeout)
    room.launches.append(Launch(run, spec))
    s.out.counts[Count.LAUNCHES] += 1
    s.out.queue_waits.append(max(0, s.now - run.queued))


def _refuse_for(s: State, room: _Offered, soon: tuple[int, Shape] | None) -> int:
    """The long decline, but for one agent that suits a run due before the next revive."""
    pace, long = s.of(Revives), s.settings.decline_duration
    if (
        soon is None
        or room.barred
        or (s.now < pace.warm_until and room.agent_id != pace.warm_agent)
    ):
        return long
    due, shape = soon
    if not (shape.admits(room.attributes) and room.accepts(shape, False)):
        return long
    pace.warm_agent, pace.warm_until = room.agent_id, due
    wait = due - s.now
    return min(wait, long) if wait >= _SHORTEST_FILTER else 0
