"""The runs that wait for an offer: in the order of `turns`, and found through `shelves`."""

from collections import defaultdict, deque
from collections.abc import Iterator

from kairos.core.state.job_table import Job
from kairos.core.state.parts import RunIndex
from kairos.core.state.tables import State
from kairos.model.jobs.spec import Shape
from kairos.model.run import Phase, Run

from .shelves import Shelves, Taker
from .turns import Level, Line, Team, Turns


class Queue(RunIndex, Turns):
    phases = frozenset({Phase.QUEUED})

    def __init__(self, s: State) -> None:
        RunIndex.__init__(self, s)
        Turns.__init__(self)
        self.newest: Shape | None = None  # Of the last run that was queued.
        self.grown = False  # A run has been queued since offers were last tried.
        self.mixed = False  # One has been queued beside other levels since holds last looked.
        self.spreading = 0  # Lines whose runs mind where the job's other tasks are.
        self._shelves: defaultdict[Team, Shelves] = defaultdict(Shelves)

    @property
    def high(self) -> int:
        """How many of the runs have a priority above 0."""
        levels = (level for level in self.levels if level.demotion < 0)
        return sum(team.runs for level in levels for team in self.teams[level].values())

    def entered(self, job: Job, run: Run) -> None:
        self.newest, self.grown = self.add(job, run).shape, True
        if len(self.levels) > 1:
            self.mixed = True

    def left(self, job: Job, run: Run) -> None:
        if run.id in self.line_of:  # One that is launched has been removed already, as served.
            self.remove(run)

    def groups(self) -> Iterator[tuple[Shape, Iterator[Run]]]:
        return ((line.shape, iter(line.runs.values())) for line in self.lines())

    def fitting(self, room: Taker, before: Level | None = None) -> Iterator[Line]:
        """The lines that suit the room, in order, perhaps only of the levels before one.

        The caller serves each, and shrinks the room, before it asks for the next.
        """
        for level in list(self.levels):
            if before is not None and level >= before:
                return
            searches: deque[tuple[Team, Iterator[Line] | None]]
            searches = deque((team, None) for team in self.teams[level].values())
            while searches:
                team, search = searches.popleft()
                search = search or self._shelves[team].fitting(room)
                if line := next(search, None):
                    yield line
                    if team.runs:
                        searches.append((team, search))

    def _joined(self, line: Line) -> None:
        self._shelves[line.team].add(line)
        if line.shape.job:
            self.spreading += 1

    def _move_back(self, line: Line, ticket: int) -> None:
        self._shelves[line.team].move_back(line, ticket)

    def _parted(self, line: Line) -> None:
        self._shelves[line.team].remove(line)
        if line.shape.job:
            self.spreading -= 1
        if not line.team.runs:
            del self._shelves[line.team]
