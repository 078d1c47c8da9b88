"""One team's lines, arranged so that an offer only meets the ones it might suit.

    shelf   what an agent must have to look here at all: its id, one attribute, or nothing
      lane    the same constraints, and sizes within a factor of two
        group   lines that fit in the same places, in order of their tickets

A shelf and a lane keep their children in order of their first tickets, and a floor that none of
them is smaller than. A search passes over whatever the room cannot hold, a whole lane at a time.
"""

from bisect import bisect_left, insort
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from heapq import heappop, heappush
from operator import attrgetter
from typing import Generic, Protocol, TypeVar

from kairos.model.jobs.constraints import Attributes, spellings
from kairos.model.resources import Size

from .turns import Line

_MATCH_EFFORT = 3
_ticket = attrgetter("ticket")


class Taker(Protocol):
    """An agent's room, as far as a search is concerned."""

    agent_id: str
    attributes: Attributes
    size: Size
    effort: int  # Searches add one for each lane or group that they try.

    def accepts(self, line: Line) -> bool:
        """Whatever matters besides size and fixed constraints."""


class _Group:
    __slots__ = ("floor", "lane", "lines", "shape", "ticket")

    def __init__(self, line: Line, lane: "_Row[_Group]") -> None:
        self.shape, self.floor = line.shape, line.shape.size
        self.lane, self.ticket = lane, line.ticket
        self.lines: OrderedDict[int, Line] = OrderedDict()


Child = TypeVar("Child", _Group, "_Row[_Group]")


class _Row(Generic[Child]):
    __slots__ = ("children", "floor", "key", "ticket")

    def __init__(self, key: tuple[Hashable, ...], line: Line) -> None:
        self.key, self.floor, self.ticket = key, line.shape.size, line.ticket
        self.children: list[Child] = []

    def insert(self, child: Child) -> None:
        insort(self.children, child, key=_ticket)

    def remove(self, child: Child) -> None:
        del self.children[self.place_of(child.ticket)]

    def place_of(self, ticket: int) -> int:
        """Of the first child that has this ticket or a later one."""
        return bisect_left(self.children, ticket, key=_ticket)

    def tighten(self) -> None:
        """The floor goes stale as small runs leave. A search that came up empty repairs it."""
        self.floor = Size(*map(min, zip(*(child.floor for child in self.children), strict=True)))


_Lane = _Row[_Group]


class _Shelf(_Row[_Lane]):
    __slots__ = ("attributes", "barren")

    def __init__(self, key: tuple[Hashable, ...], line: Line) -> None:
        super().__init__(key, line)
        self.attributes: dict[str, None] = {}  # The names that its lanes' constraints test.
        # For each sort of agent, by its values for those: no lane before this ticket admits it.
        # That stays true, as tickets only rise. It spares trying thousands of patterns again.
        self.barren: dict[Hashable, int] = {}


