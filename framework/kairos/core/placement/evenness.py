"""A service prefers the agents that have fewest of its tasks, so that losing one loses little."""

from collections import Counter
from collections.abc import Container
from math import inf

from kairos.core.state.tables import View
from kairos.model.run import PLACED

from . import forecast
from .homes import Homes
from .offered import Offered
from .revives import Revives
from .room import refusal
from .turns import Line


class Evenness:
    """Lasts one round. It lets a service take the rooms with none of its tasks, then with one..."""

    def __init__(self, s: View, in_hand: Container[str]) -> None:
        self._s, self._in_hand = s, in_hand
        self._tasks: dict[Line, Counter[str]] = {}  # By agent.
        self._allowed: Counter[Line] = Counter()
        self._least_refused: dict[Line, int] = {}
        self._least_elsewhere: dict[Line, float] = {}

    def allows(self, room: Offered, line: Line) -> bool:
        here = self._tasks_of(line)[room.agent_id]
        if here > self._allowed[line]:
            self._least_refused[line] = min(here, self._least_refused.get(line, here))
        return here <= self._allowed[line]

    def count(self, room: Offered, line: Line) -> None:
        """Before a launch."""
        self._tasks_of(line)[room.agent_id] += 1

    def relax(self, more_offers: bool) -> bool:
        """Once no room in hand will take a task. Says whether some now may."""
        refused, self._least_refused, relaxed = self._least_refused, {}, False
        pace = self._s.of(Revives)
        for line, here in refused.items():
            if not line.runs or here <= self._allowed[line]:
                continue
            # Only a run's first revive is waited for. Mesos may never offer the better agent.
            awaited = more_offers or (pace.requested and line.first.queued >= pace.sent)
            if not awaited or here <= self._elsewhere(line):
                self._allowed[line], relaxed = here, True
        return relaxed

    def _tasks_of(self, line: Line) -> Counter[str]:
        if line not in self._tasks:
            runs = line.job.runs.values()
            self._tasks[line] = Counter(
                run.agent_id for run in runs if run.phase in PLACED and not run.stop
            )
        return self._tasks[line]

    def _elsewhere(self, line: Line) -> float:
        """The fewest tasks on any agent that is not in hand, yet should have room."""
        if line not in self._least_elsewhere:
            s, tasks, least = self._s, self._tasks_of(line), inf
            for agent in s.of(Homes).usable(line.shape):
                if tasks[agent.id] < least and agent.id not in self._in_hand:
                    room = forecast.room_now(s, agent)
                    if room and not refusal(s, room, line.shape, False):
                        least = tasks[agent.id]
                        if not least:
                            break
            self._least_elsewhere[line] = least
        return self._least_elsewhere[line]
