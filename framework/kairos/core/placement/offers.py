"""Answers offers: launches what fits, and declines the rest at once."""

from itertools import islice

from kairos.core.ports.calls import Accept, Decline, Launch
from kairos.core.ports.events import Offer
from kairos.core.ports.output import Count
from kairos.core.runs import reconciliation
from kairos.core.state.tables import State
from kairos.model.jobs.spec import Shape
from kairos.model.resources import pick_ports
from kairos.model.run import Phase, Run

from . import revives, spread

_SHORTEST_FILTER = 1_000  # Mesos stretches any filter to its allocation interval.


class Room:
    """What is left of one agent's offers."""

    def __init__(self, s: State, offers: list[Offer]) -> None:
        first = offers[0]
        self.s, self.offers = s, offers
        self.agent_id, self.attributes, self.window = first.agent_id, first.attributes, first.window
        self.size, self.ports = first.size, first.ports
        for other in offers[1:]:
            self.size, self.ports = self.size.plus(other.size), self.ports + other.ports
        self.agent = agent = s.fleet.agents.get(first.agent_id)
        # An offer shows that Mesos lets the agent work, whatever an older inventory says.
        self.barred = first.hostname in s.fleet.cordons or bool(agent and agent.resting)
        self.has_gpus = bool(self.size.gpus or (agent and agent.total and agent.total.gpus))
        self.taken: set[int] = set()
        self.launches: list[Launch] = []
        self.blocked_by_spread = (
            False  # It refused a run only because of where that job's tasks are.
        )

    def accepts(self, shape: Shape, pinned: bool) -> bool:
        s = self.s
        if shape.ports and not pick_ports(shape.ports, self.ports, self.taken):
            return False
        if self.has_gpus and not (shape.size.gpus or pinned) and s.fleet.has_plain_home(shape):
            return False
        if self.window and s.in_maintenance(self.window, shape):
            return False
        if shape.job:
            job = s.jobs[shape.job]
            if not all(spread.allows(job, each, self.attributes) for each in shape.constraints):
                self.blocked_by_spread = True
                return False
        return True


def answer(s: State, budget: int) -> None:
    """Answers the offers of about as many agents as `budget` launches and declines allow."""
    rooms = []
    for agent_id in list(islice(s.offers, budget)):
        room = Room(s, s.offers.pop(agent_id))
        rooms.append(room)
        if s.fleet.small and room.agent and room.agent.total:
            room.agent.shared = not room.size.plus(s.used(agent_id)).holds(room.agent.total)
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
        refuse = _filter(s, room, soon)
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
    reconciliation.watch_launches(s)


def _fill(s: State, room: Room) -> int:
    room.blocked_by_spread = False
    before = len(room.launches)
    if s.queue and not room.barred:
        for run in s.queue.fitting(room):
            _launch(s, room, run)
    return len(room.launches) - before


def _launch(s: State, room: Room, run: Run) -> None:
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
    s.move(run, Phase.LAUNCHING, s.now + s.settings.launch_timeout)
    room.launches.append(Launch(run, spec))
    s.out.counts[Count.LAUNCHES] += 1
    s.out.queue_waits.append(max(0, s.now - run.queued))


def _filter(s: State, room: Room, soon: tuple[int, Shape] | None) -> int:
    """The long filter, but for one agent that suits a run due before the next revive."""
    pace = s.pace
    if (
        soon is None
        or room.barred
        or (s.now < pace.warm_until and room.agent_id != pace.warm_agent)
    ):
        return s.settings.decline_duration
    due, shape = soon
    if not (room.size.holds(shape.size) and shape.admits(room.attributes)):
        return s.settings.decline_duration
    if not room.accepts(shape, False):
        return s.settings.decline_duration
    pace.warm_agent, pace.warm_until = room.agent_id, due
    wait = due - s.now
    return min(wait, s.settings.decline_duration) if wait >= _SHORTEST_FILTER else 0
