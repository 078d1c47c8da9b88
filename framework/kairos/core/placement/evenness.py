"""A service prefers the agents that have fewest of its tasks, so that losing one loses little."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from math import inf

from kairos.core.state.tables import View

from . import filters, forecast
from .offered import Offered
from .revives import Revives
from .room import refusal
from .spread import Spread
from .turns import Line

_AGENTS_TRIED = 2_000


class Evenness:
    """Lasts one round. It lets a service take the rooms with none of its tasks, then with one..."""

    def __init__(self, s: View, in_hand: Collection[str]) -> None:
        self._s, self._in_hand = s, in_hand
        self._on_agent = s.of(Spread).on_agent
        self._allowed: dict[Line, int] = {}  # The most tasks that a room may already have.
        self._least_refused: dict[Line, int] = {}
        self._least_elsewhere: dict[Line, float] = {}

    def allows(self, room: Offered, line: Line) -> bool:
        allowed = self._allowed.get(line)
        if allowed is None:
            allowed = self._allowed[line] = max(0, self._even_share(line) - 1)
        here = self._tasks_of(line).get(room.agent_id, 0)
        if here > allowed:
            self._least_refused[line] = min(here, self._least_refused.get(line, here))
        return here <= allowed

    def relax(self, more_offers: bool, stuck: Iterable[Line]) -> bool:
        """For lines that no room in hand will take. Says whether some room now may."""
        refused, self._least_refused, relaxed = self._least_refused, {}, False
        pace = self._s.of(Revives)
        for line in stuck:
            if (here := refused.get(line)) is None:
                continue
            # Only a run's first revive is waited for. Mesos may never offer the better agent.
            awaited = more_offers or (pace.requested and line.first.queued >= pace.sent)
            if not awaited or here <= self._elsewhere(line):
                self._allowed[line], relaxed = here, True
        return relaxed

    def _tasks_of(self, line: Line) -> Mapping[str, int]:
        """By agent."""
        return self._on_agent.get(line.job.spec.name) or {}

    def _even_share(self, line: Line) -> int:
        """A count that every agent will reach, even if all take their part. It spares passes."""
        agents, left = max(len(self._s.agents), len(self._in_hand)), len(line.runs)
        # A constraint may stop the rest before the other agents have caught up.
        if left < agents or any(each.spreads for each in line.shape.constraints):
            return 0
        tasks = self._tasks_of(line)
        having, share, below = Counter(tasks.values()), 0, max(1, agents - len(tasks))
        while left >= below:
            left, share = left - below, share + 1
            below += having[share]
        return share

    def _elsewhere(self, line: Line) -> float:
        """The fewest tasks on any agent that is not in hand, yet should have room."""
        if line not in self._least_elsewhere:
            s, tasks, least = self._s, self._tasks_of(line), inf
            fewer = (agent for agent in s.agents.values() if tasks.get(agent.id, 0) < least)
            others = (agent for agent in fewer if agent.id not in self._in_hand)
            for agent in islice(others, _AGENTS_TRIED):
                room = not filters.obstacle(s, agent, line.shape) and forecast.room_now(s, agent)
                if room and not refusal(s, room, line.shape, False):
                    least = tasks.get(agent.id, 0)
                if not least:
                    break
            self._least_elsewhere[line] = least
        return self._least_elsewhere[line]
