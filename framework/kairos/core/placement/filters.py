"""The tests that an agent must pass to get a run. Placement, `fit` and `why` all read these lists.

A filter also says how it is shown to people: as steps, each a label and the part of the shape that
the step tests.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from kairos.core.ports.events import Window
from kairos.core.state.agent_table import Agent
from kairos.core.state.tables import View
from kairos.model.jobs.constraints import Attributes
from kairos.model.jobs.spec import Shape
from kairos.model.resources import PortRanges, Size, pick_ports

Test = TypeVar("Test")


@dataclass(slots=True, eq=False)
class Room:
    """What one agent has free: what is left of its offers, or our best guess between them."""

    agent_id: str
    attributes: Attributes
    size: Size
    ports: PortRanges
    window: Window | None
    has_gpus: bool
    taken: set[int] = field(default_factory=set)  # Of `ports`.


class Step(NamedTuple):
    label: str
    shape: Shape
    resource: int | None = None  # The place in `Size` of the one that it compares.
    optional: bool = False  # It is worth showing only if it turns an agent away.


class Filter(NamedTuple, Generic[Test]):
    passes: Test
    steps: Callable[[Shape], Iterable[Step]]


AgentTest = Callable[[Agent, Shape], object]
RoomTest = Callable[[View, Room, Shape, bool], object]  # The last says that the run is pinned.


def each_resource(suffix: str) -> Callable[[Shape], Iterable[Step]]:
    return lambda shape: (
        Step(f"{name} {suffix}", shape._replace(size=Size(**{name: asked})), place)
        for place, (name, asked) in enumerate(shape.size._asdict().items())
        if asked
    )


def each_constraint(*, spreading: bool) -> Callable[[Shape], Iterable[Step]]:
    return lambda shape: (
        Step(str(each), shape._replace(constraints=(each,)), optional=each.spreads != spreading)
        for each in shape.constraints
    )


def one_step(label: str) -> Callable[[Shape], Iterable[Step]]:
    return lambda shape: [Step(label, shape, optional=True)]


# Whether an agent could hold a shape if it were empty. One of unknown size gets the benefit of
# the doubt.
SUITS: tuple[Filter[AgentTest], ...] = (
    Filter(lambda agent, shape: shape.admits(agent.attributes), each_constraint(spreading=False)),
    Filter(
        lambda agent, shape: agent.total is None or agent.total.holds(shape.size),
        each_resource("in total"),
    ),
    Filter(
        lambda agent, shape: (
            not shape.ports or agent.total is None or pick_ports(shape.ports, agent.ports)
        ),
        one_step("ports"),
    ),
)


def could_hold(agent: Agent, shape: Shape) -> bool:
    return all(passes(agent, shape) for passes, _ in SUITS)


def obstacle(s: View, agent: Agent, shape: Shape) -> str:
    """Why the agent would not get a run of this shape, however long the run waited."""
    if bar := s.agents.barred(agent):
        return f"the agent is {agent.excluded or bar}"
    return "" if could_hold(agent, shape) else "the agent cannot hold the present version"
