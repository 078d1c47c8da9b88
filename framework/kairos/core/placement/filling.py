"""Decides which queued runs go on the offers that one step has in hand."""

from itertools import groupby, islice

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
from .turns import Level, Line

MOST_EFFORT = 40_000  # In one step: about 2,000 launches, or 8 MB of them.
_FILLERS_TRIED = 1_000  # Lines, for a held agent.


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
        self._ready: set[str] = set()  # Jobs that a room would take, if it were not waiting.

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
        while deferred := [
            room for room in self.rooms.values() if room.deferred or self._is_freed(room)
        ]:
            if self.exhausted:
                for room in deferred:
                    room.unfinished = True
                return
            self._ready.clear()
            if sum(map(self._fill, deferred)) or self.evenness.relax(more_offers, self._ready):
                continue
            awaited = {job for room in deferred for job in room.deferred} - self._given_up
            if not (awaited or any(map(self._is_freed, self.rooms.values()))):
                return
            self._given_up |= (awaited - self._ready) or awaited

    def _is_freed(self, room: Candidate) -> bool:
        return room.held and room.agent_id not in self.holds.by_agent

    def _waits(self, room: Candidate) -> bool:
        return not room.deferred <= self._given_up

    def _puts_off(self, room: Candidate, line: Line) -> bool:
        """Of a run that the room would take. Its job is ready, should the room be waiting."""
        if waits := self._waits(room):
            self._ready.add(line.shape.job)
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
        if not self._take_in_order(room, hold.level if hold else None):
            return False
        if hold is None or room.unfinished or self._waits(room):
            return True
        line = self.queue.line_of[hold.run.id]
        if not refusal(self.s, room, line.shape, bool(line.pin)):
            launch(self.s, room, line.job, hold.run)
            return False
        if (opening := holds.confirm(self.s, room, hold)) is None:
            return False
        self._fill_in(room, hold, opening)
        return True

    def _take_in_order(self, room: Candidate, before: Level | None) -> bool:
        hold, allowance = self.holds.by_agent.get(room.agent_id), MOST_EFFORT - self.effort
        for line in self.queue.fitting(room, before):
            if room.deferred and self._puts_off(room, line):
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
                    if self._puts_off(room, line) or self._spent(room):
                        return
                    launch(self.s, room, line.job, line.first)
                    served.append(line)
                    opening = opening._replace(surplus=opening.surplus.minus(line.shape.size))
                lines = sorted(served, key=lambda line: line.rank)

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
