"""The one order in which waiting runs go: by level, then by turns, then by age.

    level   runs tied to an agent, then live work before backfills, then priority
      team    the teams of a level take turns
        line    so do the jobs of a team. A line is one job's like runs, oldest first.

Whoever arrives, or has just been served, draws the next ticket and so goes to the back. A job with
thousands of runs therefore has one place in the order, as does a job with one.
"""

from bisect import insort
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, count, zip_longest
from typing import NamedTuple

from kairos.core.state.job_table import Job
from kairos.model.jobs.spec import Shape
from kairos.model.run import Run


class Level(NamedTuple):
    """The lower goes first."""

    free_to_move: bool  # A run that is tied to an agent has nowhere else to go.
    backfill: bool
    demotion: int  # The priority, negated.

    def outranks(self, other: "Level") -> bool:
        """Whether it matters more. Being tied to an agent is a need, and no merit."""
        return self[1:] < other[1:]

    @property
    def front(self) -> "Rank":
        """No line of this level comes before it."""
        return self, 0, 0


Rank = tuple[Level, int, int]  # With the tickets of a team and of its line.
_shared_level = cache(Level)  # Finding one is quicker than making one.


def level_of(job: Job, run: Run) -> Level:
    return _shared_level(not run.pin, bool(run.backfill), -job.spec.shape.priority)


@dataclass(slots=True, eq=False)
class Team:
    level: Level
    name: str
    ticket: int
    lines: OrderedDict[Hashable, "Line"] = field(default_factory=OrderedDict)
    runs: int = 0


@dataclass(slots=True, eq=False)
class Line:
    key: Hashable  # In its team.
    team: Team
    job: Job
    shape: Shape
    pin: str
    ticket: int
    runs: OrderedDict[str, Run]

    @property
    def first(self) -> Run:
        return next(iter(self.runs.values()))

    @property
    def kind(self) -> Hashable:
        """Lines of one kind fit in the same places."""
        return self.shape, self.pin

    @property
    def rank(self) -> Rank:
        """The line with the lowest has the next turn."""
        return self.team.level, self.team.ticket, self.ticket


class Turns:
    def __init__(self, tickets: Iterator[int] | None = None) -> None:
        """Ranks can be compared between those that share their `tickets`."""
        self.levels: list[Level] = []  # In order.
        self.teams: dict[Level, OrderedDict[str, Team]] = {}
        self.line_of: dict[str, Line] = {}  # By run id.
        self._tickets = tickets or count()

    def __len__(self) -> int:
        return len(self.line_of)

    @property
    def front(self) -> Line:
        return next(iter(next(iter(self.teams[self.levels[0]].values())).lines.values()))

    def lines(self) -> Iterator[Line]:
        """In the order in which their first runs would go, if there were room for all."""
        for level in self.levels:
            rounds = zip_longest(*(team.lines.values() for team in self.teams[level].values()))
            yield from filter(None, chain.from_iterable(rounds))

    def ahead_of(self, line: Line) -> int:
        """How many runs would go before the line's first, if there were room for all."""
        own = line.team
        turns = next(n for n, other in enumerate(own.lines.values()) if other is line)
        higher = (level for level in self.levels if level < own.level)
        return sum(team.runs for level in higher for team in self.teams[level].values()) + sum(
            min(team.runs, turns + (team.ticket < own.ticket))
            for team in self.teams[own.level].values()
        )

    def add(self, job: Job, run: Run) -> Line:
        level, name, shape = level_of(job, run), job.spec.shape.team, job.spec_of(run).shape
        if (teams := self.teams.get(level)) is None:
            teams = self.teams[level] = OrderedDict()
            insort(self.levels, level)
        if (team := teams.get(name)) is None:
            team = teams[name] = Team(level, name, next(self._tickets))
        key = run.job, shape, run.pin
        if (line := team.lines.get(key)) is None:
            line = team.lines[key] = Line(
                key, team, job, shape, run.pin, next(self._tickets), OrderedDict()
            )
            self._joined(line)
        line.runs[run.id] = run
        team.runs += 1
        self.line_of[run.id] = line
        return line

    def remove(self, run: Run, *, served: bool = False) -> None:
        """A run that was only withdrawn has not used up its job's turn, or its team's."""
        line = self.line_of.pop(run.id)
        team, key = line.team, line.key
        del line.runs[run.id]
        team.runs -= 1
        if not line.runs:
            self._parted(line)
            del team.lines[key]
        elif served:
            team.lines.move_to_end(key)
            self._move_back(line, next(self._tickets))
        teams = self.teams[team.level]
        if not team.runs:
            del teams[team.name]
            if not teams:
                del self.teams[team.level]
                self.levels.remove(team.level)
        elif served:
            team.ticket = next(self._tickets)
            teams.move_to_end(team.name)

    def _joined(self, line: Line) -> None:
        """The line has taken the last place in its team."""

    def _move_back(self, line: Line, ticket: int) -> None:
        line.ticket = ticket

    def _parted(self, line: Line) -> None:
        """The line is giving up its place."""
