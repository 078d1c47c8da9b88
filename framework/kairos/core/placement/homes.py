"""Which agents a shape could ever go to. Being busy counts for nothing here."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar, TypeVarTuple

from kairos.core.state.agent_table import Agent
from kairos.core.state.parts import Part
from kairos.core.state.tables import State, View
from kairos.model.jobs.spec import Shape
from kairos.model.run import Outcome, Run

from . import filters

Answer = TypeVar("Answer")
Question = TypeVarTuple("Question")

_REMEMBERED = 4096


class Homes(Part):
    def __init__(self, s: State) -> None:
        super().__init__(s)
        self._answers: dict[Hashable, Any] = {}
        self._revision = 0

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
        agents = self._s.agents
        groups: Iterable[dict[str, Agent]] = (
            alike
            for total, alike in agents.by_total.items()
            if total is None or total.holds(shape.size)
        )
        exact = next((each for each in shape.constraints if each.exact), None)
        if exact and any(groups):
            groups = [agents.by_attribute.get((exact.attribute, exact.value), {})]
        return (one for group in groups for one in group.values() if filters.could_hold(one, shape))

    def usable(self, shape: Shape) -> Iterator[Agent]:
        return (agent for agent in self.holders(shape) if not self._s.agents.barred(agent))

    def has_holder(self, shape: Shape) -> bool:
        return self.remembered(_has_holder, shape)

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


def _has_holder(s: View, shape: Shape) -> bool:
    return any(s.of(Homes).holders(shape))


def _has_home(s: View, shape: Shape) -> bool:
    return any(s.of(Homes).usable(shape))


def _has_plain_home(s: View, shape: Shape) -> bool:
    return any(agent.total and not agent.total.gpus for agent in s.of(Homes).usable(shape))