class Shelves:
    def __init__(self) -> None:
        self._shelves: dict[Hashable, _Shelf] = {}
        self._lanes: dict[Hashable, _Lane] = {}
        self._groups: dict[Hashable, _Group] = {}
        self._homes: dict[Line, _Group] = {}

    def add(self, line: Line) -> None:
        """Its ticket is the latest."""
        kind = line.kind
        if (group := self._groups.get(kind)) is None:
            group = self._groups[kind] = self._open(line)
        group.lines[line.ticket] = line
        self._homes[line] = group

    def remove(self, line: Line) -> None:
        group = self._homes.pop(line)
        del group.lines[line.ticket]
        if line.ticket != group.ticket:
            return
        lane = group.lane
        shelf = self._shelves[lane.key[0]]
        if group.lines and len(lane.children) == len(shelf.children) == 1:  # No order to keep.
            group.ticket = lane.ticket = next(iter(group.lines))
            return
        shelf.remove(lane)
        lane.remove(group)
        if group.lines:
            group.ticket = next(iter(group.lines))
            lane.insert(group)
        else:
            del self._groups[line.kind]
        if lane.children:
            lane.ticket = lane.children[0].ticket
            shelf.insert(lane)
        else:
            del self._lanes[lane.key]
            if not shelf.children:
                del self._shelves[shelf.key]

    def move_back(self, line: Line, ticket: int) -> None:
        """The ticket is the latest."""
        group = self._homes[line]
        lane = group.lane
        # A job with many runs is mostly alone on its shelf, and then there is no order to keep.
        if len(group.lines) == len(lane.children) == len(self._shelves[lane.key[0]].children) == 1:
            del group.lines[line.ticket]
            group.lines[ticket] = line
            line.ticket = group.ticket = lane.ticket = ticket
        else:
            self.remove(line)
            line.ticket = ticket
            self.add(line)

    def fitting(self, room: Taker) -> Iterator[Line]:
        """The lines that suit the room, in order. The caller serves each before it asks again.

        A room only shrinks, and a line that is served moves back. So whatever lies before the
        last ticket that was given has been refused for good, and is never looked at again.
        """
        places: list[Hashable] = [(), (room.agent_id,)]
        for name, value in room.attributes.items():
            places += [(name, text) for text in spellings(value)]
        # Each entry says where to go on looking: from which ticket, in which shelf or lane. Rows
        # are named by their keys, because a row that empties is replaced when its line returns.
        todo: list[tuple[int, int, bool, Hashable]] = [
            (0, n, False, place) for n, place in enumerate(places) if place in self._shelves
        ]
        met: set[Hashable] = set()
        while todo:
            start, tie, is_lane, key = heappop(todo)
            room.effort += 1
            if not is_lane:
                lane = self._next_lane(key, start, room, met)
                if lane:
                    met.add(lane.key)
                    heappush(todo, (lane.ticket, len(places) + len(met), True, lane.key))
                    if lane is not self._shelves[key].children[-1]:
                        heappush(todo, (lane.ticket + 1, tie, False, key))
                continue
            while group := self._next_group(key, start, room):
                if todo and todo[0][0] < group.ticket:  # Another lane may have an earlier one.
                    heappush(todo, (group.ticket, tie, True, key))
                    break
                start, line = group.ticket + 1, group.lines[group.ticket]
                room.effort += 1
                if room.accepts(line):
                    yield line

    def _next_lane(
        self, key: Hashable, start: int, room: Taker, met: set[Hashable]
    ) -> _Lane | None:
        shelf = self._shelves.get(key)
        if shelf is None or not room.size.holds(shelf.floor):
            return None
        cpus, mem, disk, gpus = room.size
        lanes, sort = shelf.children, tuple(map(room.attributes.get, shelf.attributes))
        barren = shelf.barren.get(sort, 0)
        unbroken = start <= barren
        for place in range(shelf.place_of(max(start, barren)), len(lanes)):
            lane = lanes[place]
            floor = lane.floor
            if (
                floor[0] > cpus
                or floor[1] > mem
                or floor[2] > disk
                or floor[3] > gpus
                or lane.key in met
            ):
                unbroken = False
                continue
            room.effort += _MATCH_EFFORT
            if lane.children[0].shape.admits(room.attributes):
                return lane
            if unbroken:
                shelf.barren[sort] = lane.ticket + 1
        if not met:
            shelf.tighten()
        return None

    def _next_group(self, key: Hashable, start: int, room: Taker) -> _Group | None:
        lane = self._lanes.get(key)
        if lane is None or not room.size.holds(lane.floor):
            return None
        if (group := lane.children[0]).ticket >= start and room.size.holds(group.floor):
            return group
        groups, holds, first = lane.children, room.size.holds, lane.place_of(start)
        for place in range(first, len(groups)):
            if holds(groups[place].floor):
                return groups[place]
        if first < len(groups):
            room.effort += len(groups) // 4
            lane.tighten()
        return None

    def _open(self, line: Line) -> _Group:
        shape = line.shape
        exact = ((each.attribute, each.value) for each in shape.constraints if each.exact)
        place = (line.pin,) if line.pin else next(exact, ())
        if (shelf := self._shelves.get(place)) is None:
            shelf = self._shelves[place] = _Shelf(place, line)
        key = (place, shape.constraints, *map(int.bit_length, shape.size))
        if (lane := self._lanes.get(key)) is None:
            lane = self._lanes[key] = _Row(key, line)
            shelf.children.append(lane)
            for each in shape.constraints:
                shelf.attributes[each.attribute] = None
        lane.floor, shelf.floor = lane.floor.least(shape.size), shelf.floor.least(shape.size)
        lane.children.append(_Group(line, lane))
        return lane.children[-1]
