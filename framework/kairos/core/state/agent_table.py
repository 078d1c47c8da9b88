"""The agents that we know of, and which of them may take new tasks."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from kairos.core.ports.events import Window
from kairos.model.jobs.constraints import Attributes, spellings
from kairos.model.jobs.spec import Shape
from kairos.model.records import Cordon
from kairos.model.resources import PortRanges, Size, pick_ports
from kairos.model.run import Outcome, Run

SMALL_CLUSTER = 10  # Agents.

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


@dataclass(slots=True, eq=False)
class Agent:
    id: str
    hostname: str
    attributes: Attributes
    total: Size | None  # None when we know of it only from an offer.
    ports: PortRanges = ()
    address: str = ""
    active: bool = True
    draining: bool = False  # By Mesos, not by us.
    resting: bool = False
    failures: dict[str, int] | None = None  # When each job failed here, since the last success.
    shared: bool = False  # Its last offer showed that another framework has tasks on it.
    offered: int = 0  # When it was last offered...
    spare: Size = field(default_factory=Size)  # ...what we left of that offer...
    window: Window | None = None  # ...and the maintenance that it announced.

    def could_hold(self, shape: Shape) -> bool:
        """If it were empty. An agent of unknown size gets the benefit of the doubt."""
        if self.total is not None and not (
            self.total.holds(shape.size)
            and (not shape.ports or pick_ports(shape.ports, self.ports))
        ):
            return False
        return shape.admits(self.attributes)


def file_under(index: dict[Key, dict[str, Value]], key: Key, name: str, value: Value) -> None:
    index.setdefault(key, {})[name] = value


def unfile(index: dict[Key, dict[str, Value]], key: Key, name: str) -> None:
    del index[key][name]
    if not index[key]:
        del index[key]


class Fleet:
    def __init__(self) -> None:
        self.agents: dict[str, Agent] = {}
        self.cordons: dict[str, Cordon] = {}  # By hostname, which outlives an agent's id.
        self.by_hostname: dict[str, dict[str, Agent]] = {}
        self.by_total: dict[Size | None, dict[str, Agent]] = {}
        self._by_attribute: dict[tuple[str, str], dict[str, Agent]] = {}
        self.listed = False  # The master lists its agents for us.
        self.closed = ""  # Why it will not.
        self.current = False  # The list is whole, and comes from the present subscription.
        self.settling = False  # The master is new, and agents may still be finding it.
        self.memo: dict[Hashable, Any] = {}  # Answers that hold until the fleet changes.

    @property
    def whole(self) -> bool:
        """Whether an agent that is not here has gone."""
        return self.listed and self.current and not self.settling

    @property
    def trusted(self) -> bool:
        """Whether the lack of a suitable agent proves anything."""
        return self.whole and bool(self.agents)

    @property
    def small(self) -> bool:
        return len(self.agents) < SMALL_CLUSTER

    def add(self, agent: Agent) -> None:
        self.agents[agent.id] = agent
        for index, key in self._entries(agent):
            file_under(index, key, agent.id, agent)
        self.memo.clear()

    def remove(self, agent: Agent) -> None:
        del self.agents[agent.id]
        for index, key in self._entries(agent):
            unfile(index, key, agent.id)
        self.memo.clear()

    def remember(self, key: Hashable, answer: Value) -> Value:
        if len(self.memo) > 4096:
            self.memo.clear()
        self.memo[key] = answer
        return answer

    def barred(self, agent: Agent) -> str:
        """Why the agent gets no new tasks, or nothing."""
        if cordon := self.cordons.get(agent.hostname):
            return "draining" if cordon.drain_by else "ineligible"
        if agent.draining:
            return "draining"
        return "resting" if agent.resting else "" if agent.active else "deactivated"

    def takes(self, agent_id: str, shape: Shape) -> bool:
        agent = self.agents.get(agent_id)
        return bool(agent and not self.barred(agent) and agent.could_hold(shape))

    def takes_back(self, old: Run, shape: Shape) -> bool:
        """Whether a run could follow `old` on its agent, which may be yet to be listed."""
        agent_id = old.agent_id or old.pin
        if agent_id in self.agents or self.whole or not old.launched:
            return self.takes(agent_id, shape)
        return not (old.hostname in self.cordons or (self.closed and old.outcome is Outcome.LOST))

    def holders(self, shape: Shape) -> Iterator[Agent]:
        """The agents that could hold this shape, busy or barred though they may be."""
        pools: Iterable[dict[str, Agent]] = (
            agents
            for total, agents in self.by_total.items()
            if total is None or total.holds(shape.size)
        )
        exact = next((each for each in shape.constraints if each.exact), None)
        if exact and any(pools):
            pools = [self._by_attribute.get((exact.attribute, exact.value), {})]
        yield from (agent for pool in pools for agent in pool.values() if agent.could_hold(shape))

    def usable(self, shape: Shape) -> Iterator[Agent]:
        return (agent for agent in self.holders(shape) if not self.barred(agent))

    def has_holder(self, shape: Shape) -> bool:
        return self._any(("holder", shape), self.holders(shape))

    def has_home(self, shape: Shape) -> bool:
        return self._any(("home", shape), self.usable(shape))

    def has_plain_home(self, shape: Shape) -> bool:
        """Whether some usable agent without GPUs could hold this shape."""
        plain = (agent for agent in self.usable(shape) if agent.total and not agent.total.gpus)
        return self._any(("plain", shape), plain)

    def _any(self, key: Hashable, agents: Iterator[Agent]) -> bool:
        return bool(self.memo[key] if key in self.memo else self.remember(key, any(agents)))

    def _entries(self, agent: Agent) -> Iterator[tuple[dict[Any, dict[str, Agent]], Any]]:
        yield self.by_hostname, agent.hostname
        yield self.by_total, agent.total
        for name, value in agent.attributes.items():
            for text in spellings(value):
                yield self._by_attribute, (name, text)
