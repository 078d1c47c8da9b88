"""The agents that we know of, and which of them may take new tasks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from kairos.core.ports.events import AgentFacts, Offer, Window
from kairos.model.jobs.constraints import Attributes, spellings
from kairos.model.records import Record
from kairos.model.resources import PortRanges, Size

from .indexes import file_under, unfile
from .parts import Part, Stored

if TYPE_CHECKING:
    from .tables import State

SMALL_CLUSTER = 10  # Agents.
_NOTHING = Size()
_HOSTNAME = "hostname"


class Cordon(Record):
    """An operator has made this host ineligible."""

    prefix = "cordon"

    hostname: str
    since: int
    drain_by: int = 0  # When a drain stops whatever still runs there. 0 is no drain.

    @property
    def identity(self) -> str:
        return self.hostname


class Bar(StrEnum):
    """Why an agent gets no new tasks."""

    NONE = ""
    INELIGIBLE = "ineligible"
    DRAINING = "draining"
    RESTING = "resting"
    DEACTIVATED = "deactivated"
    EXCLUDED = "excluded"  # Mesos will not offer it to us, or it is too old to use.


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
    excluded: str = ""  # Why, as it follows "the agent is".
    reserved: tuple[tuple[str, Size], ...] = ()  # For other roles.

    resting: bool = False
    failures: dict[str, int] | None = None  # When each job failed here, since the last success.
    revision: int = 0  # Of the table, when the master last told of it.
    # What other frameworks left for us, by its last offer. None if that was all of it.
    reach: Size | None = None
    offered: int = 0  # When it was last offered...
    spare: Size = _NOTHING  # ...what we left of that offer...
    window: Window | None = None  # ...and the maintenance that it announced.
    # By its last offer, its maintenance is near. Mesos sends an inverse offer, and so makes an
    # agent `vacating`, only where we have something on it.
    closing: bool = False


class Agents(Part, Mapping[str, Agent], abstract=True):
    """By id."""

    def __init__(self, s: "State") -> None:
        super().__init__(s)
        self.cordons: dict[str, Cordon] = {}  # By hostname, which outlives an agent's id.
        self.by_hostname: dict[str, dict[str, Agent]] = {}
        self.by_total: dict[Size | None, dict[str, Agent]] = {}
        # Without the attribute that only repeats an agent's hostname, which is most of the size.
        self._by_attribute: dict[tuple[str, str], dict[str, Agent]] = {}
        self.vacating: set[str] = set()  # Ids of those whose maintenance window is near.
        self.listed = False  # The master lists its agents for us.
        self.closed = ""  # Why it will not.
        self.current = False  # The list is whole, and comes from the present subscription.
        self.settling = False  # The master is new, and agents may still be finding it.
        self.frameworks: int | None = None  # How many are active, if the master says.
        self.revision = 0  # Rises whenever an answer about where a run could go may change.

    @property
    def whole(self) -> bool:
        """Whether an agent that is not here has gone."""
        return self.listed and self.current and not self.settling

    @property
    def trusted(self) -> bool:
        """Whether the lack of a suitable agent proves anything."""
        return self.whole and bool(self)

    @property
    def small(self) -> bool:
        return len(self) < SMALL_CLUSTER

    def changed_since(self, revision: int) -> Iterator[Agent]:
        """Those that were added or changed, the latest first."""
        raise NotImplementedError

    def attribute_values(self, attribute: str) -> list[str]:
        """Every value that some agent has, and perhaps a few more."""
        values = [text for name, text in self._by_attribute if name == attribute]
        return [*self.by_hostname, *values] if attribute == _HOSTNAME else values

    def having(self, attribute: str, value: str) -> Iterator[Agent]:
        """Every agent that has the value, and perhaps a few more."""
        if attribute == _HOSTNAME:
            yield from self.by_hostname.get(value, {}).values()
        yield from self._by_attribute.get((attribute, value), {}).values()

    def barred(self, agent: Agent) -> Bar:
        if cordon := self.cordons.get(agent.hostname):
            return Bar.DRAINING if cordon.drain_by else Bar.INELIGIBLE
        if agent.draining:
            return Bar.DRAINING
        if agent.excluded:
            return Bar.EXCLUDED
        return Bar.RESTING if agent.resting else Bar.NONE if agent.active else Bar.DEACTIVATED


class AgentTable(dict[str, Agent], Agents):
    stores = (Cordon,)

    def __init__(self, s: "State") -> None:
        Agents.__init__(self, s)

    def restore(self, stored: Stored) -> None:
        self.cordons.update((cordon.hostname, cordon) for cordon in stored[Cordon])

    def shift(self, by: int) -> None:
        for cordon in self.cordons.values():
            if cordon.drain_by:
                self.cordon(cordon.hostname, cordon.drain_by + by)
        for agent in self.values():
            agent.offered = agent.offered and agent.offered + by
            if agent.failures:
                agent.failures = {job: at + by for job, at in agent.failures.items()}

    def changed_since(self, revision: int) -> Iterator[Agent]:
        return takewhile(lambda agent: agent.revision > revision, reversed(self.values()))

    def put(self, facts: AgentFacts) -> Agent:
        """An agent that is known already keeps what we have learnt of it ourselves."""
        if agent := self.get(facts.id):
            self.remove(agent)
        else:
            agent = Agent(facts.id, facts.hostname, facts.attributes, facts.total)
        agent.hostname, agent.attributes, agent.total = (
            facts.hostname,
            facts.attributes,
            facts.total,
        )
        agent.ports, agent.address, agent.reserved = facts.ports, facts.address, facts.reserved
        agent.active, agent.draining, agent.excluded = facts.active, facts.draining, facts.excluded
        return self._add(agent)

    def learn(self, offer: Offer) -> Agent:
        agent = Agent(offer.agent_id, offer.hostname, offer.attributes, None, address=offer.address)
        return self._add(agent)

    def remove(self, agent: Agent) -> None:
        del self[agent.id]
        for index, key in self._entries(agent):
            unfile(index, key, agent.id)
        self.revision += 1

    def cordon(self, hostname: str, drain_by: int) -> None:
        cordon = self.cordons.setdefault(hostname, Cordon(hostname, self._s.now))
        cordon.drain_by = drain_by
        self._s.journal.save(cordon)
        self.revision += 1

    def uncordon(self, hostname: str) -> None:
        if cordon := self.cordons.pop(hostname, None):
            self._s.journal.erase(cordon)
            self.revision += 1

    def set_vacating(self, agent_id: str, vacating: bool) -> None:
        if vacating != (agent_id in self.vacating):
            self.vacating ^= {agent_id}
            self.revision += 1

    def set_closing(self, agent: Agent, closing: bool) -> None:
        if closing != agent.closing:
            agent.closing = closing
            self.revision += 1

    def set_resting(self, agent: Agent, resting: bool) -> None:
        agent.resting = resting
        self.revision += 1

    def _add(self, agent: Agent) -> Agent:
        self[agent.id] = agent
        for index, key in self._entries(agent):
            file_under(index, key, agent.id, agent)
        agent.revision = self.revision = self.revision + 1
        return agent

    def _entries(self, agent: Agent) -> Iterator[tuple[dict[Any, dict[str, Agent]], Any]]:
        yield self.by_hostname, agent.hostname
        yield self.by_total, agent.total
        for name, value in agent.attributes.items():
            if (name, value) != (_HOSTNAME, agent.hostname):
                for text in spellings(value):
                    yield self._by_attribute, (name, text)
