"""Keeps later runs off one agent, so that room can come for a run that they would always pass.

Holds are not stored. A run's time in the queue is, so after a restart they soon come back.
"""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import chain, islice

from kairos.core.state.agent_table import Agent
from kairos.core.state.job_table import Job
from kairos.core.state.parts import RunIndex
from kairos.core.state.tables import State, View
from kairos.model.resources import Size
from kairos.model.run import Phase, Run

from . import filters, forecast
from .forecast import Opening
from .homes import Homes
from .offered import Offered
from .queue import Queue
from .revives import Revives
from .turns import Level, Line

_SURVEY_EVERY = 1_000
_REST = 5_000  # For a kind of run that no agent could be held for.
_SHORTEST_TERM = 10_000  # Before a hold's agent is chosen again.
# These bound the work. What lies beyond them is far from the front of the queue.
_LINES_SURVEYED = 2_000
_KINDS_WATCHED = 16
_AGENTS_COMPARED = 200


@dataclass(slots=True, eq=False)
class Hold:
    run: Run
    level: Level
    agent_id: str
    chosen: int  # When the agent was.
    doubted_by: str = ""  # Its last offer, if that suggested that the room will not come.


class Holds(RunIndex):
    phases = frozenset({Phase.QUEUED})

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.by_agent: dict[str, Hold] = {}
        self.by_run: dict[str, Hold] = {}
        # Runs that get a hold as soon as a later one is about to pass them, by their kind.
        self.watched: dict[Hashable, deque[Run]] = {}
        self.hopeless: dict[Hashable, int] = {}  # When each kind found no agent to hold.
        self.next_survey = 0
        self.earliest_survey = 0  # However urgent. A long survey is not repeated in every step.

    def entered(self, job: Job, run: Run) -> None:
        pass

    def left(self, job: Job, run: Run) -> None:
        if hold := self.by_run.get(run.id):
            self.release(hold)

    def shift(self, by: int) -> None:
        self.next_survey, self.earliest_survey, self.hopeless = 0, 0, {}
        for hold in self.by_run.values():
            hold.chosen += by

    def release(self, hold: Hold) -> None:
        del self.by_run[hold.run.id], self.by_agent[hold.agent_id]
        # What we declined there meanwhile stays hidden from the other runs until a revive.
        self._s.of(Revives).repeat_at = self._s.now


def survey(s: State) -> int:
    """Finds the runs that should not be passed over any more. Returns the effort."""
    holds, queue = s.of(Holds), s.of(Queue)
    # With several levels, a newcomer may be passed by a lower one at once, or pass a higher one.
    if not queue or s.now < (holds.earliest_survey if queue.mixed else holds.next_survey):
        return 0
    queue.mixed = False
    holds.watched = {}
    holds.hopeless = {kind: at for kind, at in holds.hopeless.items() if s.now < at + _REST}
    for hold in list(holds.by_run.values()):
        agent = s.agents.get(hold.agent_id)
        if agent is None or s.agents.barred(agent):
            holds.release(hold)
    lowest = max(queue.levels, key=lambda level: level[1:])
    renewed = s.now - max(s.settings.hold_after, _SHORTEST_TERM)
    effort = 0
    for line in islice(queue.lines(), _LINES_SURVEYED):
        for run in line.runs.values():
            effort += 1
            if effort > 2 * _LINES_SURVEYED or not _is_due(s, line, run, lowest):
                break
            if (kind := line.kind) in holds.hopeless:
                break
            if run.id not in holds.by_run or holds.by_run[run.id].chosen <= renewed:
                if kind not in holds.watched and len(holds.watched) == _KINDS_WATCHED:
                    break
                holds.watched.setdefault(kind, deque()).append(run)
                if len(holds.watched[kind]) >= _most_holds(s):
                    break
    holds.next_survey, holds.earliest_survey = s.now + _SURVEY_EVERY, s.now + effort // 50
    return effort // 4


