"""Mesos's lists of resource entries: what they add up to, and a task's share of them."""

from collections.abc import Iterable

from kairos.drivers import mesos_pb2 as pb
from kairos.model.errors import Invalid
from kairos.model.resources import PortRanges, Size

_SCALARS = {name: index for index, name in enumerate(Size._fields)}


def _plain(entry: pb.Resource) -> bool:
    """A volume or a special disk is no room for a sandbox, and revocable room can vanish."""
    return not (entry.HasField("disk") or entry.HasField("revocable"))


def open_to(role: str, entry: pb.Resource) -> bool:
    """Whether the entry is unreserved, or reserved for the role or one of its ancestors."""
    return not entry.reservations or f"{role}/".startswith(f"{entry.reservations[-1].role}/")


def measure(entries: Iterable[pb.Resource]) -> tuple[Size, PortRanges]:
    amounts = [0] * len(_SCALARS)
    ports: list[tuple[int, int]] = []
    for entry in filter(_plain, entries):
        name = entry.name
        if name in _SCALARS:
            amounts[_SCALARS[name]] += round(entry.scalar.value * 1000)
        elif name == "ports":
            ports += [(span.begin, span.end) for span in entry.ranges.range]
    return Size(*amounts), tuple(sorted(ports))


def reserved_for_others(role: str, entries: Iterable[pb.Resource]) -> tuple[tuple[str, Size], ...]:
    by_role: dict[str, list[pb.Resource]] = {}
    for entry in entries:
        if not open_to(role, entry):
            by_role.setdefault(entry.reservations[-1].role, []).append(entry)
    return tuple((other, measure(by_role[other])[0]) for other in sorted(by_role))


class Pool:
    """What is left of one agent's offers. Reserved entries go first: nobody else can use them."""

    def __init__(self, entries: Iterable[pb.Resource]) -> None:
        self._entries: list[list[pb.Resource]] = [[] for _ in _SCALARS]
        self._left: list[list[int]] = [[] for _ in _SCALARS]
        self._ports: list[pb.Resource] = []
        for entry in sorted(filter(_plain, entries), key=lambda entry: len(entry.reservations)):
            if (index := _SCALARS.get(entry.name)) is not None:
                self._entries[index].append(entry)
                self._left[index].append(round(entry.scalar.value * 1000))
            elif entry.name == "ports":
                self._ports.append(entry)
        self._free = Size(*map(sum, self._left))

    def draw(self, task: pb.TaskInfo, size: Size, ports: tuple[int, ...]) -> None:
        """Gives the task copies of the offered entries that differ only in their amounts."""
        if not self._free.holds(size):
            raise Invalid(f"the task needs {size}, and the offer has {self._free} left")
        resources = task.resources
        for port in ports:
            share = resources.add()
            share.CopyFrom(self._holding(port))
            del share.ranges.range[:]
            share.ranges.range.add(begin=port, end=port)
        self._free = self._free.minus(size)
        for need, entries, left in zip(size, self._entries, self._left, strict=True):
            while need > 0:
                amount = min(need, left[-1])
                entries[-1].scalar.value = amount / 1000
                resources.append(entries[-1])
                need -= amount
                left[-1] -= amount
                if not left[-1]:
                    del left[-1], entries[-1]

    def _holding(self, port: int) -> pb.Resource:
        for entry in self._ports:
            if any(span.begin <= port <= span.end for span in entry.ranges.range):
                return entry
        raise Invalid(f"the offer lacks port {port}")
