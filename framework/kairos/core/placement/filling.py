"""Decides which queued runs go on the offers that one step has in hand."""

from itertools import groupby, islice
from operator import attrgetter

from kairos.core.ports.events import Offer
from kairos.core.state.tables import State
from kairos.model.jobs.spec import JobType

from . import holds
from .evenness import Evenness
from .forecast import Opening
from .holds import Hold, Holds
from .offered import Offered, launch
from .queue import Queue
from .room import SPREAD, refusal
from .turns import Line, Rank

MOST_EFFORT = 40_000  # In one step: about 2,000 launches, or 8 MB of them.
_FILLERS_TRIED = 1_000  # Lines, for a held agent.
_rank = attrgetter("rank")


class Candidate(Offered):
    """A room as the queue's search sees it."""

    def __init__(self, filling: "Filling", offers: list[Offer], since: int) -> None:
        super().__init__(filling.s, offers, since)
        self.filling = filling
        self.deferred: set[str] = set()  # Jobs that it refused only for where their tasks are.
        self.held = False  # When it was last filled.

    def accepts(self, line: Line) -> bool:
        refused = refusal(self.filling.s, self, line.shape, bool(line.pin))
        if not line.shape.job:
            return refused is None
        if refused is None and _spreads_evenly(line):
            refused = None if self.filling.evenness.allows(self, line) else SPREAD
        if refused is SPREAD:
            self.deferred.add(line.shape.job)
            self.filling.deferred.add(line)
        return refused is None


class Filling:
    """A launch on one agent can let a spreading job use another, so rooms are gone over again.

    Until then a room that has deferred a run takes no later one, which could use up its place.
    Jobs that get no further are given up first, so that those behind them keep their places.
    """

    def __init__(self, s: State) -> None:
        self.s, self.queue, self.holds = s, s.of(Queue), s.of(Holds)
        self.rooms: dict[str, Candidate] = {}
        self.evenness = Evenness(s, self.rooms)
        self.effort = holds.survey(s)
        self.launches = 0
        self._given_up: set[str] = set()  # Jobs that no room waits for any more.
        # Of the present pass: the lines that some room deferred, and where waiting rooms stopped.
        self.deferred: set[Line] = set()
        self._stops: list[Rank] = []

    @property
    def exhausted(self) -> bool:
        """Never before a launch, or a step that only searched would be repeated for ever."""
        return self.launches > 0 and self.effort >= MOST_EFFORT

    def add(self, room: Candidate) -> None:
        self.rooms[room.agent_id] = room
        self.effort += room.effort
        self._fill(room)

    def finish(self, more_offers: bool) -> None:
        """`more_offers` says that other agents' offers are waiting, or on their way."""
        while rooms := [
            room for room in self.rooms.values() if room.deferred or self._is_freed(room)
        ]:
            if self.exhausted:
                for room in rooms:
                    room.unfinished = True
                return
            self.deferred, self._stops = set(), []
            if sum(map(self._fill, rooms)):
                continue
            stuck = self._stuck()
            if self.evenness.relax(more_offers, stuck):
                continue
            awaited = {line.shape.job for line in stuck} - self._given_up
            if not (awaited or any(map(self._is_freed, self.rooms.values()))):
                return
            self._given_up |= awaited

    def _stuck(self) -> list[Line]:
        """After a pass with no launch: the deferred lines that every room has had its say on.

        A room that stopped to wait might yet take any line from there on. But no room keeps the
        first line that is waited for behind another.
        """
        awaited = [line for line in self.deferred if line.shape.job not in self._given_up]
        first, stop = min(awaited, key=_rank, default=None), min(self._stops, default=None)
        return [line for line in self.deferred if stop is None or line.rank < stop or line is first]

    def _is_freed(self, room: Candidate) -> bool:
        return room.held and room.agent_id not in self.holds.by_agent

    def _stops_at(self, room: Candidate, rank: Rank) -> bool:
        """Whether the room is waiting, and so takes nothing of this rank or a later one."""
        if waits := not room.deferred <= self._given_up:
            self._stops.append(rank)
        return waits

    def _fill(self, room: Candidate) -> int:
        """Returns the number of launches."""
        before, room.effort, room.deferred = len(room.launches), 2, set()
        if self.exhausted:
            room.unfinished = True
        elif self.queue and not room.barred:
            while not self._try_to_fill(room):
                pass
        room.held = room.agent_id in self.holds.by_agent
        self.effort += room.effort
        self.launches += len(room.launches) - before
        return len(room.launches) - before

    def _try_to_fill(self, room: Candidate) -> bool:
        """False if the agent's hold began or ended meanwhile, so that other rules now apply."""
        hold = self.holds.by_agent.get(room.agent_id)
        if not self._take_in_order(room, hold):
            return False
        if hold is None or room.unfinished or self._stops_at(room, hold.level.front):
            return True
        line = self.queue.line_of[hold.run.id]
        if not refusal(self.s, room, line.shape, bool(line.pin)):
            # A service prefers an emptier agent that is in hand, but waits for no other.
            if line.shape.job in self._given_up or room.accepts(line):
                launch(self.s, room, line.job, hold.run)
                return False
            return self._stops_at(room, hold.level.front)
        if (opening := holds.confirm(self.s, room, hold)) is None:
            return False
        self._fill_in(room, hold, opening)
        return True

    def _take_in_order(self, room: Candidate, hold: Hold | None) -> bool:
        allowance = MOST_EFFORT - self.effort
        for line in self.queue.fitting(room, hold.level if hold else None):
            if room.deferred and self._stops_at(room, line.rank):
                break
            if room.effort >= allowance and self._spent(room):
                break
            if self.holds.watched:
                holds.defend(self.s, room, line, allowance)
                if self.holds.by_agent.get(room.agent_id) is not hold:
                    return False
            launch(self.s, room, line.job, line.first)
        return True

    def _fill_in(self, room: Candidate, hold: Hold, opening: Opening) -> None:
        """Launches the later runs that will not be in the holder's way."""
        tried = list(islice(self.queue.lines(), _FILLERS_TRIED))
        room.effort += 2 * len(tried)
        for _, peers in groupby(tried, lambda line: line.team.level):
            lines = list(peers)
            while lines:
                served = []
                for line in lines:
                    if not self._may_fill_in(room, line, hold, opening):
                        continue
                    if self._stops_at(room, line.rank):
                        continue  # With several teams, a line of an earlier rank may follow.
                    if self._spent(room):
                        return
                    launch(self.s, room, line.job, line.first)
                    served.append(line)
                    opening = opening._replace(surplus=opening.surplus.minus(line.shape.size))
                lines = sorted(served, key=_rank)

    def _may_fill_in(self, room: Candidate, line: Line, hold: Hold, opening: Opening) -> bool:
        return (
            room.size.holds(line.shape.size)
            and bool(line.runs)
            and line.first is not hold.run
            and line.pin in ("", room.agent_id)
            and holds.lets_in(self.s, line, hold, opening)
            and line.shape.admits(room.attributes)
            and room.accepts(line)
        )

    def _spent(self, room: Candidate) -> bool:
        room.unfinished = bool(room.launches) and self.effort + room.effort >= MOST_EFFORT
        return room.unfinished


def _spreads_evenly(line: Line) -> bool:
    return line.job.spec.type is JobType.SERVICE and not line.pin
