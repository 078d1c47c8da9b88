"""Runs that wait for an offer, arranged so that an offer only meets the ones it might suit.

    shelf   what an agent must have to look here at all: its id, one attribute, or nothing
      lane    the same constraints, and sizes within a factor of two
        group   the same shape, oldest run first

Each level keeps its children in order of their first run, and a floor that none of them is
smaller than. A search passes over whatever the room cannot hold, so it never stops at a misfit.
"""

from bisect import bisect_left, insort
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from operator import attrgetter
from typing import Generic, Protocol, TypeVar

from kairos.core.state.job_table import Job
from kairos.core.state.parts import RunIndex
from kairos.core.state.tables import State
from kairos.model.jobs.constraints import Attributes, spellings
from kairos.model.jobs.spec import Shape
from kairos.model.resources import Size
from kairos.model.run import Phase, Run

# A pinned run has nowhere else to go, so it comes before even high-priority ones.
_PINNED, _HIGH = -(1 << 61), -(1 << 60)
# A first search tries this many groups in each lane. Only a room that is still not full pays
# for trying them all, and by then it is too small for most lanes.
_SHALLOW, _DEEP = 8, 1 << 60
_rank = attrgetter("rank")


class Space(Protocol):
    agent_id: str
    attributes: Attributes
    size: Size

    def accepts(self, shape: Shape, pinned: bool) -> bool:
        """Whatever matters besides size and fixed constraints."""


class _Group:
    __slots__ = ("floor", "lane", "pin", "rank", "runs", "shape")

    def __init__(self, shape: Shape, pin: str, rank: int, lane: "_Line[_Group]") -> None:
        self.shape, self.pin, self.rank, self.lane, self.floor = shape, pin, rank, lane, shape.size
        self.runs: OrderedDict[str, tuple[int, Run]] = OrderedDict()


Child = TypeVar("Child", _Group, "_Line[_Group]")


class _Line(Generic[Child]):
    __slots__ = ("children", "floor", "key", "rank")

    def __init__(self, key: tuple[Hashable, ...], floor: Size) -> None:
        self.key, self.floor, self.rank = key, floor, 0
        self.children: list[Child] = []

    def insert(self, child: Child) -> None:
        insort(self.children, child, key=_rank)

    def remove(self, child: Child) -> None:
        del self.children[bisect_left(self.children, child.rank, key=_rank)]

    def tighten(self) -> None:
        """The floor goes stale as small runs leave. A search that came up empty repairs it."""
        self.floor = Size(*map(min, zip(*(child.floor for child in self.children), strict=True)))


_Lane = _Line[_Group]
_Shelf = _Line[_Lane]


class Queue(RunIndex):
    phases = frozenset({Phase.QUEUED})

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self._shelves: dict[Hashable, _Shelf] = {}
        self._lanes: dict[Hashable, _Lane] = {}
        self._groups: dict[tuple[Shape, str], _Group] = {}
        self._homes: dict[str, _Group] = {}
        self._tickets = 0
        self.high = 0  # How many of the runs have high priority.

    def __len__(self) -> int:
        return len(self._homes)

    def groups(self) -> Iterator[tuple[Shape, Iterator[Run]]]:
        for group in self._groups.values():
            yield group.shape, (run for _, run in group.runs.values())

    def entered(self, job: Job, run: Run) -> None:
        shape = job.spec_of(run).shape
        self._tickets += 1
        rank = self._tickets + (_PINNED if run.pin else _HIGH if shape.high_priority else 0)
        group = self._groups.get((shape, run.pin)) or self._open(shape, run.pin, rank)
        group.runs[run.id] = rank, run
        self._homes[run.id] = group
        self.high += shape.high_priority

    def left(self, job: Job, run: Run) -> None:
        group = self._homes.pop(run.id)
        self.high -= group.shape.high_priority
        if group.runs.pop(run.id)[0] != group.rank:
            return
        lane = group.lane
        shelf = self._shelves[lane.key[0]]
        shelf.remove(lane)
        lane.remove(group)
        if group.runs:
            group.rank = next(iter(group.runs.values()))[0]
            lane.insert(group)
        else:
            del self._groups[group.shape, group.pin]
        if lane.children:
            lane.rank = lane.children[0].rank
            shelf.insert(lane)
        else:
            del self._lanes[lane.key]
            if not shelf.children:
                del self._shelves[shelf.key]

    def fitting(self, room: Space) -> Iterator[Run]:
        """Runs that suit the room, by priority and then age.

        The caller removes each one, and shrinks the room, before it asks for the next.
        """
        keys: list[Hashable] = [(), (room.agent_id,)]
        for name, value in room.attributes.items():
            keys += [(name, text) for text in spellings(value)]
        shelves = [shelf for key in keys if (shelf := self._shelves.get(key))]
        for depth in (_SHALLOW, _DEEP):
            passed: dict[object, int] = {}
            while True:
                best = None
                for shelf in shelves:
                    group = _search(shelf, room, passed, depth)
                    if group and (best is None or group.rank < best.rank):
                        best = group
                if best is None:
                    break
                yield next(iter(best.runs.values()))[1]

    def _open(self, shape: Shape, pin: str, rank: int) -> _Group:
        exact = ((each.attribute, each.value) for each in shape.constraints if each.exact)
        place = (pin,) if pin else next(exact, ())
        shelf = self._shelves.get(place)
        if shelf is None:
            shelf = self._shelves[place] = _Line(place, shape.size)
        key = (place, shape.constraints, shape.high_priority, *map(int.bit_length, shape.size))
        lane = self._lanes.get(key)
        if lane is None:
            lane = self._lanes[key] = _Line(key, shape.size)
            lane.rank = rank
            shelf.insert(lane)
        lane.floor = lane.floor.least(shape.size)
        shelf.floor = shelf.floor.least(shape.size)
        group = self._groups[shape, pin] = _Group(shape, pin, rank, lane)
        lane.children.append(group)
        return group


def _search(shelf: _Shelf, room: Space, passed: dict[object, int], depth: int) -> _Group | None:
    """`passed` counts the children that each line has had refused. A room only ever shrinks."""
    cpus, mem, disk, gpus = size = room.size
    lanes = shelf.children
    first = passed.get(shelf, 0)
    if first >= len(lanes) or not size.holds(shelf.floor):
        return None
    for place in range(first, len(lanes)):
        lane = lanes[place]
        floor = lane.floor
        if floor[0] > cpus or floor[1] > mem or floor[2] > disk or floor[3] > gpus:
            continue
        groups = lane.children
        if lane not in passed and not groups[0].shape.admits(room.attributes):
            continue
        for index in range(passed.get(lane, 0), min(depth, len(groups))):
            group = groups[index]
            if size.holds(group.floor) and room.accepts(group.shape, bool(group.pin)):
                passed[shelf], passed[lane] = place, index
                return group
        if depth == _DEEP:
            lane.tighten()
    passed[shelf] = len(lanes)
    if depth == _DEEP:
        shelf.tighten()
    return None
