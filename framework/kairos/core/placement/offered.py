"""One agent's offers, merged, and the launches that have been decided on them."""

from kairos.core.ports.calls import Launch
from kairos.core.ports.events import Offer
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.resources import pick_ports
from kairos.model.run import Phase, Run, Timer

from . import spread
from .filters import Room
from .queue import Queue

# Effort is counted so that a step can stop in time. A unit is about one test of a shape.
ROOM_EFFORT = 5
LAUNCH_EFFORT = 20
_BYTES_PER_EFFORT = 200  # A large job takes long to encode, and its launches fill buffers.
_LAUNCHING, _LAUNCH_TIMER = Phase.LAUNCHING, Timer.LAUNCH  # Looking a member up is slow.


class Offered(Room):
    def __init__(self, s: State, offers: list[Offer], since: int) -> None:
        first = offers[0]
        size, ports = first.size, first.ports
        for other in offers[1:]:
            size, ports = size.plus(other.size), ports + other.ports
        self.agent = agent = s.agents.get(first.agent_id)
        has_gpus = bool(size.gpus or (agent and agent.total and agent.total.gpus))
        super().__init__(first.agent_id, first.attributes, size, ports, first.window, has_gpus)
        self.offers = offers
        self.since = since  # When the oldest of them came.
        # An offer shows that Mesos lets the agent work, whatever an older inventory says.
        self.barred = first.hostname in s.agents.cordons or bool(
            agent and (agent.resting or agent.excluded)
        )
        self.launches: list[Launch] = []
        self.effort = ROOM_EFFORT
        self.unfinished = False  # It could take more, but this step has done enough.


def launch(s: State, room: Offered, job: Job, run: Run) -> None:
    s.subject = run.job
    spec = job.spec_of(run)
    shape, offer = spec.shape, room.offers[0]
    room.size = room.size.minus(shape.size)
    room.effort += LAUNCH_EFFORT + len(spec.encoded) // _BYTES_PER_EFFORT
    if shape.ports:
        run.ports = pick_ports(shape.ports, room.ports, room.taken) or ()
        room.taken.update(run.ports)
    if shape.job:
        run.spread = spread.footprint(shape, room.attributes)
    run.agent_id, run.hostname, run.agent_address = offer.agent_id, offer.hostname, offer.address
    run.size, run.launched = shape.size, s.now
    s.of(Queue).remove(run, served=True)
    s.runs.move(run, _LAUNCHING, _LAUNCH_TIMER, s.now + s.settings.launch_timeout)
    room.launches.append(Launch(run, spec))
    s.out.queue_waits.append(max(0, s.now - run.queued))
    s.subject = ""
