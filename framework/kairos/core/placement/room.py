"""The filters that say whether an agent that suits a run can take it at this moment."""

from collections.abc import Iterable
from math import inf

from kairos.core.ports.events import Window
from kairos.core.state.agent_table import Agent
from kairos.core.state.tables import View
from kairos.model.jobs.spec import Shape
from kairos.model.resources import Size, pick_ports
from kairos.model.run import Run

from . import spread
from .filters import Filter, Room, RoomTest, each_constraint, each_resource, one_step
from .homes import Homes

_ANY_PORT = ((1, 65535),)


def guess(agent: Agent, free: Size, tasks: Iterable[Run]) -> Room:
    """Between offers. An agent that is known only from offers is taken to have every port."""
    ports, gpus = (agent.ports, agent.total.gpus > 0) if agent.total else (_ANY_PORT, False)
    taken = {port for run in tasks for port in run.ports}
    return Room(agent.id, agent.attributes, free, ports, agent.window, gpus, taken)


def _keeps_spread(s: View, room: Room, shape: Shape, pinned: bool) -> bool:
    return not shape.job or spread.allows(s, shape, room.attributes, pinned)


def _leaves_gpus(s: View, room: Room, shape: Shape, pinned: bool) -> bool:
    """GPUs are scarce, and plain work on their agent could use up the cpus that they need."""
    return (
        not room.has_gpus or pinned or shape.size.gpus > 0 or not s.of(Homes).has_plain_home(shape)
    )


def leeway(s: View, window: Window | None, time_limit: int = 0) -> float:
    """For how much longer a task could start and still keep out of the maintenance."""
    if window is None or (window.end is not None and s.now >= window.end):
        return inf
    return window.start - (time_limit or s.settings.maintenance_lead) - s.now


def clear_of(s: View, window: Window | None, time_limit: int = 0) -> bool:
    return leeway(s, window, time_limit) >= 0


def _ends_before_maintenance(s: View, room: Room, shape: Shape, pinned: bool) -> bool:
    return clear_of(s, room.window, shape.time_limit)


def _has_size(s: View, room: Room, shape: Shape, pinned: bool) -> bool:
    return room.size.holds(shape.size)


def _has_ports(s: View, room: Room, shape: Shape, pinned: bool) -> object:
    return not shape.ports or pick_ports(shape.ports, room.ports, room.taken)


SPREAD: Filter[RoomTest] = Filter(_keeps_spread, each_constraint(spreading=True))
_SIZE: Filter[RoomTest] = Filter(_has_size, each_resource("free"))
HAS_ROOM: tuple[Filter[RoomTest], ...] = (
    SPREAD,
    Filter(_leaves_gpus, one_step("not kept for GPU jobs")),
    Filter(_ends_before_maintenance, one_step("clear of maintenance")),
    _SIZE,
    Filter(_has_ports, one_step("ports free")),
)


def refusal(s: View, room: Room, shape: Shape, pinned: bool) -> Filter[RoomTest] | None:
    """The first filter that turns the run away."""
    if not (shape.job or shape.ports or room.window or room.has_gpus):  # Then only size counts.
        return None if room.size.holds(shape.size) else _SIZE
    for each in HAS_ROOM:
        if not each.passes(s, room, shape, pinned):
            return each
    return None