def defend(s: State, room: Offered, passer: Line, allowance: int) -> None:
    """Before a launch: holds agents for the watched runs that it would pass over."""
    holds, queue, agent = s.of(Holds), s.of(Queue), room.agent
    for kind, runs in list(holds.watched.items()):
        choices: deque[Agent] = deque()  # One comparison of agents serves several runs.
        while runs and (choices or room.effort < allowance):
            if (line := queue.line_of.get(runs[0].id)) is None:
                runs.popleft()
            elif not (
                line.rank < passer.rank
                and _is_due(s, line, runs[0], passer.team.level)
                and agent
                and line.pin in ("", agent.id)
                and filters.could_hold(agent, line.shape)
            ):
                break
            elif not _grant(s, room, line, runs.popleft(), choices):
                holds.hopeless[kind] = s.now
                runs.clear()
        if not runs:
            del holds.watched[kind]


def confirm(s: State, room: Offered, hold: Hold) -> Opening | None:
    """When the room should come, judging by a new offer. None if the hold has been given up."""
    line = s.of(Queue).line_of[hold.run.id]
    opening = forecast.room_comes(s, room.agent, line) if room.agent else None
    offer_id = room.offers[-1].id  # A round may go over one offer several times.
    # An offer that crossed the end of one of our tasks makes it look like another framework's.
    if opening is None and hold.doubted_by not in ("", offer_id):
        s.of(Holds).release(hold)
        return None
    hold.doubted_by = "" if opening else offer_id
    return opening or Opening(s.now, Size())


def lets_in(s: View, line: Line, hold: Hold, opening: Opening) -> bool:
    """Whether a later run may go on the held agent all the same."""
    if not line.job.spec.type.kept_alive:
        return forecast.ends_by(s, line, opening.time)
    # A service that has crashed must not stay down for as long as some batch task takes.
    held, holder = s.of(Holds).by_agent, s.of(Queue).line_of[hold.run.id]
    if opening.surplus.holds(line.shape.size) and not (line.shape.ports and holder.shape.ports):
        return True
    elsewhere = not line.pin and any(one.id not in held for one in s.of(Homes).usable(line.shape))
    return not (elsewhere or holder.job.spec.type.kept_alive)


def _most_holds(s: View) -> int:
    return max(1, len(s.agents) // 4)


def _is_due(s: View, line: Line, run: Run, passer: Level) -> bool:
    level = line.team.level
    waited = s.now - run.queued >= s.settings.hold_after
    return not level.backfill and (waited or level.outranks(passer))


def _grant(s: State, room: Offered, line: Line, run: Run, choices: deque[Agent]) -> bool:
    holds, level = s.of(Holds), line.team.level
    own, yielding = holds.by_run.get(run.id), None
    if not own and len(holds.by_run) >= _most_holds(s):
        room.effort += len(holds.by_run) // 10
        yielding = max(holds.by_run.values(), key=lambda hold: hold.level)
        if yielding.level <= level:
            return False
    if own or not choices:
        choices.clear()
        choices += _soonest(s, room, line, own)
    if not choices:
        return False
    agent = choices.popleft()
    if own and own.agent_id == agent.id:
        own.chosen = s.now
        return True
    for old in {own, holds.by_agent.get(agent.id, yielding)}:
        if old:
            holds.release(old)
    holds.by_run[run.id] = holds.by_agent[agent.id] = Hold(run, level, agent.id, s.now)
    return True


def _soonest(s: State, room: Offered, line: Line, own: Hold | None) -> list[Agent]:
    """The best few, in order. Of equals the first wins, so a hold stays where it is."""
    held, level = s.of(Holds).by_agent, line.team.level
    near = [s.agents.get(own.agent_id) if own else None, room.agent]
    agents = chain(filter(None, near), () if line.pin else s.of(Homes).usable(line.shape))
    free = (
        one for one in agents if (hold := held.get(one.id)) is own or not hold or hold.level > level
    )
    times: dict[Agent, int] = {}
    for agent in islice(free, _AGENTS_COMPARED):
        room.effort += 10 + 3 * len(s.runs.on_agent.get(agent.id, ()))
        opening = forecast.room_comes(s, agent, line)
        # Where none of our tasks is in the way, keeping our runs off would gain nothing.
        if opening and (opening.time > s.now or (own and own.agent_id == agent.id)):
            times[agent] = opening.time
    return sorted(times, key=times.__getitem__)[: 1 if own else _AGENTS_COMPARED // 4]
