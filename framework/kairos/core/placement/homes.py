"""Which agents a shape could ever go to. Being busy counts for nothing here."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar, TypeVarTuple

from kairos.core.state.agent_table import Agent
from kairos.core.state.parts import Part
from kairos.core.state.tables import State, View
from kairos.model.jobs.constraints import Constraint, Operator
from kairos.model.jobs.pattern_search import Values
from kairos.model.jobs.spec import Shape
from kairos.model.run import Outcome, Run

from . import filters

Answer = TypeVar("Answer")
Question = TypeVarTuple("Question")

_REMEMBERED = 4096
_SEARCHES_REMEMBERED = 20_000  # Besides those of stored jobs.
_FEW = 50  # Agents. Trying so many is quick.


class Homes(Part):
    def __init__(self, s: State) -> None:
        super().__init__(s)
        self._answers: dict[Hashable, Any] = {}
        self._revision = 0
        # What searches for a holder found, and at which revision of the agents.
        self._found: dict[Shape, tuple[Agent | None, int]] = {}

    def remembered(self, ask: Callable[[View, *Question], Answer], *question: *Question) -> Answer:
        """For an answer that holds until an agent changes."""
        revision, key = self._s.agents.revision, (ask, question)
        if revision != self._revision or len(self._answers) > _REMEMBERED:
            self._answers, self._revision = {}, revision
        try:
            answer: Answer = self._answers[key]
        except KeyError:
            answer = self._answers[key] = ask(self._s, *question)
        return answer

    def holders(self, shape: Shape) -> Iterator[Agent]:
        """The agents that could hold this shape, barred though they may be."""
        return (agent for agent in self._shortlist(shape) if filters.could_hold(agent, shape))

    def usable(self, shape: Shape) -> Iterator[Agent]:
        return (agent for agent in self.holders(shape) if not self._s.agents.barred(agent))

    def has_holder(self, shape: Shape) -> bool:
        """After one search, only the agents that have changed since are tried."""
        agents = self._s.agents
        holder, revision = self._found.get(shape, (None, -1))
        if holder and agents.get(holder.id) is holder and holder.revision <= revision:
            return True
        candidates = self._shortlist(shape)
        if not holder and revision >= 0:
            changed = list(islice(agents.changed_since(revision), _FEW))
            candidates = iter(changed) if len(changed) < _FEW else candidates
        holder = next((agent for agent in candidates if filters.could_hold(agent, shape)), None)
        if not all(each.exact for each in shape.constraints):  # The rest are looked up.
            if len(self._found) > _SEARCHES_REMEMBERED + 2 * len(self._s.jobs):
                self._found.clear()
            self._found[shape] = holder, agents.revision
        return holder is not None

    def has_home(self, shape: Shape) -> bool:
        return self.remembered(_has_home, shape)

    def has_plain_home(self, shape: Shape) -> bool:
        """Whether some usable agent without GPUs could hold this shape."""
        return self.remembered(_has_plain_home, shape)

    def takes(self, agent_id: str, shape: Shape) -> bool:
        agent = self._s.agents.get(agent_id)
        return agent is not None and not filters.obstacle(self._s, agent, shape)

    def takes_back(self, old: Run, shape: Shape) -> bool:
        """Whether a run could follow `old` on its agent, which may be yet to be listed."""
        agents, agent_id = self._s.agents, old.agent_id or old.pin
        if agent_id in agents or agents.whole or not old.launched:
            return self.takes(agent_id, shape)
        gone = agents.closed and old.outcome is Outcome.LOST
        return not (gone or old.hostname in agents.cordons)

    def _shortlist(self, shape: Shape) -> Iterator[Agent]:
        """Every holder, and as few other agents as the indexes allow."""
        agents = self._s.agents
        groups: Iterable[Iterable[Agent]] = (
            alike.values()
            for total, alike in agents.by_total.items()
            if total is None or total.holds(shape.size)
        )
        exact = next((each for each in shape.constraints if each.exact), None)
        like = next((each for each in shape.constraints if each.operator is Operator.LIKE), None)
        if exact and any(groups):
            groups = [agents.having(exact.attribute, exact.value)]
        elif like and any(groups):  # Many agents share a value, which need be matched only once.
            if self.remembered(_is_unmet, like):
                return
            matching = self.remembered(_values, like.attribute).matching(like)
            groups = (agents.having(like.attribute, text) for text in matching)
        seen: set[str] = set()  # An agent may have several values, or spellings of one.
        for group in groups:
            for agent in group:
                if agent.id not in seen:
                    seen.add(agent.id)
                    yield agent


def _values(s: View, attribute: str) -> Values:
    return Values(s.agents.attribute_values(attribute))


def _is_unmet(s: View, like: Constraint) -> bool:
    return next(s.of(Homes).remembered(_values, like.attribute).matching(like), None) is None


def _has_home(s: View, shape: Shape) -> bool:
    return any(s.of(Homes).usable(shape))


def _has_plain_home(s: View, shape: Shape) -> bool:
    return any(agent.total and not agent.total.gpus for agent in s.of(Homes).usable(shape))
